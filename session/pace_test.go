package session_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// ticksPerUpdate counts how often an update ran each number of ticks.
func ticksPerUpdate(p *player) map[kernel.Tick]int {
	counts := map[kernel.Tick]int{}
	last := p.Tick()
	p.After = func() {
		counts[p.Tick()-last]++
		last = p.Tick()
	}
	return counts
}

func TestJitteryCallerGetsOneTick(t *testing.T) {
	for seed := range uint64(5) {
		a := arena.NewTally(t, seed, plain, netsim.Link{Latency: 40 * ms, Jitter: 8 * ms, Loss: 0.02}, 1, 2)
		a.JoinAll()
		a.Reach(1, time.Second)
		var counts []map[kernel.Tick]int
		for _, p := range a.Peers {
			p.Jitter = 2 * ms
			counts = append(counts, ticksPerUpdate(p))
		}
		a.Run(time.Minute)
		for _, c := range counts {
			if c[1] < 3600*99/100 {
				t.Errorf("seed %d: updates by their ticks: %v", seed, c)
			}
		}
	}
}

func TestAnyFrameRateGivesTheTickRate(t *testing.T) {
	for _, fps := range []time.Duration{15, 30, 50, 75, 144, 1000} {
		a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 10 * ms}, 1, 2)
		p := a.JoinAll()[0]
		p.Frame = time.Second / fps
		p.After = func() {
			oneTickApart := p.Tick() == 0 || p.Previous().Ticks == p.State().Ticks-1
			if outside(p.Alpha(), 0, 1) || !oneTickApart {
				t.Fatalf("%d fps: alpha %v, between ticks %d and %d", fps, p.Alpha(), p.Previous().Ticks, p.State().Ticks)
			}
		}
		a.Run(5 * time.Second)
		from := p.Tick()
		a.Run(20 * time.Second)
		if outside(p.Tick()-from, 1195, 1205) {
			t.Errorf("%d fps: %d ticks in 20 s", fps, p.Tick()-from)
		}
		a.CheckWhole()
	}
}

func TestCatchingUpIsBounded(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	p := a.JoinAll()[0]
	a.Run(time.Second)
	counts := ticksPerUpdate(p)
	p.Sleep(3 * time.Second)
	a.Run(5 * time.Second)
	for ticks := range counts {
		if ticks > 4 {
			t.Errorf("one update ran %d ticks", ticks)
		}
	}
	a.Reach(160, 0)
	a.CheckWhole()
}

func TestClockGoingBackIsHarmless(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	p := a.JoinAll()[0]
	a.Run(time.Second)
	p.Drift = -100
	p.Step()
	p.Drift = 0
	a.Reach(170, 3*time.Second)
	a.CheckWhole()
}

func TestAutoDelayFollowsThePing(t *testing.T) {
	a := arena.NewTally(t, 1, rolling(rollback.Options{AutoDelay: true}), netsim.Link{Latency: 10 * ms}, 1, 2)
	p := a.JoinAll()[0]
	for _, c := range []struct {
		latency     time.Duration
		least, most int
	}{{10 * ms, 0, 0}, {120 * ms, 4, 6}, {60 * ms, 1, 3}, {10 * ms, 0, 0}} {
		a.Net.SetAll(netsim.Link{Latency: c.latency, Jitter: 3 * ms})
		a.Run(8 * time.Second)
		settled := p.Delay()
		a.Run(10 * time.Second)
		if outside(settled, c.least, c.most) || p.Delay() != settled {
			t.Errorf("at %v one way, the delay is %d and later %d", c.latency, settled, p.Delay())
		}
	}
	testkit.WantError(t, p.SetDelay(-1), "-1")
	a.CheckWhole()
}

func TestLowFrameRateIsNotASlowCPU(t *testing.T) {
	for _, owners := range [][]peer.ID{{1}, {1, 2}} {
		for _, frame := range []time.Duration{arena.Frame, 33 * ms, 100 * ms} {
			a := arena.NewTally(t, 1, turns(lockstep.Options{Slow: lockstep.Drop}), near, owners...)
			p := a.JoinAll()[0]
			p.Frame = ms / 4 // a loading screen
			a.Run(200 * ms)
			p.Frame, p.Jitter = frame, frame/5
			a.Run(3 * time.Second)
			blamesCPU := func() bool {
				return slices.ContainsFunc(p.Waiting(), func(w session.Wait) bool { return w.Cause == session.CauseCPU })
			}
			if a.Try(20*time.Second, blamesCPU) {
				t.Errorf("%d peers, frames of %v: waiting for %v", len(owners), frame, p.Waiting())
			}
		}
	}
}
