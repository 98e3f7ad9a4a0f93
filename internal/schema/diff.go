package schema

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// Difference is one place where two values differ, with each side's value in words.
type Difference struct {
	Path string // such as "Units[12].Pos.X"; empty for the root
	A, B string
}

// Absent stands for an element or entry that one side lacks.
const Absent = "absent"

// MaxDifferences is the most that Diff returns.
const MaxDifferences = 100_000

// Diff returns the first differences between two encodings, at most limit of them; 0 means MaxDifferences. Slices of
// unequal length give one difference for the lengths, then those of the elements.
func Diff(d *Description, a, b []byte, limit int) ([]Difference, error) {
	if err := d.Check(a); err != nil {
		return nil, fmt.Errorf("first value: %w", err)
	}
	if err := d.Check(b); err != nil {
		return nil, fmt.Errorf("second value: %w", err)
	}
	if limit <= 0 || limit > MaxDifferences {
		limit = MaxDifferences
	}
	df := differ{Graph: d.Graph, a: d.Walker(a), b: d.Walker(b), limit: limit}
	df.compare(d.Root())
	return df.found, nil
}

// differ reads two checked encodings side by side. It stops reading once it has found limit differences.
type differ struct {
	*shape.Graph
	a, b  shape.Walker
	path  text.Path
	found []Difference
	limit int
}

func (d *differ) full() bool { return len(d.found) >= d.limit }

func (d *differ) report(a, b string) {
	d.found = append(d.found, Difference{d.path.String(), a, b})
}

func (d *differ) compare(s *shape.Shape) {
	switch {
	case s.Fixed && bytes.Equal(d.a.Peek(s.MinSize), d.b.Peek(s.MinSize)):
		d.a.Take(s.MinSize)
		d.b.Take(s.MinSize)
	case s.Kind.IsScalar():
		a, b := d.a.Scalar(s), d.b.Scalar(s)
		if !bytes.Equal(a, b) {
			d.report(text.Contrast(s.Kind, a, b))
		}
	case s.Kind == shape.Struct:
		outer := len(d.path)
		for i := 0; i < len(s.NonEmpty) && !d.full(); i++ {
			d.path.Field(s.Names[s.NonEmpty[i]])
			d.compare(d.Part(s, s.NonEmpty[i]))
			d.path = d.path[:outer]
		}
	case s.Kind == shape.Pointer:
		d.pointers(s)
	case s.Kind == shape.Map:
		d.entries(s)
	default:
		d.elements(s)
	}
}

// nextText reads the next value of one side, and returns it in words.
func (d *differ) nextText(side *shape.Walker, s *shape.Shape) string {
	return text.Value(d.Graph, s, side.Skip(s))
}

func (d *differ) pointers(s *shape.Shape) {
	if oneIsNil := !bytes.Equal(d.a.Peek(1), d.b.Peek(1)); oneIsNil {
		d.report(d.nextText(&d.a, s), d.nextText(&d.b, s))
		return
	}
	targets := d.a.Open(s)
	d.b.Open(s)
	if targets > 0 {
		d.compare(d.Elem(s))
	}
}

// pair compares the next element of each side that has one.
func (d *differ) pair(elem *shape.Shape, inA, inB bool) {
	switch {
	case inA && inB:
		d.compare(elem)
	case inA:
		d.report(d.nextText(&d.a, elem), Absent)
	default:
		d.report(Absent, d.nextText(&d.b, elem))
	}
}

func (d *differ) elements(s *shape.Shape) {
	a, b := d.a.Open(s), d.b.Open(s)
	elem := d.Elem(s)
	outer := len(d.path)
	if a != b {
		d.report(text.Count(shape.Slice, a), text.Count(shape.Slice, b))
	}
	for i := 0; i < max(a, b) && elem.MinSize > 0 && !d.full(); i++ {
		d.path.Index(i)
		d.pair(elem, i < a, i < b)
		d.path = d.path[:outer]
	}
}

// entries merges the sorted entries of two maps.
func (d *differ) entries(s *shape.Shape) {
	leftA, leftB := d.a.Open(s), d.b.Open(s)
	keyShape := d.Key(s)
	outer := len(d.path)
	var keyA, keyB []byte
	inA, inB := true, true // the last key was on that side, so the side's next key is still to be read
	for leftA+leftB > 0 && !d.full() {
		if inA && leftA > 0 {
			keyA = d.a.Skip(keyShape)
		}
		if inB && leftB > 0 {
			keyB = d.b.Skip(keyShape)
		}
		order := bytes.Compare(keyA, keyB)
		inA = leftA > 0 && (leftB == 0 || order <= 0)
		inB = leftB > 0 && (leftA == 0 || order >= 0)
		var key []byte
		if inA {
			key = keyA
			leftA--
		}
		if inB {
			key = keyB
			leftB--
		}
		d.path.Key(text.Value(d.Graph, keyShape, key))
		d.pair(d.Elem(s), inA, inB)
		d.path = d.path[:outer]
	}
}

// Summary puts differences on one line, as changes from A to B.
func Summary(differences []Difference) string {
	var fields []string
	for _, d := range differences {
		fields = append(fields, strings.TrimSpace(fmt.Sprintf("%s from %s to %s", d.Path, d.A, d.B)))
	}
	return strings.Join(fields, ", ")
}
