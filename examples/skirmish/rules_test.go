package skirmish

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestMapsAreConnectedAndFair(t *testing.T) {
	var p paths
	for seats := MinSeats; seats <= MaxSeats; seats++ {
		for seed := range uint64(6) {
			s := newSim(Options{Units: 160}, seats, seed).State()
			checkCounts(t, s)
			p.use(&s.Terrain)
			p.flood(Tiles/2*Tiles + Tiles/2)
			rocks := 0
			for tile, cost := range p.cost {
				x, y := tile%Tiles, tile/Tiles
				if !s.Terrain.Rock(x, y) && cost == 1<<16-1 {
					t.Fatalf("%d seats, seed %d: tile %d,%d is cut off", seats, seed, x, y)
				}
				if s.Terrain.Rock(x, y) && s.Terrain.center(x, y).Within(middle(s, 0, 0), fixed.FromInt(30*4)) {
					rocks++
				}
			}
			var ways []int
			for _, player := range s.Players {
				x, y := s.Terrain.tile(player.Home)
				ways = append(ways, int(p.cost[y*Tiles+x]))
				if player.Units != s.Players[0].Units {
					t.Fatalf("%d seats start with different armies", seats)
				}
			}
			// Only the rounding to whole tiles and eight directions may make the seats' ways differ.
			if rocks == 0 || slices.Max(ways) > slices.Min(ways)*5/4 {
				t.Errorf("%d seats, seed %d: %d rocks, and ways to the middle of %v", seats, seed, rocks, ways)
			}
			if slices.ContainsFunc(s.Mines, func(m Mine) bool { return !s.Terrain.Open(m.Pos) }) {
				t.Errorf("%d seats, seed %d: a mine is in rock", seats, seed)
			}
		}
	}
}

func TestAGroupCrossesTheMapAndSpreadsOut(t *testing.T) {
	for seed := range uint64(3) {
		m := newSim(Options{Units: 130}, 2, seed)
		s := m.State()
		for id, u := range s.Units.All() {
			if u.Seat == 1 && u.Kind != Base {
				s.Units.Remove(id)
			} else if u.Seat == 1 {
				u.HP = 1 << 30
			}
		}
		center := middle(s, 0, 0)
		besideEnemy := s.Players[1].Home.Sub(center).Rotate(fixed.FromRatio(1, 2))
		goal := s.Terrain.nearestOpen(center.Add(besideEnemy))
		m.Step([]Input{{{Verb: Move, Army: true, Pos: goal}}})
		run(m, 1500)
		if !slices.Contains(s.paths.known[:], true) {
			t.Errorf("seed %d: no rock was in the way", seed)
		}
		for id, u := range s.Units.All() {
			if !u.Kind.IsFighter() {
				continue
			}
			_, other := s.nearest(u.Pos, func(o *Unit) bool { return o != u })
			arrived := u.Order == Idle && u.Pos.Within(goal, fixed.FromInt(8))
			overlaps := u.Pos.Within(other.Pos, fixed.FromRatio(9, 10))
			if !arrived || overlaps {
				t.Fatalf("seed %d: %v has order %d, %v from the goal and %v from a neighbor", seed, id, u.Order, u.Pos.Dist(goal), u.Pos.Dist(other.Pos))
			}
		}
	}
}

func TestUnitsPassBuildingsAndEachOther(t *testing.T) {
	m := newSim(Options{}, 2, 1)
	s := m.State()
	s.spawn(0, Barracks, middle(s, 0, 0))
	ids := []kernel.Entity{s.spawn(0, Soldier, middle(s, -5, 0)), s.spawn(0, Soldier, middle(s, -5, 4)), s.spawn(0, Soldier, middle(s, 5, 4))}
	goals := []fixed.Vec2{middle(s, 5, 0), middle(s, 5, 4), middle(s, -5, 4)}
	var in Input
	for i := range ids {
		in = append(in, Command{Verb: Move, Units: ids[i : i+1], Pos: goals[i]})
	}
	m.Step([]Input{in})
	for range 100 {
		m.Step(nil)
		if s.Units.Get(ids[0]).Pos.Within(middle(s, 0, 0), buildingRadius) {
			t.Fatal("it walks through the barracks")
		}
	}
	for i, id := range ids {
		if u := s.Units.Get(id); !u.Pos.Within(goals[i], fixed.One) {
			t.Errorf("unit %d is at %v, not %v", i, u.Pos, goals[i])
		}
	}
}

func TestGatheringMovesGoldFromMinesToTheSeat(t *testing.T) {
	m := newSim(Options{}, 2, 1)
	s := m.State()
	for i := range s.Mines {
		s.Mines[i].Gold = 0
	}
	s.Mines[0].Gold, s.Mines[1].Gold = 35, 120
	workers := owned(s, 0, Worker)
	m.Step([]Input{{{Verb: Gather, Units: workers, Pos: s.Mines[0].Pos}}})
	run(m, 900)
	if got := s.Players[0].Gold; got != startGold+155 || s.Units.Get(workers[0]).Order != Idle {
		t.Errorf("the seat has %d gold, and a worker is %+v", got, *s.Units.Get(workers[0]))
	}
}

func TestBuildingAndTraining(t *testing.T) {
	m := newSim(Options{}, 2, 1)
	s := m.State()
	give := func(c Command, want Refusal) {
		t.Helper()
		m.Step([]Input{{c}})
		got := accepted
		for _, e := range kernel.Events[Refused](m) {
			got = e.Value.Why
		}
		if got != want {
			t.Fatalf("%+v: got %q, want %q", c, got, want)
		}
	}
	workers := owned(s, 0, Worker)
	home := s.Players[0].Home
	spot := home.MoveTowards(middle(s, 0, 0), fixed.FromInt(6))
	give(Command{Verb: Build, Units: workers, Kind: Barracks, Pos: home}, NoRoom)
	give(Command{Verb: Build, Units: workers, Kind: Base, Pos: spot}, NoGold)
	give(Command{Verb: Build, Units: workers, Kind: Barracks, Pos: spot}, accepted)
	barracks := owned(s, 0, Barracks)
	give(Command{Verb: Train, Units: barracks, Kind: Soldier}, NoUnits)
	give(Command{Verb: Stop, Units: workers}, accepted)
	run(m, 400)
	give(Command{Verb: Assist, Units: workers, Target: barracks[0]}, accepted)
	run(m, 150)
	if b := s.Units.Get(barracks[0]); b.Order != Idle || b.HP != Barracks.Stats().HP || s.Players[0].Gold != 50 {
		t.Fatalf("the barracks is %+v, with %d gold left", *b, s.Players[0].Gold)
	}
	give(Command{Verb: Train, Units: barracks, Kind: Soldier}, NoGold)
	s.Players[0].Gold = 60
	give(Command{Verb: Train, Units: barracks, Kind: Worker}, NoUnits)
	give(Command{Verb: Move, Units: barracks, Pos: middle(s, 0, 0)}, accepted)
	give(Command{Verb: Train, Units: barracks, Kind: Soldier}, accepted)
	run(m, int(Soldier.Stats().Time)-1)
	if made := kernel.Events[Finished](m); len(made) != 1 || s.Units.Get(made[0].Value.Unit).Order != Moving {
		t.Fatalf("no soldier left for the rally point on time: %v", made)
	}
	if s.UnitAt(spot) != barracks[0] || s.MineAt(spot) || !s.MineAt(s.Mines[0].Pos) {
		t.Error("the mouse finds the wrong thing")
	}
	checkCounts(t, s)
}

func TestEqualUnitsKillEachOther(t *testing.T) {
	m := newSim(Options{}, 2, 1)
	s := m.State()
	s.spawn(0, Soldier, middle(s, -3, 0))
	s.spawn(1, Soldier, middle(s, 3, 0))
	for range 400 {
		m.Step(nil)
		if len(kernel.Events[Died](m)) > 0 {
			break
		}
	}
	if died := kernel.Events[Died](m); len(died) != 2 || s.Players[0].Kills != 1 || s.Players[1].Kills != 1 {
		t.Errorf("deaths %v, players %+v", died, s.Players)
	}
}

func TestEachEndingComesOnItsTickWithItsWinner(t *testing.T) {
	for name, c := range map[string]struct {
		act    func(*sim)
		tick   kernel.Tick
		winner kernel.Seat
	}{
		"resigning": {func(m *sim) { m.Step([]Input{{{Verb: Resign}}}) }, 1, 1},
		"leaving":   {func(m *sim) { m.SetPresent(1, false) }, GraceTicks, 0},
		"all leave": {func(m *sim) { m.SetPresent(0, false); m.SetPresent(1, false) }, GraceTicks, Nobody},
		"returning": {func(m *sim) { m.SetPresent(1, false); run(m, GraceTicks-1); m.SetPresent(1, true) }, 700, Nobody},
		"leading":   {func(m *sim) { m.State().Players[1].Gold++ }, 700, 1},
		"razing": {func(m *sim) {
			s := m.State()
			base := owned(s, 1, Base)[0]
			s.Units.Get(base).HP = 1
			s.spawn(0, Archer, s.Players[1].Home.Add(fixed.Vec2{X: fixed.FromInt(5)}))
			m.Step([]Input{{{Verb: Attack, Army: true, Target: base}}})
		}, 1, 0},
	} {
		m := newSim(Options{Ticks: 700}, 2, 1)
		c.act(m)
		run(m, 800)
		if s := m.State(); !m.Ended() || s.Tick != c.tick || s.Winner != c.winner {
			t.Errorf("%s: at tick %d, %s", name, s.Tick, s.Summary())
		}
	}
}

func TestBotsPlayToAWin(t *testing.T) {
	for seed, c := range []struct{ seats, units int }{{2, 0}, {2, 0}, {4, 100}} {
		m := newSim(Options{Units: c.units}, c.seats, uint64(seed))
		play := bots(uint64(seed))
		s := m.State()
		made := map[Kind]bool{}
		for !m.Ended() && s.Tick < 30*60*TickRate {
			m.Step(play(s))
			for _, e := range kernel.Events[Finished](m) {
				made[e.Value.Kind] = true
			}
		}
		checkCounts(t, s)
		madeAll := made[Worker] && made[Barracks] && made[Soldier]
		if s.Winner == Nobody || !madeAll {
			t.Errorf("%+v: at tick %d, %s, having made %v", c, s.Tick, s.Summary(), made)
		}
	}
}

func wildCommand(s *State, r *kernel.Rand) Command {
	id := func() kernel.Entity {
		if r.Chance(1, 8) {
			return kernel.Entity(r.Uint64())
		}
		return 1<<32 | kernel.Entity(r.IntN(s.Units.Len()+4))
	}
	edges := []fixed.Q32{-1 << 63, 1<<63 - 1, 0, -1, s.Terrain.Size(), fixed.Q32(r.Uint64())}
	c := Command{Verb: Verb(r.IntN(int(Resign))), Kind: Kind(r.IntN(10)), Army: r.Chance(1, 5), Target: id(), Pos: anywhere(s, r)}
	if r.Chance(1, 10) {
		c.Verb = Resign + 1 + Verb(r.IntN(200))
		c.Kind = Kind(r.IntN(256))
	}
	if r.Chance(1, 20) {
		c.Pos = fixed.Vec2{X: edges[r.IntN(len(edges))], Y: edges[r.IntN(len(edges))]}
	}
	for range r.IntN(12) {
		c.Units = append(c.Units, id())
	}
	return c
}

func TestNoInputPanicsOrCommandsAnotherSeat(t *testing.T) {
	r := kernel.NewRand(1)
	g := Game
	g.Step = func(s *State, f *frame) {
		before := slices.Clone(s.Units.Items)
		player := s.Players[1]
		s.obey(f, 0, f.Inputs[0])
		for i, u := range s.Units.Items {
			otherSeats := u.Seat == 1 || before[i].Seat == 1
			if otherSeats && u != before[i] || s.Players[1] != player {
				t.Fatalf("tick %d: seat 0 changed %+v to %+v", f.Tick, before[i], u)
			}
		}
		f.Inputs[0] = nil
		step(s, f)
	}
	m := testkit.Must(kernel.New(g, Options{Units: 40}.Match(2, 1)))
	s := m.State()
	s.Players[0].Gold, s.Players[1].Gold = 1e6, 1e6
	s.UnitLimit = 40
	filled := false
	for range 600 {
		inputs := make([]Input, 2)
		for range r.IntN(3 * MaxCommands) {
			seat := r.IntN(2)
			inputs[seat] = append(inputs[seat], wildCommand(s, &r))
		}
		m.Step(inputs)
		checkCounts(t, s)
		filled = filled || s.Players[0].Units == s.UnitLimit
	}
	if !filled {
		t.Errorf("the commands never filled the seat: %+v", s.Players[0])
	}
}
