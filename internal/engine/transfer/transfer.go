// Package transfer sends a snapshot over a link's bulk channel. It is encoded and compressed a little on each Update, and sent
// while that goes on, in chunks:
//
//	byte      packet.BulkSnapshot, or packet.BulkParts for some parts of one
//	uvarint   the size of all the chunks: a guess that is too large for this to be the last, or else exact
//	...       the next whole blocks of what package compress writes
package transfer

import (
	"cmp"
	"encoding/binary"

	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

const (
	// MaxSize is the largest snapshot with all that goes with it.
	MaxSize = kernel.MaxStateSize + 16<<20
	// A chunk has usualBlocks, which take 2 ms at worst. Blocks that pack to almost nothing are quick, so a chunk takes up to
	// mostBlocks while it is shorter than shortChunk.
	usualBlocks, mostBlocks = 4, 32
	shortChunk              = 16 << 10
)

// Chunker cuts one value into chunks.
type Chunker struct {
	kind   byte
	source snapshot.Source
	packer compress.Packer
	done   int // how much of the source has been compressed
	packed int // the size of the chunks so far
	total  int // and of all, as the last chunk gave it

	block, body []byte // scratch
}

// NewChunker returns a chunker for a source that is not empty. Each chunk begins with kind.
func NewChunker(kind byte, source snapshot.Source) *Chunker {
	return &Chunker{kind: kind, source: source}
}

// Complete reports whether Next has returned the last chunk.
func (c *Chunker) Complete() bool { return c.done == c.source.Len() }

// Left returns a guess at the bytes in the chunks to come.
func (c *Chunker) Left() int { return c.total - c.packed }

// Next returns the next chunk.
func (c *Chunker) Next() []byte {
	size, body := c.source.Len(), c.body[:0]
	if c.done == 0 {
		body = binary.AppendUvarint(body, uint64(size))
	}
	for blocks := 0; !c.Complete() && (blocks < usualBlocks || blocks < mostBlocks && len(body) < shortChunk); blocks++ {
		c.block = c.source.AppendRange(c.block[:0], c.done, min(c.done+compress.BlockSize, size))
		c.done += len(c.block)
		body = c.packer.AppendBlock(body, c.block)
	}
	c.body = body
	c.packed += len(body)
	c.total = c.packed
	if !c.Complete() {
		c.total = min(max(int(int64(c.packed)*int64(size)/int64(c.done)), c.packed+1), MaxSize)
	}
	return append(binary.AppendUvarint([]byte{c.kind}, uint64(c.total)), body...)
}

// Upload is a snapshot on its way out. Any number of links may share it.
type Upload struct {
	// Messages holds the header, and the chunks so far.
	Messages [][]byte

	frozen  *snapshot.Frozen
	chunker *Chunker // nil once Messages has every chunk
}

// NewUpload returns an upload that begins with a header, and takes the snapshot over. With nil it is only the header.
func NewUpload(header []byte, frozen *snapshot.Frozen) *Upload {
	u := &Upload{Messages: [][]byte{header}, frozen: frozen}
	if frozen != nil {
		u.chunker = NewChunker(packet.BulkSnapshot, frozen)
	}
	return u
}

// Complete reports whether Messages has every chunk.
func (u *Upload) Complete() bool { return u.chunker == nil }

// Work adds the next chunk, if there is one.
func (u *Upload) Work() {
	if u.Complete() {
		return
	}
	u.Messages = append(u.Messages, u.chunker.Next())
	if u.chunker.Complete() {
		u.frozen.Release()
		u.frozen, u.chunker = nil, nil
	}
}

// Download is a value that is arriving. Each chunk is unpacked as it comes. The zero value has had none.
type Download struct {
	// Limit is the most bytes that the value may have. 0 means MaxSize.
	Limit int

	value    []byte // its capacity is its whole size
	unpacker compress.Unpacker
	packed   int // the size of the chunks so far
	total    int // and of all, as the newest chunk gave it
}

// Add takes the body of a chunk, and reports whether it was valid.
func (d *Download) Add(body []byte) bool {
	r := wire.NewReader(body)
	d.total = r.Count(MaxSize)
	d.packed += r.Len()
	if r.Err() != nil || d.packed > d.total {
		return false
	}
	if d.value == nil {
		d.value = make([]byte, 0, r.Count(cmp.Or(d.Limit, MaxSize)))
	}
	for r.Len() > 0 && r.Err() == nil && len(d.value) < cap(d.value) {
		block, err := d.unpacker.Block(r.Bytes(r.Len()), cap(d.value)-len(d.value))
		if err != nil {
			return false
		}
		d.value = append(d.value, block...)
	}
	isLast := d.packed == d.total
	return r.Finish() == nil && isLast == d.Complete()
}

// Complete reports whether the chunk that Add has just taken was the last.
func (d *Download) Complete() bool { return d.value != nil && len(d.value) == cap(d.value) }

// Value returns what a complete download holds.
func (d *Download) Value() []byte { return d.value }

// Progress returns how much has come, and the size, given what has come of the channel's next message. Both are 0 until the
// first bytes have come.
func (d *Download) Progress(partial []byte) (received, size int) {
	size = d.total
	if len(partial) > 1 {
		r := wire.NewReader(partial[1:])
		size = max(r.Count(MaxSize), d.packed)
		received = r.Len()
	}
	return min(d.packed+received, size), size
}
