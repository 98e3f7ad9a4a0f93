package flow

import (
	"context"
	"go/types"
	"slices"

	"github.com/isotick/isotick/internal/source/saved"
)

// Ended is the path under which a report lists a call of Frame.End.
const Ended = "(ended)"

// locate returns the places that hold a field, given its steps from some outer places of type t. A step is the name of
// a field, or "[]". It reports false if t has no such field.
func (m *Machine) locate(ctx context.Context, outer []*place, t types.Type, steps []string) ([]*place, bool) {
	if isPaged(t) {
		steps = append([]string{pages}, steps...)
	}
	switch form := saved.PlainForm(t); {
	case len(steps) == 0 && (form != nil || saved.SavesItself(t)):
		return m.reachable(outer), true
	case len(steps) == 0:
		return outer, true
	case form != nil:
		exported, ok := m.locate(ctx, m.export(ctx, outer, t, form), form, steps)
		return m.origins(exported), ok
	}
	step, rest := steps[0], steps[1:]
	if is[*types.Pointer](t) {
		step, rest = deref, steps // a path does not show pointers
	} else if step == element && !is[*types.Array](t) {
		step = deref
	}
	partTyp, _ := partType(t, step)
	if partTyp == nil {
		return nil, false
	}
	var inner placeList
	for _, p := range outer {
		if step == deref {
			inner.add(m.contents(p).places()...)
		} else if part := p.part(step); part != nil {
			inner.add(part)
		}
	}
	// A pointer that came through unsafe or reflection may lead to any value of its type.
	if lost, ok := m.byType.At(partTyp).(*place); ok && isAggregate(partTyp) {
		inner.add(lost)
	}
	return m.locate(ctx, inner.places, partTyp, rest)
}

// export analyzes the ExportState of some values of type t, and returns the plain form that it fills.
func (m *Machine) export(ctx context.Context, worlds []*place, t, form types.Type) []*place {
	method := m.ssa.MethodSets.MethodSet(types.NewPointer(t)).Lookup(nil, "ExportState")
	if method == nil || len(worlds) == 0 {
		return nil
	}
	fn := m.ssa.MethodValue(method)
	if fn == nil || !m.hasBody(fn) {
		return nil
	}
	if m.exports[worlds[0]] == nil {
		m.exports[worlds[0]] = &place{typ: form, preset: true}
	}
	to := m.exports[worlds[0]]
	for _, world := range worlds {
		m.start(meaning{fn: fn}, exporting, m.refer(world), m.refer(to))
	}
	m.settle(ctx)
	return []*place{to}
}

// origins returns the places from which ExportState fills some places of a plain form. Where it copies no value, as for
// the length of a list that a loop builds, they are the places that decide what it does.
func (m *Machine) origins(exported []*place) []*place {
	var starts []dependency
	for _, p := range exported {
		starts = append(starts, dependency{place: p})
	}
	isScalar := !slices.ContainsFunc(exported, func(p *place) bool { return !is[*types.Basic](p.typ) })
	var found []*place
	for _, dataOnly := range []bool{isScalar, false} {
		s := slicer{Machine: m, dataOnly: dataOnly, follows: func(w *write, _ *place) bool { return w.in.phase == exporting }}
		for _, r := range s.search(starts) {
			if r.place != nil {
				found = append(found, r.place)
			}
		}
		if !dataOnly || slices.ContainsFunc(found, isLive) {
			break
		}
	}
	return found
}

// isLive reports whether the game itself, and not only its ExportState, has a use for p.
func isLive(p *place) bool {
	for w := range p.covering() {
		if w.in.phase != exporting {
			return true
		}
	}
	return p.inState
}
