package session_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

func TestReplayVerifiesThroughADrop(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(700)
	var file bytes.Buffer
	one, two := a.Join(1, func(s *setup) { s.Record = &file }), a.Join(2)
	a.Run(3 * time.Second)
	if r := open(t, &file); r.End() < one.Confirmed()-60 {
		t.Errorf("%d ticks are confirmed and %d written", one.Confirmed(), r.End())
	}
	two.Stopped = true
	a.Until(20*time.Second, done)
	testkit.OK(t, one.Close())
	r := open(t, &file)
	testkit.OK(t, replays.Verify(a.Game, r))
	if r.End() != 700 || r.Info().Cut || r.Info().Hash != one.Hash() {
		t.Errorf("the replay is not that of the whole match: %+v", r.Info())
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(b []byte) (int, error) {
	d.room -= len(b)
	if d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(b), nil
}

func TestFailedWriteStopsOnlyTheRecording(t *testing.T) {
	for _, room := range []int{0, 1000} {
		a := arena.NewTally(t, 2, plain, near, 1, 2)
		one := a.Join(1, func(s *setup) { s.Record = &fullDisk{room} })
		a.Join(2)
		a.Reach(900, 16*time.Second)
		a.CheckWhole()
		if told := one.Told(session.RecordFailed); len(told) != 1 || !errors.Is(told[0].Err, io.ErrShortWrite) {
			t.Errorf("room for %d bytes: told %v", room, told)
		}
		if err := one.Close(); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("room for %d bytes: Close gives %v", room, err)
		}
	}
}

func TestSnapshotResumes(t *testing.T) {
	a := arena.NewTally(t, 5, plain, near, 1, 2)
	one := a.JoinAll()[0]
	a.Reach(100, 3*time.Second)
	saved, err := one.Snapshot()
	testkit.OK(t, err)
	tick := one.Confirmed()
	b := arena.NewTally(t, 5, plain, near, 1, 2)
	b.Config.Resume = saved
	again := b.JoinAll()[1]
	a.Reach(200, 3*time.Second)
	b.Reach(200, 3*time.Second)
	b.CheckWhole()
	if again.Ticks[0].Tick != tick || again.Ticks[199-tick].Hash != one.Ticks[199].Hash {
		t.Errorf("saved before tick %d and resumed on tick %d, to another state", tick, again.Ticks[0].Tick)
	}
}

func TestDesyncFlushesTheReplay(t *testing.T) {
	a := arena.NewTally(t, 6, plain, near, 1, 2)
	var file bytes.Buffer
	one := a.Join(1, func(s *setup) { s.Record = &file })
	a.Join(2, plant(90))
	a.Run(5 * time.Second)
	if !errors.Is(one.Err, session.ErrDesync) || open(t, &file).End() != one.Confirmed() {
		t.Errorf("%v; %d ticks confirmed and %d written", one.Err, one.Confirmed(), open(t, &file).End())
	}
}
