package session_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type (
	tally  = arena.Tally
	player = arena.Peer[tally, uint16]
	setup  = arena.Setup[tally, uint16]
	field  = arena.Arena[tally, uint16]
)

const ms = time.Millisecond

var (
	plain  = rolling(rollback.Options{})
	modes  = map[string]arena.Mode[tally, uint16]{"rollback": plain, "lockstep": turns(lockstep.Options{})}
	sparse = map[string]arena.Mode[tally, uint16]{"rollback": rolling(rollback.Options{Sparse: true}), "lockstep": turns(lockstep.Options{Sparse: true})}
	rough  = netsim.Link{Latency: 50 * ms, Jitter: 25 * ms, Loss: 0.15, Duplicate: 0.05, Reorder: 0.05}
	near   = netsim.Link{Latency: 30 * ms}
)

func rolling(o rollback.Options) arena.Mode[tally, uint16] {
	return arena.With(rollback.New[tally, uint16], o)
}

func turns(o lockstep.Options) arena.Mode[tally, uint16] {
	return arena.With(lockstep.New[tally, uint16], o)
}

func admitAll(peer.ID, []kernel.Seat) bool { return true }

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func outside[T cmp.Ordered](value, least, most T) bool { return value < least || value > most }

// leave closes a session, which says goodbye to the others, and ends its process.
func leave(p *player) {
	_ = p.Close()
	p.Stopped = true
}

// microsecondClock returns a Config.Clock by which everything that is timed takes one microsecond.
func microsecondClock() func() time.Time {
	var now time.Time
	return func() time.Time {
		now = now.Add(time.Microsecond)
		return now
	}
}

// emitEachTick makes every step emit its tick as an event.
func emitEachTick(a *field) {
	step := a.Game.Step
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		step(s, f)
		kernel.Emit(f, f.Tick)
	}
}

// arrived reports whether a peer is past connecting, loading and catching up.
func arrived(p *player) bool { return playing(p) || p.Progress().Phase == session.Watching }

func done(p *player) bool { return p.Done() }

// cut loses all that two peers send each other.
func cut(a *field, x, y peer.ID) (heal func()) {
	a.Net.Cut(x, y)
	a.Net.Cut(y, x)
	return func() {
		a.Net.Heal(x, y)
		a.Net.Heal(y, x)
	}
}

// plant makes one peer's step go wrong on a tick: it adds 1000 to Tally.Ticks.
func plant(tick kernel.Tick) func(*setup) {
	return func(s *setup) {
		step := s.Game.Step
		s.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			step(s, f)
			if f.Tick == tick {
				s.Ticks += 1000
			}
		}
	}
}

// inBothModes runs a test in rollback and in lockstep, with so many seeds. Every other seed saves sparsely.
func inBothModes(t *testing.T, seeds uint64, l netsim.Link, peers int, test func(t *testing.T, a *field)) {
	for name, mode := range modes {
		for seed := range seeds {
			mode := mode
			if seed%2 == 1 {
				mode = sparse[name]
			}
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				test(t, arena.NewTally(t, seed, mode, l, arena.Owners(peers)...))
			})
		}
	}
}

// another returns a new match with the mode and owners of a, on near links, for a test that sweeps over many.
func another(a *field, seed uint64) *field {
	return arena.NewTally(a.T, seed, a.Mode, near, a.Config.Owners...)
}

func playing(p *player) bool { return p.Progress().Phase == session.Playing }

func recording(file *bytes.Buffer) func(*setup) { return func(s *setup) { s.Record = file } }

// verifies closes a session, and checks that its replay plays back to the tick and the hash that the session confirmed.
func verifies(t *testing.T, a *field, p *player, file *bytes.Buffer) *replays.Replay {
	t.Helper()
	testkit.OK(t, p.Close())
	r := open(t, file)
	err := replays.Verify(a.Game, r)
	if err != nil || r.End() != p.Confirmed() || r.Info().Hash != p.Hash() {
		t.Errorf("peer %d's replay ends on tick %d of %d: %v", p.ID, r.End(), p.Confirmed(), err)
	}
	return r
}

func paused(p *player) bool { return p.Paused() && p.Confirmed() == p.Tick() }

func failed(p *player) bool { return p.Err != nil }

func open(t *testing.T, file *bytes.Buffer) *replays.Replay {
	t.Helper()
	r, err := replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len()))
	testkit.OK(t, err)
	return r
}

// behind returns how many more ticks live has confirmed than p.
func behind(p, live *player) int { return int(live.Confirmed() - p.Confirmed()) }

// restart kills a process and starts another under its ID.
func restart(a *field, p *player) *player {
	p.Stopped = true
	return a.Join(p.ID)
}

// resumeAfter makes the match go on from a game that was saved after so many ticks without input.
func resumeAfter(a *field, ticks int) {
	sim := testkit.Must(kernel.New(a.Game, a.Config.Match))
	for range ticks {
		sim.Step(nil)
	}
	a.Config.Resume = testkit.Must(sim.MarshalBinary())
}
