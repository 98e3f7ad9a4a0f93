package portable

import (
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// padded takes 32 bytes on amd64 and 24 on 386.
type padded struct {
	A uint8
	B int64
	C bool
	D int16
	E uint32
	F int8
}

// dense has no padding, so a little-endian target may hash it straight from memory.
type dense struct {
	A uint64
	B int32
	C uint16
	D [2]byte
}

type node struct {
	Value int
	Next  *node
}

type beast struct {
	Pos    fixed.Vec2
	Facing fixed.Q16
	Target kernel.Entity
	Name   string
}

type cell struct {
	Layer uint8
	X     int32
}

// ring saves itself.
type ring struct {
	at    int
	words [3]uint32
}

func (r *ring) AppendState(b []byte) []byte {
	for i := range r.words {
		b = binary.BigEndian.AppendUint32(b, r.words[(r.at+i)%3])
	}
	return b
}

func (r *ring) LoadState(b []byte) error {
	if len(b) != 12 {
		return errors.New("a ring takes 12 bytes")
	}
	r.at = 0
	for i := range r.words {
		r.words[i] = binary.BigEndian.Uint32(b[4*i:])
	}
	return nil
}

type zooRules struct {
	Speed  fixed.Q32
	Prices map[string]int
	Shapes []padded
}

// zoo has a field of every kind that a state may hold.
type zoo struct {
	Rules   *zooRules `isotick:"const"`
	Scratch []int     `isotick:"-"`

	Int     int
	Uint    uint
	Uintptr uint // the fixtures hold its name
	Ints    []int
	Words   [4]uint16
	Bytes   []byte
	Flags   [3]bool
	Empty   struct{}
	Padded  [3]padded
	Crowd   []padded
	Dense   []dense
	Rows    [][]int32
	Text    string
	ByName  map[string]int
	ByInt   map[int]*padded
	ByCell  map[cell][]uint16
	List    *node
	Angles  []fixed.Q16
	Beasts  kernel.Table[beast]
	Rand    kernel.Rand
	Ring    ring
	Rings   []ring
	hidden  int64
}

type zooInput struct {
	Buttons uint8
	Aim     int64
	Stick   fixed.Q16
	Count   int
	Picks   []uint16
	Chat    string
}

var zooGame = kernel.Game[zoo, zooInput]{
	Name: "zoo", Version: "1", TickRate: 10,
	Init: func(s *zoo, m kernel.Match) error {
		s.Rules = &zooRules{fixed.Pi, map[string]int{"ape": -1, "bat": 1 << 30}, []padded{{A: 1, B: -2, D: 3}}}
		s.Rand = kernel.NewRand(m.Seed)
		s.ByName = map[string]int{}
		s.ByInt = map[int]*padded{}
		s.ByCell = map[cell][]uint16{}
		return nil
	},
	Step: func(s *zoo, f *kernel.Frame[zooInput]) {
		f.Mark("inputs")
		for _, in := range f.Inputs {
			s.hidden = s.hidden*31 + in.Aim + int64(in.Buttons) + int64(in.Count)
			s.Angles = recent(s.Angles, in.Stick)
			s.ByCell[cell{in.Buttons % 2, int32(in.Aim%2) << 20}] = in.Picks
			s.Text = in.Chat + "é" + strconv.Itoa(s.Int)
		}
		f.Mark("values")
		s.churn(s.Rand.Uint64() ^ uint64(s.hidden))
		f.Mark("beasts")
		s.roam()
	},
}

// recent appends v and keeps the last few.
func recent[T any](s []T, v T) []T { return append(s[max(len(s)-4, 0):], v) }

func (s *zoo) churn(r uint64) {
	s.Int = int(int32(r))
	s.Uint = uint(uint32(r >> 8))
	s.Uintptr = uint(uint32(r >> 16))
	s.Ints = recent(s.Ints, []int{math.MinInt32, math.MaxInt32, -1, s.Int}[r%4])
	s.Words[r%4] = uint16(r >> 3)
	s.Flags[r%3] = r&8 != 0
	s.Bytes = recent(s.Bytes, byte(r))
	p := padded{uint8(r), int64(r), r&16 != 0, int16(r >> 9), uint32(r >> 20), int8(r >> 40)}
	s.Padded[r%3], s.Crowd = p, recent(s.Crowd, p)
	s.Dense = recent(s.Dense, dense{r, int32(r >> 7), uint16(r >> 30), [2]byte{1, byte(r)}})
	s.Rows = recent(s.Rows, slices.Repeat([]int32{int32(r)}, int(r%3)))
	s.ByName[strconv.FormatUint(r%11, 2)] = s.Int
	s.ByInt[s.Rand.Range(-3, 3)*257] = &p
	s.Scratch = slices.AppendSeq(s.Scratch[:0], maps.Keys(s.ByInt))
	slices.Sort(s.Scratch)
	if len(s.Scratch) > 5 {
		delete(s.ByInt, s.Scratch[s.Rand.IntN(len(s.Scratch))])
	}
	s.List = &node{s.Int, s.List}
	if r%7 == 0 {
		s.List = nil
	}
	s.Ring.words[s.Ring.at], s.Ring.at = uint32(r), (s.Ring.at+1)%3
	s.Rings = recent(s.Rings, s.Ring)
}

func (s *zoo) roam() {
	last := s.Beasts.Add(beast{Name: s.Text})
	for id, b := range s.Beasts.All() {
		angle := s.Rand.FixedRange(-fixed.Pi, fixed.Pi)
		b.Pos.X += fixed.Cos(angle).Mul(s.Rules.Speed)
		b.Pos.Y += fixed.Exp(angle).Div(fixed.Sqrt(b.Pos.Len() + fixed.One))
		b.Facing, b.Target = fixed.Q16(fixed.Atan2(b.Pos.Y, b.Pos.X)>>16), last
		if s.Rand.Chance(1, 6) {
			s.Beasts.Remove(id)
		}
	}
}

func zooBot(seat kernel.Seat, t kernel.Tick) zooInput {
	rng := kernel.NewRand(uint64(t/3)<<8 | uint64(seat))
	r := rng.Uint64()
	return zooInput{uint8(r), int64(r), fixed.Q16(r >> 8), int(int32(r >> 4)), slices.Repeat([]uint16{uint16(r)}, int(r%3)), "gg"[:r>>9%3]}
}
