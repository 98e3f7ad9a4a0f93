package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// value is all that an SSA value may be, in order of ID. It is never changed in place. A number has the empty value.
type value []*referent

// referent is one thing that a value may be.
type referent struct {
	id int
	meaning
}

type kind uint8

const (
	// memory is a reference to a place. For a struct or an array it is a copy of the place instead.
	memory kind = iota
	function
	// box is an interface value, whose contents and type are those of the place. Without a place they are unknown.
	box
	text
	unknownText
	// unmarked and inherited stand among the texts of marks: before the first one, and whichever the caller was under.
	unmarked
	inherited
)

type meaning struct {
	kind    kind
	place   *place
	fn      *ssa.Function
	closure event // that bound the function's free variables
	text    string
	row     row
}

// row ties the name of a system to its function, where a game keeps both in a table. At most one of its parts is set.
type row struct {
	in    *activation // with entry, the struct that both were put in
	entry ssa.Value
	key   string // the constant index or map key under which either was put
	box   *place // the interface value whose methods give both
}

func (v value) with(other value) value {
	if len(v) == 0 {
		return other
	}
	var added value
	for _, r := range other {
		if _, found := slices.BinarySearchFunc(v, r, byID); !found {
			added = append(added, r)
		}
	}
	if len(added) == 0 {
		return v
	}
	added = append(added, v...)
	slices.SortFunc(added, byID)
	return added
}

func byID(a, b *referent) int { return a.id - b.id }

func (v value) places() (places []*place) {
	for _, r := range v {
		if r.kind == memory {
			places = append(places, r.place)
		}
	}
	return places
}

// of returns the value that has one meaning.
func (m *Machine) of(what meaning) value {
	if m.referents[what] == nil {
		m.referents[what] = value{{len(m.referents), what}}
	}
	return m.referents[what]
}

func (m *Machine) refer(p *place) value {
	if p == nil {
		return nil
	}
	return m.of(meaning{place: p})
}

// parts returns references to one part of each place in v.
func (m *Machine) parts(v value, step string) (parts value) {
	for _, p := range v.places() {
		parts = parts.with(m.refer(p.part(step)))
	}
	return parts
}

// inRow returns v with its texts, functions and interface values tied to a row.
func (m *Machine) inRow(v value, r row) (tied value) {
	for _, item := range v {
		what := item.meaning
		if what.kind != memory {
			what.row = r
		}
		tied = tied.with(m.of(what))
	}
	return tied
}
