package transfer

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/format/compress"
	format "github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestSnapshotArrivesWholeAndOnlyItsLastChunkCompletesIt(t *testing.T) {
	const block = compress.BlockSize
	for _, size := range []int{1, usualBlocks * block, usualBlocks*block + 1, 7 * block, 3 * mostBlocks * block} {
		// The first part compresses well and the rest not at all, so the early guesses of the size are far off.
		snapshot := make([]byte, size)
		testkit.Must(rand.NewChaCha8([32]byte{}).Read(snapshot[size/2:]))
		u := NewChunker(packet.BulkSnapshot, format.Whole(snapshot))
		var d Download
		for sent := 1; !u.Complete(); sent++ {
			chunk := u.Next()
			before, _ := d.Progress(nil)
			if received, total := d.Progress(chunk[:len(chunk)-1]); received < before || received > total {
				t.Errorf("size %d: after %d bytes, the progress is %d of %d", size, before, received, total)
			}
			if valid := d.Add(chunk[1:]); !valid || d.Complete() != u.Complete() {
				t.Fatalf("size %d: chunk %d is valid: %v, and completes the download: %v", size, sent, valid, d.Complete())
			}
		}
		if got := d.Value(); !bytes.Equal(got, snapshot) {
			t.Errorf("size %d: another snapshot has come, of %d bytes", size, len(got))
		}
	}
}

func TestUploadWithNoSnapshotIsOnlyItsHeader(t *testing.T) {
	u := NewUpload([]byte("header"), nil)
	u.Work()
	if !u.Complete() || len(u.Messages) != 1 {
		t.Errorf("the upload has %d messages", len(u.Messages))
	}
}

func TestDownloadRefusesWhatNoUploadSends(t *testing.T) {
	for name, body := range map[string][]byte{
		"no size":                            nil,
		"a size past the limit":              binary.AppendUvarint(nil, MaxSize+1),
		"more than its size":                 {2, 1, 2, 3},
		"junk":                               {3, 0xff, 0xff, 0xff},
		"a value past the limit":             binary.AppendUvarint([]byte{99}, MaxSize+1),
		"a last chunk that leaves bytes out": {1, 5},
		"bytes after the value":              append(compress.Append([]byte{99}, []byte("value")), 0),
	} {
		if valid := new(Download).Add(body); valid {
			t.Errorf("a chunk with %s is taken", name)
		}
	}
}

func TestOneChunkIsBoundedWork(t *testing.T) {
	noise := make([]byte, 2*mostBlocks*compress.BlockSize)
	testkit.Must(rand.NewChaCha8([32]byte{}).Read(noise))
	for blocks, value := range map[int][]byte{usualBlocks: noise, mostBlocks: make([]byte, len(noise))} {
		var d Download
		d.Add(NewChunker(packet.BulkSnapshot, format.Whole(value)).Next()[1:])
		if len(d.Value()) != blocks*compress.BlockSize {
			t.Errorf("the first chunk holds %d bytes, and not %d blocks", len(d.Value()), blocks)
		}
	}
}
