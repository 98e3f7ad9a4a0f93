package session_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

func TestLocalSeatsAreThoseOwnedOrAdmitted(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None, 1)
	a.Config.Admit = admitAll
	owner := a.Join(1)
	a.Run(time.Second)
	late := a.Join(2, func(s *setup) { s.Claim = []kernel.Seat{1} })
	watcher := a.Join(3)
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
	a.Config.Admit = admitAll
	a.Join(1)
	for _, claim := range [][]kernel.Seat{{1}, nil, {2}} {
		p := a.Join(5, func(s *setup) { s.Claim = claim })
		a.Run(3 * time.Second)
		if !slices.Equal(p.LocalSeats(), claim) {
			t.Errorf("peer 5 claimed %v, and has %v", claim, p.LocalSeats())
		}
		leave(p)
	}
}

func TestRemoveKeepsOutAPlayerThatHasLeft(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, first *field) {
		for wait := time.Duration(0); wait < time.Second; wait += 50 * ms { // before, during and after its return
			a := another(first, 1)
			ps := a.JoinAll()
			a.Run(time.Second)
			leave(ps[2])
			a.Run(300 * ms)
			cut(a, 1, 3) // so that peer 3 comes back through the other player
			again := a.Join(3)
			a.Run(wait)
			testkit.OK(t, ps[0].Remove(3))
			a.Run(4 * time.Second)
			if !errors.Is(again.Err, session.ErrRemoved) {
				t.Fatalf("removed %v after its restart, peer 3 is %v with the error %v", wait, again.Progress().Phase, again.Err)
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
		a.Run(4 * time.Second)
		if !errors.Is(fan.Err, session.ErrRemoved) {
			t.Errorf("the spectator has the error %v, and the source %d", fan.Err, fan.Progress().Source)
		}
		a.Check(ps...)
	})
}
