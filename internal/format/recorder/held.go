package recorder

import (
	"io"

	"github.com/isotick/isotick/internal/format/replayfile"
)

const (
	// maxHeld is the most that a HeldWriter keeps back: the largest keyframe, and the ticks of a long wait.
	maxHeld = 320 << 20
	// What is held lies in blocks, since one buffer would be copied whole each time that it grew.
	heldBlock = replayfile.PartSize
	// heldShare is what one call passes on after the release.
	heldShare = piecesPerFrame * heldBlock
)

// HeldWriter keeps a replay back from its writer while the replay may have to begin again, since it can have no gap. After the
// release it passes on a share at a time. The Recorder that writes to it sees to the rest, in Work and Close.
type HeldWriter struct {
	dst      io.Writer
	blocks   [][]byte
	size     int // of all the blocks
	limit    int
	released bool
}

// NewHeldWriter returns a writer that passes nothing on to dst until it is released, or full.
func NewHeldWriter(dst io.Writer) *HeldWriter { return &HeldWriter{dst: dst, limit: maxHeld} }

// Holds reports whether the writer beneath is still untouched. A nil HeldWriter holds nothing.
func (w *HeldWriter) Holds() bool { return w != nil && !w.released }

// Release lets everything through, from the next Write or Flush on.
func (w *HeldWriter) Release() { w.released = true }

func (w *HeldWriter) Write(b []byte) (int, error) {
	if w.released && w.size == 0 {
		return w.dst.Write(b)
	}
	w.keep(b)
	if w.size > w.limit {
		w.Release()
	}
	// As much goes out as came in, so that what is held does not grow after the release.
	if err := w.pass(len(b)); err != nil {
		return 0, err
	}
	return len(b), nil
}

// Flush does nothing before the release.
func (w *HeldWriter) Flush() error {
	if !w.released {
		return nil
	}
	if err := w.pass(heldShare); err != nil {
		return err
	}
	return flush(w.dst)
}

func (w *HeldWriter) keep(b []byte) {
	w.size += len(b)
	for len(b) > 0 {
		if len(w.blocks) == 0 || len(w.blocks[len(w.blocks)-1]) == heldBlock {
			w.blocks = append(w.blocks, make([]byte, 0, heldBlock))
		}
		last := &w.blocks[len(w.blocks)-1]
		n := min(len(b), heldBlock-len(*last))
		*last = append(*last, b[:n]...)
		b = b[n:]
	}
}

// owes reports whether there are bytes that may be passed on. A nil HeldWriter has none.
func (w *HeldWriter) owes() bool { return w != nil && w.released && w.size > 0 }

// pass writes whole blocks of what is owed, until they come to some size.
func (w *HeldWriter) pass(size int) error {
	for size > 0 && w.owes() {
		block := w.blocks[0]
		w.blocks[0] = nil
		w.blocks = w.blocks[1:]
		w.size -= len(block)
		size -= len(block)
		n, err := w.dst.Write(block)
		if err != nil {
			return err
		}
		if n < len(block) {
			return io.ErrShortWrite
		}
	}
	return nil
}
