package migrate

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema/shape"
)

func isSequence(k shape.Kind) bool { return k == shape.Array || k == shape.Slice }

func isFixedPoint(k shape.Kind) bool { return k == shape.Q16 || k == shape.Q32 }

func isSliceOf(g *shape.Graph, s *shape.Shape, elem shape.Kind) bool {
	return s.Kind == shape.Slice && !s.Paged && g.Elem(s).Kind == elem
}

// holdsBytes reports whether a shape is encoded as a self-saving value is.
func holdsBytes(g *shape.Graph, s *shape.Shape) bool {
	return s.Kind == shape.String || isSliceOf(g, s, shape.Uint8)
}

// The fields of a kernel.Table. A description has no type names, so a table is known by these.
const (
	tableItems = iota
	tableGenerations
	tableFree
)

var tableFields = []string{tableItems: "Items", tableGenerations: "generations", tableFree: "free"}

func isTable(g *shape.Graph, s *shape.Shape) bool {
	if !slices.Equal(s.Names, tableFields) {
		return false
	}
	hasItems := g.Part(s, tableItems).Kind == shape.Slice
	return hasItems && isSliceOf(g, g.Part(s, tableGenerations), shape.Uint32) && isSliceOf(g, g.Part(s, tableFree), shape.Uint32)
}

// typeName writes a shape much as Go would write its type.
func typeName(g *shape.Graph, s *shape.Shape) string {
	const levels = 4 // A type may contain itself.
	return shortTypeName(g, s, levels)
}

func shortTypeName(g *shape.Graph, s *shape.Shape, levels int) string {
	inner := func(part *shape.Shape) string { return shortTypeName(g, part, levels-1) }
	switch {
	case levels == 0:
		return "…"
	case s.Paged:
		return fmt.Sprintf("kernel.Paged[%s]", inner(g.Elem(s)))
	case isTable(g, s):
		return fmt.Sprintf("kernel.Table[%s]", inner(g.Elem(g.Part(s, tableItems))))
	case s.Kind == shape.Array:
		return fmt.Sprintf("[%d]%s", s.Length, inner(g.Elem(s)))
	case s.Kind == shape.Slice:
		return "[]" + inner(g.Elem(s))
	case s.Kind == shape.Pointer:
		return "*" + inner(g.Elem(s))
	case s.Kind == shape.Map:
		return fmt.Sprintf("map[%s]%s", inner(g.Key(s)), inner(g.Elem(s)))
	}
	return s.Kind.String()
}
