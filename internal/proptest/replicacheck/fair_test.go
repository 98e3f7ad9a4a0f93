package replicacheck_test

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// The fair is a correct game that is as awkward to replicate as a game can be.

type fairInput struct {
	X, Y  int8
	Throw bool `isotick:"once"`
	Lag   kernel.Lag
}

type visitor struct {
	Seat   kernel.Seat `isotick:"seat"`
	Pos    fixed.Vec2  `isotick:"pos,step=1/32"`
	Life   uint8       `isotick:"cut"`
	Darts  uint8       `isotick:"owner"`
	Thrown kernel.Entity
	Trail  []int8
	Masked bool                       `isotick:"secret"` // See reads it
	Past   kernel.History[fixed.Vec2] `isotick:"secret"`
}

type dart struct {
	Seat kernel.Seat `isotick:"seat"`
	Pos  fixed.Vec2  `isotick:"pos,step=1/16"`
	Fuse uint8
}

type stall struct {
	Keeper  int8       `isotick:"seat"`
	Pos     fixed.Vec2 `isotick:"pos,step=1/32"`
	Drift   fixed.Vec2 `isotick:"secret"`
	Facing  fixed.Q32  `isotick:"angle=8"`
	Vane    uint8      `isotick:"angle=5"`
	Height  int32      `isotick:"step=10"`
	Moves   uint8      `isotick:"cut"`
	Till    uint32     `isotick:"owner"`
	Ledger  string     `isotick:"owner"`
	Wares   []ware
	Prices  map[uint8]ware
	Special *ware
}

type ware struct {
	Label uint8
	Cost  uint64 `isotick:"secret"`
}

type purse struct {
	Coins int32
	Wish  uint8 `isotick:"owner"`
}

type turf struct {
	Mud      uint8
	Treasure uint16 `isotick:"secret"`
	Trodden  bool
}

type fair struct {
	Rand     kernel.SecretRand
	Clock    kernel.Tick
	Wind     int8 `isotick:"secret"`
	Poster   []byte
	Ground   kernel.Paged[turf]
	Scent    kernel.Paged[uint8]   `isotick:"secret"`
	Allies   [fairSeats]int8       `isotick:"seats"`
	Purses   []purse               `isotick:"seats"`
	Bodies   []kernel.Entity       `isotick:"seats,owner"`
	Hands    [fairSeats][]uint8    `isotick:"seats,owner"`
	Visitors kernel.Table[visitor] `isotick:"predict"`
	Darts    kernel.Table[dart]    `isotick:"predict"`
	Stalls   kernel.Table[stall]
}

// threw is predicted.
type threw struct {
	Seat kernel.Seat `isotick:"seat"`
	Left uint8       `isotick:"owner"`
	From fixed.Vec2  `isotick:"loose,step=1/32"`
}

// cry is heard by those who see its stall.
type cry struct {
	Stall kernel.Entity
	Lie   bool `isotick:"secret"`
}

const (
	fairSeats = 6
	fairSight = 12 * fixed.One
)

// fairPlan says how large a fair is, and when it ends.
type fairPlan struct {
	stalls, poster, ground int
	closesAt               kernel.Tick // 0 for never
}

func (p fairPlan) game() kernel.Game[fair, fairInput] {
	return kernel.Game[fair, fairInput]{
		Name: "fair", Version: "1", TickRate: 30, MaxSeats: fairSeats,
		Init: func(s *fair, m kernel.Match) error {
			s.Rand = kernel.NewSecretRand(m.Seed)
			s.Poster = make([]byte, p.poster)
			s.Ground.Resize(p.ground)
			for i := range p.ground {
				*s.Ground.Edit(i) = turf{Mud: uint8(s.roll(4)), Treasure: uint16(s.roll(1000))}
			}
			s.Purses = make([]purse, m.Seats)
			s.Bodies = make([]kernel.Entity, m.Seats)
			for range p.stalls {
				s.openStall()
			}
			return nil
		},
		Step: stepFair,
		Decide: func(s *fair, f *kernel.Frame[fairInput]) {
			s.Clock, s.Wind = f.Tick, int8(s.roll(3)-1)
			s.tendVisitors(f)
			s.tendStalls(f)
			if p.ground > 0 {
				s.tendGround(p.ground)
			}
			if p.poster > 0 && s.roll(40) == 0 {
				for i := range s.Poster {
					s.Poster[i] = byte(s.roll(256))
				}
			}
			if p.closesAt > 0 && f.Tick >= p.closesAt {
				f.End()
			}
		},
	}
}

func (s *fair) roll(sides int) int { return int(s.Rand.Uint64() % uint64(sides)) }

func (s *fair) spot(size fixed.Q32) fixed.Vec2 {
	return fixed.Vec2{X: size * fixed.Q32(s.roll(2001)-1000) / 1000, Y: size * fixed.Q32(s.roll(2001)-1000) / 1000}
}

func (s *fair) openStall() {
	s.Stalls.Add(stall{Keeper: int8(s.roll(fairSeats+1) - 1), Pos: s.spot(16 * fixed.One), Prices: map[uint8]ware{}})
}

func stepFair(s *fair, f *kernel.Frame[fairInput]) {
	for id, d := range s.Darts.All() {
		d.Pos.X += fixed.One / 3
		d.Fuse--
		if d.Fuse == 0 {
			s.Darts.Remove(id)
		}
	}
	for _, v := range s.Visitors.All() {
		in := f.Inputs[v.Seat]
		v.Pos = v.Pos.Add(fixed.Vec2{X: fixed.Q32(in.X%4) * fixed.One / 7, Y: fixed.Q32(in.Y%4) * fixed.One / 7})
		s.wade(v)
		if !in.Throw || v.Darts == 0 {
			continue
		}
		v.Darts--
		v.Trail = append(v.Trail[max(len(v.Trail)-2, 0):], in.X)
		v.Thrown = s.Darts.Add(dart{Seat: v.Seat, Pos: v.Pos, Fuse: 1 + uint8(in.Y)%20})
		s.Purses[v.Seat].Coins--
		kernel.Emit(f, threw{Seat: v.Seat, Left: v.Darts, From: v.Pos})
	}
}

// wade makes the prediction both read and edit the ground.
func (s *fair) wade(v *visitor) {
	if s.Ground.Len() == 0 {
		return
	}
	under := s.Ground.Edit(int(uint32(v.Pos.X>>28) % uint32(s.Ground.Len())))
	under.Trodden = !under.Trodden
	v.Pos.Y += fixed.Q32(under.Mud) * fixed.One / 50
}

func (s *fair) tendGround(size int) {
	if s.roll(40) == 0 {
		s.Ground.Resize(size/2 + 1 + s.roll(size/2))
	}
	s.Ground.Edit(s.roll(s.Ground.Len())).Mud = uint8(s.roll(4))
	s.Ground.Edit(s.roll(s.Ground.Len())).Treasure++
	s.Scent.Resize(1 + s.roll(9))
	*s.Scent.Edit(0)++
}

// tendVisitors corrects the predicted records all the time, as respawns and pickups do.
func (s *fair) tendVisitors(f *kernel.Frame[fairInput]) {
	for i := range s.Bodies {
		seat := kernel.Seat(i)
		if f.Fresh(seat) || f.Present(seat) && s.roll(150) == 0 {
			s.Visitors.Remove(s.Bodies[seat])
			s.Bodies[seat] = s.Visitors.Add(visitor{Seat: seat, Pos: s.spot(8 * fixed.One), Darts: 9})
		}
		if s.roll(30) == 0 {
			s.Allies[seat] = int8(s.roll(2*fairSeats) - 1)
			s.Purses[seat] = purse{Coins: int32(s.roll(100)), Wish: uint8(s.roll(256))}
			s.Hands[seat] = append(s.Hands[seat][len(s.Hands[seat])/2:], uint8(s.roll(52)))
		}
	}
	for _, v := range s.Visitors.All() {
		v.Past.Record(f.Tick, v.Pos)
		if s.roll(40) == 0 {
			v.Darts, v.Masked = 9, s.roll(3) == 0
		}
		if !v.Pos.Within(fixed.Vec2{}, 20*fixed.One) {
			v.Pos = s.spot(8 * fixed.One)
			v.Life++
		}
	}
	for _, d := range s.Darts.All() {
		if s.roll(50) == 0 {
			d.Seat = kernel.Seat(s.roll(len(s.Bodies)))
		}
	}
}

func (s *fair) tendStalls(f *kernel.Frame[fairInput]) {
	for id, st := range s.Stalls.All() {
		st.Pos = st.Pos.Add(st.Drift)
		st.Facing += st.Drift.X
		st.Vane += uint8(st.Drift.Y >> 27)
		item := ware{Label: uint8(s.roll(4)), Cost: s.Rand.Uint64()}
		switch s.roll(150) {
		case 0, 1:
			st.Drift = s.spot(fixed.One / 4)
		case 2, 3:
			st.Drift = fixed.Vec2{}
		case 4:
			st.Pos = s.spot(16 * fixed.One)
			st.Moves++
		case 5, 6:
			st.Keeper = int8(s.roll(fairSeats+1) - 1)
		case 7, 8:
			st.Till, st.Ledger = uint32(item.Cost), fmt.Sprint("sold ", item.Label)
		case 9:
			st.Wares = append(st.Wares[len(st.Wares)/4:], item)
		case 10:
			st.Prices[item.Label], st.Special = item, &item
		case 11:
			st.Height += int32(s.roll(60) - 30)
		case 12, 13:
			kernel.Emit(f, cry{Stall: id, Lie: item.Label == 0})
		case 14:
			kernel.Emit(f, cry{Stall: id})
			s.Stalls.Remove(id)
			s.openStall()
		}
	}
}

func (s *fair) eyeOf(seat kernel.Seat) fixed.Vec2 {
	if seat < 0 {
		return fixed.Vec2{}
	}
	return s.Visitors.Get(s.Bodies[seat]).Pos
}

func seeFair(s *fair, v *replica.View) {
	eye := s.eyeOf(v.Seat())
	if v.Seat() >= 0 {
		v.Share(kernel.Seat(s.Allies[v.Seat()]))
	}
	replica.ShowNear(v, &s.Darts, eye, fairSight, nil)
	replica.ShowNear(v, &s.Stalls, eye, fairSight, nil)
	replica.ShowNear(v, &s.Visitors, eye, fairSight, func(_ kernel.Entity, other *visitor) replica.Weight {
		if other.Masked {
			return replica.Hidden
		}
		return replica.Normal
	})
	for id, st := range s.Stalls.All() {
		switch {
		case st.Pos.Within(eye, 3*fixed.One):
			replica.Predict(v, &s.Stalls, id)
		case st.Pos.Within(eye, 6*fixed.One):
			replica.Show(v, &s.Stalls, id, replica.Exact)
		}
	}
	for id, d := range s.Darts.All() {
		if d.Seat == v.Seat() && d.Fuse < 5 {
			replica.Interpolate(v, &s.Darts, id)
		}
	}
}

func hearsCry(s *fair, v *replica.View, e cry) bool {
	return replica.Sees(v, &s.Stalls, e.Stall) || replica.Saw(v, &s.Stalls, e.Stall)
}

func fairRules() replica.Rules[fair] {
	return replica.Rules[fair]{
		See:    seeFair,
		Events: []replica.EventRule[fair]{replica.Event[fair, threw](nil), replica.Event(hearsCry)},
		Rate:   15,
	}
}

// varyFair turns the wind, and moves the stalls that are out of sight further off.
func varyFair(s *fair, seat kernel.Seat, seed uint64) {
	s.Wind = int8(seed%3) - 1
	eye := s.eyeOf(seat)
	for _, st := range s.Stalls.All() {
		if !st.Pos.Within(eye, fairSight+fixed.One) {
			st.Pos = st.Pos.Add(st.Pos.Sub(eye))
		}
	}
}
