package vet

import (
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// path leads from a value to a part of it, as in ".Pos.X" or ".[0]". The empty path is the whole.
type path string

// position is the path of an index that stands for an element, as i does in the function given to sort.Slice.
const position path = "#"

// idMethod is the path to the result of a method named ID.
const idMethod path = ".ID()"

// from returns p relative to outer, and whether p lies inside outer.
func (p path) from(outer path) (rest path, ok bool) {
	if p == outer || strings.HasPrefix(string(p), string(outer)+".") {
		return p[len(outer):], true
	}
	return "", false
}

func fieldPath(field *types.Var) path { return path("." + field.Name()) }

// paths is a set of parts of one value.
type paths []path

// under returns the parts that lie inside outer, as paths relative to outer.
func (ps paths) under(outer path) (inner paths) {
	for _, p := range ps {
		if _, whole := outer.from(p); whole {
			return paths{""}
		}
		if rest, ok := p.from(outer); ok {
			inner = append(inner, rest)
		}
	}
	return inner
}

// distinguish reports whether any two values of t that differ do so in the parts.
func (ps paths) distinguish(t types.Type) bool { return ps.cover(t) || ps.identify(t) }

// cover reports whether the parts make up the whole of a t.
func (ps paths) cover(t types.Type) bool {
	if len(ps) == 0 {
		return false
	}
	if slices.Contains(ps, "") {
		return true
	}
	switch t := core(pointee(t)).(type) {
	case *types.Struct:
		for f := range t.Fields() {
			if !ps.under(fieldPath(f)).cover(f.Type()) {
				return false
			}
		}
		return true
	case *types.Array:
		for i := range t.Len() {
			if !ps.under(elementPath(i)).cover(t.Elem()) {
				return false
			}
		}
		return true
	}
	return false
}

func elementPath(i int64) path { return path(".[" + strconv.FormatInt(i, 10) + "]") }

// identify reports whether the parts include a field whose name marks it as the unique ID of a t. In a Unit, ID and
// UnitID count, but OwnerID and Target.ID do not.
func (ps paths) identify(t types.Type) bool {
	if slices.Contains(ps, idMethod) {
		return true
	}
	s, ok := core(pointee(t)).(*types.Struct)
	if !ok {
		return false
	}
	own := ""
	if named, ok := types.Unalias(pointee(t)).(*types.Named); ok {
		own = strings.ToLower(named.Obj().Name())
	}
	return slices.ContainsFunc(slices.Collect(s.Fields()), func(f *types.Var) bool {
		inner := ps.under(fieldPath(f))
		if oneOf(strings.ToLower(f.Name()), "id uid uuid guid entity entityid "+own+"id") && inner.cover(f.Type()) {
			return true
		}
		partOfEmbedded := f.Embedded() && len(inner) > 0 && !slices.Contains(inner, "")
		return partOfEmbedded && inner.identify(f.Type())
	})
}
