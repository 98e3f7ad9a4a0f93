package flow

import (
	"go/types"
	"iter"
	"slices"

	"github.com/isotick/isotick/internal/source/saved"
)

// The steps from a place to a part of it, besides the names of fields.
const (
	deref   = "*"  // to the target of a pointer, or to the elements of a slice, map or channel
	element = "[]" // to the elements of an array
)

// cell holds a value that only grows, and knows who must look again when it does.
type cell struct {
	value   value
	readers []*activation
	known   map[*activation]bool
}

// place is a variable, or a part of one.
type place struct {
	cell
	typ    types.Type
	parent *place
	step   string // from the parent
	parts  []*place

	inState bool
	role    saved.Role // within the state
	// preset says that the place may hold references whose making was not seen. Their targets are its deref part.
	preset bool
	writes []*write
}

// part returns the place that one step leads to, or nil if the type has no such part.
func (p *place) part(step string) *place {
	if i := slices.IndexFunc(p.parts, func(part *place) bool { return part.step == step }); i >= 0 {
		return p.parts[i]
	}
	typ, role := partType(p.typ, step)
	if typ == nil {
		return nil
	}
	// A recursive type has no end of parts, so its deeper levels are folded into the first.
	for outer := p; step == deref && outer != nil; outer = outer.parent {
		if outer.step == deref && types.Identical(outer.typ, typ) {
			return outer
		}
	}
	if p.role != saved.Saved {
		role = p.role
	}
	part := &place{typ: typ, parent: p, step: step, inState: p.inState, role: role, preset: p.preset}
	p.parts = append(p.parts, part)
	return part
}

func partType(t types.Type, step string) (types.Type, saved.Role) {
	if elem := saved.PagedElement(t); elem != nil && step == pages {
		return types.NewSlice(elem), saved.Saved
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i := range t.NumFields() {
			if t.Field(i).Name() == step && !saved.IsHook(t.Field(i)) {
				return t.Field(i).Type(), saved.RoleOf(t.Tag(i))
			}
		}
	case *types.Array:
		if step == element {
			return t.Elem(), saved.Saved
		}
	default:
		if step == deref {
			return targetType(t), saved.Saved
		}
	}
	return nil, saved.Saved
}

// at returns the place that several steps lead to, or nil.
func (p *place) at(steps []string) *place {
	for i := 0; i < len(steps) && p != nil; i++ {
		p = p.part(steps[i])
	}
	return p
}

func (p *place) is(role saved.Role) bool { return p.inState && p.role == role }

// covering yields the writes to p or to a struct or array around it, each with the steps from what it writes to p.
func (p *place) covering() iter.Seq2[*write, []string] {
	return func(yield func(*write, []string) bool) {
		var steps []string
		for outer := p; outer != nil; outer = outer.parent {
			for _, w := range outer.writes {
				if !yield(w, steps) {
					return
				}
			}
			if outer.step == deref {
				return
			}
			steps = append([]string{outer.step}, steps...)
		}
	}
}

// holders returns the pointers, slices and maps through which the state reaches p.
func (p *place) holders() (holders []*place) {
	for ; p.parent != nil; p = p.parent {
		if p.step == deref {
			holders = append(holders, p.parent)
		}
	}
	return holders
}

func (p *place) within(outer *place) bool {
	for p != nil && p != outer {
		p = p.parent
	}
	return p != nil
}

// path names a place of the state, such as "Units[].Pos".
func (p *place) path() string {
	switch {
	case p.parent == nil:
		return ""
	case p.step == pages, p.step == deref && is[*types.Pointer](p.parent.typ):
		return p.parent.path()
	case p.step == deref || p.step == element:
		return p.parent.path() + "[]"
	}
	return joinField(p.parent.path(), p.step)
}

func joinField(path, field string) string {
	if path == "" {
		return field
	}
	return path + "." + field
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

func isAggregate(t types.Type) bool { return is[*types.Struct](t) || is[*types.Array](t) }

func isString(t types.Type) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&types.IsString != 0
}

// targetType returns what a pointer, slice, map or channel refers to, and nil for any other type.
func targetType(t types.Type) types.Type {
	if reference, ok := t.Underlying().(interface{ Elem() types.Type }); ok && !is[*types.Array](t) {
		return reference.Elem()
	}
	return nil
}

// stepsOf returns the steps to the parts of a struct or array.
func stepsOf(t types.Type) (steps []string) {
	if isPaged(t) {
		return []string{pages}
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for field := range t.Fields() {
			if !saved.IsHook(field) {
				steps = append(steps, field.Name())
			}
		}
	case *types.Array:
		steps = append(steps, element)
	}
	return steps
}
