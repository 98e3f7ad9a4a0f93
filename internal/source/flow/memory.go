package flow

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// write is an instruction that can change a place.
type write struct {
	event
	to     *place
	stored value // the references that it puts there
	from   value // the places that it copies whole
}

// sources returns the places from which the write fills one part of its target.
func (w *write) sources(steps []string) (sources []*place) {
	for _, from := range w.from.places() {
		if source := from.at(steps); source != nil {
			sources = append(sources, source)
		}
	}
	return sources
}

type writeKey struct {
	event
	to *place
}

// rootKey identifies a variable by the SSA value that makes it. The index tells apart several of one instruction.
type rootKey struct {
	in    *activation
	value ssa.Value
	index int
}

func (m *Machine) root(key rootKey, t types.Type) *place {
	if m.roots[key] == nil {
		m.roots[key] = &place{typ: t}
		m.variables = append(m.variables, m.roots[key])
	}
	return m.roots[key]
}

// unseen returns a variable that code outside the analysis has filled.
func (m *Machine) unseen(key rootKey, t types.Type) *place {
	p := m.root(key, t)
	p.preset = true
	return p
}

// anyOfType returns the place that stands for every value of a type that is reached through unsafe or reflection.
func (m *Machine) anyOfType(t types.Type) *place {
	p, _ := m.byType.At(t).(*place)
	if p == nil {
		p = &place{typ: t, preset: true}
		m.byType.Set(t, p)
	}
	return p
}

// watch returns what c holds, and has the running activation look again when that grows.
func (m *Machine) watch(c *cell) value {
	if m.running != nil && !c.known[m.running] {
		if c.known == nil {
			c.known = map[*activation]bool{}
		}
		c.known[m.running] = true
		c.readers = append(c.readers, m.running)
	}
	return c.value
}

func (m *Machine) grow(c *cell, v value) {
	before := len(c.value)
	c.value = c.value.with(v)
	if len(c.value) > before {
		for _, reader := range c.readers {
			m.wake(reader)
		}
	}
}

// contents returns the value of a place.
func (m *Machine) contents(p *place) value {
	switch {
	case isAggregate(p.typ):
		return m.refer(p)
	case m.isPlain(p.typ):
		return nil
	}
	held := m.watch(&p.cell)
	switch {
	case !p.preset:
		return held
	case isString(p.typ):
		return held.with(m.of(meaning{kind: unknownText}))
	case types.IsInterface(p.typ):
		return held.with(m.of(meaning{kind: box}))
	}
	return held.with(m.refer(p.part(deref)))
}

// load returns the contents of the places at an address. Loading a struct reads nothing yet, so that a line which goes
// on to use one field does not depend on the others.
func (m *Machine) load(e event, address value) (loaded value) {
	for _, p := range address.places() {
		loaded = loaded.with(m.contents(p))
		if !isAggregate(p.typ) {
			m.read(e, m.refer(p))
		}
	}
	return loaded
}

func (m *Machine) read(e event, places value) {
	if len(places) > 0 {
		m.reads[e] = m.reads[e].with(places)
	}
}

func (m *Machine) record(e event, to *place) *write {
	key := writeKey{e, to}
	if m.writes[key] == nil {
		m.writes[key] = &write{event: e, to: to}
		to.writes = append(to.writes, m.writes[key])
	}
	return m.writes[key]
}

// touch records that e changes the places at an address, in a way that brings in no new references.
func (m *Machine) touch(e event, address value) {
	for _, to := range address.places() {
		m.record(e, to)
	}
}

func (m *Machine) store(e event, address, v value) {
	for _, to := range address.places() {
		if isAggregate(to.typ) {
			m.copy(e, m.refer(to), v)
			continue
		}
		w := m.record(e, to)
		w.stored = w.stored.with(v)
		m.grow(&to.cell, v)
	}
}

// copy gives the places at one address the contents of those at another.
func (m *Machine) copy(e event, address, from value) {
	for _, to := range address.places() {
		w := m.record(e, to)
		w.from = w.from.with(from)
		for _, source := range from.places() {
			m.copyReferences(to, source)
		}
	}
}

// copyDeep fills one place from another, and gives it memory of its own for all that the other refers to.
func (m *Machine) copyDeep(e event, to, from *place, seen map[[2]*place]bool) {
	if to == nil || from == nil || seen[[2]*place{to, from}] {
		return
	}
	seen[[2]*place{to, from}] = true
	w := m.record(e, to)
	w.from = w.from.with(m.refer(from))
	if targetType(to.typ) != nil {
		m.grow(&to.cell, m.refer(to.part(deref)))
		for _, target := range m.contents(from).places() {
			m.copyDeep(e, to.part(deref), target, seen)
		}
	}
	for _, step := range stepsOf(to.typ) {
		if !m.isPlain(to.part(step).typ) {
			m.copyDeep(e, to.part(step), from.part(step), seen)
		}
	}
}

func (m *Machine) copyReferences(to, from *place) {
	if from == nil || to == from || m.isPlain(to.typ) {
		return
	}
	if !isAggregate(to.typ) {
		m.grow(&to.cell, m.contents(from))
	}
	for _, step := range stepsOf(to.typ) {
		m.copyReferences(to.part(step), from.part(step))
	}
}

// isPlain reports whether a type holds only numbers and booleans.
func (m *Machine) isPlain(t types.Type) bool {
	plain, known := m.plain[t]
	if known {
		return plain
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		plain = !isString(u) && u.Kind() != types.UnsafePointer
	case *types.Array:
		plain = m.isPlain(u.Elem())
	case *types.Struct:
		plain = !slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return !m.isPlain(f.Type()) })
	}
	m.plain[t] = plain
	return plain
}

// reachable returns the given places, their parts, and all that they refer to.
func (m *Machine) reachable(from []*place) []*place {
	var all placeList
	all.add(from...)
	for i := 0; i < len(all.places); i++ {
		p := all.places[i]
		all.add(p.parts...)
		for _, r := range p.value {
			if r.place != nil {
				all.add(r.place)
			}
		}
	}
	return all.places
}

// placeList is a set of places that keeps their order, so that a result is the same from run to run.
type placeList struct {
	places []*place
	has    map[*place]bool
}

func (l *placeList) add(places ...*place) {
	if l.has == nil {
		l.has = map[*place]bool{}
	}
	for _, p := range places {
		if !l.has[p] {
			l.has[p] = true
			l.places = append(l.places, p)
		}
	}
}
