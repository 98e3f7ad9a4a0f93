package hosted_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// errOn makes a machine's own build of the game go wrong on the ticks that are chosen.
func errOn(wrong func(kernel.Tick) bool) func(*setup) {
	return func(s *setup) {
		step := s.Game.Step
		s.Game.Step = func(w *world, f *kernel.Frame[input]) {
			step(w, f)
			f.Mark("weather")
			if wrong(f.Tick) {
				w.Sum++
			}
		}
	}
}

func TestClientThatDesyncsLeavesACaptureAndIsReloadedAlone(t *testing.T) {
	v := newVenue(t, 6, usualLink, 1, 2)
	v.Config.Match.Options = []byte("100")
	var replay bytes.Buffer
	server := v.serve(hosted.ServerOptions{}, errOn(func(kernel.Tick) bool { return false }))
	sound := v.join(1, hosted.Options{})
	faulty := v.join(2, hosted.Options{}, errOn(func(t kernel.Tick) bool { return t == 200 }), func(s *setup) { s.Record = &replay })
	faulty.Shoot = every(5, 0)
	v.Run(6 * time.Second)
	v.settle()
	v.check(server, sound, faulty)

	repaired, told := faulty.Told(session.Repaired), server.Told(session.Desynced)
	if len(faulty.Captures) != 1 || len(repaired) != 1 || repaired[0].Tick != 200 || len(told) != 1 || told[0].Peer != 2 {
		t.Fatalf("the client has %d captures and was told %v, and the server %v", len(faulty.Captures), faulty.Seen, server.Seen)
	}
	if len(faulty.Played) != int(faulty.Confirmed()) || sound.Stats().Stalls > 0 || serverStats(server).Replaced > 0 {
		t.Errorf("it saw %d of %d ticks; the other has %v, and the server %v", len(faulty.Played), faulty.Confirmed(), sound.Stats(), server.Stats())
	}
	report, err := desync.Bisect(v.Game, faulty.Captures[0])
	testkit.OK(t, err)
	for _, want := range []string{"200", "weather", "Sum"} {
		if !strings.Contains(report.String(), want) {
			t.Errorf("the report does not name %s:\n%s", want, report)
		}
	}
	testkit.OK(t, faulty.Close())
	recorded, err := replays.Open(bytes.NewReader(replay.Bytes()), int64(replay.Len()))
	testkit.OK(t, err)
	testkit.OK(t, replays.Verify(v.Game, recorded))
}

func TestClientThatAlwaysDesyncsIsReloadedEverMoreRarely(t *testing.T) {
	v := newVenue(t, 7, usualLink, 1, 2)
	server := v.serve(hosted.ServerOptions{})
	sound := v.join(1, hosted.Options{})
	broken := v.join(2, hosted.Options{}, errOn(func(t kernel.Tick) bool { return t >= 60 }))
	v.Run(40 * time.Second)
	v.check(server, sound)
	// It is reloaded at once, and then after 1, 2, 4, 8 and 16 seconds.
	if reloads := len(broken.Told(session.Repaired)); reloads != 6 || broken.Err != nil || sound.Stats().Stalls > 0 {
		t.Errorf("it was reloaded %d times, with the error %v, and the other client has %v", reloads, broken.Err, sound.Stats())
	}
}

func TestRepairsLimitsTheDesyncsThatAClientSurvives(t *testing.T) {
	v := newVenue(t, 8, usualLink, 1)
	server := v.serve(hosted.ServerOptions{})
	faulty := v.join(1, hosted.Options{}, errOn(func(t kernel.Tick) bool { return t%200 == 100 }), func(s *setup) { s.Repairs = 1 })
	v.Run(8 * time.Second)
	failure, ok := errors.AsType[*session.DesyncError](faulty.Err)
	if !ok || failure.Tick != 300 || len(faulty.Captures) != 2 || len(server.Told(session.PeerDropped)) != 1 {
		t.Errorf("the client has %d captures and the error %v, and the server was told %v", len(faulty.Captures), faulty.Err, server.Seen)
	}
}

func TestDesyncOnTheLastTickIsRepairedBeforeAnyoneIsDone(t *testing.T) {
	v := newVenue(t, 9, usualLink, 1)
	v.Game = newGame(100)
	server := v.serve(hosted.ServerOptions{})
	faulty := v.join(1, hosted.Options{}, errOn(func(t kernel.Tick) bool { return t == 99 }))
	v.until(5*time.Second, "one is done", func() bool { return server.Done() || faulty.Done() })
	v.check(server, faulty)
	if len(faulty.Captures) != 1 || faulty.Hash() != server.Hash() {
		t.Errorf("the client has %d captures, and was told %v", len(faulty.Captures), faulty.Seen)
	}
}
