package migrate

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/shape"
)

// A description comes from a file, and a small one can describe a tree of any size. No game's type comes near these limits.
const (
	maxSteps = 1 << 16
	maxDepth = 256
)

var errIntricate = fmt.Errorf("the saved type has more than %d fields, or nests them more than %d deep", maxSteps, maxDepth)

// action is what a step does with a saved value.
type action uint8

const (
	copyBytes       action = iota // the encoding stays as it is
	convertNumber                 // to another width or sign
	convertFields                 // of a struct
	convertElements               // of an array, a slice or a Paged
	convertEntries                // of a map
	convertTarget                 // of a pointer
	repeatOuter                   // the types are recursive, and have met further out
	replaceValue                  // the kinds do not match, so the new value is the initial one
	skipSaved                     // the field has no place in the new type
	addNew                        // the field is not in the saved type
)

// step converts the values at one place in a type.
type step struct {
	action   action
	path     *path
	from, to *shape.Shape // to is nil for skipSaved, and from for addNew
	toIndex  int          // of to, in the new graph
	parts    []*step      // a struct's fields in the saved order, a map's key and element, or an element
	outer    *step        // for repeatOuter

	field     int    // the index of the field in the new struct
	tag       string // for skipSaved: the tag that keeps the new field of this name from being saved
	reordered bool   // the parts of a struct are not in the new order
	lengthens bool   // an array here or beneath becomes a slice, so a zero value may not stay zero
	hasSlots  bool   // the struct is a kernel.Table whose unused slots need care, because its items lengthen

	zero    []byte // the encoding of the new type's zero value, once it has been needed
	misfits int    // how many saved values did not fit
	example string // the first of them
}

// each visits the step and those beneath it.
func (s *step) each(visit func(*step)) {
	visit(s)
	for _, part := range s.parts {
		part.each(visit)
	}
}

type typePair struct {
	from *shape.Shape
	to   reflect.Type
}

// matcher compares a saved type with a new one.
type matcher struct {
	saved  *shape.Graph
	target *plan.Dynamic
	// reading is for a struct that the game reads old fields into. It may take a self-saving value as bytes, and a
	// kernel.Table as the struct that it is.
	reading bool

	open  map[typePair]*step // the steps that are being built
	same  map[typePair]bool  // the pairs that are known to be encoded alike
	steps int
	err   error
}

// matchTypes returns the step for the whole value.
func matchTypes(saved *shape.Graph, target *plan.Dynamic, reading bool) (*step, error) {
	m := matcher{saved: saved, target: target, reading: reading, open: map[typePair]*step{}, same: map[typePair]bool{}}
	root := m.match(nil, saved.Root(), 0)
	return root, m.err
}

func (m *matcher) newStep(a action, at *path, from *shape.Shape) *step {
	m.steps++
	if m.steps > maxSteps || len(m.open) > maxDepth {
		m.err = errIntricate
	}
	return &step{action: a, path: at, from: from}
}

func (m *matcher) match(at *path, from *shape.Shape, toIndex int) *step {
	s := m.newStep(copyBytes, at, from)
	s.to, s.toIndex = m.target.Graph.Shape(toIndex), toIndex
	pair := typePair{from, m.target.Type(toIndex)}
	if m.err != nil || m.same[pair] {
		return s
	}
	if outer := m.open[pair]; outer != nil {
		s.action, s.outer = repeatOuter, outer
		return s
	}
	m.open[pair] = s
	m.matchKinds(s)
	delete(m.open, pair)
	if s.changesNothing() {
		s.action, s.parts = copyBytes, nil
		m.same[pair] = true
	}
	s.lengthens = s.lengthens || slices.ContainsFunc(s.parts, func(part *step) bool { return part.lengthens })
	return s
}

func (m *matcher) matchKinds(s *step) {
	from, to := s.from.Kind, s.to.Kind
	switch {
	case s.from.MinSize == 0 && s.to.MinSize == 0, from == to && from.IsScalar():
	case m.reading && from == shape.Opaque && holdsBytes(m.target.Graph, s.to):
	case from.IsInteger() && to.IsInteger(), isFixedPoint(from) && isFixedPoint(to):
		s.action = convertNumber
	case from == shape.Struct && to == shape.Struct:
		m.matchStructs(s)
	case isSequence(from) && isSequence(to):
		m.matchSequences(s)
	case from == shape.Map && to == shape.Map:
		m.matchParts(s, convertEntries, s.path.then(keyName), s.path.then(elementName))
	case from == shape.Pointer && to == shape.Pointer:
		m.matchParts(s, convertTarget, s.path)
	default:
		s.action = replaceValue
	}
}

// matchParts matches a container's parts, which lie at the given paths. If one cannot be converted, neither can the container.
func (m *matcher) matchParts(s *step, a action, paths ...*path) {
	s.action = a
	for i, at := range paths {
		part := m.match(at, m.saved.Part(s.from, i), s.to.Parts[i])
		if part.action == replaceValue {
			s.action, s.parts = replaceValue, nil
			return
		}
		s.parts = append(s.parts, part)
	}
}

func (m *matcher) matchSequences(s *step) {
	// No length of data would bound the memory for elements that took no bytes and now do.
	if m.saved.Elem(s.from).MinSize == 0 && m.target.Graph.Elem(s.to).MinSize > 0 {
		s.action = replaceValue
		return
	}
	m.matchParts(s, convertElements, s.path.then(elementName))
	s.lengthens = s.from.Kind == shape.Array && s.to.Kind == shape.Slice
}

func (m *matcher) matchStructs(s *step) {
	wasTable, isTable := isTable(m.saved, s.from), isTable(m.target.Graph, s.to)
	if wasTable != isTable && (isTable || !m.reading) {
		s.action = replaceValue
		return
	}
	s.action = convertFields
	unmatched := slices.Clone(s.to.NonEmpty)
	for _, i := range s.from.NonEmpty {
		if m.err != nil {
			return
		}
		name, from := s.from.Names[i], m.saved.Part(s.from, i)
		found := slices.IndexFunc(unmatched, func(field int) bool { return s.to.Names[field] == name })
		if found < 0 {
			skipped := m.newStep(skipSaved, s.path.then(name), from)
			skipped.tag = m.target.UnsavedTag(s.toIndex, name)
			s.parts = append(s.parts, skipped)
			continue
		}
		field := unmatched[found]
		unmatched = slices.Delete(unmatched, found, found+1)
		part := m.match(s.path.then(name), from, s.to.Parts[field])
		part.field = field
		s.parts = append(s.parts, part)
	}
	for _, field := range unmatched {
		m.addField(s, field)
	}
	s.reordered = !inNewOrder(s.parts)
	if isTable && m.err == nil {
		m.keepSlots(s)
	}
}

// addField puts a new field before the first field that follows it, so that a struct which has only grown needs no reordering.
func (m *matcher) addField(s *step, field int) {
	added := m.newStep(addNew, s.path.then(s.to.Names[field]), nil)
	added.to, added.toIndex, added.field = m.target.Graph.Part(s.to, field), s.to.Parts[field], field
	at := slices.IndexFunc(s.parts, func(part *step) bool { return part.to != nil && part.field > field })
	if at < 0 {
		at = len(s.parts)
	}
	s.parts = slices.Insert(s.parts, at, added)
}

func inNewOrder(parts []*step) bool {
	last := -1
	for _, part := range parts {
		if part.to == nil {
			continue
		}
		if part.field < last {
			return false
		}
		last = part.field
	}
	return true
}

// keepSlots makes a kernel.Table keep its number of slots even if its items cannot be converted, since its IDs stay.
func (m *matcher) keepSlots(table *step) {
	items := table.parts[tableItems]
	savedItem := m.saved.Elem(items.from)
	switch {
	case items.action != replaceValue:
		table.hasSlots = items.lengthens
	case savedItem.MinSize == 0:
		table.action, table.parts = replaceValue, nil
	default:
		item := m.newStep(replaceValue, items.path.then(elementName), savedItem)
		item.to, item.toIndex = m.target.Graph.Elem(items.to), items.to.Parts[0]
		items.action, items.parts = convertElements, []*step{item}
	}
}

// changesNothing reports whether a step that has been built would give the bytes that it got, for the same kind of value.
func (s *step) changesNothing() bool {
	if s.action == copyBytes {
		return true
	}
	hasParts := s.action != convertNumber && s.action != replaceValue
	partChanges := slices.ContainsFunc(s.parts, func(part *step) bool { return part.action != copyBytes })
	return hasParts && !partChanges && !s.reordered && !s.reshapes()
}

// reshapes reports whether a step turns a sequence into one of another kind or length.
func (s *step) reshapes() bool {
	return s.from.Kind != s.to.Kind || s.from.Paged != s.to.Paged || s.from.Length != s.to.Length
}
