package shape

import "fmt"

// maxLevels bounds the stack. It counts arrays and structs too, which MaxDepth does not.
const maxLevels = 16 * MaxDepth

// Check returns an error unless data is exactly one encoding.
func (g *Graph) Check(data []byte) error {
	w := g.Walker(data)
	w.Skip(g.Root())
	if err := w.Finish(); err != nil {
		return fmt.Errorf("the value does not fit its description: %w", err)
	}
	return nil
}

// Walker reads an encoding by its shapes. It passes over whatever takes no bytes, so its work is bounded by the length
// of the data.
type Walker struct {
	Cursor
	*Graph
	depth  int // in slices, maps and pointers
	levels int // in values of any kind
}

// Walker returns a walker at the start of data.
func (g *Graph) Walker(data []byte) Walker {
	return Walker{Cursor: NewCursor(data), Graph: g}
}

// Open begins an array, slice, pointer or map, and returns how many elements follow.
func (w *Walker) Open(s *Shape) int {
	switch s.Kind {
	case Array:
		return s.Length
	case Map:
		return w.ElementCount(Map, w.Key(s).MinSize+w.Elem(s).MinSize)
	}
	return w.ElementCount(s.Kind, w.Elem(s).MinSize)
}

// Scalar reads a value of a scalar kind, and returns its bytes without any count.
func (w *Walker) Scalar(s *Shape) []byte {
	switch {
	case s.Kind == Bool:
		return w.Bools(1)
	case s.Fixed:
		return w.Take(s.MinSize)
	}
	return w.CountedBytes()
}

// Skip checks one value and returns its encoding.
func (w *Walker) Skip(s *Shape) []byte {
	from := w.Offset()
	w.levels++
	if w.levels > maxLevels || w.depth > MaxDepth {
		w.Fail(fmt.Errorf("it %w", ErrDeep))
	}
	switch {
	case w.Err() != nil:
	case s.anyBytes:
		w.Take(s.MinSize)
	case s.Kind.IsScalar():
		w.Scalar(s)
	case s.Kind == Struct:
		for _, i := range s.NonEmpty {
			w.Skip(w.Part(s, i))
		}
	case s.Kind == Array:
		w.skipElements(s, s.Length)
	default:
		w.depth++
		w.skipElements(s, w.Open(s))
		w.depth--
	}
	w.levels--
	return w.data[from:w.Offset()]
}

func (w *Walker) skipElements(s *Shape, count int) {
	elem := w.Elem(s)
	if s.Kind != Map && elem.anyBytes {
		w.Take(count * elem.MinSize)
		return
	}
	var key []byte
	for i := 0; i < count && w.Err() == nil; i++ {
		if s.Kind == Map {
			from := w.Offset()
			w.Skip(w.Key(s))
			key = w.KeyAfter(key, from)
		}
		w.Skip(elem)
	}
}
