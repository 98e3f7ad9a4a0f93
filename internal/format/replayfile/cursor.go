package replayfile

import (
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// Cursor reads the confirmed ticks in order, from any of them on. After Next, its fields describe one tick.
type Cursor struct {
	Decoder TickDecoder
	Chunk   Chunk     // that holds the tick
	Fresh   seats.Set // the seats that have a new owner; empty on tick 0

	header  *Header
	file    *Reader
	marks   FreshSeats
	next    int64 // the offset of the first unread chunk
	wanted  int64 // the tick for Next to read
	decoded int64 // the tick that Decoder reads next
}

// CursorAt returns a cursor whose first tick is t, which is not before the file's first. Nothing else may use r meanwhile.
func (f *File) CursorAt(r *Reader, t kernel.Tick) *Cursor {
	return &Cursor{header: &f.Header, file: r, next: f.Ticks.near(t).Offset, wanted: int64(t)}
}

// Next reads a tick, which the file must hold.
func (c *Cursor) Next() error {
	for c.decoded <= c.wanted {
		if err := c.advance(); err != nil {
			return err
		}
	}
	c.Fresh = c.marks.At(c.wanted, c.Decoder.Present)
	c.wanted++
	return nil
}

// advance decodes a tick, or if there is none left reads a chunk.
func (c *Cursor) advance() error {
	if c.Decoder.Left() > 0 {
		c.decoded++
		return c.Decoder.Next()
	}
	chunk, err := c.file.Read(c.next)
	if err != nil {
		return err
	}
	c.next = chunk.Next
	if chunk.Tick+int64(chunk.Count) <= c.wanted {
		return nil
	}
	switch chunk.Kind {
	case KindFresh:
		return c.marks.Read(c.header, c.file, chunk)
	case KindTicks, KindRepair:
		payload, err := c.file.Payload(chunk)
		if err != nil {
			return err
		}
		c.Chunk = chunk
		c.decoded = chunk.Tick
		return c.Decoder.Reset(c.header, chunk.Count, payload)
	}
	return nil
}
