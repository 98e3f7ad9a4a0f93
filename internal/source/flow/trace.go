package flow

import (
	"context"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/isotick/isotick/internal/source/saved"
)

// Trace is what the source says about one field.
type Trace struct {
	Writes []Write
	// Feeds holds the lines that the writes depend on, for their values or for running at all.
	Feeds map[Line]Feed
	// Passes holds the lines that can run before the writes, in their functions and in those that call them.
	Passes  map[Line]Feed
	Hazards []Hazard
}

// Write is a line that can write the field.
type Write struct {
	Site
	Reach Reach
	Rank  int // the index of its system among those that were asked for
}

// Reach says how a write gets to the field. A lower one is more direct.
type Reach uint8

// The reaches.
const (
	Exact   Reach = iota // it writes the field
	Lends                // it gives the field's address to a function that writes there
	Copy                 // it writes a variable that is later copied to the field
	Whole                // it writes, moves or removes a struct, an array or an element that has the field
	Replace              // it changes a slice, map or pointer that leads to the field
)

// Feed is a line on the way to a write.
type Feed struct {
	Distance int // in steps of dependence
	event    event
}

// Site describes the line of a feed.
func (m *Machine) Site(f Feed, systems []string) Site { return m.site(f.event, systems) }

// Trace finds the writes to a field under some systems, or under any if there are none. A step of the path is the name
// of a field, or "[]". With whole, any part of the field counts. Trace reports false if the state has no such field.
func (m *Machine) Trace(ctx context.Context, path []string, whole bool, systems []string) (Trace, bool) {
	targets, ok := m.locate(ctx, []*place{m.state}, m.state.typ, path)
	if slices.Equal(path, []string{Ended}) {
		targets, ok = []*place{m.ended}, true
	}
	if whole {
		targets = m.reachable(targets)
	}
	t := tracer{Machine: m, systems: systems, Trace: Trace{Feeds: map[Line]Feed{}, Passes: map[Line]Feed{}}}
	t.findWrites(targets)
	depends := t.findFeeds()
	t.findPasses()
	t.findSharing(targets)
	t.findUnsaved(depends)
	for _, target := range targets {
		t.findConstWrites(target)
	}
	return t.Trace, ok
}

type tracer struct {
	*Machine
	Trace
	systems []string
	starts  []dependency // the writes, and the places that they copy
}

func (t *tracer) findWrites(targets []*place) {
	var copies, holders placeList
	copies.add(targets...)
	ownPlaces := len(copies.places)
	for i := 0; i < len(copies.places); i++ {
		p := copies.places[i]
		holders.add(p.holders()...)
		for w, steps := range p.covering() {
			if t.rank(w.event, t.systems) < 0 {
				continue
			}
			for _, source := range w.sources(steps) {
				t.starts = append(t.starts, dependency{place: source})
				if !source.is(saved.Saved) && !source.is(saved.Const) {
					copies.add(source)
				}
			}
			switch {
			case i < ownPlaces && len(steps) == 0:
				t.addWrite(w, Exact)
			case i < ownPlaces:
				t.addWrite(w, Whole)
			case len(w.from) == 0:
				t.addWrite(w, Copy)
			}
		}
	}
	for _, holder := range holders.places {
		for w := range holder.covering() {
			if holder.inState && t.rank(w.event, t.systems) >= 0 {
				t.addWrite(w, Replace)
			}
		}
	}
}

func (t *tracer) addWrite(w *write, reach Reach) {
	t.starts = append(t.starts, dependency{event: w.event, ascends: true})
	t.list(w.event, reach)
	// A helper that writes through a bare pointer says nothing about the field, so the line that names it is listed too.
	if store, ok := w.instr.(*ssa.Store); ok && reach == Exact {
		if _, isParameter := store.Addr.(*ssa.Parameter); isParameter {
			for _, c := range w.in.callers {
				t.list(c.site, Lends)
			}
		}
	}
}

func (t *tracer) list(e event, reach Reach) {
	for _, shown := range t.shown(e, t.systems) {
		if rank := t.rank(shown, t.systems); rank >= 0 {
			t.Writes = append(t.Writes, Write{t.site(shown, t.systems), reach, rank})
		}
	}
}

// findFeeds fills in the feeds, and returns all that the writes depend on. The peers agreed on the saved state until
// the blamed systems ran, so what other code put there is of no interest. Any other memory may have differed all along.
func (t *tracer) findFeeds() []reached {
	s := slicer{Machine: t.Machine, follows: func(w *write, read *place) bool {
		if read.is(saved.Saved) {
			return t.rank(w.event, t.systems) >= 0
		}
		return w.in.phase != exporting
	}}
	depends := s.search(t.starts)
	for _, r := range depends {
		if r.place == nil {
			t.note(t.Feeds, Feed{r.distance, r.event})
		}
	}
	return depends
}

// findPasses notes the lines that can run before a write, in its function and in those that called it.
func (t *tracer) findPasses() {
	seen := map[event]bool{}
	for _, start := range t.starts {
		if start.place != nil {
			continue
		}
		for distance, goal := range append([]event{start.event}, t.chain(start.event, t.systems)...) {
			if seen[goal] || !t.owns(goal.in.fn.Pos()) {
				continue
			}
			seen[goal] = true
			block := goal.instr.Block()
			earlier := leadingTo(block.Preds, func(_, _ *ssa.BasicBlock) bool { return true })
			ahead := true
			for e := range goal.in.events() {
				precedes := earlier[e.instr.Block().Index] || e.instr.Block() == block && ahead
				if precedes && t.rank(e, t.systems) >= 0 {
					t.note(t.Passes, Feed{distance, e})
				}
				ahead = ahead && e != goal
			}
		}
	}
}

func (t *tracer) note(lines map[Line]Feed, f Feed) {
	if pos := f.event.pos(); t.owns(pos) {
		if old, known := lines[t.line(pos)]; !known || f.Distance < old.Distance {
			lines[t.line(pos)] = f
		}
	}
}
