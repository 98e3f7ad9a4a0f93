package desync_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// record plays alone up to a tick.
func record(t *testing.T, g game, to kernel.Tick, change func(*setup)) *replays.Replay {
	var b bytes.Buffer
	a := newArena(t, "lockstep", 1, g)
	p := a.Join(1, func(s *setup) {
		s.Record = &b
		if change != nil {
			change(s)
		}
	})
	a.Reach(to, time.Minute)
	if err := p.Close(); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(replays.Open(bytes.NewReader(b.Bytes()), int64(b.Len())))
}

func bisectReplays(g game, a, b *replays.Replay) *desync.Report {
	c := testkit.Must(desync.FromReplays(g, a, b))
	return bisect(g, readBack(c))
}

func resumed(r *replays.Replay, g game, tick kernel.Tick) func(*setup) {
	p := testkit.Must(replays.NewPlayer(g, r))
	testkit.Must(0, p.Seek(tick))
	return func(s *setup) { s.Resume = testkit.Must(p.Snapshot()) }
}

func TestTwoReplaysAreComparedOnTheTicksThatBothHold(t *testing.T) {
	g := battle(nil)
	good := record(t, g, 1300, nil)
	wounded := record(t, battle(wound), 1300, nil)
	r := bisectReplays(g, good, wounded)
	wantVerdict(t, r, "40 peer differs[Units[1].HP] [combat] false [2]")
	wantText(t, r, "next keyframe", "after tick 599")

	later := record(t, battle(wound), 1300, resumed(good, g, 25))
	wantVerdict(t, bisectReplays(g, later, good), "40 peer differs[Units[1].HP] [combat] false [1]")
	startsWounded := record(t, g, 200, resumed(wounded, battle(wound), 100))
	wantText(t, bisectReplays(g, good, startsWounded), "already differ before tick 100", "Units[1].HP", "unknown")

	r = bisectReplays(g, good, record(t, battle(wound), 100, nil))
	wantVerdict(t, r, "40 peer differs[] [] false [2]")
	wantText(t, r, "no later keyframe")

	r = bisectReplays(g, good, record(t, g, 100, func(s *setup) {
		held := s.Input
		s.Input = func(seat kernel.Seat, t kernel.Tick) uint16 { return held(seat, t) + uint16(t/50) }
	}))
	wantVerdict(t, r, "50 inputs differed[Units[0].X] [move] true []")
	wantText(t, r, "Inputs[0]")

	if _, err := desync.FromReplays(g, good, record(t, g, 100, nil)); !errors.Is(err, desync.ErrAgree) {
		t.Error(err)
	}
	_, err := desync.FromReplays(g, good, record(t, g, 10, func(s *setup) { s.Match.Seed = 9 }))
	wantText(t, err, "different matches", "seeds 1 and 9")
	_, err = desync.FromReplays(g, record(t, g, 10, nil), later)
	wantText(t, err, "no tick in common")
	_, err = desync.FromReplays(g, good, nil)
	wantText(t, err, "no replay")
}

func TestReplaysOfADesyncedMatch(t *testing.T) {
	var files [2]bytes.Buffer
	a := newArena(t, "rollback", 2, battle(nil))
	a.Join(1, func(s *setup) { s.Record = &files[0] })
	a.Join(2, func(s *setup) {
		s.Record = &files[1]
		s.Game = battle(wound)
	})
	captures(a)
	open := func(b *bytes.Buffer) *replays.Replay {
		return testkit.Must(replays.Open(bytes.NewReader(b.Bytes()), int64(b.Len())))
	}
	r := bisectReplays(battle(nil), open(&files[1]), open(&files[0]))
	wantVerdict(t, r, "40 peer differs[Units[1].HP] [combat] false [2]")
	if len(r.Lacks) > 0 {
		t.Error(r)
	}
}

func TestReplaysWithoutKeyframesAreRunFromInit(t *testing.T) {
	inputsOnly := func(s *setup) { s.KeyframeInterval = -1 }
	g := battle(nil)
	good := record(t, g, 1500, inputsOnly)
	lateInput := record(t, g, 1500, func(s *setup) {
		inputsOnly(s)
		held := s.Input
		s.Input = func(seat kernel.Seat, t kernel.Tick) uint16 { return held(seat, t) + uint16(t/1400) }
	})
	steps := 0
	counted := g
	counted.Step = func(s *world, f *kernel.Frame[uint16]) {
		steps++
		g.Step(s, f)
	}
	c := testkit.Must(desync.FromReplays(counted, good, lateInput))
	wantVerdict(t, bisect(g, readBack(c)), "1400 inputs differed[Units[0].X] [move] true []")
	if steps > 3*1400 {
		t.Errorf("the re-runs took %d steps", steps)
	}

	// A keyframe on the side that cannot be run again is enough, however late it comes.
	wounded := record(t, battle(wound), 1500, func(s *setup) { s.KeyframeInterval = 20 * time.Second })
	wantText(t, bisectReplays(g, good, wounded), "next keyframe", "after tick 1,199")

	otherInit := g
	otherInit.Init = func(s *world, m kernel.Match) error {
		err := g.Init(s, m)
		s.Units[0].X++
		return err
	}
	wantText(t, bisectReplays(g, good, record(t, otherInit, 100, inputsOnly)), "already differ before tick 0")
}
