package recorder

import (
	"errors"
	"io"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestHeldWriterWritesNothingUntilItIsReleased(t *testing.T) {
	d := new(disk)
	w := NewHeldWriter(d)
	testkit.Must(w.Write(make([]byte, 3)))
	testkit.OK(t, w.Flush())
	if d.written > 0 || !w.Holds() {
		t.Fatalf("%d bytes got through", d.written)
	}
	w.Release()
	testkit.Must(w.Write(make([]byte, 4)))
	testkit.OK(t, w.Flush())
	if d.flushed != 7 || w.Holds() {
		t.Errorf("%d of 7 bytes are flushed", d.flushed)
	}
}

func TestFullHeldWriterReleasesItself(t *testing.T) {
	d := new(disk)
	w := NewHeldWriter(d)
	w.limit = 5
	testkit.Must(w.Write(make([]byte, 3)))
	testkit.Must(w.Write(make([]byte, 3)))
	if d.written != 6 || w.Holds() {
		t.Errorf("%d of 6 bytes are written", d.written)
	}
}

func TestHeldWriterReportsAFailureToWriteWhatItHeld(t *testing.T) {
	w := NewHeldWriter(&disk{err: io.ErrClosedPipe})
	testkit.Must(w.Write(make([]byte, 3)))
	w.Release()
	if !errors.Is(w.Flush(), io.ErrClosedPipe) {
		t.Error("the failure was lost")
	}
}
