package snapshot

import (
	"encoding/binary"
	"io"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/schema"
)

// Frozen is a snapshot that is read in pieces, while the simulation that it was taken from plays on.
type Frozen struct {
	// Unsealed is all of the snapshot but its checksum. Whoever fills it in calls Restart.
	Unsealed schema.Frozen

	digest xxhash.Digest
	summed int // how many bytes digest has had
}

// Restart readies the checksum for new contents.
func (f *Frozen) Restart() {
	f.digest.Reset()
	f.summed = 0
}

// Release lets the simulation reuse the pages that the snapshot shared.
func (f *Frozen) Release() { f.Unsealed.Release() }

// Len returns the size of the snapshot.
func (f *Frozen) Len() int { return f.Unsealed.Len() + checksumSize }

// AppendRange appends the bytes from one offset up to another. The checksum is taken along the way, so reading from front to
// back spreads that work too.
func (f *Frozen) AppendRange(b []byte, from, end int) []byte {
	size := f.Unsealed.Len()
	if from < size {
		b = f.appendUnsealed(b, from, min(end, size))
	}
	if end <= size {
		return b
	}
	f.appendUnsealed(nil, f.summed, size)
	var checksum [checksumSize]byte
	binary.LittleEndian.PutUint64(checksum[:], f.digest.Sum64())
	return append(b, checksum[max(from-size, 0):end-size]...)
}

func (f *Frozen) appendUnsealed(b []byte, from, end int) []byte {
	start := len(b)
	b = f.Unsealed.AppendRange(slices.Grow(b, end-from), from, end)
	if from <= f.summed && f.summed < end {
		_, _ = f.digest.Write(b[start+f.summed-from:]) // a hash takes any bytes
		f.summed = end
	}
	return b
}

// Bytes returns the whole snapshot.
func (f *Frozen) Bytes() []byte { return f.AppendRange(make([]byte, 0, f.Len()), 0, f.Len()) }

// Reader reads a frozen snapshot from front to back.
type Reader struct {
	Frozen Frozen
	offset int
	closed bool
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.closed {
		return 0, fs.ErrClosed
	}
	if r.offset == r.Frozen.Len() {
		return 0, io.EOF
	}
	n := min(len(p), r.Frozen.Len()-r.offset)
	r.Frozen.AppendRange(p[:0], r.offset, r.offset+n)
	r.offset += n
	return n, nil
}

// Close releases the snapshot.
func (r *Reader) Close() error {
	r.Frozen.Release()
	r.closed = true
	return nil
}

// Source is a snapshot that can be read in pieces.
type Source interface {
	Len() int
	AppendRange(b []byte, from, end int) []byte
}

// Whole is a Source that lies in memory.
type Whole []byte

// Len returns the size of the snapshot.
func (w Whole) Len() int { return len(w) }

// AppendRange appends the bytes from one offset up to another.
func (w Whole) AppendRange(b []byte, from, end int) []byte { return append(b, w[from:end]...) }
