package record

import (
	"errors"
	"io"
	"testing"

	"github.com/isotick/isotick/internal/testkit"
)

func TestEscrowWritesNothingUntilItIsReleased(t *testing.T) {
	d := new(disk)
	e := NewEscrow(d)
	testkit.Must(e.Write(make([]byte, 3)))
	if testkit.OK(t, e.Flush()); d.written > 0 || !e.Holds() {
		t.Fatalf("%d bytes got through", d.written)
	}
	e.Release()
	testkit.Must(e.Write(make([]byte, 4)))
	if testkit.OK(t, e.Flush()); d.flushed != 7 || e.Holds() {
		t.Errorf("%d of 7 bytes are flushed", d.flushed)
	}
}

func TestFullEscrowReleasesItself(t *testing.T) {
	d := new(disk)
	e := NewEscrow(d)
	e.room = 5
	testkit.Must(e.Write(make([]byte, 3)))
	if testkit.Must(e.Write(make([]byte, 3))); d.written != 6 || e.Holds() {
		t.Errorf("%d of 6 bytes are written", d.written)
	}
}

func TestEscrowReportsAFailureToWriteWhatItHeld(t *testing.T) {
	e := NewEscrow(&disk{err: io.ErrClosedPipe})
	testkit.Must(e.Write(make([]byte, 3)))
	if e.Release(); !errors.Is(e.Flush(), io.ErrClosedPipe) {
		t.Error("the failure was lost")
	}
}
