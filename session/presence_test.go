package session_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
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
