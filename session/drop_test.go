package session_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// dropOf returns the tick on which all these peers dropped another.
func dropOf(t *testing.T, id peer.ID, peers ...*player) kernel.Tick {
	t.Helper()
	ticks := map[kernel.Tick]int{}
	for _, p := range peers {
		for _, n := range p.Told(session.PeerDropped) {
			if n.Peer == id {
				ticks[n.Tick]++
			}
		}
	}
	for tick, n := range ticks {
		if n == len(peers) && len(ticks) == 1 {
			return tick
		}
	}
	t.Fatalf("of %d peers, so many dropped peer %d on each tick: %v", len(peers), id, ticks)
	return 0
}

// dieUnevenly lets a peer's inputs reach one peer up to tick 100 and the others up to tick 94, and then kills it.
func dieUnevenly(a *field, leaver *player, favoured peer.ID) {
	_ = leaver.SetDelay(10)
	given := func() int { return len(leaver.Pulled[kernel.Seat(leaver.ID-1)]) }
	a.Net.Filter(func(from, to peer.ID, _ peer.Lane, _ []byte) netsim.Verdict {
		heard := 95
		if to == favoured {
			heard = 101
		}
		if from == leaver.ID && given() > heard {
			return netsim.Drop
		}
		return netsim.Deliver
	})
	a.Try(5*time.Second, func() bool { return given() > 101 })
	leaver.Stopped = true
}

func TestLeaverIsDroppedWhereTheLongestCopyOfItsInputsEnds(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		a.Input = arena.Held(1, 1)
		ps := a.JoinAll()
		dieUnevenly(a, ps[2], 1)
		a.Reach(200, 8*time.Second)
		if tick := dropOf(t, 3, ps[:2]...); tick != 101 {
			t.Errorf("dropped on tick %d", tick)
		}
		a.Check(ps...)
	})
}

func TestSurvivorsAgreeThoughASecondPeerDiesDuringTheVote(t *testing.T) {
	inBothModes(t, 12, near, 4, func(t *testing.T, a *field) {
		a.Input = arena.Held(1, 1)
		ps := a.JoinAll()
		dieUnevenly(a, ps[2], 4)
		// The only holder of the longest copy dies after so many votes and records, which reach peer 1 alone.
		left := int(a.Config.Match.Seed)
		a.Net.Filter(func(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			kind := packet.KindOf(data)
			aboutTheDrop := kind == packet.KindVote || kind == packet.KindFragment
			if from != 4 || !aboutTheDrop {
				return netsim.Deliver
			}
			left--
			if left < 0 {
				ps[3].Stopped = true
			}
			if left < 0 || to != 1 {
				return netsim.Drop
			}
			return netsim.Deliver
		})
		a.Reach(200, 14*time.Second)
		if tick := dropOf(t, 3, ps[:2]...); tick != 95 && tick != 101 {
			t.Errorf("dropped on tick %d", tick)
		}
		dropOf(t, 4, ps[:2]...)
		a.Check(ps[:2]...)
	})
}

func TestLeaverIsDroppedAfterItsLastInputWhateverItsDelay(t *testing.T) {
	inBothModes(t, 12, netsim.Link{Latency: 20 * ms}, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		_ = ps[2].SetDelay(int(a.Config.Match.Seed))
		a.Run(time.Second)
		leave(ps[2])
		a.Reach(120, 2*time.Second)
		if tick := dropOf(t, 3, ps[:2]...); int(tick) != len(ps[2].Pulled[2]) {
			t.Errorf("the leaver gave %d inputs, and was dropped on tick %d", len(ps[2].Pulled[2]), tick)
		}
		a.Check(ps...)
	})
}

func TestPeerThatNeverComesIsDroppedOnTickZero(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		a.Config.StartTimeout = time.Second
		one, two := a.Join(1), a.Join(2)
		a.Reach(60, 3*time.Second)
		if dropOf(t, 3, one, two) != 0 {
			t.Error("a peer that never came has played")
		}
		three := a.Join(3)
		a.Until(3*time.Second, playing)
		a.Reach(three.Tick()+30, time.Second)
		a.Check()
	})
}

func TestSuspendedPeerResumesWithTheTimeoutOff(t *testing.T) {
	for _, ticks := range []int{127, 128, 129, 40_000} {
		inBothModes(t, 1, near, 2, func(_ *testing.T, a *field) {
			a.Config.Timeout = -1
			two := a.JoinAll()[1]
			a.Run(time.Second)
			two.Sleep(time.Duration(ticks) * arena.Frame)
			a.Run(time.Duration(ticks) * arena.Frame)
			a.Reach(200, 4*time.Second)
			a.CheckWhole()
		})
	}
}

func TestInputsGoRoundABrokenLink(t *testing.T) {
	inBothModes(t, 6, netsim.Link{Latency: 20 * ms, Loss: 0.02}, 3, func(t *testing.T, a *field) {
		one := a.JoinAll()[0]
		seed := a.Config.Match.Seed
		a.Run(time.Duration(seed%2) * time.Second) // from the start, or in play
		a.Net.Cut(3, 1)
		if seed >= 2 {
			a.Net.Cut(1, 3)
		}
		a.Run(5 * time.Second)
		from := one.Confirmed()
		testkit.OK(t, a.Peers[2].Send(1, []byte("hello")))
		a.Run(10 * time.Second)
		if one.Confirmed()-from < 595 || a.Peers[2].Stats().Peers[0].Via != 2 || len(one.Mail) != 1 {
			t.Errorf("%d ticks in 10 s, %d messages: %+v", one.Confirmed()-from, len(one.Mail), a.Peers[2].Stats().Peers[0])
		}
		a.Net.Heal(3, 1)
		a.Net.Heal(1, 3)
		a.Run(time.Second)
		if a.Peers[2].Stats().Peers[0].Via != peer.None {
			t.Error("the healed link is not used")
		}
		a.CheckWhole()
	})
}

func TestInputsPassSeveralRelays(t *testing.T) {
	inBothModes(t, 1, netsim.Link{Latency: 10 * ms}, 5, func(_ *testing.T, a *field) {
		a.JoinAll()
		a.Run(time.Second)
		for x := range peer.ID(4) {
			for y := x + 2; y <= 5; y++ {
				cut(a, x, y) // only neighbours stay linked, in a chain
			}
		}
		a.Reach(600, 13*time.Second)
		a.CheckWhole()
	})
}

func TestMatchGoesOnAsItsFirstPeersLeave(t *testing.T) {
	inBothModes(t, 3, rough, 4, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		for i, p := range ps[:3] {
			a.Run(time.Second)
			leave(p)
			a.Run(2 * time.Second)
			dropOf(t, p.ID, ps[i+1:]...)
		}
		a.Check(ps...)
	})
}

func TestRemovedPeerCannotReturn(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		a.Run(time.Second)
		testkit.WantError(t, ps[0].Remove(1), "peer 1")
		testkit.OK(t, ps[0].Remove(3))
		a.Run(time.Second)
		dropOf(t, 3, ps[:2]...)
		ps[2].Stopped, ps[0].Stopped = true, true // the ban must outlast the peer that made it
		again := a.Join(3)
		a.Run(2 * time.Second)
		if !errors.Is(ps[2].Err, session.ErrRemoved) || !errors.Is(again.Err, session.ErrRemoved) {
			t.Errorf("the removed peer has the error %v, and on its return %v", ps[2].Err, again.Err)
		}
	})
}
