package session_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestInterruptionIsToldAndResumes(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.JoinAll()
	a.Run(time.Second)
	a.Net.Cut(1, 2) // one direction is enough, and both sides learn of it
	a.Run(2 * time.Second)
	a.Net.Heal(1, 2)
	a.Run(2 * time.Second)
	for _, p := range a.Peers {
		toldBoth := len(p.Seen) == 3 && p.Seen[1].Kind == session.LinkInterrupted && p.Seen[2].Kind == session.LinkResumed
		if !toldBoth || p.Seen[2].Peer != 3-p.ID {
			t.Errorf("peer %d was told %v", p.ID, p.Seen)
		}
	}
	a.Reach(160, 0)
	a.CheckWhole()
}

func TestLeaverIsDropped(t *testing.T) {
	for _, c := range []struct {
		why           session.DropReason
		after, before time.Duration
	}{{session.TimedOut, 4800 * ms, 5500 * ms}, {session.Left, 0, 300 * ms}} {
		for peers := 2; peers <= 4; peers++ {
			a := arena.NewTally(t, 2, plain, netsim.Link{Latency: 30 * ms, Jitter: 15 * ms, Loss: 0.05}, arena.Owners(peers)...)
			leaver := a.JoinAll()[0]
			a.Run(time.Second)
			leaver.Stopped = true
			if c.why == session.Left {
				testkit.OK(t, leaver.Close())
				if err := leaver.Update(a.Net.Now()); !errors.Is(err, session.ErrClosed) {
					t.Errorf("after Close, Update gives %v", err)
				}
			}
			start := a.Net.Now()
			a.Until(c.before, func(p *player) bool { return len(p.Told(session.PeerDropped)) == 1 })
			n := a.Peers[1].Told(session.PeerDropped)[0]
			took := a.Net.Now().Sub(start)
			namesTheLeaver := n.Peer == 1 && slices.Equal(n.Seats, []kernel.Seat{0})
			if took < c.after || n.Reason != c.why || !namesTheLeaver {
				t.Errorf("%d peers, after %v: %v", peers, took, n)
			}
			a.Reach(n.Tick+100, 3*time.Second)
			if ticks := a.Peers[1].Ticks; !ticks[n.Tick-1].Present.Has(0) || ticks[n.Tick].Present.Has(0) {
				t.Errorf("the seat does not empty on tick %d", n.Tick)
			}
			a.Check()
		}
	}
}

func TestEachSideOfAPartitionPlaysOn(t *testing.T) {
	a := arena.NewTally(t, 3, plain, near, 1, 2)
	a.JoinAll()
	a.Run(time.Second)
	heal := cut(a, 1, 2)
	a.Run(6 * time.Second)
	heal()
	a.Reach(300, 5*time.Second)
	a.Check(a.Peers[0])
	a.Check(a.Peers[1])
}

func TestEndIsAgreedWhenThePeerDiesOnIt(t *testing.T) {
	a := arena.NewTally(t, 4, plain, near, 1, 2)
	a.Game = arena.Counting(100)
	two := a.JoinAll()[1]
	a.Try(5*time.Second, func() bool { return two.Tick() == 100 })
	two.Stopped = true
	a.Until(6*time.Second, done)
	a.Reach(100, 0)
	a.Check()
}

func TestBacklogTakesTheReliableLane(t *testing.T) {
	a := arena.NewTally(t, 6, plain, near, 1, 2)
	a.Input = arena.Held(6, 1)
	one := a.JoinAll()[0]
	a.Run(time.Second)
	if reliable := a.Net.Traffic(1, 2, peer.Reliable); reliable.Messages > 0 {
		t.Errorf("steady play sent %+v reliably", reliable)
	}
	_ = one.SetDelay(200)
	a.Reach(400, 7*time.Second)
	if a.Net.Traffic(1, 2, peer.Reliable).Messages == 0 {
		t.Error("200 inputs at once went in datagrams")
	}
	a.CheckWhole()
}
