package session_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestPauseIsOnOneTickAndTimesNobodyOut(t *testing.T) {
	inBothModes(t, 8, rough, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		for round := range 3 {
			a.Run(time.Second)
			ps[0].Pause()
			a.Run(time.Duration(round) * 30 * ms)
			ps[1].Pause() // pressing together gives one pause
			a.Until(3*time.Second, paused)
			tick := ps[0].Tick()
			ps[1].Stopped = true
			a.Run(20 * time.Second)
			ps[1].Stopped = false
			ps[1].Sleep(0)
			saved, _ := ps[0].Snapshot()
			for _, p := range ps {
				own, err := p.Snapshot()
				testkit.OK(t, err)
				told := p.Told(session.Paused)
				toldOfTheTick := len(told) == round+1 && told[round].Tick == tick
				if p.Tick() != tick || !toldOfTheTick || !bytes.Equal(own, saved) {
					t.Fatalf("peer %d stands at tick %d, not %d, or saves another game; it was told %v", p.ID, p.Tick(), tick, told)
				}
			}
			ps[2].Unpause()
			a.Reach(tick+60, 3*time.Second)
			if told := ps[0].Told(session.Unpaused); len(told) != round+1 || told[round].Peer != 3 {
				t.Fatalf("peer 1 was told %v", told)
			}
		}
		a.CheckWhole()
	})
}

func TestPauseWaitsForTheWidestWindow(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one, two := a.Join(1), a.Join(2, func(s *setup) { s.Mode = rolling(rollback.Options{Window: 40}) })
	a.Run(time.Second)
	heal := cut(a, 1, 2)
	one.Pause()
	a.Run(2 * time.Second)
	heal()
	a.Until(3*time.Second, paused)
	if one.Tick() != two.Tick() {
		t.Errorf("paused before ticks %d and %d", one.Tick(), two.Tick())
	}
}

func TestUnpauseBeforeThePauseLands(t *testing.T) {
	inBothModes(t, 12, rough, 2, func(_ *testing.T, a *field) {
		one := a.JoinAll()[0]
		a.Run(time.Second)
		one.Pause()
		a.Run(time.Duration(a.Config.Match.Seed) * 30 * ms)
		one.Unpause()
		a.Reach(200, 5*time.Second)
		one.Pause()
		a.Until(3*time.Second, paused)
		a.CheckWhole()
	})
}

func TestPeerThatDiedInAPauseIsDroppedAfterIt(t *testing.T) {
	inBothModes(t, 1, near, 3, func(_ *testing.T, a *field) {
		ps := a.JoinAll()
		ps[0].Pause() // before the start
		a.Until(3*time.Second, paused)
		ps[0].Stopped = true
		a.Run(time.Minute)
		a.CheckWhole()
		ps[1].Unpause()
		a.Reach(100, 8*time.Second)
		a.Check()
	})
}

func TestSpeedChangesOnOneTick(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		for i, speed := range []float64{2, 0.25, 1} {
			testkit.OK(t, ps[i].SetSpeed(speed))
			a.Run(5 * time.Second)
			from := ps[0].Tick()
			a.Run(10 * time.Second)
			measured := float64(ps[0].Tick()-from) / 600
			if math.Abs(measured/speed-1) > 0.02 || ps[1].Speed() != speed {
				t.Errorf("at speed %v: %d ticks in 10 s", speed, ps[0].Tick()-from)
			}
		}
		same := func(x, y session.Notice) bool { return x.String() == y.String() }
		if x, y := ps[0].Told(session.SpeedChanged), ps[2].Told(session.SpeedChanged); len(x) != 3 || !slices.EqualFunc(x, y, same) {
			t.Errorf("told %v and %v", x, y)
		}
		testkit.WantError(t, ps[0].SetSpeed(math.NaN()), "NaN")
		testkit.WantError(t, ps[0].SetSpeed(0), "0.1")
		a.CheckWhole()
	})
}

func TestEndOfTheMatchEndsAPause(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	ending := kernel.Tick(1 << 40) // the tick on which seat 1 ends the match; set below
	step := a.Game.Step
	a.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
		if seat == 1 && t == ending {
			return 1
		}
		return 0
	}
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		step(s, f)
		if f.Inputs[1] == 1 {
			f.End()
		}
	}
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	one.Pause()
	order := one.Tick()
	ending = order + 4
	// Peer 1 predicts its way to the pause before it hears of the input that ends the match.
	a.Try(time.Second, func() bool { return one.Confirmed() > order })
	a.Net.Cut(2, 1)
	a.Run(time.Second)
	if !one.Paused() {
		t.Fatal("not paused")
	}
	a.Net.Heal(2, 1)
	a.Run(time.Second)
	two.Stopped = true
	a.Until(6*time.Second, done)
	if one.Paused() || len(one.Told(session.Unpaused)) != 1 {
		t.Errorf("paused %v, told %v", one.Paused(), one.Seen)
	}
}

func TestPauseDoesNotCountAgainstASlowPeer(t *testing.T) {
	a := arena.NewTally(t, 1, turns(lockstep.Options{Slow: lockstep.Drop}), near, 1, 2)
	one, two := a.Join(1), a.Join(2)
	two.Cost = 25 * ms
	a.Run(3 * time.Second)
	one.Pause()
	a.Run(time.Minute)
	if len(one.Waiting()) > 0 {
		t.Errorf("in a pause, waiting for %v", one.Waiting())
	}
	one.Unpause()
	a.Run(5 * time.Second)
	a.CheckWhole()
	two.After = func() { two.Stopped = two.Err != nil }
	a.Run(9 * time.Second)
	if len(one.Told(session.PeerDropped)) != 1 {
		t.Errorf("told %v", one.Seen)
	}
}

func TestLocalMatchPausesSavesAndGoesOn(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		alone := func(s *setup) { s.Transport = nil }
		p := a.Join(1, alone)
		a.Run(time.Second)
		p.Pause()
		a.Until(time.Second, paused)
		saved, _ := p.Snapshot()
		a.Run(time.Minute)
		if again, _ := p.Snapshot(); !bytes.Equal(saved, again) {
			t.Fatal("the state changed in the pause")
		}
		a.Config.Resume = saved
		a.Join(2, alone)
		p.Unpause()
		a.Reach(200, 4*time.Second)
		a.Config.Resume = nil
		a.Check()
	})
}

func TestOnlyAPlayerUnpausesAndAllLearnWhich(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		relay, fan := a.Join(8), a.Join(9, func(s *setup) { s.Sources = []peer.ID{8} })
		for _, unpauser := range ps[:2] {
			a.Run(3 * time.Second)
			ps[0].Pause()
			a.Run(time.Second)
			ps[2] = restart(a, ps[2])
			a.Run(3 * time.Second)
			followers := []*player{relay, fan, ps[2]}
			for _, p := range followers {
				p.Unpause()
				unpaused := a.Try(time.Second, func() bool { return !p.Paused() })
				if unpaused {
					t.Errorf("peer %d left the pause alone", p.ID)
				}
			}
			unpauser.Unpause()
			a.Run(time.Second)
			for _, p := range followers {
				if told := p.Told(session.Unpaused); len(told) == 0 || told[len(told)-1].Peer != unpauser.ID {
					t.Errorf("peer %d unpaused, and peer %d was told %v", unpauser.ID, p.ID, told)
				}
			}
		}
	})
}
