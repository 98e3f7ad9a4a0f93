package skirmish

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	startGold    = 200
	startWorkers = 4
	mineGold     = 4000
	headroom     = 100 // how many units a seat may add to those that it starts with

	// Distances from the middle of the map, in tiles.
	shoreRadius = 31
	homeRadius  = 23
	prizeRadius = 11 // the mines between neighbors
)

// layout generates the map. Whatever it places for seat 0 it places for every seat, rotated about the middle.
type layout struct {
	*State
	rand   kernel.Rand
	middle fixed.Vec2
	turns  []fixed.Vec2 // the cosine and sine for each seat
}

func initState(s *State, m kernel.Match) error {
	o, err := readOptions(m)
	if err != nil {
		return err
	}
	each := max((o.Units+m.Seats-1)/m.Seats, 1+startWorkers)
	*s = State{TickLimit: kernel.Tick(o.Ticks), UnitLimit: int32(each + headroom), Winner: Nobody, Players: make([]Player, m.Seats)}
	s.Units.Reserve(m.Seats * int(s.UnitLimit)) // so no spawn moves the table under a pointer

	const unitsPerSquare = 400 // for each square unit of a tile's area, which leaves each unit about 6 of open ground
	s.Terrain.shift = 2
	for unitsPerSquare<<(2*s.Terrain.shift) < o.Units {
		s.Terrain.shift++
	}
	half := s.Terrain.Size() >> 1
	l := layout{State: s, rand: kernel.NewRand(m.Seed), middle: fixed.Vec2{X: half, Y: half}}
	first := l.rand.FixedRange(0, fixed.Pi)
	for seat := range m.Seats {
		sin, cos := fixed.SinCos(first + fixed.Pi.Mul(fixed.FromRatio(2*seat, m.Seats)))
		l.turns = append(l.turns, fixed.Vec2{X: cos, Y: sin})
	}

	home := fixed.Vec2{X: l.tiles(homeRadius)}
	l.placeMines(home)
	l.placeRocks(home)
	l.placeUnits(home, each)
	return nil
}

func (l *layout) tiles(n int) fixed.Q32 { return fixed.FromInt(n << l.Terrain.shift) }

// place returns where a seat's copy of v lies, for v measured from the middle.
func (l *layout) place(seat int, v fixed.Vec2) fixed.Vec2 {
	turn := l.turns[seat]
	return l.middle.Add(turn.Scale(v.X)).Add(turn.Perp().Scale(v.Y))
}

func (l *layout) scatter(radius fixed.Q32) fixed.Vec2 {
	distance := radius.Mul(fixed.Sqrt(l.rand.Fixed())) // the root spreads points evenly over the disc
	angle := l.rand.FixedRange(-fixed.Pi, fixed.Pi)
	return fixed.Vec2{X: distance}.Rotate(angle)
}

func (l *layout) placeMines(home fixed.Vec2) {
	back, side := fixed.FromInt(7), fixed.FromInt(4)
	halfway := fixed.Pi.Div(fixed.FromInt(len(l.turns))) // the angle to the middle between two seats
	prize := fixed.Vec2{X: l.tiles(prizeRadius)}.Rotate(halfway)
	for seat := range l.turns {
		for _, v := range []fixed.Vec2{{X: home.X + back, Y: side}, {X: home.X + back, Y: -side}, prize} {
			l.Mines = append(l.Mines, Mine{Pos: l.place(seat, v), Gold: mineGold})
		}
	}
}

// placeRocks drops round rocks that keep two tiles from each other, the shore, the middle, the homes and the mines.
// A gap that wide holds a path of whole tiles, which is why the map is connected.
func (l *layout) placeRocks(home fixed.Vec2) {
	gap := l.tiles(2)
	keepClear := []fixed.Circle{{Center: l.middle}}
	for seat := range l.turns {
		keepClear = append(keepClear, fixed.Circle{Center: l.place(seat, home), Radius: l.tiles(2)})
	}
	for _, m := range l.Mines {
		keepClear = append(keepClear, fixed.Circle{Center: m.Pos})
	}
	firstRock := len(keepClear)
	for range 120 {
		radius := l.rand.FixedRange(l.tiles(1), l.tiles(3))
		v := l.scatter(l.tiles(shoreRadius) - gap - radius)
		before := len(keepClear)
		for seat := range l.turns {
			at := l.place(seat, v)
			if slices.ContainsFunc(keepClear, func(c fixed.Circle) bool { return at.Within(c.Center, c.Radius+gap+radius) }) {
				keepClear = keepClear[:before]
				break
			}
			keepClear = append(keepClear, fixed.Circle{Center: at, Radius: radius})
		}
	}
	for y := range Tiles {
		for x := range Tiles {
			at := l.Terrain.center(x, y)
			atSea := !at.Within(l.middle, l.tiles(shoreRadius))
			inRock := slices.ContainsFunc(keepClear[firstRock:], func(c fixed.Circle) bool { return c.Contains(at) })
			if atSea || inRock {
				l.Terrain.rocks[y] |= 1 << x
			}
		}
	}
}

func (l *layout) placeUnits(home fixed.Vec2, each int) {
	for seat := range l.turns {
		l.Players[seat] = Player{Home: l.place(seat, home), Gold: startGold}
		l.spawn(kernel.Seat(seat), Base, l.Players[seat].Home)
	}
	army := [...]Kind{Soldier, Archer, Soldier, Archer, Knight}
	camp := fixed.FromInt(3) + fixed.Sqrt(fixed.FromRatio(each, 2))
	for i := range each - 1 {
		kind, radius := army[i%len(army)], camp
		if i < startWorkers {
			kind, radius = Worker, fixed.FromInt(4)
		}
		v := home.Add(l.scatter(radius))
		for !l.openForAll(v) { // ends, because the ground about a home is open
			v = home.Add(l.scatter(radius))
		}
		for seat := range l.turns {
			l.spawn(kernel.Seat(seat), kind, l.place(seat, v))
		}
	}
}

func (l *layout) openForAll(v fixed.Vec2) bool {
	for seat := range l.turns {
		if !l.Terrain.Open(l.place(seat, v)) {
			return false
		}
	}
	return true
}
