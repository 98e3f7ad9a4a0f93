package shape

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/isotick/isotick/internal/wire"
)

var (
	errBool    = errors.New("a boolean is neither 0 nor 1")
	errCount   = errors.New("a count is larger than the data that remains")
	errPadded  = errors.New("a count is not in its shortest form")
	errKeys    = errors.New("map keys are repeated or out of order")
	errPointer = errors.New("a pointer is marked neither 0 nor 1")
)

// Cursor reads the pieces of an encoding, and refuses any piece that is not in its one valid form.
type Cursor struct {
	wire.Reader
	data []byte
	// unclaimed is the length of the data less what the counts so far need. Every element has bytes of its own, so it
	// never goes below zero. Checking a count only against the bytes that remain would let nested slices claim the same
	// bytes many times over.
	unclaimed int64
}

// NewCursor reads data, which it does not copy.
func NewCursor(data []byte) Cursor {
	c := Cursor{Reader: wire.NewReader(data), data: data, unclaimed: int64(len(data))}
	if len(data) > MaxSize {
		c.Fail(fmt.Errorf("it %w", ErrLarge))
	}
	return c
}

// Offset returns how many bytes have been read.
func (c *Cursor) Offset() int { return len(c.data) - c.Len() }

// Peek returns the next n bytes of a checked encoding, and does not move past them.
func (c *Cursor) Peek(n int) []byte { return c.data[c.Offset():][:n] }

// Since returns the bytes that were read since the offset from.
func (c *Cursor) Since(from int) []byte { return c.data[from:c.Offset()] }

// ElementCount reads how many elements, each of at least minSize bytes, follow in a value of the given kind.
func (c *Cursor) ElementCount(kind Kind, minSize int) int {
	from := c.Offset()
	count := c.Count(MaxSize)
	need := int64(count) * int64(minSize)
	c.unclaimed -= need
	switch {
	case c.Err() != nil:
	case c.Offset() > from+1 && c.data[c.Offset()-1] == 0:
		c.Fail(errPadded)
	case kind == Pointer && count > 1:
		c.Fail(errPointer)
	case kind == Map && minSize == 0 && count > 1:
		c.Fail(errKeys)
	case need > int64(c.Len()) || c.unclaimed < 0:
		c.Fail(errCount)
	default:
		return count
	}
	return 0
}

// CountedBytes reads a string or a self-saving value.
func (c *Cursor) CountedBytes() []byte { return c.Take(c.ElementCount(String, 1)) }

// Bools reads count booleans.
func (c *Cursor) Bools(count int) []byte {
	b := c.Take(count)
	for _, v := range b {
		if v > 1 {
			c.Fail(errBool)
			return nil
		}
	}
	return b
}

// KeyAfter returns the map key that was read since the offset from. It fails unless previous is nil or sorts first.
func (c *Cursor) KeyAfter(previous []byte, from int) []byte {
	key := c.Since(from)
	if previous != nil && bytes.Compare(previous, key) >= 0 {
		c.Fail(errKeys)
	}
	return key
}

// Unsigned returns the value of an encoded integer of any width, without extending its sign.
func Unsigned(b []byte) uint64 {
	var word [8]byte
	copy(word[:], b)
	return binary.LittleEndian.Uint64(word[:])
}
