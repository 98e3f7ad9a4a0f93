package shape

import "fmt"

// Pass moves past one value. Unlike Skip it reads only the counts that say where the value ends, so a part of a fixed
// size costs nothing however large it is, and is not checked.
func (w *Walker) Pass(s *Shape) {
	w.levels++
	if w.levels > maxLevels {
		w.Fail(fmt.Errorf("it %w", ErrDeep))
	}
	switch {
	case w.Err() != nil:
	case s.Fixed:
		w.Take(s.MinSize)
	case s.Kind.IsScalar():
		w.CountedBytes()
	case s.Kind == Struct:
		for _, i := range s.NonEmpty {
			w.Pass(w.Part(s, i))
		}
	default:
		w.PassElements(s, w.Open(s))
	}
	w.levels--
}

// PassElements moves past count elements of s, as Pass does. Open must have returned at least that count.
func (w *Walker) PassElements(s *Shape, count int) {
	elem := w.Elem(s)
	fixed, size := elem.Fixed, elem.MinSize
	if s.Kind == Map {
		fixed = fixed && w.Key(s).Fixed
		size += w.Key(s).MinSize
	}
	if fixed {
		w.Take(count * size)
		return
	}
	for i := 0; i < count && w.Err() == nil; i++ {
		if s.Kind == Map {
			w.Pass(w.Key(s))
		}
		w.Pass(elem)
	}
}
