package shape

import (
	"bytes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/wire"
)

// Shape is one type in a graph.
type Shape struct {
	Kind   Kind
	Paged  bool     // the slice is a kernel.Paged, which is encoded alike and hashed otherwise
	Length int      // of an array
	Names  []string // of a struct's fields
	Parts  []int    // the indices of the shapes of a struct's fields, of a map's key and element, or of an element

	// Parse and Build derive the rest.
	MinSize  int   // bytes in the shortest encoding
	Fixed    bool  // every encoding has MinSize bytes
	NonEmpty []int // the fields that take any bytes; visiting only these bounds the work on a struct by its data

	height   int  // how deep arrays and structs nest in the shape; 0 until it is measured
	keyable  bool // the shape may be a map's key
	anyBytes bool // any MinSize bytes are an encoding
}

// WithArticle names the shape's kind after "a" or "an".
func (s Shape) WithArticle() string {
	if s.Paged {
		return "a kernel.Paged"
	}
	return s.Kind.WithArticle()
}

// Graph holds the shapes of a type and of all its parts. It has field names and kinds, and nothing of type names,
// packages, scratch or const fields. It never changes once made. Files store it as:
//
//	graph        count of shapes, then each shape; the first is the root
//	shape        kind (one byte), then for
//	  an array     length, element
//	  a slice      element; a kernel.Paged is a slice whose kind is written as 19
//	  a pointer    target
//	  a map        key, element
//	  a struct     count of fields, then for each: length of name, name, type
//
// Every number is a uvarint, and a type is an index into the shapes.
type Graph struct {
	shapes  []Shape
	encoded []byte
}

// Root returns the shape of the whole value.
func (g *Graph) Root() *Shape { return &g.shapes[0] }

// Shape returns the shape with an index.
func (g *Graph) Shape(index int) *Shape { return &g.shapes[index] }

// Part returns the shape of part i of s.
func (g *Graph) Part(s *Shape, i int) *Shape { return &g.shapes[s.Parts[i]] }

// Key returns the shape of a map's key.
func (g *Graph) Key(s *Shape) *Shape { return g.Part(s, 0) }

// Elem returns the shape of the element of an array, slice, pointer or map.
func (g *Graph) Elem(s *Shape) *Shape { return g.Part(s, len(s.Parts)-1) }

// Append appends the graph to buf.
func (g *Graph) Append(buf []byte) []byte { return append(buf, g.encoded...) }

// Equal reports whether two graphs are the same.
func (g *Graph) Equal(other *Graph) bool { return bytes.Equal(g.encoded, other.encoded) }

// Hash is the same for two graphs if and only if they are equal, barring a collision.
func (g *Graph) Hash() uint64 { return xxhash.Sum64(g.encoded) }

func appendShapes(buf []byte, shapes []Shape) []byte {
	buf = binary.AppendUvarint(buf, uint64(len(shapes)))
	for _, s := range shapes {
		buf = s.append(buf)
	}
	return buf
}

func (s Shape) append(buf []byte) []byte {
	kind := s.Kind
	if s.Paged {
		kind = pagedKind
	}
	buf = append(buf, byte(kind))
	switch s.Kind {
	case Array:
		buf = binary.AppendUvarint(buf, uint64(s.Length))
	case Struct:
		buf = binary.AppendUvarint(buf, uint64(len(s.Parts)))
	}
	for i, part := range s.Parts {
		if s.Kind == Struct {
			buf = wire.AppendBytes(buf, s.Names[i])
		}
		buf = binary.AppendUvarint(buf, uint64(part))
	}
	return buf
}
