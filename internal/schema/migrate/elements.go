package migrate

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/schema/shape"
)

// elements converts an array, a slice or a Paged. For the items of a kernel.Table it may be told which slots are in use.
func (c *converter) elements(s *step, initial []byte, slots *generations) {
	elem := s.parts[0]
	saved := c.Open(s.from)
	length := saved
	var initials *shape.Walker
	if s.to.Kind == shape.Array {
		length = s.to.Length
		initials = c.walkInitial(initial)
	} else {
		c.out = binary.AppendUvarint(c.out, uint64(length))
	}
	leastSize := shape.AddSize(0, elem.to.MinSize, length)
	if !c.checkRoom(leastSize) {
		return
	}
	c.out = slices.Grow(c.out, leastSize)

	kept := min(saved, length)
	if elem.action == copyBytes {
		c.out = append(c.out, c.passedElements(s.from, kept)...)
		if initials != nil {
			initials.PassElements(s.to, kept)
		}
	} else {
		c.convertEach(elem, kept, initials, slots)
	}
	for i := kept; i < length && c.checkRoom(0); i++ {
		c.fill(elem, nextInitial(initials, elem.to))
	}
	if saved > kept {
		c.cutOff(s, saved)
	}
}

func (c *converter) convertEach(elem *step, count int, initials *shape.Walker, slots *generations) {
	for i := 0; i < count && c.checkRoom(0); i++ {
		if slots != nil && !slots.inUse(i) {
			c.Pass(elem.from)
			c.fill(elem, nil)
			continue
		}
		c.value(elem, nextInitial(initials, elem.to))
	}
}

// cutOff passes the saved elements for which an array has no room. Nothing is lost if they are all zero.
func (c *converter) cutOff(s *step, saved int) {
	rest := c.passedElements(s.from, saved-s.to.Length)
	if slices.ContainsFunc(rest, func(b byte) bool { return b != 0 }) {
		c.misfit(s, func() string {
			return fmt.Sprintf("one of length %d that is not zero from [%d] on", saved, s.to.Length)
		})
	}
}

func (c *converter) passedElements(s *shape.Shape, count int) []byte {
	start := c.Offset()
	c.PassElements(s, count)
	return c.Since(start)
}

// walkInitial returns a walker over the elements of an initial array, or nil if there is none.
func (c *converter) walkInitial(initial []byte) *shape.Walker {
	if initial == nil {
		return nil
	}
	return new(c.target.Graph.Walker(initial))
}

func nextInitial(initials *shape.Walker, elem *shape.Shape) []byte {
	if initials == nil {
		return nil
	}
	return passed(initials, elem)
}

// generations is that field of a kernel.Table, as it is encoded.
type generations struct{ encoded []byte }

const generationSize = 4

// inUse reports whether a slot's generation is odd.
func (g *generations) inUse(slot int) bool {
	return slot < len(g.encoded)/generationSize && g.encoded[slot*generationSize]&1 != 0
}

// generations looks past the items of the table that is about to be read.
func (c *converter) generations(table *step) *generations {
	ahead := c.Walker
	items := passed(&ahead, c.Part(table.from, tableItems))
	c.revisit(len(items))
	count := ahead.Open(c.Part(table.from, tableGenerations))
	return &generations{ahead.Take(count * generationSize)}
}
