package recorder

import (
	"bytes"
	"io"
)

// maxHeld is the most that a HeldWriter keeps back: the largest keyframe, and the ticks of a long wait.
const maxHeld = 320 << 20

// HeldWriter keeps a replay back from its writer while the replay may have to begin again, since it can have no gap.
type HeldWriter struct {
	dst      io.Writer
	held     bytes.Buffer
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
	if w.held.Len()+len(b) > w.limit {
		w.Release()
	}
	if !w.released {
		return w.held.Write(b)
	}
	if err := w.drain(); err != nil {
		return 0, err
	}
	return w.dst.Write(b)
}

// Flush does nothing before the release.
func (w *HeldWriter) Flush() error {
	if !w.released {
		return nil
	}
	if err := w.drain(); err != nil {
		return err
	}
	return flush(w.dst)
}

func (w *HeldWriter) drain() error {
	_, err := w.held.WriteTo(w.dst)
	w.held = bytes.Buffer{} // Reset would keep the memory
	return err
}
