package snapshot

import (
	"github.com/cespare/xxhash/v2"
)

// Buffer gathers a snapshot that comes in pieces, and takes its checksum along the way. The zero value is empty.
type Buffer struct {
	data   []byte
	digest xxhash.Digest
	summed int
}

// Reset makes the buffer empty, and keeps its memory.
func (b *Buffer) Reset() { b.data, b.summed = b.data[:0], 0 }

// Grow makes room for a snapshot of some size, since growing step by step would copy it again and again.
func (b *Buffer) Grow(size int) {
	if size > cap(b.data) {
		b.data = append(make([]byte, 0, size), b.data...) // Unlike slices.Grow, make does not touch memory that is fresh.
	}
}

// Add appends a piece.
func (b *Buffer) Add(piece []byte) {
	if b.summed == 0 {
		b.digest.Reset()
	}
	b.data = append(b.data, piece...)
	end := max(len(b.data)-checksumSize, 0)
	_, _ = b.digest.Write(b.data[b.summed:end]) // a hash takes any bytes
	b.summed = end
}

// Bytes returns the pieces so far.
func (b *Buffer) Bytes() []byte { return b.data }

// Parse is the package's Parse, without another pass over the data.
func (b *Buffer) Parse() (h Header, state []byte, err error) { return parse(b.data, b.digest.Sum64()) }
