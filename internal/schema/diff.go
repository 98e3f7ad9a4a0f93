package schema

import (
	"bytes"
	"fmt"
	"strings"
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
	df := differ{Description: d, a: d.walker(a), b: d.walker(b), limit: limit}
	df.compare(&d.shapes[0])
	return df.found, nil
}

// differ reads two checked encodings side by side. Once it is full it stops, wherever they stand.
type differ struct {
	*Description
	a, b  walker
	path  path
	found []Difference
	limit int
}

func (d *differ) full() bool { return len(d.found) >= d.limit }

func (d *differ) report(a, b string) {
	d.found = append(d.found, Difference{d.path.String(), a, b})
}

func (d *differ) compare(s *shape) {
	switch {
	case s.fixed && bytes.Equal(d.a.data[d.a.offset():][:s.least], d.b.data[d.b.offset():][:s.least]):
		d.a.Take(s.least)
		d.b.Take(s.least)
	case s.kind < Array:
		if a, b := d.a.scalar(s), d.b.scalar(s); !bytes.Equal(a, b) {
			d.report(contrast(s.kind, a, b))
		}
	case s.kind == Struct:
		outer := len(d.path)
		for i := 0; i < len(s.filled) && !d.full(); i++ {
			d.path.field(s.names[s.filled[i]])
			d.compare(d.part(s, s.filled[i]))
			d.path = d.path[:outer]
		}
	case s.kind == Pointer:
		d.pointers(s)
	case s.kind == Map:
		d.entries(s)
	default:
		d.elements(s)
	}
}

func (d *differ) pointers(s *shape) {
	if d.a.data[d.a.offset()] != d.b.data[d.b.offset()] {
		d.report(d.text(s, d.a.skip(s)), d.text(s, d.b.skip(s)))
	} else if d.a.open(s)+d.b.open(s) > 0 {
		d.compare(d.elem(s))
	}
}

// pair compares the next element of each side that has one.
func (d *differ) pair(elem *shape, inA, inB bool) {
	switch {
	case inA && inB:
		d.compare(elem)
	case inA:
		d.report(d.text(elem, d.a.skip(elem)), Absent)
	default:
		d.report(Absent, d.text(elem, d.b.skip(elem)))
	}
}

func (d *differ) elements(s *shape) {
	a, b, elem, outer := d.a.open(s), d.b.open(s), d.elem(s), len(d.path)
	if a != b {
		d.report(countText(Slice, a), countText(Slice, b))
	}
	for i := 0; i < max(a, b) && elem.least > 0 && !d.full(); i++ {
		d.path.index(i)
		d.pair(elem, i < a, i < b)
		d.path = d.path[:outer]
	}
}

func (d *differ) entries(s *shape) {
	a, b, keyShape, outer := d.a.open(s), d.b.open(s), d.part(s, 0), len(d.path)
	var keyA, keyB []byte
	for inA, inB := true, true; a+b > 0 && !d.full(); {
		if inA && a > 0 {
			keyA = d.a.skip(keyShape)
		}
		if inB && b > 0 {
			keyB = d.b.skip(keyShape)
		}
		order := bytes.Compare(keyA, keyB)
		inA, inB = a > 0 && (b == 0 || order <= 0), b > 0 && (a == 0 || order >= 0)
		var key []byte
		if inA {
			key, a = keyA, a-1
		}
		if inB {
			key, b = keyB, b-1
		}
		d.path.key(d.text(keyShape, key))
		d.pair(d.elem(s), inA, inB)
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
