package session_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func captured(t *testing.T, p *player) *capture.Contents {
	t.Helper()
	var e *session.DesyncError
	if !errors.As(p.Err, &e) || !errors.Is(p.Err, session.ErrDesync) {
		t.Fatalf("peer %d has the error %v", p.ID, p.Err)
	}
	return capture.Of(e.Capture)
}

// stateOf loads a side's state.
func stateOf(t *testing.T, a *field, snapshot []byte) *kernel.Sim[tally, uint16] {
	t.Helper()
	sim, err := kernel.Load(a.Game, snapshot)
	testkit.OK(t, err)
	return sim
}

func TestCaptureOfEveryPeerHoldsEverySide(t *testing.T) {
	inBothModes(t, 10, rough, 4, func(t *testing.T, a *field) {
		seed := a.Config.Match.Seed
		bad := kernel.Tick(seed * 37 % 120)
		calls := 0
		a.Config.OnDesync = func(*desync.Capture) { calls++ }
		if seed%3 == 0 {
			a.Game = arena.Counting(bad + 1) // the bad tick is the very last
		}
		for _, id := range a.Config.Owners {
			a.Join(id, func(s *setup) {
				if id == 2 {
					plant(bad)(s)
				}
			})
		}
		for _, p := range a.Peers {
			p.After = func() {
				p.Stopped = p.Err != nil
				if p.Done() && p.Err == nil {
					t.Errorf("peer %d is done with no error", p.ID)
				}
			}
		}
		a.Run(15 * time.Second)
		if calls != 4 {
			t.Errorf("OnDesync was called %d times", calls)
		}
		for _, p := range a.Peers {
			c := captured(t, p)
			if c.Tick != int64(bad) || c.Last != c.Tick || stateOf(t, a, c.Agreed).Tick() != bad {
				t.Fatalf("peer %d places the fault of tick %d from tick %d to %d", p.ID, bad, c.Tick, c.Last)
			}
			if len(c.Sides) != 4 || c.Lacks != nil {
				t.Fatalf("peer %d has %d sides, and lacks %q", p.ID, len(c.Sides), c.Lacks)
			}
			for _, s := range c.Sides {
				sim := stateOf(t, a, s.State)
				point, _ := s.Point(c.Tick + 1)
				wentWrong := sim.State().Ticks > 1000
				if point.Hash != sim.Hash() || wentWrong != (s.Peer == 2) {
					t.Errorf("peer %d holds the wrong state for peer %d: %+v", p.ID, s.Peer, s)
				}
				rerunRepeats := len(s.Reruns) > 0 && s.Reruns[0].Stages[0].Hash == point.Hash
				if s.Build.Go == "" || len(s.Inputs.Seats) != 4 || !rerunRepeats {
					t.Errorf("peer %d lacks the build, the inputs or the re-runs of peer %d: %+v", p.ID, s.Peer, s)
				}
			}
		}
	})
}

func TestCaptureSurvivesAFile(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	var file bytes.Buffer
	one := a.Join(1, func(s *setup) { s.OnDesync = func(c *desync.Capture) { _, _ = c.WriteTo(&file) } })
	a.Join(2, plant(30))
	a.Until(3*time.Second, failed)
	written := bytes.Clone(file.Bytes())
	c, err := desync.ReadCapture(&file)
	testkit.OK(t, err)
	_, err = c.WriteTo(&file)
	testkit.OK(t, err)
	if !bytes.Equal(file.Bytes(), written) || !reflect.DeepEqual(capture.Of(c).Sides, captured(t, one).Sides) {
		t.Error("the capture reads back differently")
	}
}

func TestCaptureSaysWhoVanished(t *testing.T) {
	// Peer 2 dies after sending no fragment of its evidence, or after the one with its hashes.
	for fragmentsLeft, want := range []string{"before it sent its hashes", "did not send its state"} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Timeout = -1
		one, two := a.Join(1), a.Join(2, plant(50))
		a.Net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			if from == 2 && packet.KindOf(data) == packet.KindFragment {
				fragmentsLeft--
				if fragmentsLeft < 0 {
					two.Stopped = true
					return netsim.Drop
				}
			}
			return netsim.Deliver
		})
		a.Until(8*time.Second, failed)
		c := captured(t, one)
		saysWhy := len(c.Lacks) == 1 && strings.Contains(c.Lacks[0], want)
		if c.Tick != 50 || !saysWhy || c.Sides[0].State == nil {
			t.Errorf("tick %d; the capture lacks %q", c.Tick, c.Lacks)
		}
	}
}

func TestMemoryCapLosesOnlyAStateThatCannotBeRunAgain(t *testing.T) {
	lacking := 0
	for bad := kernel.Tick(100); bad < 120; bad++ {
		for _, repeats := range []bool{true, false} {
			a := arena.NewTally(t, 1, modes["lockstep"], netsim.Link{Latency: 100 * ms}, 1, 2)
			a.Config.MaxEvidence = 1
			one := a.Join(1)
			struck := false
			a.Join(2, func(s *setup) {
				s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
					a.Game.Step(s, f)
					if f.Tick == bad && (repeats || !struck) {
						s.Ticks = 1000
						struck = true
					}
				}
			})
			a.Until(10*time.Second, failed)
			c := captured(t, one)
			if !c.Sides[1].HasStateAfter(c.Tick) {
				lacking++
				if repeats || len(c.Lacks) != 1 || !strings.Contains(c.Lacks[0], "memory cap") {
					t.Errorf("a fault that repeats: %v; the capture lacks %q", repeats, c.Lacks)
				}
			} else if stateOf(t, a, c.Sides[1].State).State().Ticks != 1000 {
				t.Errorf("tick %d: the state is not the one that peer 2 had", bad)
			}
			if c.Tick != int64(bad) || c.Inputs[0].Tick > c.Tick-60 || len(c.Inputs) > 100 {
				t.Errorf("tick %d was placed at %d, with %d ticks kept", bad, c.Tick, len(c.Inputs))
			}
		}
	}
	if lacking < 5 {
		t.Errorf("the cap was felt in %d matches", lacking)
	}
}

func TestLargeStateIsCapturedOverABadLink(t *testing.T) {
	game := kernel.Game[[]byte, uint16]{
		Name: "large", Version: "1", TickRate: 60,
		Init: func(s *[]byte, _ kernel.Match) error { *s = noise(0, 0, 1<<20); return nil },
		Step: func(*[]byte, *kernel.Frame[uint16]) {},
	}
	a := arena.New(t, 1, game, arena.With(rollback.New[[]byte, uint16], rollback.Options{}), netsim.Link{Latency: 50 * ms, Loss: 0.05, Bandwidth: 100_000}, 1, 2)
	a.Input = arena.Held(1, 1000)
	one, two := a.Join(1), a.Join(2)
	a.Reach(10, time.Second)
	(*two.State())[5]++
	a.Run(3 * time.Second)
	a.Net.Reset(1, 2)
	a.Run(20 * time.Second)
	var e *session.DesyncError
	if !errors.As(one.Err, &e) || e.Capture.Lacks() != nil {
		t.Errorf("%v: %+v", one.Err, e)
	}
}

func TestAuditNamesWhatTheViewWrote(t *testing.T) {
	for name, view := range map[string]func(*player) *tally{"State": (*player).State, "Previous": (*player).Previous} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Audit = true
		one := a.JoinAll()[0]
		a.Reach(100, 3*time.Second)
		a.CheckWhole()
		view(one).Ticks = -5
		a.Run(100 * ms)
		testkit.WantError(t, one.Err, name+"()", "Ticks from", "to -5")
		if !errors.Is(one.Err, session.ErrWritten) {
			t.Error(one.Err)
		}
	}
}

func TestReplaysOfADesyncNameTheField(t *testing.T) {
	for _, c := range []struct {
		repairs int
		closes  bool // peer 2 is closed as soon as peer 1 has the error
	}{{0, false}, {0, true}, {1, false}} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Repairs = c.repairs
		var files [2]bytes.Buffer
		changes := []func(*setup){recording(&files[1]), plant(90)}
		if c.repairs > 0 {
			changes = append(changes, plant(29)) // an earlier desync uses up the repair
		}
		one := a.Join(1, recording(&files[0]))
		two := a.Join(2, changes...)
		a.Try(5*time.Second, func() bool { return failed(one) && (c.closes || failed(two)) })
		testkit.OK(t, errors.Join(one.Close(), two.Close()))
		capture, err := desync.FromReplays(a.Game, open(t, &files[0]), open(t, &files[1]))
		testkit.OK(t, err)
		fields, err := capture.Fields()
		testkit.OK(t, err)
		if capture.Tick() != 90 || len(fields) != 1 || fields[0].Path != "Ticks" {
			t.Errorf("%+v: tick %d, fields %v", c, capture.Tick(), fields)
		}
	}
}
