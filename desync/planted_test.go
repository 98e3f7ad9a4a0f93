package desync_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type unit struct {
	X  fixed.Q32
	HP int32
}

type world struct {
	Units []unit
	Squad []unit
	Flash int32 // lasts one tick
	Score int32
	Gold  int32 // no system writes it
	Seen  int32 `isotick:"-"`
}

type (
	game        = kernel.Game[world, uint16]
	frame       = kernel.Frame[uint16]
	setup       = arena.Setup[world, uint16]
	battleArena = arena.Arena[world, uint16]
)

const bad = 40

// battle runs bug, if there is one, inside "combat" on the bad tick.
func battle(bug func(*world)) game {
	return game{
		Name: "battle", Version: "1", TickRate: 60,
		Init: func(s *world, _ kernel.Match) error { s.Units = []unit{{HP: 78}, {HP: 78}, {HP: 78}}; return nil },
		Step: func(s *world, f *frame) {
			f.Mark("move")
			for seat, in := range f.Inputs {
				s.Units[seat].X += fixed.Q32(in%4) << 30
			}
			f.Mark("combat")
			s.Units[1].HP--
			s.Flash = 0
			if bug != nil && f.Tick == bad {
				bug(s)
			}
			f.Mark("score")
			s.Score = s.Units[0].HP + int32(f.Tick)
			s.Seen = 1
		},
	}
}

func wound(s *world) { s.Units[1].HP-- }

var modes = map[string]arena.Mode[world, uint16]{
	"rollback": arena.With(rollback.New[world, uint16], rollback.Options{}),
	"lockstep": arena.With(lockstep.New[world, uint16], lockstep.Options{}),
}

func newArena(t testing.TB, mode string, peers int, g game) *battleArena {
	a := arena.New(t, 1, g, modes[mode], netsim.Link{Latency: 30 * time.Millisecond}, arena.Owners(peers)...)
	a.Input = arena.Held(1, 6)
	return a
}

func everywhere(t *testing.T, test func(t *testing.T, mode string, peers int)) {
	for mode := range modes {
		for peers := 2; peers <= 3; peers++ {
			t.Run(fmt.Sprint(mode, peers), func(t *testing.T) { test(t, mode, peers) })
		}
	}
}

// join starts all the peers, the second with a game of its own.
func join(a *battleArena, second game) *battleArena {
	for _, id := range a.Config.Owners {
		a.Join(id, func(s *setup) {
			if id == 2 {
				s.Game = second
			}
		})
	}
	return a
}

// captures plays to the desync, and returns each peer's capture by way of a file.
func captures[S any](a *arena.Arena[S, uint16]) (all []*desync.Capture) {
	a.T.Helper()
	a.Until(10*time.Second, func(p *arena.Peer[S, uint16]) bool { return p.Err != nil })
	for _, p := range a.Peers {
		e, ok := errors.AsType[*session.DesyncError](p.Err)
		if !ok {
			a.T.Fatal(p.Err)
		}
		all = append(all, readBack(e.Capture))
	}
	return all
}

// playToDesync plays a match in which the second peer runs its own game, and returns each peer's capture.
func playToDesync(t testing.TB, mode string, peers int, usual, second game) []*desync.Capture {
	a := newArena(t, mode, peers, usual)
	return captures(join(a, second))
}

func planted(t testing.TB, peers int, bug func(*world)) *desync.Capture {
	return playToDesync(t, "rollback", peers, battle(nil), battle(bug))[0]
}

func bisect[S any](g kernel.Game[S, uint16], c *desync.Capture) *desync.Report {
	return testkit.Must(desync.Bisect(g, c))
}

// readBack returns a capture as it is after a trip through a file.
func readBack(c *desync.Capture) *desync.Capture {
	return testkit.Must(desync.ReadCapture(bytes.NewReader(file(c))))
}

func file(c *desync.Capture) []byte {
	var b bytes.Buffer
	testkit.Must(c.WriteTo(&b))
	return b.Bytes()
}

// verdict is the part of a report that most tests check.
func verdict(r *desync.Report) string {
	var paths []string
	for _, d := range r.Fields {
		paths = append(paths, d.Path)
	}
	return fmt.Sprintf("%d %v%v %v %v %v", r.Tick, r.Kind, paths, r.Systems, r.Reproduced, r.Suspects)
}

func wantVerdict(t *testing.T, r *desync.Report, want string) {
	t.Helper()
	if got := verdict(r); got != want {
		t.Errorf("got  %s\nwant %s\n%v", got, want, r)
	}
}

func wantText(t *testing.T, v any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains(fmt.Append(nil, v), []byte(part)) {
			t.Errorf("%q is not in: %v", part, v)
		}
	}
}
