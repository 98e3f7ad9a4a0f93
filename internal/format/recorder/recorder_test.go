package recorder

import (
	"errors"
	"testing"

	"github.com/isotick/isotick/internal/format/replayfile"
	"github.com/isotick/isotick/kernel"
)

type disk struct {
	written, flushed int
	err              error
}

func (d *disk) Write(b []byte) (int, error) {
	d.written += len(b)
	return len(b), d.err
}

func (d *disk) Flush() error {
	d.flushed = d.written
	return nil
}

// begin returns a recorder of a state that does not compress, and a function that records one tick.
func begin(t *testing.T, d *disk, words int) (*Recorder[[]uint64, uint8], func() error) {
	g := kernel.Game[[]uint64, uint8]{
		Name: "noise", TickRate: 5, Step: func(*[]uint64, *kernel.Frame[uint8]) {},
		Init: func(s *[]uint64, _ kernel.Match) error {
			var r kernel.Rand
			for range words {
				*s = append(*s, r.Uint64())
			}
			return nil
		},
	}
	sim, err := kernel.New(g, kernel.Match{Seats: 1})
	if err != nil {
		t.Fatal(err)
	}
	r, err := New(d, g, sim, Meta{Keyframes: defaultInterval})
	if err != nil {
		t.Fatal(err)
	}
	inputs := [][]byte{{0}}
	return r, func() error {
		inputs[0][0]++
		sim.Step(nil)
		return r.Tick(inputs, sim, 0)
	}
}

func TestKeyframeIsSpreadAndEachSecondIsFlushed(t *testing.T) {
	var d disk
	_, tick := begin(t, &d, 1<<17)
	for n := 1; n <= 80; n++ {
		before := d.written
		err := tick()
		spread := d.written-before <= replayfile.PartSize+200
		flushedInTime := n%5 != 0 || d.flushed > before
		if err != nil || !spread || !flushedInTime {
			t.Fatalf("tick %d wrote %d bytes and left %d unflushed: %v", n, d.written-before, d.written-d.flushed, err)
		}
	}
	if d.written < 2<<20 {
		t.Errorf("%d bytes cannot hold two keyframes", d.written)
	}
}

func TestFailedWriteStopsTheRecording(t *testing.T) {
	var d disk
	r, tick := begin(t, &d, 1)
	full := errors.New("disk full")
	d.err = full
	if tick() != nil || !errors.Is(r.Flush(), full) {
		t.Fatal("the failure was not reported when it happened")
	}
	before := d.written
	d.err = nil
	if !errors.Is(tick(), full) || !errors.Is(r.Close(), full) || d.written != before {
		t.Error("the recording went on past a gap")
	}
}

func TestSecondCloseDoesNothingAndALaterTickFails(t *testing.T) {
	r, tick := begin(t, new(disk), 1)
	if err := errors.Join(tick(), r.Close(), r.Close()); err != nil || tick() == nil {
		t.Error(err)
	}
}
