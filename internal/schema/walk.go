package schema

import (
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// Leaf is a part of a value that has no parts: a boolean, a number, a string, a self-saving value, a nil pointer, or
// an empty slice or map.
type Leaf struct {
	Path string // such as "Units[12].Pos.X"; empty for the root
	Kind shape.Kind
	Text string // the value in words, quoted if it is a string, and shortened if it is long
}

// Walk checks data, then calls visit with each leaf in the order of the encoding, until visit returns false.
func (d *Description) Walk(data []byte, visit func(Leaf) bool) error {
	if err := d.Check(data); err != nil {
		return err
	}
	w := leafWalker{Walker: d.Walker(data), visit: visit}
	w.value(d.Root())
	return nil
}

// leafWalker visits the leaves of a checked encoding. Each method returns false once visit has.
type leafWalker struct {
	shape.Walker
	path  text.Path
	visit func(Leaf) bool
}

func (w *leafWalker) leaf(kind shape.Kind, value string) bool {
	return w.visit(Leaf{w.path.String(), kind, value})
}

func (w *leafWalker) value(s *shape.Shape) bool {
	switch {
	case s.MinSize == 0:
		return true
	case s.Kind.IsScalar():
		return w.leaf(s.Kind, text.Scalar(s.Kind, w.Scalar(s)))
	case s.Kind == shape.Struct:
		return w.fields(s)
	}
	return w.elements(s)
}

func (w *leafWalker) fields(s *shape.Shape) bool {
	outer := len(w.path)
	for _, i := range s.NonEmpty {
		w.path.Field(s.Names[i])
		if !w.value(w.Part(s, i)) {
			return false
		}
		w.path = w.path[:outer]
	}
	return true
}

func (w *leafWalker) elements(s *shape.Shape) bool {
	count := w.Open(s)
	elem := w.Elem(s)
	onlyCount := s.Kind != shape.Map && elem.MinSize == 0
	if count == 0 || onlyCount {
		return w.leaf(s.Kind, text.Count(s.Kind, count))
	}
	outer := len(w.path)
	for i := range count {
		switch s.Kind {
		case shape.Map:
			key := w.Skip(w.Key(s))
			w.path.Key(text.Value(w.Graph, w.Key(s), key))
			// The element of a set takes no bytes, but its key must still be shown.
			if elem.MinSize == 0 && !w.leaf(elem.Kind, "{}") {
				return false
			}
		case shape.Array, shape.Slice:
			w.path.Index(i)
		}
		if !w.value(elem) {
			return false
		}
		w.path = w.path[:outer]
	}
	return true
}
