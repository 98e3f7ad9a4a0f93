package replicacheck

import (
	"math"
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// audit compares one client with the rounds that it was served.
type audit struct {
	*subject
	*viewer
	// held and drawn are the client's scene and state, and truth is the server's state.
	held         *scene.Scene
	drawn, truth plan.Address
	source       kernel.EventSource

	entered map[uint64]entry  // by key
	stages  []map[uint64]bool // by rule, the events that are shown, and whether they are open
	owed    [][]owedEvent     // by rule
	owedTo  int               // how many rounds owed covers
	// checkedPages holds each Paged as it was drawn in the frame before.
	checkedPages []*plan.Pages
}

// longestGuess is the seconds for which the manual lets a mover be extrapolated.
const longestGuess = 0.25

// checkFrame is for after each Update of a client that has started.
func (a *audit) checkFrame() *Fault {
	for _, t := range a.layout.Tables {
		if f := a.checkValues(t); f != nil {
			return f
		}
		if f := a.checkChanges(t); f != nil {
			return f
		}
	}
	if f := a.checkPages(); f != nil {
		return f
	}
	return a.checkEvents()
}

func (a *audit) checkValues(t *layout.Table) *Fault {
	for h := range a.held.Table(t.Index).Holdings() {
		for _, sample := range h.Samples {
			if f := a.checkSample(t, h.ID, sample); f != nil {
				return f
			}
		}
		if !h.Drawn || h.Predicted {
			continue
		}
		if f := a.checkDrawn(t, h); f != nil {
			return f
		}
	}
	return a.checkCore(t)
}

// checkSample requires that the values which a client has for a tick are the server's of that tick.
func (a *audit) checkSample(t *layout.Table, id kernel.Entity, sample scene.Sample) *Fault {
	if sample.Gone {
		return nil
	}
	var d *difference
	for _, r := range a.roundsAt(sample.Tick) {
		want := r.find(t, id)
		if want == nil {
			continue
		}
		d = differ(&t.Record, sample.Values, want.sent(t))
		if d == nil {
			return nil
		}
	}
	if d == nil {
		return faultf(TrueValues, a.seat, sample.Tick, pathOf(t, id, ""), "the client has it for this tick, on which its view did not show it")
	}
	return faultf(TrueValues, a.seat, sample.Tick, pathOf(t, id, d.field), "the client has it as %s, and should as %s", d.got, d.want)
}

// checkCore requires that a client has the whole of its newest core, but for the records that have left the core since.
func (a *audit) checkCore(t *layout.Table) *Fault {
	core := a.roundAt(a.held.CoreTick())
	if core == nil {
		return faultf(TrueValues, a.seat, a.held.CoreTick(), "", "the client has a core of this tick, on which it had no snapshot")
	}
	newest := map[kernel.Entity]scene.Sample{}
	for h := range a.held.Table(t.Index).Holdings() {
		if len(h.Samples) > 0 {
			newest[h.ID] = h.Samples[len(h.Samples)-1]
		}
	}
	for _, id := range core.ids(t) {
		if !a.staysExact(t, id, core.tick) {
			continue
		}
		sample, has := newest[id]
		if !has || sample.Gone {
			return faultf(TrueValues, a.seat, core.tick, pathOf(t, id, ""), "the client has the core of this tick without it")
		}
		if d := differ(&t.Record, sample.Values, core.find(t, id).Values); d != nil {
			return faultf(TrueValues, a.seat, core.tick, pathOf(t, id, d.field), "the client's core has it as %s, and should as %s", d.got, d.want)
		}
	}
	return nil
}

// staysExact reports whether every round from a tick on shows a record as exact.
func (v *viewer) staysExact(t *layout.Table, id kernel.Entity, tick int64) bool {
	for _, r := range slices.Backward(v.rounds) {
		if r.tick < tick {
			break
		}
		if seen := r.find(t, id); seen == nil || seen.Weight != publish.Exact {
			return false
		}
	}
	return true
}

// checkDrawn requires that a record is drawn from its samples. Only the smooth lanes may differ from the first of those.
func (a *audit) checkDrawn(t *layout.Table, h *scene.Holding) *Fault {
	from := h.Samples[0]
	got := read(&t.Record, t.In(a.drawn).Item(h.ID.Index()), true)
	for i := range t.Smooth {
		if a.mayDraw(t, h, i, got.Words[i]) {
			got.Words[i] = from.Words[i]
		}
	}
	if d := differ(&t.Record, got, from.Values); d != nil {
		return faultf(TrueValues, a.seat, from.Tick, pathOf(t, h.ID, d.field),
			"the client draws it as %s, which neither interpolation nor extrapolation makes of %s", d.got, d.want)
	}
	return nil
}

// mayDraw reports whether a smooth lane lies between two samples or, past the last, no further than a guess can take it.
func (a *audit) mayDraw(t *layout.Table, h *scene.Holding, index int, word int64) bool {
	lane, from := &t.Lanes[index], h.Samples[0]
	if word == from.Words[index] {
		return true
	}
	moved := math.Abs(lane.Distance(from.Words[index], word))
	// The offset and the blend are each rounded to a whole word, and a float64 has fewer bits than a word has.
	slack := math.Abs(h.Offset[index]) + 2 + moved/(1<<40)
	interpolates := len(h.Samples) > 1 && !h.Samples[1].Gone && !t.Cuts(from.Values, h.Samples[1].Values)
	if interpolates {
		to := h.Samples[1].Words[index]
		span := math.Abs(lane.Distance(from.Words[index], to))
		return moved <= span+slack && math.Abs(lane.Distance(word, to)) <= span+slack
	}
	// The guess goes on from some earlier sample, which may have been only one tick before.
	for _, r := range slices.Backward(a.rounds) {
		earlier := r.find(t, h.ID)
		if earlier == nil || r.tick >= from.Tick {
			continue
		}
		speed := math.Abs(lane.Distance(earlier.sent(t).Words[index], from.Words[index]))
		if moved <= speed*longestGuess*float64(a.tickRate)*(1+1e-6)+slack {
			return true
		}
	}
	return moved <= slack
}

// unconverged returns the first way in which the drawn state and the events shown fall short of the last round, or nil.
func (a *audit) unconverged() *Fault {
	last := a.rounds[len(a.rounds)-1]
	for _, t := range a.layout.Tables {
		store := t.In(a.drawn)
		for _, id := range last.ids(t) {
			if !store.Holds(id) {
				return faultf(Convergence, a.seat, last.tick, pathOf(t, id, ""), "the client's view shows it, and its state lacks it")
			}
			want := last.find(t, id).sent(t)
			if d := differ(&t.Record, read(&t.Record, store.Item(id.Index()), true), want); d != nil {
				return faultf(Convergence, a.seat, last.tick, pathOf(t, id, d.field), "the client draws it as %s, and should as %s", d.got, d.want)
			}
		}
		if f := a.leftover(t, last); f != nil {
			return f
		}
	}
	if f := a.unconvergedPages(last.tick); f != nil {
		return f
	}
	return a.unshown()
}

// leftover looks for an entity that a round does not show, and for a row that it does not show and that is not blank.
func (a *audit) leftover(t *layout.Table, last *round) *Fault {
	for _, id := range idsIn(t, a.drawn) {
		if last.find(t, id) != nil {
			continue
		}
		values := read(&t.Record, t.In(a.drawn).Item(id.Index()), true)
		if t.Kind == layout.Entities || differ(&t.Record, values, t.NewValues()) != nil {
			return faultf(Convergence, a.seat, last.tick, pathOf(t, id, ""), "the client's state has it, and its view does not show it")
		}
	}
	return nil
}

// backlog returns more bytes than it takes to send all that the last round shows, and the events that are owed.
func (a *audit) backlog() (size int) {
	const wordSize, entrySize = 10, 16
	add := func(v layout.Values) {
		size += entrySize + wordSize*len(v.Words)
		for _, blob := range v.Blobs {
			size += wordSize + len(blob)
		}
	}
	for _, records := range a.rounds[len(a.rounds)-1].tables {
		for _, r := range records {
			add(r.Values)
		}
	}
	for _, owed := range a.owed {
		for _, e := range owed {
			add(e.Values)
		}
	}
	return size + a.pagesBacklog()
}
