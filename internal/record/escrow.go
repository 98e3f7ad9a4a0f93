package record

import (
	"bytes"
	"io"
)

// maxEscrow is the most that an Escrow keeps back: the largest keyframe, and the ticks of a long wait.
const maxEscrow = 320 << 20

// Escrow keeps a replay back from its writer while it may have to begin again, since a replay can have no gap.
type Escrow struct {
	dst      io.Writer
	held     bytes.Buffer
	room     int
	released bool
}

// NewEscrow returns a writer that passes nothing on to dst until it is released, or full.
func NewEscrow(dst io.Writer) *Escrow { return &Escrow{dst: dst, room: maxEscrow} }

// Holds reports whether the writer beneath is still untouched.
func (e *Escrow) Holds() bool { return e != nil && !e.released }

// Release lets everything through, from the next Write or Flush on.
func (e *Escrow) Release() { e.released = true }

func (e *Escrow) Write(b []byte) (int, error) {
	if e.released = e.released || e.held.Len()+len(b) > e.room; !e.released {
		return e.held.Write(b)
	}
	if err := e.drain(); err != nil {
		return 0, err
	}
	return e.dst.Write(b)
}

// Flush does nothing before the release.
func (e *Escrow) Flush() error {
	if !e.released {
		return nil
	}
	if err := e.drain(); err != nil {
		return err
	}
	return flush(e.dst)
}

func (e *Escrow) drain() error {
	_, err := e.held.WriteTo(e.dst)
	e.held = bytes.Buffer{} // Reset would keep the memory
	return err
}
