package replayfile

import (
	"bytes"
	"errors"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestPayloadNeverUnpacksPastItsStatedLength(t *testing.T) {
	// A streamed frame does not declare its size, so only unpacking reveals it.
	var bomb bytes.Buffer
	w, err := zstd.NewWriter(&bomb, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(PartSize))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(make([]byte, 16<<20)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	used := testkit.Allocated(func() { _, err = NewReader(nil, 0).Payload(Chunk{Length: 100, stored: bomb.Bytes()}) })
	if _, damaged := errors.AsType[Damage](err); !damaged || used > 2<<20 {
		t.Errorf("got %v after allocating %d bytes", err, used)
	}
}

func TestChainCatchesWhatSixteenBitsMiss(t *testing.T) {
	h := &Header{Match: kernel.Match{Seats: 1}}
	e := NewTickEncoder(h)
	e.Add(seats.Set{}, nil, 1, false)
	e.Add(seats.Set{}, nil, 2, false)
	payload := e.Finish(nil)
	for first, want := range map[uint64]bool{1: true, 1 + 1<<16: false, 1 + 1<<63: false} {
		var d TickDecoder
		if err := errors.Join(d.Reset(h, 2, payload), d.Next()); err != nil {
			t.Fatal(err)
		}
		tick, _ := d.Agrees(first)
		err := d.Next()
		if _, chunk := d.Agrees(2); err != nil || !tick || chunk != want {
			t.Errorf("hash %#x: the tick agrees %t, the chunk %t, error %v", first, tick, chunk, err)
		}
	}
}
