// Package transfer sends a snapshot over a link's bulk channel. It is compressed a little on each Update, and sent while that
// goes on, in chunks:
//
//	byte      packet.BulkSnapshot
//	uvarint   the size of all the chunks: a guess that is too large for this to be the last, or else exact
//	...       the chunk
package transfer

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

const (
	// MaxSize is the largest snapshot with all that goes with it.
	MaxSize = kernel.MaxStateSize + 16<<20
	// A snapshot is compressed two blocks a frame, and faster if that would take more than mostFrames.
	usualBlocks, mostFrames = 2, 120
)

// Upload is a snapshot on its way out. Any number of links may share it.
type Upload struct {
	// Messages holds the header, and the chunks so far.
	Messages [][]byte

	packer     *compress.Packer // nil once all is compressed
	blocks     int              // to compress on each Update
	size, done int              // of the snapshot, and how much of it has been compressed
	packed     int              // the size of the chunks so far
}

// NewUpload returns an upload that begins with a header. Without a snapshot it is only that.
func NewUpload(header, snapshot []byte) *Upload {
	u := &Upload{Messages: [][]byte{header}, size: len(snapshot)}
	if len(snapshot) > 0 {
		u.packer = compress.NewPacker(nil, snapshot)
		u.blocks = usualBlocks + len(snapshot)/compress.BlockSize/mostFrames
	}
	return u
}

// Complete reports whether Messages has every chunk.
func (u *Upload) Complete() bool { return u.packer == nil }

// Work adds the next chunk, if there is one.
func (u *Upload) Work() {
	if u.Complete() {
		return
	}
	out, finished := u.packer.Work(u.blocks)
	u.done = min(u.done+u.blocks*compress.BlockSize, u.size)
	total := len(out)
	if finished {
		u.packer = nil
	} else {
		total = max(int(int64(total)*int64(u.size)/int64(u.done)), total+1)
	}
	message := binary.AppendUvarint([]byte{packet.BulkSnapshot}, uint64(total))
	u.Messages = append(u.Messages, append(message, out[u.packed:]...))
	u.packed = len(out)
}

// Download is a snapshot that is arriving. The zero value has had no chunk.
type Download struct {
	packed []byte
	size   int // as the newest chunk gave it
}

// Add takes the body of a chunk, and reports whether it was valid.
func (d *Download) Add(body []byte) bool {
	r := wire.NewReader(body)
	size := r.Count(MaxSize)
	chunk := r.Rest()
	if r.Err() != nil || len(d.packed)+len(chunk) > size {
		return false
	}
	d.packed = append(d.packed, chunk...)
	d.size = size
	return true
}

// Complete reports whether the chunk that Add has just taken was the last.
func (d *Download) Complete() bool { return len(d.packed) == d.size }

// Snapshot returns the snapshot of a complete download.
func (d *Download) Snapshot() ([]byte, error) { return compress.Expand(d.packed, MaxSize) }

// Progress returns how much has come, and the size, given what has come of the channel's next message. Both are 0 until the
// first bytes have come.
func (d *Download) Progress(partial []byte) (received, size int) {
	size = d.size
	if len(partial) > 1 {
		r := wire.NewReader(partial[1:])
		size = max(r.Count(MaxSize), len(d.packed))
		received = r.Len()
	}
	return min(len(d.packed)+received, size), size
}
