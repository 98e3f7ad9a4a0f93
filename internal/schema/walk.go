package schema

import (
	"fmt"
)

// maxLevels bounds the stack. It counts arrays and structs too, which MaxDepth does not.
const maxLevels = 16 * MaxDepth

// Leaf is a part of a value that has no parts: a boolean, a number, a string, a self-saving value, a nil pointer, or
// an empty slice or map.
type Leaf struct {
	Path string // such as "Units[12].Pos.X"; empty for the root
	Kind Kind
	Text string // the value in words, quoted if it is a string, and shortened if it is long
}

// Check returns an error unless data is exactly one encoding.
func (d *Description) Check(data []byte) error {
	w := d.walker(data)
	w.skip(&d.shapes[0])
	if err := w.Finish(); err != nil {
		return fmt.Errorf("the value does not fit its description: %w", err)
	}
	return nil
}

// Walk checks data, then calls visit with each leaf in the order of the encoding, until it returns false.
func (d *Description) Walk(data []byte, visit func(Leaf) bool) error {
	if err := d.Check(data); err != nil {
		return err
	}
	w := d.walker(data)
	w.leaves(&d.shapes[0], new(path), visit)
	return nil
}

// walker reads an encoding by its description. It passes over whatever takes no bytes, so its work is bounded by the
// length of the data.
type walker struct {
	cursor
	*Description
	depth, levels int
}

func (d *Description) walker(data []byte) walker {
	return walker{cursor: newCursor(data), Description: d}
}

// open begins an array, slice, pointer or map, and returns how many elements it has.
func (w *walker) open(s *shape) int {
	switch s.kind {
	case Array:
		return s.length
	case Map:
		return w.count(Map, w.part(s, 0).least+w.elem(s).least)
	}
	return w.count(s.kind, w.elem(s).least)
}

// scalar reads a value whose kind comes before Array.
func (w *walker) scalar(s *shape) []byte {
	switch {
	case s.kind == Bool:
		return w.bools(1)
	case s.fixed:
		return w.Take(s.least)
	}
	return w.counted()
}

// skip checks one value and returns its encoding.
func (w *walker) skip(s *shape) []byte {
	from := w.offset()
	if w.levels++; w.levels > maxLevels || w.depth > MaxDepth {
		w.Fail(fmt.Errorf("it %w", errDeep))
	}
	switch {
	case w.Err() != nil:
	case s.free:
		w.Take(s.least)
	case s.kind < Array:
		w.scalar(s)
	case s.kind == Struct:
		for _, i := range s.filled {
			w.skip(w.part(s, i))
		}
	case s.kind == Array:
		w.skipElements(s, s.length)
	default:
		w.depth++
		w.skipElements(s, w.open(s))
		w.depth--
	}
	w.levels--
	return w.data[from:w.offset()]
}

func (w *walker) skipElements(s *shape, count int) {
	elem := w.elem(s)
	if s.kind != Map && elem.free {
		w.Take(count * elem.least)
		return
	}
	var key []byte
	for i := 0; i < count && w.Err() == nil; i++ {
		if s.kind == Map {
			from := w.offset()
			w.skip(w.part(s, 0))
			key = w.keyAfter(key, from)
		}
		w.skip(elem)
	}
}

func (w *walker) leaves(s *shape, at *path, visit func(Leaf) bool) bool {
	outer := len(*at)
	switch {
	case s.least == 0:
		return true
	case s.kind < Array:
		return visit(Leaf{at.String(), s.kind, scalarText(s.kind, w.scalar(s))})
	case s.kind == Struct:
		for _, i := range s.filled {
			at.field(s.names[i])
			if !w.leaves(w.part(s, i), at, visit) {
				return false
			}
			*at = (*at)[:outer]
		}
		return true
	}
	count := w.open(s)
	if count == 0 || s.kind != Map && w.elem(s).least == 0 {
		return visit(Leaf{at.String(), s.kind, countText(s.kind, count)})
	}
	for i := range count {
		switch s.kind {
		case Map:
			at.key(w.text(w.part(s, 0), w.skip(w.part(s, 0))))
			if w.elem(s).least == 0 && !visit(Leaf{at.String(), w.elem(s).kind, "{}"}) {
				return false
			}
		case Array, Slice:
			at.index(i)
		}
		if !w.leaves(w.elem(s), at, visit) {
			return false
		}
		*at = (*at)[:outer]
	}
	return true
}
