package schema

import (
	"bytes"
	"fmt"

	"github.com/isotick/isotick/internal/wire"
)

// cursor reads an encoding, with the checks that need no Go type.
type cursor struct {
	wire.Reader
	data []byte
	// Every element has bytes of its own, so all counts together cannot promise more than there is. Checking each
	// only against what remains would let nested slices promise the same bytes many times over.
	unpromised int64
}

func newCursor(data []byte) cursor {
	c := cursor{Reader: wire.NewReader(data), data: data, unpromised: int64(len(data))}
	if len(data) > MaxSize {
		c.Fail(fmt.Errorf("it %w", errLarge))
	}
	return c
}

func (c *cursor) offset() int { return len(c.data) - c.Len() }

// count reads how many elements of at least the given size follow in a value of the given kind.
func (c *cursor) count(kind Kind, least int) int {
	from := c.offset()
	count := c.Count(MaxSize)
	need := int64(count) * int64(least)
	c.unpromised -= need
	switch {
	case c.Err() != nil:
	case c.offset() > from+1 && c.data[c.offset()-1] == 0:
		c.Fail(errPadded)
	case kind == Pointer && count > 1:
		c.Fail(errPointer)
	case kind == Map && least == 0 && count > 1:
		c.Fail(errKeys)
	case need > int64(c.Len()) || c.unpromised < 0:
		c.Fail(errCount)
	default:
		return count
	}
	return 0
}

func (c *cursor) counted() []byte { return c.Take(c.count(String, 1)) }

func (c *cursor) bools(count int) []byte {
	b := c.Take(count)
	for _, v := range b {
		if v > 1 {
			c.Fail(errBool)
			return nil
		}
	}
	return b
}

// keyAfter returns the key that was read since the offset from, and checks that it follows previous, if there is one.
func (c *cursor) keyAfter(previous []byte, from int) []byte {
	key := c.data[from:c.offset()]
	if previous != nil && bytes.Compare(previous, key) >= 0 {
		c.Fail(errKeys)
	}
	return key
}
