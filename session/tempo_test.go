package session_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func paused(p *player) bool { return p.Paused() && p.Confirmed() == p.Tick() }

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
				if told := p.Told(session.Paused); p.Tick() != tick || len(told) != round+1 || told[round].Tick != tick || err != nil || !bytes.Equal(own, saved) {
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
	if a.Until(3*time.Second, paused); one.Tick() != two.Tick() {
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
			if err := ps[i].SetSpeed(speed); err != nil {
				t.Fatal(err)
			}
			a.Run(5 * time.Second)
			from := ps[0].Tick()
			if a.Run(10 * time.Second); math.Abs(float64(ps[0].Tick()-from)/600/speed-1) > 0.02 || ps[1].Speed() != speed {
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
