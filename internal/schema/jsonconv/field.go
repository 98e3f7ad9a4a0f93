// Package jsonconv converts encoded values to JSON and back without loss, for scripts that people and other programs
// edit. It needs the value's shapes, and not its Go type.
package jsonconv

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/isotick/isotick/internal/schema/shape"
)

// The limits on a value as JSON.
const (
	MaxJSON      = 8 << 20 // bytes of text, and of the encoding that is built from it
	maxJSONDepth = 200
	maxFields    = 128
	// ExactDigits is how many digits of a number survive a spreadsheet, or a JSON parser that uses floats.
	ExactDigits = 15
)

var (
	errJSONSize  = fmt.Errorf("the value takes more than %d MiB", MaxJSON>>20)
	errJSONDepth = fmt.Errorf("the value is nested more than %d deep", maxJSONDepth)
)

// Field is a part of a value that converts to JSON and back without loss.
//
//	a number             a number, in quotes if it has more than ExactDigits digits
//	a string             a string, or an array of bytes if it is not UTF-8
//	a self-saving value  an array of bytes
//	a pointer            null or its target; a target that is a pointer is put in an array
//	a map                an array of [key, element]
//	a struct             an object
type Field struct {
	Path string // such as ".Stick.X" or "[2]"; empty for the root
	Kind shape.Kind

	graph *shape.Graph
	shape *shape.Shape
}

// Root returns the whole value as one field.
func Root(g *shape.Graph) Field { return Field{Kind: g.Root().Kind, graph: g, shape: g.Root()} }

// Fields splits structs and arrays into columns, one level at a time, while there are at most maxFields columns. The
// encodings of the columns, joined, are the encoding of the value.
func Fields(g *shape.Graph) []Field {
	fields := []Field{Root(g)}
	for range shape.MaxNesting {
		var finer []Field
		for _, f := range fields {
			finer = append(finer, f.split()...)
		}
		if len(finer) > maxFields {
			break
		}
		fields = finer
	}
	return fields
}

// split returns the elements or fields of f, or f alone if it cannot be split.
func (f Field) split() (parts []Field) {
	add := func(path string, s *shape.Shape) {
		parts = append(parts, Field{f.Path + path, s.Kind, f.graph, s})
	}
	s := f.shape
	few := s.MinSize > 0 && s.Length <= maxFields && len(s.Names) <= maxFields
	switch {
	case s.Kind == shape.Array && few:
		for i := range s.Length {
			add("["+strconv.Itoa(i)+"]", f.graph.Elem(s))
		}
	case s.Kind == shape.Struct && few && !slices.Contains(s.Names, "_"):
		for _, i := range s.NonEmpty {
			add("."+s.Names[i], f.graph.Part(s, i))
		}
	default:
		return []Field{f}
	}
	return parts
}
