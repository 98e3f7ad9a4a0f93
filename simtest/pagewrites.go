package simtest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// The forward run and the rollbacks look for writes to the closed pages of a kernel.Paged. A sweep compares every page with a
// copy, so a large Paged is swept only now and then. No write escapes meanwhile, because replaced pages stay watched until the
// next sweep. The run is then repeated with its focus on the written page, which is compared after each system.

// sweepBytes is how much of a sweep each tick pays for.
const sweepBytes = 64 << 10

// pageWatching is the watch on the pages of one simulation. The zero value watches none.
type pageWatching[S, I any] struct {
	sim     *kernel.Sim[S, I]
	watch   *schema.PageWatch
	unswept int // the first tick since the last sweep
	credit  int // bytes that those ticks have paid for
}

// sweptWrite is a write that a sweep has found, and whose tick and system are not known yet.
type sweptWrite struct {
	*schema.PageWrite
	ticks span
}

func (*sweptWrite) Error() string { return "simtest: a closed page was written" }

func (t *testCase[S, I]) hasPaged() bool { return t.stateType.PagedPath() != "" }

// watchPages has the pages of a simulation watched until the end of the run or the pass.
func (t *testCase[S, I]) watchPages(sim *kernel.Sim[S, I]) {
	if t.hasPaged() {
		t.pages = pageWatching[S, I]{sim: sim, watch: t.stateType.WatchPages(sim.State(), t.focus)}
	}
}

// checkInitPages fails if a match begins with a page that does not have its cached hash.
func (t *testCase[S, I]) checkInitPages(state *S) {
	if w := t.stateType.FindStaleWrite(state); w != nil {
		detail := fmt.Sprintf("one of %[1]s[%[2]d] to %[1]s[%[3]d] was written after its page was hashed, "+
			"by Init or in the Paged that Init copies", w.Path, w.First, w.Last)
		t.fail(PageWrites, w.Path, detail)
	}
}

// followPages brings the watch up to date after a step.
func (t *testCase[S, I]) followPages(sim *kernel.Sim[S, I]) {
	if sim != t.pages.sim {
		return
	}
	added := t.pages.watch.Update()
	t.edited += (added - t.edited) / 8
	// New pages pay twice, so that the replaced ones never take much more memory than the state.
	t.pages.credit += sweepBytes + 2*added
}

// sweepPagesIfDue is called between the ticks of the watched simulation.
func (t *testCase[S, I]) sweepPagesIfDue() {
	p := &t.pages
	if p.sim == nil {
		return
	}
	if p.credit < p.watch.Bytes() && t.next(p.sim)-p.unswept < lookInterval {
		return
	}
	if w := t.sweepPages(); w != nil {
		panic(stop{w})
	}
	t.checkPageSharing()
}

func (t *testCase[S, I]) sweepPages() *sweptWrite {
	p := &t.pages
	ticks := span{min(p.unswept, t.tick), t.tick + 1}
	p.unswept, p.credit = t.next(p.sim), 0
	if w := p.watch.Find(); w != nil {
		return &sweptWrite{w, ticks}
	}
	return nil
}

// checkFocus fails if the code that has just run on a state wrote to the page in focus.
func (t *testCase[S, I]) checkFocus(state *S) {
	watched := t.focus != nil && t.pages.sim != nil && t.pages.sim.State() == state
	if !watched {
		return
	}
	if w := t.pages.watch.Find(); w != nil {
		panic(stop{t.pageFailure(w)})
	}
}

// pageFailure blames the current system. Code that may only read the state must not call Edit either, so it fails ReadOnly.
func (t *testCase[S, I]) pageFailure(w *schema.PageWrite) *Failure {
	field, detail := describeDifferences(schema.DiffPageWrite(w, shownDifferences))
	property := PageWrites
	if slices.Contains([]string{inPredict, inBot, inInvariant}, t.system) {
		property = ReadOnly
	}
	return t.failure(property, field, detail+"\nthe write went through a pointer from Peek, or from the Edit of an earlier tick")
}

// checkPageSharing fails if a saved slice or pointer leads into a page.
func (t *testCase[S, I]) checkPageSharing() {
	if t.AllowSharing {
		return
	}
	state := t.pages.sim.State()
	if _, element := t.pages.watch.ElementAt(inspect.Survey(state, false).Starts()); element == "" {
		return
	}
	layout := inspect.Survey(state, true)
	i, element := t.pages.watch.ElementAt(layout.Starts())
	holder := layout.Blocks[i].Path
	t.pages = pageWatching[S, I]{}
	t.system = t.writers(holder)
	t.fail(Sharing, holder, shares(inspect.Overlap{A: element, B: holder}))
}

// guardPages is guard for a run that may watch pages. again repeats that run, to trace a write to its tick and system.
func (t *testCase[S, I]) guardPages(play func(), again func() error) error {
	err := t.guard(play)
	write, found := errors.AsType[*sweptWrite](err)
	// The last sweep is due after a failure too, which may be only what a write led to.
	if !found && t.pages.sim != nil {
		write = t.sweepPages()
	}
	t.pages = pageWatching[S, I]{}
	if write == nil || t.focus != nil {
		return err
	}
	played, traced := t.script, t.traced
	t.focus, t.traced = &write.Page, false
	f, failed := errors.AsType[*Failure](again())
	t.focus, t.traced = nil, traced
	if failed && (f.Property == PageWrites || f.Property == ReadOnly) {
		return f
	}
	t.script = played
	t.position = position{tick: write.ticks.end - 1}
	f = t.pageFailure(write.PageWrite)
	if write.ticks.first < t.tick {
		f.Detail += fmt.Sprintf("\nit may have been as early as tick %d, and did not happen again", t.first+write.ticks.first)
	}
	return f
}

// forwardInFocus repeats the forward run in a new test case, and takes over the ticks that it played.
func (t *testCase[S, I]) forwardInFocus() error {
	again := t.newTestCase(t.script, t.plan)
	again.stopAt = time.Time{}
	again.shrinking, again.focus = t.shrinking, t.focus
	err := again.guard(func() {
		// A bot may be the writer, and bots do not run for ticks that the script has.
		if t.Bot != nil && t.bots && t.source != nil {
			again.length, again.least = len(t.ticks), len(t.ticks)
			again.ticks = nil
			again.source = again.players()
		}
	})
	if err == nil {
		err = again.run()
	}
	t.script = again.script
	return err
}

// keepingTemplates calls play, which runs a faulty script with no watch. It then undoes any write to the pages that every
// match begins with, which Init may have copied from a Paged that the process goes on using.
func (t *testCase[S, I]) keepingTemplates(s script[I], play func()) {
	var watch *schema.PageWatch
	if t.hasPaged() {
		attempt(func() {
			if sim, err := t.open(&s); err == nil {
				watch = t.stateType.WatchPages(sim.State(), nil)
			}
		})
	}
	play()
	if watch != nil {
		watch.Find()
	}
}
