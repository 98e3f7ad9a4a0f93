package arena

import (
	"testing"

	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

// Tally is a state that every input, its tick, its seat and every absence changes for good.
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
					s.Sum = verify.Link(s.Sum, uint64(seat)<<16|uint64(in))
				}
			}
			s.Ticks++
			s.Recent = append(s.Recent[:min(len(s.Recent), int(s.Sum%5))], uint16(s.Sum))
			if f.Tick+1 == ticks {
				f.End()
			}
		},
	}
}

// Noise is a number that depends on all of its arguments.
func Noise(seed uint64, seat kernel.Seat, t kernel.Tick) uint64 {
	return verify.Link(verify.Link(seed, uint64(seat)+1), uint64(t)) >> 16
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
