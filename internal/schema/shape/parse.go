package shape

import (
	"errors"
	"fmt"
	"go/token"
	"math"

	"github.com/isotick/isotick/internal/wire"
)

var errNesting = fmt.Errorf("arrays and structs are nested more than %d deep", MaxNesting)

// Parse reads all of data, which [Graph.Append] wrote. It does not keep data.
func Parse(data []byte) (*Graph, error) {
	if len(data) > MaxGraphSize {
		return nil, fmt.Errorf("the type's description takes %d bytes, and the limit is %d", len(data), MaxGraphSize)
	}
	g, err := readGraph(data)
	if err == nil {
		err = g.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("the type's description is not valid: %w", err)
	}
	g.encoded = appendShapes(nil, g.shapes)
	return g, nil
}

func readGraph(data []byte) (*Graph, error) {
	r := wire.NewReader(data)
	count := r.Count(min(MaxShapes, len(data)))
	if count == 0 {
		r.Fail(errors.New("it is empty"))
	}
	g := &Graph{shapes: make([]Shape, count)}
	for i := range g.shapes {
		g.shapes[i] = readShape(&r, count)
	}
	return g, r.Finish()
}

func readShape(r *wire.Reader, shapes int) Shape {
	s := Shape{Kind: Kind(r.Byte())}
	if s.Kind == pagedKind {
		s = Shape{Kind: Slice, Paged: true}
	}
	parts := 0
	switch s.Kind {
	case Array:
		s.Length = r.Count(math.MaxInt32)
		parts = 1
	case Slice, Pointer:
		parts = 1
	case Map:
		parts = 2
	case Struct:
		parts = r.Count(r.Len())
	default:
		if r.Err() == nil && !s.Kind.known() {
			r.Fail(fmt.Errorf("%v is unknown", s.Kind))
		}
	}
	for i := 0; i < parts && r.Err() == nil; i++ {
		if s.Kind == Struct {
			// Only identifiers are safe to show, and names end up on terminals and in web pages.
			name := r.Text(maxName)
			if !token.IsIdentifier(name) {
				r.Fail(fmt.Errorf("%q is not a field's name", name))
			}
			s.Names = append(s.Names, name)
		}
		s.Parts = append(s.Parts, r.Count(shapes-1))
	}
	return s
}

// validate measures every shape, and refuses a graph that no Go type could give.
func (g *Graph) validate() error {
	for i := range g.shapes {
		if err := g.measure(&g.shapes[i], 1); err != nil {
			return err
		}
	}
	for i := range g.shapes {
		if s := &g.shapes[i]; s.Kind == Map && !g.Key(s).keyable {
			return errors.New("a map's key holds a slice, map or pointer")
		}
	}
	return nil
}

// measure fills in the derived fields of s. A shape that holds itself by value fails as nested too deep.
func (g *Graph) measure(s *Shape, depth int) error {
	switch {
	case depth > MaxNesting:
		return errNesting
	case s.height > 0:
		return nil
	case s.Kind == Array || s.Kind == Struct:
		return g.measureParts(s, depth)
	}
	s.height = 1
	s.MinSize = max(s.Kind.Width(), 1)
	s.Fixed = s.Kind.Width() > 0
	s.keyable = s.Fixed || s.Kind == String
	s.anyBytes = s.Fixed && s.Kind != Bool
	return nil
}

// measureParts is measure for an array or a struct.
func (g *Graph) measureParts(s *Shape, depth int) error {
	copies := 1
	if s.Kind == Array {
		copies = s.Length
	}
	height := 1
	s.Fixed = true
	s.keyable = true
	s.anyBytes = true
	for i := 0; i < len(s.Parts) && copies > 0; i++ {
		part := g.Part(s, i)
		if err := g.measure(part, depth+1); err != nil {
			return err
		}
		height = max(height, part.height+1)
		s.MinSize = AddSize(s.MinSize, part.MinSize, copies)
		s.Fixed = s.Fixed && part.Fixed
		s.keyable = s.keyable && part.keyable
		s.anyBytes = s.anyBytes && part.anyBytes
		if part.MinSize > 0 {
			s.NonEmpty = append(s.NonEmpty, i)
		}
	}
	s.height = height
	switch {
	case height > MaxNesting:
		return errNesting
	case s.MinSize > MaxSize:
		return fmt.Errorf("a value %w", ErrLarge)
	}
	return nil
}
