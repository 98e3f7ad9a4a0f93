package session_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func captured(t *testing.T, p *player) *evidence.Case {
	t.Helper()
	var e *session.DesyncError
	if !errors.As(p.Err, &e) || !errors.Is(p.Err, session.ErrDesync) {
		t.Fatalf("peer %d has the error %v", p.ID, p.Err)
	}
	return evidence.Of(e.Capture)
}

// stateOf loads a side's state.
func stateOf(t *testing.T, a *field, snapshot []byte) *kernel.Sim[tally, uint16] {
	t.Helper()
	sim, err := kernel.Load(a.Game, snapshot)
	testkit.OK(t, err)
	return sim
}

func TestEveryPeerGetsEverySide(t *testing.T) {
	inBothModes(t, 10, rough, 4, func(t *testing.T, a *field) {
		seed := a.Config.Match.Seed
		bad, calls := kernel.Tick(seed*37%120), 0
		if a.Config.OnDesync = func(*desync.Capture) { calls++ }; seed%3 == 0 {
			a.Game = arena.Counting(bad + 1) // it is the very last tick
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
				if p.Stopped = p.Err != nil; p.Done() && p.Err == nil {
					t.Errorf("peer %d is done with no error", p.ID)
				}
			}
		}
		if a.Run(15 * time.Second); calls != 4 {
			t.Errorf("OnDesync was called %d times", calls)
		}
		for _, p := range a.Peers {
			c := captured(t, p)
			if c.Tick != int64(bad) || c.Last != c.Tick || len(c.Sides) != 4 || c.Lacks != nil || stateOf(t, a, c.Agreed).Tick() != bad {
				t.Fatalf("peer %d: ticks %d to %d, %d sides, lacks %q", p.ID, c.Tick, c.Last, len(c.Sides), c.Lacks)
			}
			for _, s := range c.Sides {
				sim := stateOf(t, a, s.State)
				if point, _ := s.Point(c.Tick + 1); point.Hash != sim.Hash() || (sim.State().Ticks > 1000) != (s.Peer == 2) ||
					s.Build.Go == "" || len(s.Inputs.Seats) != 4 || len(s.Reruns) == 0 || s.Reruns[0].Stages[0].Hash != point.Hash {
					t.Errorf("peer %d holds for peer %d: %+v", p.ID, s.Peer, s)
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
	if _, err := c.WriteTo(&file); err != nil || !bytes.Equal(file.Bytes(), written) || !reflect.DeepEqual(evidence.Of(c).Sides, captured(t, one).Sides) {
		t.Errorf("it reads back differently: %v", err)
	}
}

func TestCaptureSaysWhoVanished(t *testing.T) {
	for parcels, want := range []string{"before it sent its hashes", "did not send its state"} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Timeout = -1
		one, two := a.Join(1), a.Join(2, plant(50))
		a.Net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			if from == 2 && packet.KindOf(data) == packet.KindPiece {
				if parcels--; parcels < 0 {
					two.Stopped = true
					return netsim.Drop
				}
			}
			return netsim.Deliver
		})
		a.Until(8*time.Second, failed)
		if c := captured(t, one); c.Tick != 50 || len(c.Lacks) != 1 || !strings.Contains(c.Lacks[0], want) || c.Sides[0].State == nil {
			t.Errorf("tick %d; it lacks %q", c.Tick, c.Lacks)
		}
	}
}

func TestEvidenceAtTheMemoryCap(t *testing.T) {
	lacking := 0
	for bad := kernel.Tick(100); bad < 120; bad++ {
		for _, repeats := range []bool{true, false} {
			a := arena.NewTally(t, 1, modes["lockstep"], netsim.Link{Latency: 100 * ms}, 1, 2)
			a.Config.MaxEvidence = 1
			one, done := a.Join(1), false
			a.Join(2, func(s *setup) {
				s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
					if a.Game.Step(s, f); f.Tick == bad && (repeats || !done) {
						s.Ticks, done = 1000, true
					}
				}
			})
			a.Until(10*time.Second, failed)
			c := captured(t, one)
			if c.Sides[1].State == nil {
				if lacking++; repeats || len(c.Lacks) != 1 || !strings.Contains(c.Lacks[0], "memory cap") {
					t.Errorf("a fault that repeats: %v; it lacks %q", repeats, c.Lacks)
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
		if testkit.WantError(t, one.Err, name+"()", "Ticks from", "to -5"); !errors.Is(one.Err, session.ErrWritten) {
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
		one, two := a.Join(1, recording(&files[0])), a.Join(2, recording(&files[1]), plant(90), plant(kernel.Tick(30*c.repairs-1)))
		a.Try(5*time.Second, func() bool { return failed(one) && (c.closes || failed(two)) })
		testkit.OK(t, errors.Join(one.Close(), two.Close()))
		capture, err := desync.FromReplays(a.Game, open(t, &files[0]), open(t, &files[1]))
		testkit.OK(t, err)
		if fields, err := capture.Fields(); err != nil || capture.Tick() != 90 || len(fields) != 1 || fields[0].Path != "Ticks" {
			t.Errorf("%+v: tick %d, fields %v: %v", c, capture.Tick(), fields, err)
		}
	}
}
