package session

import (
	"bytes"
	"math"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/timeline"
)

// audit is the engine.Auditor of Config.Audit. It remembers the states that the game is given to draw.
type audit[S, I any] struct {
	timeline        *timeline.Timeline[S, I]
	state, previous watch[S]
	screen          *drawnAudit[S] // nil unless a replica's server has a local client
}

func newAudit[S, I any](t *timeline.Timeline[S, I]) *audit[S, I] {
	a := &audit[S, I]{timeline: t, state: newWatch[S]("State"), previous: newWatch[S]("Previous")}
	t.WatchAllConst()
	a.Remember()
	return a
}

func (a *audit[S, I]) Remember() {
	a.state.remember(a.timeline.State())
	a.previous.remember(a.timeline.Previous())
}

func (a *audit[S, I]) rememberScreen(state plan.Address) {
	if a.screen == nil {
		a.screen = newDrawnAudit(plan.As[S](state), a.timeline.Tick)
	}
	a.screen.Remember()
}

func (a *audit[S, I]) Check() error {
	tick := a.timeline.Tick()
	if err := a.state.check(a.timeline.State(), tick); err != nil {
		return err
	}
	if err := a.previous.check(a.timeline.Previous(), tick); err != nil {
		return err
	}
	if err := checkConst(a.timeline.ConstWrites(), tick); err != nil || a.screen == nil {
		return err
	}
	return a.screen.Check()
}

// drawnAudit is the engine.Auditor of a replica's client, which draws one state and has no timeline.
type drawnAudit[S any] struct {
	drawn     *S
	tick      func() int64
	watch     watch[S]
	constCopy *plan.ConstCopy
}

func newDrawnAudit[S any](drawn *S, tick func() int64) *drawnAudit[S] {
	a := &drawnAudit[S]{drawn: drawn, tick: tick, watch: newWatch[S]("State")}
	a.constCopy = a.watch.stateType.CopyConst(drawn, math.MaxInt)
	a.Remember()
	return a
}

func (a *drawnAudit[S]) Remember() { a.watch.remember(a.drawn) }

func (a *drawnAudit[S]) Check() error {
	if err := a.watch.check(a.drawn, a.tick()); err != nil {
		return err
	}
	return checkConst(a.constCopy.Writes(timeline.MaxListed+1), a.tick())
}

// watch finds the writes to the state that one method returns.
type watch[S any] struct {
	method     string
	stateType  *schema.Type[S]
	given, now []byte
}

func newWatch[S any](method string) watch[S] {
	stateType, _ := schema.For[S]() // The kernel has checked it.
	return watch[S]{method: method, stateType: stateType}
}

func (w *watch[S]) remember(s *S) { w.given = w.stateType.Append(w.given[:0], s) }

func (w *watch[S]) check(s *S, tick int64) error {
	if stale := w.stateType.FindStaleWrite(s); stale != nil {
		return status.Errorf(ErrWritten, "before tick %d, %v", tick, stale)
	}
	w.now = w.stateType.Append(w.now[:0], s)
	if bytes.Equal(w.now, w.given) {
		return nil
	}
	differences, err := schema.Diff(w.stateType.Description(), w.given, w.now, timeline.MaxListed+1)
	if err != nil {
		return err
	}
	return status.Errorf(ErrWritten, "%s() was written outside Step, before tick %d: %s; only Step may change the state",
		w.method, tick, timeline.ListDifferences(differences))
}

func checkConst(writes []plan.ConstWrite, tick int64) error {
	var differences []schema.Difference
	for _, w := range writes {
		differences = append(differences, schema.Difference{Path: w.Path, A: w.Was, B: w.Now})
	}
	if len(differences) == 0 {
		return nil
	}
	return status.Errorf(ErrWritten, "const data was written before tick %d: %s; not even Step may change it, since no rollback "+
		"restores it, so keep what changes in a saved field", tick, timeline.ListDifferences(differences))
}
