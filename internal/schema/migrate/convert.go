package migrate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/shape"
	"github.com/isotick/isotick/internal/schema/text"
)

// maxRevisited bounds the bytes that are gone over again, as when fields are put in their new order. That happens once for
// each level of a type, so only a large value of a recursive type can reach the limit.
const maxRevisited = 16 * int64(shape.MaxSize)

var (
	errLarge     = fmt.Errorf("the result %w", shape.ErrLarge)
	errRevisited = errors.New("a recursive value is too large and too deep to be rearranged; keep its fields in their saved order")
)

// converter follows steps over a checked encoding. Its methods take the encoding of the initial value for the same place, or
// nil where there is none.
type converter struct {
	shape.Walker
	target *plan.Dynamic
	out    []byte

	spans     []span // a stack, for the structs and maps that are being rearranged
	moved     []byte
	revisited int64
	misfits   int
}

// span is a field or an entry in the output. The key of an entry ends at keyEnd.
type span struct{ start, keyEnd, end int }

// convert returns data in the new type's encoding, and notes in the steps what did not fit.
func convert(root *step, saved *shape.Graph, data []byte, target *plan.Dynamic, initial []byte) ([]byte, error) {
	c := converter{Walker: saved.Walker(data), target: target}
	c.value(root, initial)
	c.checkRoom(0)
	return c.out, c.Finish()
}

// checkRoom fails if so many more bytes would make the output too large to load.
func (c *converter) checkRoom(size int) bool {
	if len(c.out)+size > shape.MaxSize {
		c.Fail(errLarge)
	}
	return c.Err() == nil
}

func (c *converter) value(s *step, initial []byte) {
	if !c.checkRoom(0) {
		return
	}
	switch s.action {
	case copyBytes:
		c.out = append(c.out, passed(&c.Walker, s.from)...)
	case convertNumber:
		c.number(s, initial)
	case convertFields:
		c.fields(s, initial)
	case convertElements:
		c.elements(s, initial, nil)
	case convertEntries:
		c.entries(s)
	case convertTarget:
		c.pointer(s, initial)
	case repeatOuter:
		c.value(s.outer, initial)
	case replaceValue:
		c.Pass(s.from)
		c.fill(s, initial)
	case skipSaved:
		c.Pass(s.from)
	case addNew:
		c.fill(s, initial)
	}
}

// passed moves past one value, and returns its encoding.
func passed(w *shape.Walker, s *shape.Shape) []byte {
	if s.Fixed {
		return w.Take(s.MinSize)
	}
	start := w.Offset()
	w.Pass(s)
	return w.Since(start)
}

// fill writes the value for a place that gets no saved one.
func (c *converter) fill(s *step, initial []byte) {
	if initial != nil {
		c.out = append(c.out, initial...)
		return
	}
	if s.zero == nil {
		s.zero = c.target.Zero(s.toIndex)
	}
	c.out = append(c.out, s.zero...)
}

// misfit notes a saved value that the new type cannot hold.
func (c *converter) misfit(s *step, describe func() string) {
	if s.misfits == 0 {
		s.example = describe()
	}
	s.misfits++
	c.misfits++
}

func (c *converter) number(s *step, initial []byte) {
	encoded := c.Take(s.from.MinSize)
	bits, fits := convertedNumber(encoded, s.from.Kind, s.to.Kind)
	if !fits {
		c.misfit(s, func() string { return text.Scalar(s.from.Kind, encoded) })
		c.fill(s, initial)
		return
	}
	end := len(c.out) + s.to.MinSize
	c.out = binary.LittleEndian.AppendUint64(c.out, bits)[:end]
}

func (c *converter) pointer(s *step, initial []byte) {
	count := c.Open(s.from)
	c.out = append(c.out, byte(count))
	if count == 0 {
		return
	}
	var initialTarget []byte
	if len(initial) > 1 {
		initialTarget = initial[1:]
	}
	c.value(s.parts[0], initialTarget)
}

func (c *converter) fields(s *step, initial []byte) {
	if initial == nil && !s.reordered && !s.hasSlots {
		for _, part := range s.parts {
			c.value(part, nil)
		}
		return
	}
	initials := c.splitFields(s.to, initial)
	start, base := len(c.out), len(c.spans)
	c.spans = append(c.spans, make([]span, len(s.to.Parts))...)
	for _, part := range s.parts {
		from := len(c.out)
		switch {
		case part.action == skipSaved:
			c.value(part, nil)
			continue
		case s.hasSlots && part.field == tableItems:
			c.elements(part, nil, c.generations(s))
		case initials != nil:
			c.value(part, initials[part.field])
		default:
			c.value(part, nil)
		}
		c.spans[base+part.field] = span{start: from, end: len(c.out)}
	}
	if s.reordered {
		c.arrange(start, c.spans[base:])
	}
	c.spans = c.spans[:base]
}

// splitFields returns the encoding of each field of an initial struct, or nil if there is none.
func (c *converter) splitFields(s *shape.Shape, initial []byte) [][]byte {
	if initial == nil {
		return nil
	}
	w := c.target.Graph.Walker(initial)
	fields := make([][]byte, len(s.Parts))
	for _, i := range s.NonEmpty {
		fields[i] = passed(&w, w.Part(s, i))
	}
	return fields
}

// arrange replaces the output from an offset on with some spans of it.
func (c *converter) arrange(start int, spans []span) {
	if !c.revisit(len(c.out) - start) {
		return
	}
	c.moved = append(c.moved[:0], c.out[start:]...)
	c.out = c.out[:start]
	for _, s := range spans {
		if s.end > s.start {
			c.out = append(c.out, c.moved[s.start-start:s.end-start]...)
		}
	}
}

// revisit accounts for going over bytes again, and reports whether the conversion may go on.
func (c *converter) revisit(size int) bool {
	c.revisited += int64(size)
	if c.revisited > maxRevisited {
		c.Fail(errRevisited)
	}
	return c.Err() == nil
}

// entries converts a map. A key's encoding decides its place, so the entries are sorted again.
func (c *converter) entries(s *step) {
	key, elem := s.parts[0], s.parts[1]
	count := c.Open(s.from)
	if key.action == copyBytes {
		c.out = binary.AppendUvarint(c.out, uint64(count))
		for i := 0; i < count && c.Err() == nil; i++ {
			c.value(key, nil)
			c.value(elem, nil)
		}
		return
	}
	start, base := len(c.out), len(c.spans)
	for i := 0; i < count && c.Err() == nil; i++ {
		c.entry(key, elem)
	}
	kept := c.distinctEntries(s, c.spans[base:])
	countStart := len(c.out)
	c.out = binary.AppendUvarint(c.out, uint64(len(kept)))
	c.arrange(start, slices.Insert(kept, 0, span{start: countStart, end: len(c.out)}))
	c.spans = c.spans[:base]
}

// entry converts one entry of a map, and leaves it out if its key does not fit.
func (c *converter) entry(key, elem *step) {
	start, misfits := len(c.out), c.misfits
	c.value(key, nil)
	if c.misfits > misfits {
		c.out = c.out[:start]
		c.Pass(elem.from)
		return
	}
	keyEnd := len(c.out)
	c.value(elem, nil)
	c.spans = append(c.spans, span{start, keyEnd, len(c.out)})
}

// distinctEntries sorts the entries of a map. Of those whose keys have become equal, it keeps the first that was saved.
func (c *converter) distinctEntries(s *step, entries []span) []span {
	if c.Err() != nil {
		return nil
	}
	keyOf := func(e span) []byte { return c.out[e.start:e.keyEnd] }
	slices.SortStableFunc(entries, func(a, b span) int { return bytes.Compare(keyOf(a), keyOf(b)) })
	kept := entries[:0]
	for _, e := range entries {
		if len(kept) > 0 && bytes.Equal(keyOf(kept[len(kept)-1]), keyOf(e)) {
			c.misfit(s, func() string {
				return "a second entry for the key " + text.Value(c.target.Graph, s.parts[0].to, keyOf(e))
			})
			continue
		}
		kept = append(kept, e)
	}
	return kept
}
