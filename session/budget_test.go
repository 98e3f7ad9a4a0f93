package session_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// flood is a match in which seat 0 would send 60 KB a second over a link that carries 20.
func flood(t *testing.T) *arena.Arena[uint64, []byte] {
	a := arena.New(t, 1, digest, arena.With(lockstep.New[uint64, []byte], lockstep.Options{}), netsim.Link{Latency: 30 * ms, Bandwidth: 20_000}, 1, 2)
	a.Config.Budget, a.Config.MaxInput = 6000, 2000
	sizes := []int{1000, 1}
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte { return noise(seat, t, sizes[seat]) }
	return a
}

func TestFloodIsReportedAndNothingIsLost(t *testing.T) {
	a := flood(t)
	var given, played [][]byte
	next := 0 // indexes given, and goes back when an input is returned, so that the player tries it again
	one := a.Join(1, func(s *arena.Setup[uint64, []byte]) {
		s.Input = func(kernel.Seat, kernel.Tick) []byte {
			next++
			if next > len(given) {
				given = append(given, a.Input(0, kernel.Tick(next)))
			}
			return given[next-1]
		}
		s.OnOverBudget = func(seat kernel.Seat, _ kernel.Tick, in []byte) {
			next--
			if seat != 0 || !bytes.Equal(in, given[next]) {
				t.Errorf("seat %d got another input back", seat)
			}
		}
	})
	two := a.Join(2)
	a.Reach(1200, 23*time.Second)
	for _, c := range two.Ticks[:1200] {
		if len(c.Inputs[0]) > 0 {
			played = append(played, c.Inputs[0])
			if !bytes.Equal(c.Inputs[0], given[len(played)-1]) {
				t.Fatalf("tick %d plays an input out of order", c.Tick)
			}
		}
	}
	testkit.OK(t, two.Err)
	if told := one.Told(session.OverBudget); outside(len(played), 115, 122) || len(told) < 1200-len(played) {
		t.Errorf("%d inputs were played and %d reported", len(played), len(told))
	}
}

func TestPeerThatIgnoresTheBudgetIsRemoved(t *testing.T) {
	a := flood(t)
	one := a.Join(1, func(s *arena.Setup[uint64, []byte]) { s.Budget = 0 })
	two := a.Join(2)
	one.ClaimBudget(6000)
	a.Run(5 * time.Second)
	if told := two.Told(session.PeerDropped); !errors.Is(one.Err, session.ErrRemoved) || len(told) != 1 || two.Confirmed() < 200 {
		t.Errorf("the flooder has the error %v; the other was told %v, and is on tick %d", one.Err, told, two.Confirmed())
	}
}
