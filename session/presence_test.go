package session_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestLocalSeats(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None, 1)
	a.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	owner := a.Join(1)
	a.Run(time.Second)
	late, watcher := a.Join(2, func(s *setup) { s.Claim = []kernel.Seat{1} }), a.Join(3)
	if seats := late.LocalSeats(); seats != nil {
		t.Errorf("before it is admitted, the latecomer has %v", seats)
	}
	a.Run(3 * time.Second)
	if got := fmt.Sprint(owner.LocalSeats(), late.LocalSeats(), watcher.LocalSeats()); got != "[0 2] [1] []" {
		t.Errorf("the owner, the latecomer and the spectator have %s", got)
	}
}

func TestLocalSeatsLeaveOutAnEarlierStay(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None, peer.None)
	a.Config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	a.Join(1)
	for _, claim := range [][]kernel.Seat{{1}, nil, {2}} {
		p := a.Join(5, func(s *setup) { s.Claim = claim })
		if a.Run(3 * time.Second); !slices.Equal(p.LocalSeats(), claim) {
			t.Errorf("it claimed %v, and has %v", claim, p.LocalSeats())
		}
		_, p.Stopped = p.Close(), true
	}
}

func TestRemoveKeepsOutAPlayerThatHasLeft(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, first *field) {
		for wait := time.Duration(0); wait < time.Second; wait += 50 * ms { // before, during and after its return
			a := another(first, 1)
			ps := a.JoinAll()
			a.Run(time.Second)
			_, ps[2].Stopped = ps[2].Close(), true
			a.Run(300 * ms)
			cut(a, 1, 3) // so that it comes back through the other player
			again := a.Join(3)
			a.Run(wait)
			testkit.OK(t, ps[0].Remove(3))
			if a.Run(4 * time.Second); !errors.Is(again.Err, session.ErrRemoved) {
				t.Fatalf("removed %v after its restart, it is %v with the error %v", wait, again.Progress().Phase, again.Err)
			}
			a.Check(ps[:2]...)
		}
	})
}

func TestRemovedSpectatorFindsNoOtherSource(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		fan := a.Join(9)
		a.Run(time.Second)
		source := ps[fan.Progress().Source-1]
		testkit.WantError(t, source.Remove(8), "peer 8")
		testkit.WantError(t, source.Remove(peer.None), "peer 0")
		testkit.WantError(t, fan.Remove(1), "peer 1")
		testkit.OK(t, source.Remove(9))
		if a.Run(4 * time.Second); !errors.Is(fan.Err, session.ErrRemoved) {
			t.Errorf("it has the error %v, and the source %d", fan.Err, fan.Progress().Source)
		}
		a.Check(ps...)
	})
}
