package rollback_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// mute loses all but the hellos that one peer sends, until the returned function is called.
func mute(net *netsim.Network, id peer.ID) (unmute func()) {
	net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if from == id && packet.KindOf(data) != packet.KindHello {
			return netsim.Drop
		}
		return netsim.Deliver
	})
	return func() { net.Filter(nil) }
}

func deepest(p *player) int { return len(p.Stats().RollbackDepths) - 1 }

func TestTickZeroCanBeRestored(t *testing.T) {
	for _, ran := range []kernel.Tick{0, 1, 8} {
		a := match(t, 1, rollback.Options{}, netsim.Link{}, 1, 2)
		a.Input = func(seat kernel.Seat, _ kernel.Tick) uint16 { return uint16(seat) + 1 }
		unmute := mute(a.Net, 2)
		one, two := a.Join(1), a.Join(2)
		two.Step()
		one.Step()
		two.Step() // peer 2 starts, and plays tick 0
		for one.Tick() < ran {
			a.Net.Advance(arena.Frame)
			one.Step()
		}
		unmute()
		a.Net.Advance(2 * arena.Frame)
		two.Step()
		one.Step()
		rightDepth := deepest(one) == int(ran)
		if ran == 0 {
			rightDepth = deepest(one) <= 1
		}
		if !rightDepth {
			t.Errorf("after %d ticks, the input for tick 0 rolled back %d", ran, deepest(one))
		}
		a.Reach(30, time.Second)
		a.CheckWhole()
	}
}

func TestWholeWindowRollsBackAfterAStall(t *testing.T) {
	for _, window := range []int{1, 2, 8} {
		a := match(t, 2, rollback.Options{Window: window}, netsim.Link{}, 1, 2)
		a.Input = arena.Held(2, 1)
		one := a.JoinAll()[0]
		a.Reach(20, time.Second)
		unmute := mute(a.Net, 2)
		a.Run(300 * ms)
		if depth := int(one.Tick() - one.Confirmed()); depth != window {
			t.Fatalf("window %d: stalled %d ticks ahead", window, depth)
		}
		unmute()
		a.Reach(100, 3*time.Second)
		if deepest(one) != window {
			t.Errorf("window %d: the deepest rollback was %d", window, deepest(one))
		}
		a.CheckWhole()
	}
}

func TestCorrectionDuringAStallIsAppliedOnce(t *testing.T) {
	// The links are too long for the window, so the sessions stall and slow down all the time. One peer's correction
	// comes while the other is awaited.
	a := match(t, 3, rollback.Options{Window: 4}, netsim.Link{Latency: 120 * ms, Jitter: 30 * ms}, 1, 2, 3)
	a.Input = arena.Held(3, 1)
	steps := 0
	one := a.Join(1, func(s *setup) {
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			steps++
			a.Game.Step(s, f)
		}
	})
	a.Join(2)
	a.Join(3)
	var before session.Stats
	both := 0
	one.After = func() {
		now := one.Stats()
		if now.Rollbacks > before.Rollbacks && now.StallTime > before.StallTime {
			both++
		}
		if now.Rollbacks > before.Rollbacks+1 {
			t.Errorf("%d rollbacks in one update", now.Rollbacks-before.Rollbacks)
		}
		before = now
	}
	a.Reach(600, time.Minute)
	want := int(one.Tick())
	for depth, n := range before.RollbackDepths {
		want += depth * int(n)
	}
	if both == 0 || steps != want {
		t.Errorf("%d updates both corrected and stalled; %d steps, want %d", both, steps, want)
	}
	a.CheckWhole()
}

func TestDesyncIsToldApartFromWrongPredictions(t *testing.T) {
	for _, planted := range []bool{false, true} {
		a := match(t, 4, rollback.Options{Window: 12}, netsim.Link{Latency: 150 * ms}, 1, 2)
		a.Input = func(seat kernel.Seat, t kernel.Tick) uint16 { return uint16(t)*2 + uint16(seat) + 1 }
		step := a.Game.Step
		a.Join(1)
		a.Join(2, func(s *setup) {
			s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
				step(s, f)
				if planted && (f.Tick == 200 || f.Tick == 201) { // the states differ for one tick only
					s.Ticks ^= 1 << 20
				}
			}
		})
		a.Run(10 * time.Second)
		if !planted {
			a.Reach(550, 0)
			a.CheckWhole()
		}
		for _, p := range a.Peers {
			if errors.Is(p.Err, session.ErrDesync) != planted {
				t.Errorf("planted %v: peer %d has the error %v", planted, p.ID, p.Err)
			}
		}
	}
}

func TestDelayChangesUnderLossLoseNoInput(t *testing.T) {
	a := match(t, 5, rollback.Options{}, netsim.Link{Latency: 30 * ms, Jitter: 10 * ms, Loss: 0.1}, 1, 1, 2)
	a.Input = arena.Held(5, 1)
	one := a.JoinAll()[0]
	for _, delay := range []int{0, 5, 1, 8, 0} {
		testkit.OK(t, one.SetDelay(delay))
		a.Run(time.Second)
		if ahead := len(one.Pulled[1]) - int(one.Tick()); ahead != delay {
			t.Errorf("delay %d: inputs are pulled %d ticks ahead", delay, ahead)
		}
	}
	a.Reach(270, 0)
	a.CheckWhole()
}

func TestPredictionDepthsStayEvenWithASlowerPeer(t *testing.T) {
	for name, slow := range map[string]func(*player){
		"display": func(p *player) { p.Frame = time.Second * 100 / 5994 },
		"clock":   func(p *player) { p.Frame, p.Drift = time.Second*100/5994, -0.001 },
	} {
		a := match(t, 6, rollback.Options{}, netsim.Link{Latency: 50 * ms, Jitter: 3 * ms}, 1, 2)
		var depth, updates [2]float64
		for i, p := range a.JoinAll() {
			p.After = func() {
				depth[i] += float64(p.Tick() - p.Confirmed())
				updates[i]++
			}
		}
		slow(a.Peers[1])
		a.Run(time.Minute)
		a.Peers[0].Sleep(100 * ms)
		a.Run(9 * time.Minute)
		if one, two := depth[0]/updates[0], depth[1]/updates[1]; math.Abs(one-two) > 0.5 {
			t.Errorf("slow %s: mean depths %.2f and %.2f", name, one, two)
		}
		a.Reach(35900, 0)
		a.CheckWhole()
	}
}

func TestPredictionDepthsLevelOutAfterAHitchAtHighFrameRates(t *testing.T) {
	for _, frame := range []time.Duration{2 * ms, time.Second / 144} {
		for _, drift := range []float64{0.002, -0.002} {
			a := match(t, 6, rollback.Options{}, netsim.Link{Latency: 50 * ms, Jitter: 3 * ms}, 1, 2)
			for _, p := range a.JoinAll() {
				p.Frame = frame
			}
			a.Peers[1].Drift = drift
			a.Run(5 * time.Second)
			a.Peers[0].Sleep(300 * ms)
			a.Run(5 * time.Second)
			var depth, updates [2]float64
			for i, p := range a.Peers {
				p.After = func() {
					depth[i] += float64(p.Tick() - p.Confirmed())
					updates[i]++
				}
			}
			a.Run(30 * time.Second)
			difference := math.Abs(depth[0]/updates[0] - depth[1]/updates[1])
			t.Logf("frames of %v and a drift of %v: the mean depths differ by %.2f", frame, drift, difference)
			if difference > 0.3 {
				t.Fail()
			}
		}
	}
}

func TestAsymmetricLatencyKeepsEachTickRate(t *testing.T) {
	for _, rate := range []int{20, 30, 60, 120} {
		// The window is what the round trip needs, since no pacing can make up for a window that is too small.
		a := match(t, 7, rollback.Options{Window: max(8, rate*130/1000+1)}, netsim.Link{Latency: 10 * ms}, 1, 2)
		a.Game.TickRate = rate
		a.Net.SetLink(2, 1, netsim.Link{Latency: 200 * ms})
		a.JoinAll()
		a.Run(10 * time.Second)
		from := a.Peers[0].Tick()
		a.Run(30 * time.Second)
		if ran := int(a.Peers[0].Tick() - from); ran < 30*rate-2 || ran > 30*rate+2 {
			t.Errorf("at %d Hz, 30 s gave %d ticks", rate, ran)
		}
		a.CheckWhole()
	}
}

func TestMatchStartsInAnyOrderWithAnyHelloLostOrLate(t *testing.T) {
	for _, order := range [][]peer.ID{{1, 2}, {2, 1}, {1, 2, 3}, {1, 3, 2}, {2, 1, 3}, {2, 3, 1}, {3, 1, 2}, {3, 2, 1}} {
		for _, gap := range []time.Duration{0, 150 * ms, 5 * time.Second} {
			for _, verdict := range []netsim.Verdict{netsim.Drop, netsim.Delay(700 * ms)} {
				// Each match mistreats the next hello, until there is no more.
				for victim, hellos := 0, 1; victim < hellos; victim++ {
					a := match(t, 8, rollback.Options{}, netsim.Link{Latency: 20 * ms}, arena.Owners(len(order))...)
					for i, id := range order {
						a.Join(id)
						if i < len(order)-1 {
							a.Run(gap)
						}
					}
					hellos = 0
					a.Net.Filter(func(_, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
						if packet.KindOf(data) == packet.KindHello {
							hellos++
							if hellos == victim+1 {
								return verdict
							}
						}
						return netsim.Deliver
					})
					a.Reach(60, 3*time.Second)
					a.CheckWhole()
					hellos = min(hellos, 24) // the rest answer repeats that queued up during the gap
				}
			}
		}
	}
}

func TestMeshPlaysUnderHeavyLossWithSmallDatagrams(t *testing.T) {
	for _, peers := range []int{3, 4, 8} {
		a := match(t, 9, rollback.Options{Delay: 1}, netsim.Link{Latency: 100 * ms, Jitter: 10 * ms, Loss: 0.25}, arena.Owners(peers)...)
		a.Input = arena.Held(9, 1)
		a.Net.Filter(func(_, _ peer.ID, lane peer.Lane, data []byte) netsim.Verdict {
			if packet.KindOf(data) == packet.KindSync && len(data) > packet.MaxSync {
				t.Errorf("a datagram of %d bytes on the %v lane", len(data), lane)
			}
			return netsim.Deliver
		})
		a.JoinAll()
		a.Reach(1200, 40*time.Second)
		a.CheckWhole()
	}
}

func TestEventsAreShownOnce(t *testing.T) {
	type hit struct{ Damage int }
	// Seat 1's input on tick 48 decides when the hit lands; 0, the prediction, means tick 50.
	for name, c := range map[string]struct {
		input                       uint16
		shown, confirmed, cancelled int
	}{"re-run": {0, 1, 1, 0}, "removed": {100, 1, 0, 1}, "moved": {1, 1, 1, 0}} {
		a := match(t, 10, rollback.Options{}, netsim.Link{Latency: 100 * ms}, 1, 2)
		a.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
			switch {
			case seat == 1 && t == 48:
				return c.input
			case seat == 1 && t > 48 && t < 52:
				return 1000 + uint16(t)
			}
			return 0
		}
		runs := 0
		a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			if f.Tick == 48 {
				s.Ticks = 50 + int64(f.Inputs[1])
			}
			if f.Tick > 48 && int64(f.Tick) == s.Ticks {
				kernel.Emit(f, hit{7})
				runs++
			}
		}
		one := a.JoinAll()[0]
		var shown, confirmed, cancelled int
		one.After = func() {
			shown += len(kernel.Events[hit](one))
			confirmed += len(kernel.ConfirmedEvents[hit](one))
			cancelled += len(kernel.CancelledEvents[hit](one))
		}
		a.Reach(100, 3*time.Second)
		reportedRightly := shown == c.shown && confirmed == c.confirmed && cancelled == c.cancelled
		tooFewReruns := c.input == 0 && runs < 4
		if !reportedRightly || tooFewReruns {
			t.Errorf("%s: emitted %d times, shown %d, confirmed %d, cancelled %d", name, runs, shown, confirmed, cancelled)
		}
	}
}

func TestPeerMayOwnSeveralSeats(t *testing.T) {
	for _, owners := range [][]peer.ID{{1, 1}, {1, 1, 2}, {1, 2, 1, 2}} {
		a := match(t, 12, rollback.Options{Delay: 1}, netsim.Link{Latency: 40 * ms}, owners...)
		a.JoinAll()
		a.Reach(300, 6*time.Second)
		a.CheckWhole()
	}
}

func TestMemoryIsFlatOverAMillionLocalTicks(t *testing.T) {
	s, err := rollback.New(arena.Counting(1e6), session.Config[tally, uint16]{
		Match: kernel.Match{Seats: 2}, Input: func(seat kernel.Seat, t kernel.Tick) uint16 { return uint16(arena.Noise(1, seat, t)) },
	}, rollback.Options{})
	testkit.OK(t, err)
	var early int64
	for now := time.Unix(0, 0); !s.Done(); now = now.Add(arena.Frame) {
		if err := s.Update(now); err != nil {
			t.Fatal(err)
		}
		if s.Tick() == 1000 {
			early = testkit.LiveHeap()
		}
	}
	if grown := testkit.LiveHeap() - early; grown > 64<<10 || s.State().Ticks != 1e6 {
		t.Errorf("%d ticks grew the heap by %d bytes", s.State().Ticks, grown)
	}
}
