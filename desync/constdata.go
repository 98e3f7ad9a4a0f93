package desync

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// keepConst copies the const data of a simulation that is about to step. The caller defers Restore, so that a step which
// writes to that data spoils it neither for the next run nor for the rest of the process.
func (r *runner[S, I]) keepConst(sim *kernel.Sim[S, I]) *schema.ConstCopy {
	return r.stateType.CopyConst(sim.State(), math.MaxInt)
}

// withLocalConst returns a snapshot that loads with the const data of this process, and whether that is other data than
// the snapshot was saved with. A snapshot that cannot load for another reason comes back as it is.
func (r *runner[S, I]) withLocalConst(saved []byte) (local []byte, otherData bool) {
	h, state, err := snapshot.Parse(saved)
	if err != nil {
		return saved, false
	}
	hash := h.ConstHash
	guard(func() {
		sim, err := kernel.New(r.game, kernel.Match{Seats: h.Seats, Seed: h.Seed, Options: h.Options})
		if err == nil {
			hash = r.stateType.ConstHash(sim.State())
		}
	})
	if hash == h.ConstHash {
		return saved, false
	}
	h.ConstHash = hash
	return snapshot.Seal(append(h.Append(nil), state...), 0), true
}

// probeConst runs all the ticks of the capture, and keeps the writes of the first that changes const data. It reports
// whether this process has other const data than the match began with.
func (l *rerunner[S, I]) probeConst() (otherData bool) {
	if l.stateType.ConstPath() == "" {
		return false
	}
	for _, saved := range [][]byte{l.Agreed, l.Earliest} {
		if len(saved) == 0 || len(l.here.constWrites) > 0 {
			continue
		}
		saved, otherData = l.withLocalConst(saved)
		// A comparison at every mark is dear, so it is made only on a tick that is known to write.
		tick, writes := l.firstConstWrites(saved, -1)
		if len(writes) == 0 {
			continue
		}
		if _, traced := l.firstConstWrites(saved, tick); len(traced) > 0 {
			writes = traced
		}
		l.here.constWrites = writes
	}
	return otherData
}

// firstConstWrites runs from a snapshot until a tick writes to const data. On the traced tick it names the systems.
func (l *rerunner[S, I]) firstConstWrites(saved []byte, traced int64) (tick int64, writes []ConstWrite) {
	sim, err := l.load(saved)
	if err != nil {
		return 0, nil // findStart reports a snapshot that does not load
	}
	kept := l.keepConst(sim)
	defer kept.Restore()
	collect := func(system string) {
		for _, w := range kept.Writes(capture.MaxConstWrites) {
			known := slices.ContainsFunc(writes, func(earlier ConstWrite) bool { return earlier.Path == w.Path })
			if !known && len(writes) < capture.MaxConstWrites {
				writes = append(writes, ConstWrite{Peer: peer.None, Path: w.Path, Was: w.Was, Now: w.Now, System: system})
			}
		}
	}
	for _, in := range l.Inputs {
		if in.Tick != int64(sim.Tick()) {
			continue
		}
		inputs, err := l.feed(sim, in)
		if err != nil {
			break
		}
		guard(func() {
			if in.Tick == traced {
				capture.Trace(sim, inputs, func(system string) { collect(named(system)) })
			} else {
				sim.Step(inputs)
			}
		})
		guard(func() { collect("") })
		if len(writes) > 0 {
			return in.Tick, writes
		}
	}
	return 0, nil
}

// constWrites returns every known write to const data. Those of a re-run here come first, since they name a system.
func (t *analysis) constWrites() []ConstWrite {
	writes := slices.Clone(t.here.constWrites)
	for _, w := range t.ConstWrites {
		writes = append(writes, ConstWrite{Peer: w.Peer, Path: w.Path, Was: w.Was, Now: w.Now})
	}
	slices.SortStableFunc(writes, func(a, b ConstWrite) int { return int(a.Peer) - int(b.Peer) })
	return writes
}

// constWriters returns the peers whose const data was written.
func (t *analysis) constWriters() (ids []peer.ID) {
	for _, s := range t.sides {
		if len(t.ConstWritesOf(s.Peer)) > 0 {
			ids = append(ids, s.Peer)
		}
	}
	return ids
}

// constIsCleared reports whether the writes to const data cannot be what parted the peers: all of them ended with the
// same data, and with that data each one's re-runs still gave its own result.
func (t *analysis) constIsCleared() bool {
	first := t.ConstWritesOf(t.sides[0].Peer)
	whole := len(first) < capture.MaxConstWrites && !slices.Contains(first, schema.ConstWrite{})
	return whole && !slices.ContainsFunc(t.sides, func(s *capture.Side) bool {
		return !slices.Equal(t.ConstWritesOf(s.Peer), first) || !t.repeatsItself(s)
	})
}

// repeatsItself reports whether a side made re-runs, and all of them gave its recorded result.
func (t *analysis) repeatsItself(s *capture.Side) bool {
	differs := func(r capture.Rerun) bool { return !t.reproduces(run{stages: r.Stages}, s) }
	return len(s.Reruns) > 0 && !slices.ContainsFunc(s.Reruns, differs)
}

// describeConstWrites returns a sentence on the first of some writes, which must not be empty.
func describeConstWrites(writes []ConstWrite, writers []peer.ID) string {
	first := writes[0]
	if i := slices.IndexFunc(writes, func(w ConstWrite) bool { return w.Path != "" }); i >= 0 {
		first = writes[i]
	}
	var text strings.Builder
	switch {
	case first.System != "":
		fmt.Fprintf(&text, "Step writes to const data in %s", quoted([]string{first.System})[0])
	case first.Peer == peer.None || len(writers) == 0:
		text.WriteString("Step writes to const data")
	default:
		fmt.Fprintf(&text, "const data was written during the match on %s", peers(writers))
	}
	if first.Path != "" {
		fmt.Fprintf(&text, ": %s went from %s to %s", first.Path, first.Was, first.Now)
	}
	if slices.ContainsFunc(writes, func(w ConstWrite) bool { return w.Path != "" && w.Path != first.Path }) {
		text.WriteString(", among other fields")
	}
	text.WriteString("; no rollback or snapshot restores const data, so keep what changes in a saved field")
	return text.String()
}
