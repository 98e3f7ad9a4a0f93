package desync

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// A stale write changes a closed page of a kernel.Paged, whose hash is cached and which snapshots share. The peers' hashes part
// only when one of them loads that page or edits it, which may be much later, and in a system that is innocent.

const (
	stalePointer = "a pointer from Peek, or from an Edit that was no longer good"
	staleRemedy  = "write only through Edit, and call it again in each callback and after each Mark or Resize"
)

// staleWrite is one that a re-run here has made.
type staleWrite struct {
	schema.Difference
	page   schema.PageID
	tick   int64
	system string // empty if it is unknown
}

func (w *staleWrite) String() string {
	where := ""
	if w.system != "" {
		where = " in " + quoted([]string{w.system})[0]
	}
	return fmt.Sprintf("Step makes a stale write%s on tick %s: %s went from %s to %s through %s, so hashes and snapshots miss it; %s",
		where, digits.Group(w.tick), w.Path, w.A, w.B, stalePointer, staleRemedy)
}

// probeStale runs all the ticks of the capture, and keeps the first stale write.
func (l *rerunner[S, I]) probeStale() {
	if l.stateType.PagedPath() == "" {
		return
	}
	oldest := l.Earliest
	if len(oldest) == 0 {
		oldest = l.Agreed
	}
	// A comparison of all pages at every mark is dear, so a second run watches only the page that was written.
	found := l.firstStaleWrite(oldest, nil)
	if found == nil {
		return
	}
	if traced := l.firstStaleWrite(oldest, &found.page); traced != nil {
		found = traced
	}
	l.here.stale = found
}

// firstStaleWrite runs from a snapshot twice, as a rollback does, so that a pointer which a tick keeps is used even if the
// capture has few ticks. With a page to watch, it names the system.
func (l *rerunner[S, I]) firstStaleWrite(saved []byte, only *schema.PageID) (found *staleWrite) {
	sim, err := l.load(saved)
	if err != nil {
		return nil // findStart reports a snapshot that does not load
	}
	defer l.keepConst(sim).Restore()
	watch := l.stateType.WatchPages(sim.State(), only)
	var tick int64
	look := func(system string) {
		if w := watch.Find(); w != nil && found == nil {
			found = &staleWrite{schema.DiffPageWrite(w, 1)[0], w.Page, tick, system}
		}
	}
	guard(func() {
		start := sim.Clone()
		for _, in := range slices.Concat(l.Inputs, l.Inputs) {
			if in.Tick == int64(start.Tick()) {
				sim.CopyFrom(start)
			}
			if in.Tick != int64(sim.Tick()) || found != nil {
				continue
			}
			tick = in.Tick
			if err := l.stepAndLook(sim, in, only != nil, look); err != nil {
				return
			}
			watch.Update()
		}
	})
	look("") // The write may have led to a panic.
	return found
}

// stepAndLook runs one tick, and calls look after it, or if traced, after each system.
func (l *rerunner[S, I]) stepAndLook(sim *kernel.Sim[S, I], in capture.Inputs, traced bool, look func(system string)) error {
	inputs, err := l.feed(sim, in)
	if err != nil {
		return err
	}
	if traced {
		capture.Trace(sim, inputs, func(system string) { look(named(system)) })
		return nil
	}
	sim.Step(inputs)
	look("")
	return nil
}

// unhashed is the evidence of a stale write that needs no game code: snapshots that do not have their recorded hashes.
type unhashed struct {
	peers []peer.ID
	tick  int64    // of the earliest such snapshot
	paged []string // the paths of the state's Paged fields
}

// findUnhashed finds nothing in a state that has no Paged.
func (t *analysis) findUnhashed() (found unhashed) {
	// Many sides may share one large snapshot, which is hashed once.
	known := map[*byte]schema.Rehashed{}
	check := func(s *capture.Side, saved []byte) {
		tick := capture.SnapshotTick(saved)
		recorded, ok := s.Point(tick)
		if len(saved) == 0 || !ok {
			return
		}
		fresh, ok := known[&saved[0]]
		if !ok {
			fresh, _ = capture.Rehash(t.stateSchema, saved) // A malformed snapshot has no Paged, and is reported elsewhere.
			known[&saved[0]] = fresh
		}
		if len(fresh.Paged) == 0 || t.Cut(fresh.Hash) == recorded.Hash {
			return
		}
		if found.peers == nil || tick < found.tick {
			found.tick, found.paged = tick, fresh.Paged
		}
		if !slices.Contains(found.peers, s.Peer) {
			found.peers = append(found.peers, s.Peer)
		}
	}
	check(&t.Sides[0], t.Earliest)
	check(&t.Sides[0], t.Agreed)
	for _, s := range t.sides {
		check(s, s.State)
	}
	slices.Sort(found.peers)
	return found
}

// explains reports whether a stale write can be why the fields differ. A write between ticks to any other field leaves a
// snapshot without its hash too.
func (u unhashed) explains(fields []Diff) bool {
	isPaged := func(d Diff) bool {
		for outer := range above(d.Path) {
			if slices.Contains(u.paged, outer) {
				return true
			}
		}
		return false
	}
	return len(u.peers) > 0 && (len(fields) == 0 || slices.ContainsFunc(fields, isPaged))
}

func (t *analysis) classifyStale() {
	t.blamesStale = true
	t.verdict(OutsideSnapshot, nil, "%s", t.here.stale)
}

// classifyUnhashed names no suspect. A peer with a wrong hash may differ from the others only in never having loaded the page.
func (t *analysis) classifyUnhashed(u unhashed) {
	t.blamesStale, t.outsideStep = true, true
	subject := "a kernel.Paged"
	if len(u.paged) == 1 && u.paged[0] != "" {
		subject = u.paged[0]
	}
	other := " or a write between ticks"
	if len(t.report.Fields) == 0 {
		other = ""
	}
	t.verdict(OutsideSnapshot, nil, "on %s, the state before tick %s does not have the hash that was recorded for it, as after a stale write to %s%s",
		peers(u.peers), digits.Group(u.tick), subject, other)
	t.note("a stale write goes through %s, and may have been on any earlier tick; isotick vet, simtest and Config.Audit name it; %s",
		stalePointer, staleRemedy)
}

// blameStaleWriter leaves out the system in which the runs part, which may only have edited or read the same page.
func (t *analysis) blameStaleWriter() {
	r := t.report
	writers := []string{}
	if w := t.here.stale; w != nil && w.system != "" {
		writers = append(writers, w.system)
	}
	r.Reproduced = r.Reproduced && slices.Equal(r.Systems[:1], writers)
	r.Systems = writers
}
