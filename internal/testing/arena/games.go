package arena

import (
	"testing"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// Tally is a state that every input, its tick, its seat, every absence and every new owner changes for good.
type Tally struct {
	Sum    uint64
	Ticks  int64
	Recent []uint16 // grows and shrinks, so that restoring is more than an assignment
}

// Counting returns a game of Tally that ends after so many ticks, or with 0 never.
func Counting(ticks kernel.Tick) kernel.Game[Tally, uint16] {
	return kernel.Game[Tally, uint16]{
		Name: "tally", Version: "1", TickRate: 60,
		Init: func(s *Tally, m kernel.Match) error { s.Sum = m.Seed; return nil },
		Step: func(s *Tally, f *kernel.Frame[uint16]) {
			for seat, in := range f.Inputs {
				if f.Present(kernel.Seat(seat)) {
					s.Sum = hashchain.Link(s.Sum, uint64(seat)<<16|uint64(in))
				}
				if f.Fresh(kernel.Seat(seat)) {
					s.Sum = hashchain.Link(s.Sum, ^uint64(seat))
				}
			}
			s.Ticks++
			keep := min(len(s.Recent), int(s.Sum%5))
			s.Recent = append(s.Recent[:keep], uint16(s.Sum))
			if f.Tick+1 == ticks {
				f.End()
			}
		},
	}
}

// Noise is a number that depends on all of its arguments.
func Noise(seed uint64, seat kernel.Seat, t kernel.Tick) uint64 {
	return hashchain.Link(hashchain.Link(seed, uint64(seat)+1), uint64(t)) >> 16
}

// Held returns inputs that take a new value on one tick in every so many, on average.
func Held(seed, every uint64) func(kernel.Seat, kernel.Tick) uint16 {
	return func(seat kernel.Seat, t kernel.Tick) uint16 {
		for t > 0 && Noise(seed, seat, t)%every != 0 {
			t--
		}
		return uint16(Noise(^seed, seat, t))
	}
}

// NewTally returns an arena for an endless game of Tally with held buttons.
func NewTally(t testing.TB, seed uint64, mode Mode[Tally, uint16], l netsim.Link, owners ...peer.ID) *Arena[Tally, uint16] {
	a := New(t, seed, Counting(0), mode, l, owners...)
	a.Input = Held(seed, 6)
	return a
}

// WithBallast adds so many bytes that do not compress to the state of a game of Tally. They lie at the front of Recent.
func WithBallast(g kernel.Game[Tally, uint16], bytes int) kernel.Game[Tally, uint16] {
	words := bytes / 2
	heavy := g
	heavy.Init = func(s *Tally, m kernel.Match) error {
		for i := range words {
			s.Recent = append(s.Recent, uint16(Noise(m.Seed, 0, kernel.Tick(i))))
		}
		return g.Init(s, m)
	}
	heavy.Step = func(s *Tally, f *kernel.Frame[uint16]) {
		whole := s.Recent
		s.Recent = whole[words:]
		g.Step(s, f)
		s.Recent = append(whole[:words], s.Recent...)
	}
	return heavy
}
