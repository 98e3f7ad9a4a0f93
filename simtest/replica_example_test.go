package simtest_test

import (
	"errors"
	"fmt"
	"os"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/simtest"
)

type cardTable struct {
	Rand  kernel.SecretRand
	Hands []uint8 `isotick:"seats,owner"`
	Top   uint8   // The next card of the deck lacks the tag secret.
}

var cards = kernel.Game[cardTable, bool]{
	Name: "cards", Version: "1", TickRate: 20,
	Init: func(s *cardTable, m kernel.Match) error {
		s.Rand = kernel.NewSecretRand(m.Seed)
		s.Hands = make([]uint8, m.Seats)
		return nil
	},
	Step: func(*cardTable, *kernel.Frame[bool]) {},
	Decide: func(s *cardTable, f *kernel.Frame[bool]) {
		for seat, draws := range f.Inputs {
			if draws {
				s.Hands[seat] = s.Top
				s.Top = uint8(s.Rand.Uint64() % 52)
			}
		}
	},
}

// Vary says what a seat must not know, and the suite finds that the seat is sent it.
func ExampleReplicaSuite() {
	s := simtest.NewReplica(cards, replica.Rules[cardTable]{})
	s.Vary = func(s *cardTable, _ kernel.Seat, seed uint64) { s.Top = uint8(seed % 52) }

	// A test would call s.Check(t).
	if f, failed := errors.AsType[*simtest.Failure](s.Run()); failed {
		fmt.Printf("%q fails for seat %d in the field %s\n", f.Property, f.Seat, f.Field)
		_ = os.Remove(f.Replay)
	}
	// Output: "nothing leaks to a client" fails for seat 0 in the field Top
}
