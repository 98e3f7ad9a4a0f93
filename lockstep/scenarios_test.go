package lockstep_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func TestDelayOfOneMoreThanTheLatencyNeverStalls(t *testing.T) {
	for _, rate := range []time.Duration{20, 60} {
		tick := time.Second / rate
		for _, frame := range []time.Duration{tick, arena.Frame, time.Second / 144} {
			for _, latency := range []int{0, 1, 3, 10} {
				for phase := range time.Duration(8) {
					a := match(t, 1, lockstep.Options{Delay: latency + 1}, netsim.Link{Latency: time.Duration(latency) * tick}, 2)
					a.Game.TickRate = int(rate)
					for i, p := range a.JoinAll() {
						p.Frame = frame
						p.Sleep(tick * time.Duration(i*int(phase)) * 3 / 8)
					}
					a.Run(6 * time.Second)
					for _, p := range a.Peers {
						if ticks, stalled := ticksIn(a, p, 5*time.Second); stalled > 0 || ticks < 5*int(rate)-1 {
							t.Errorf("%d Hz, frames of %v, latency %d, phase %d: %d ticks, stalled for %v", rate, frame, latency, phase, ticks, stalled)
						}
					}
					a.CheckWhole()
				}
			}
		}
	}
}

func TestFourHundredCommandsInOneTickArrive(t *testing.T) {
	a := match(t, 2, lockstep.Options{}, netsim.Link{Latency: 60 * ms, Loss: 0.1, Bandwidth: 32 << 10}, 4)
	a.Input = func(seat kernel.Seat, t kernel.Tick) []command {
		if seat == 1 && (t == 50 || t == 51) {
			return commands(seat, t, 400)
		}
		return busy(seat, t)
	}
	one := a.JoinAll()[0]
	a.Reach(200, 13*time.Second)
	if n := len(one.Ticks[50].Inputs[1]); n != 400 {
		t.Errorf("%d commands arrived", n)
	}
	a.CheckWhole()
}

// slowThird starts a match of three in which peer 3's step comes to take 80 ms of the tick's 50.
func slowThird(t *testing.T, o lockstep.Options) *field {
	a := match(t, 3, o, netsim.Link{Latency: 40 * ms, Jitter: 5 * ms}, 3)
	a.JoinAll()
	a.Run(5 * time.Second)
	a.Peers[2].Cost = 80 * ms
	a.Run(4 * time.Second)
	return a
}

func TestSlowPeerIsNamedWithItsCause(t *testing.T) {
	a := slowThird(t, lockstep.Options{})
	for _, p := range a.Peers {
		p.After = func() {
			if w := p.Waiting(); len(w) != 1 || w[0].Peer != 3 || w[0].Cause != session.CauseCPU {
				t.Fatalf("peer %d waits for %v", p.ID, w)
			}
		}
	}
	a.Run(20 * time.Second)
	a.CheckWhole()
}

func TestBadLinkIsNotBlamedOnTheCPU(t *testing.T) {
	for _, frame := range []time.Duration{arena.Frame, period, 100 * ms} {
		a := match(t, 3, lockstep.Options{Delay: 3}, netsim.Link{Latency: 20 * ms}, 2)
		one, two := a.Join(1), a.Join(2)
		two.Frame, two.Cost = frame, 30*ms
		a.Run(3 * time.Second)
		a.Net.SetAll(netsim.Link{Latency: 300 * ms, Loss: 0.1})
		waited := 0
		one.After = func() {
			for _, w := range one.Waiting() {
				waited++
				if w.Peer != 2 || w.Cause != session.CauseLink {
					t.Fatalf("with frames of %v, peer 1 waits for %v", frame, w)
				}
			}
		}
		a.Run(20 * time.Second)
		if waited < 100 {
			t.Errorf("peer 1 waited in %d updates", waited)
		}
	}
}

func TestEveryoneSlowsDownToTheSlowest(t *testing.T) {
	a := slowThird(t, lockstep.Options{Slow: lockstep.SlowDown})
	a.Run(4 * time.Second)
	// The slow peer could run 250 ticks in 20 s.
	if ticks, stalled := ticksIn(a, a.Peers[0], 20*time.Second); ticks < 190 || ticks > 250 || stalled > 200*ms {
		t.Errorf("%d ticks, stalled for %v", ticks, stalled)
	}
	a.Peers[2].Cost = 5 * ms
	a.Run(4 * time.Second)
	if ticks, _ := ticksIn(a, a.Peers[0], 10*time.Second); ticks < 198 || len(a.Peers[0].Waiting()) > 0 {
		t.Errorf("once it is fast again: %d ticks, waiting for %v", ticks, a.Peers[0].Waiting())
	}
	a.CheckWhole()
}

func TestSlowPeerIsDroppedAfterTheLimit(t *testing.T) {
	a := slowThird(t, lockstep.Options{Slow: lockstep.Drop, DropAfter: 6 * time.Second})
	a.CheckWhole()
	a.Run(6 * time.Second)
	if err := a.Peers[2].Err; !errors.Is(err, session.ErrRemoved) {
		t.Errorf("the slow peer has the error %v", err)
	}
	if told := a.Peers[0].Told(session.PeerDropped); len(told) != 1 || told[0].Peer != 3 || told[0].Reason != session.TooSlow {
		t.Errorf("the others were told %v", told)
	}
	if ticks, _ := ticksIn(a, a.Peers[0], 5*time.Second); ticks < 99 {
		t.Errorf("%d ticks in 5 s without it", ticks)
	}
	a.Check(a.Peers[:2]...)
}

func TestOneHitchSlowsAndDropsNobody(t *testing.T) {
	for _, slow := range []lockstep.Slow{lockstep.SlowDown, lockstep.Drop} {
		a := match(t, 3, lockstep.Options{Slow: slow, DropAfter: time.Second}, netsim.Link{Latency: 40 * ms}, 3)
		three := a.JoinAll()[2]
		a.Run(3 * time.Second)
		tick := three.Tick()
		a.Try(time.Second, func() bool { return three.Tick() > tick })
		three.Sleep(3 * time.Second)
		a.Run(4 * time.Second)
		if ticks, stalled := ticksIn(a, a.Peers[0], 3*time.Second); ticks < 58 || stalled > 0 {
			t.Errorf("after the hitch: %d ticks, stalled for %v", ticks, stalled)
		}
		a.CheckWhole()
	}
}

func TestDelayRisesAtOnceAndFallsSlowly(t *testing.T) {
	for seed := range uint64(10) {
		link := func(latency time.Duration) netsim.Link {
			return netsim.Link{Latency: latency, Jitter: 10 * ms, Loss: 0.01}
		}
		a := match(t, seed, lockstep.Options{}, link(40*ms), 3)
		one := a.JoinAll()[0]
		a.Run(20 * time.Second)
		low := one.Delay()
		history := []int{low}
		one.After = func() {
			if one.Delay() != history[len(history)-1] {
				history = append(history, one.Delay())
			}
		}
		a.Net.SetAll(link(300 * ms))
		a.Run(1500 * ms)
		soon := one.Delay()
		_, stalled := ticksIn(a, one, 30*time.Second)
		high, rises := one.Delay(), slices.Clone(history)
		delaysFit := low <= 3 && soon >= 7 && high <= 9
		if !delaysFit || stalled > 300*ms || !slices.IsSorted(rises) {
			t.Errorf("seed %d: the delay was %d after 1.5 s, went %v, and then stalled for %v", seed, soon, rises, stalled)
		}
		history = []int{high}
		a.Net.SetAll(link(40 * ms))
		a.Run(5 * time.Second)
		early := one.Delay()
		a.Run(60 * time.Second)
		slices.Reverse(history)
		fellInSteps := slices.IsSorted(history) && len(history) >= 4
		if early != high || one.Delay() > low+1 || !fellInSteps {
			t.Errorf("seed %d: from %d, the delay was %d after 5 s; newest first, it went %v", seed, high, early, history)
		}
		a.CheckWhole()
	}
}

func TestCatchingUpAfterAStallIsSmooth(t *testing.T) {
	a := match(t, 5, lockstep.Options{Delay: 10}, netsim.Link{Latency: 40 * ms}, 2)
	one, two := a.Join(1), a.Join(2)
	a.Run(3 * time.Second)
	a.Net.Cut(2, 1) // peer 1 stalls first, and peer 2 gets ahead
	a.Run(2 * time.Second)
	w := one.Waiting()
	stalledOnTheLink := len(w) == 1 && w[0].Cause == session.CauseLink && w[0].For >= time.Second
	if !stalledOnTheLink || two.Tick() < one.Tick()+8 {

		t.Fatalf("on ticks %d and %d, waiting for %v", one.Tick(), two.Tick(), w)
	}
	a.Net.Heal(2, 1)
	last := one.Tick()
	one.After = func() {
		if one.Tick() > last+1 {
			t.Errorf("%d ticks in one frame", one.Tick()-last)
		}
		last = one.Tick()
	}
	a.Run(5 * time.Second)
	if gap := two.Tick() - one.Tick(); gap < -1 || gap > 1 {
		t.Errorf("the peers are %d ticks apart", gap)
	}
	a.CheckWhole()
}

func TestSixteenPeersPlayOnABadNetwork(t *testing.T) {
	a := match(t, 6, lockstep.Options{}, netsim.Link{Latency: 50 * ms, Jitter: 20 * ms, Loss: 0.1, Duplicate: 0.1, Reorder: 0.1}, lockstep.MaxPeers)
	a.JoinAll()
	a.Reach(300, 18*time.Second)
	a.CheckWhole()
}

func TestTurnsReadAndSendTogether(t *testing.T) {
	a := match(t, 7, lockstep.Options{Turn: 6}, netsim.Link{Latency: 50 * ms, Jitter: 10 * ms}, 2)
	a.Game.TickRate = 60
	one := a.JoinAll()[0]
	one.After = func() {
		if n := len(one.Pulled[0]); n%6 != 0 {
			t.Fatalf("%d inputs have been read", n)
		}
	}
	a.Run(5 * time.Second)
	before := a.Net.Traffic(1, 2, peer.Datagram).Messages
	ticks, stalled := ticksIn(a, one, 20*time.Second)
	if sent := a.Net.Traffic(1, 2, peer.Datagram).Messages - before; ticks < 1199 || stalled > 0 || sent > 220 {
		t.Errorf("%d ticks took %d packets, and stalled for %v", ticks, sent, stalled)
	}
	a.CheckWhole()
}
