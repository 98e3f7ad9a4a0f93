package rollback_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

// knockout ends the match on tick 100 unless seat 1 blocks on it, and otherwise on tick 200.
func knockout(a *arena.Arena[tally, uint16]) {
	step := arena.Counting(201).Step
	a.Input = func(_ kernel.Seat, t kernel.Tick) uint16 {
		if t == 100 {
			return 1
		}
		return 0
	}
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		step(s, f)
		if f.Tick == 100 && f.Inputs[1] == 0 {
			f.End()
		}
	}
}

func TestPredictedEndIsUndoneAndTheRealEndIsAgreed(t *testing.T) {
	a := match(t, 11, rollback.Options{}, netsim.Link{Latency: 60 * ms}, 1, 2, 3)
	knockout(a)
	one := a.JoinAll()[0]
	held := 0 // updates that peer 1 spends at the predicted end
	one.After = func() {
		if one.Tick() == 101 {
			held++
		}
	}
	a.Until(5*time.Second, func(p *player) bool { return p.Tick() >= 195 })
	a.Net.Filter(func(from, _ peer.ID, _ peer.Lane, _ []byte) netsim.Verdict {
		if from != 3 {
			return netsim.Drop
		}
		return netsim.Deliver
	})
	a.Run(time.Second)
	a.Net.Filter(nil)
	a.Until(time.Second, done)
	for _, p := range a.Peers {
		if p.Confirmed() != 201 || p.Tick() != 201 || held < 2 {
			t.Errorf("peer %d ends with tick %d, confirmed %d; the false end held for %d updates", p.ID, p.Tick(), p.Confirmed(), held)
		}
	}
	a.CheckWhole()
}

func TestRematchReleasesAPeerThatAwaitsTheEnd(t *testing.T) {
	a := match(t, 13, rollback.Options{}, netsim.Link{Latency: 30 * ms}, 1, 2)
	a.Game = arena.Counting(100)
	one, two := a.Join(1), a.Join(2)
	// Peer 2 gets every input, but never hears that peer 1 has reached the end.
	a.Try(5*time.Second, func() bool { return one.Tick() == 100 })
	unmute := mute(a.Net, 1)
	a.Try(time.Second, one.Done)
	if !one.Done() || two.Done() {
		t.Fatalf("done: %v and %v", one.Done(), two.Done())
	}
	a.CheckWhole()
	_ = one.Close()
	unmute()
	one.Stopped = true
	a.Config.MatchID = 2
	a.Join(1)
	a.Try(500*ms, two.Done)
	if !two.Done() || two.Confirmed() != 100 {
		t.Fatalf("peer 2 still waits, at tick %d", two.Confirmed())
	}
	_ = two.Close()
	two.Stopped = true
	a.Join(2)
	a.Until(5*time.Second, done)
	a.Reach(100, 0)
	a.CheckWhole()
}
