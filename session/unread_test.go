package session_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/session"
)

const unreadSize = 100 << 10

// unreadMatch is a lockstep match on a state that is worth not copying. Each copy shows in the statistics.
func unreadMatch(t *testing.T, peers int) *field {
	a := arena.NewTally(t, 1, turns(lockstep.Options{}), near, arena.Owners(peers)...)
	a.Game = arena.WithBallast(a.Game, unreadSize)
	a.Config.Clock = microsecondClock()
	return a
}

func local(s *setup) { s.Transport = nil }

func TestLockstepCopiesOnlyAStateThatSomethingMayRead(t *testing.T) {
	tightCap := func(s *setup) { s.MaxEvidence = 16 * unreadSize }
	for name, c := range map[string]struct {
		change func(*setup)
		copies bool
	}{
		"alone":                    {local, false},
		"with room for evidence":   {func(*setup) {}, true},
		"with no room for it":      {tightCap, false},
		"with a replay of repairs": {func(s *setup) { s.MaxEvidence, s.Repairs, s.Record = 16*unreadSize, 1, io.Discard }, true},
	} {
		a := unreadMatch(t, 1)
		p := a.Join(1, c.change)
		a.Reach(100, 5*time.Second)
		if saves := p.Saves(); c.copies != (saves >= 100) || !c.copies && saves > 4 {
			t.Errorf("%s: %d saves in 100 ticks", name, saves)
		}
		a.Check()
	}
}

func TestPreviousIsExactFromItsFirstCallInLockstep(t *testing.T) {
	for _, tick := range []kernel.Tick{1, 31, 32, 33, 50} {
		a := unreadMatch(t, 1)
		p := a.Join(1, local)
		a.Reach(tick, 5*time.Second)
		for range 40 {
			if before, now := p.Previous().Ticks, p.State().Ticks; before != now-1 {
				t.Fatalf("from tick %d on: Previous has run %d ticks, and State %d", tick, before, now)
			}
			a.Run(arena.Frame)
		}
		a.Check()
	}
}

func TestLockstepThatCopiesNothingCanBeSavedAfterAPanic(t *testing.T) {
	a := unreadMatch(t, 1)
	sound := a.Game
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		sound.Step(s, f)
		if f.Tick == 50 {
			panic("out of cheese")
		}
	}
	p := a.Join(1, local)
	a.Until(5*time.Second, failed)
	saved := testkit.Must(kernel.Load(sound, testkit.Must(p.Snapshot())))
	if saved.Tick() != 50 || saved.Hash() != p.Hash() {
		t.Errorf("the save is of tick %d, with the hash %x for %x", saved.Tick(), saved.Hash(), p.Hash())
	}
}

func TestLockstepThatCopiesNothingIsRepairedAndRejoined(t *testing.T) {
	a := unreadMatch(t, 3)
	a.Config.MaxEvidence, a.Config.Repairs = 16*unreadSize, 1
	one, two, three := a.Join(1), a.Join(2, plant(45)), a.Join(3)
	a.Reach(100, 10*time.Second)
	again := restart(a, three)
	a.Until(20*time.Second, playing)
	one.Pause()
	a.Until(5*time.Second, paused)
	same := bytes.Equal(testkit.Must(one.Snapshot()), testkit.Must(two.Snapshot())) && one.Hash() == again.Hash()
	if !same || len(two.Told(session.Repaired)) != 1 {
		t.Errorf("the states are the same: %v; the faulty peer is told %v", same, two.Seen)
	}
}
