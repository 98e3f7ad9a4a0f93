// Package squeeze compresses large values in independent blocks, so that the work can be spread over several frames. It
// starts no goroutine.
//
//	uvarint   the length of the value
//	blocks    each a uvarint length and a zstd frame of the next BlockSize bytes, or of the rest
package squeeze

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/wire"
)

// BlockSize bytes take about half a millisecond.
const BlockSize = 64 << 10

// NewEncoder returns an encoder for EncodeAll, tuned for a block at a time.
func NewEncoder() *zstd.Encoder {
	// The options are constants, so they cannot be refused.
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(BlockSize), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return e
}

// Packer compresses one value.
type Packer struct {
	rest, out, frame []byte
	zstd             *zstd.Encoder
}

// NewPacker begins to append the compressed data to dst. data must not change until it is done.
func NewPacker(dst, data []byte) *Packer {
	return &Packer{rest: data, out: binary.AppendUvarint(dst, uint64(len(data))), zstd: NewEncoder()}
}

// Work compresses up to so many blocks, and returns the result once there is one.
func (p *Packer) Work(blocks int) (packed []byte, done bool) {
	for ; blocks > 0 && len(p.rest) > 0; blocks-- {
		n := min(len(p.rest), BlockSize)
		p.frame, p.rest = p.zstd.EncodeAll(p.rest[:n], p.frame[:0]), p.rest[n:]
		p.out = wire.AppendBytes(p.out, p.frame)
	}
	return p.out, len(p.rest) == 0
}

// Append compresses data at once.
func Append(dst, data []byte) []byte {
	packed, _ := NewPacker(dst, data).Work(len(data)/BlockSize + 1)
	return packed
}

// Expand returns the value, if it has at most limit bytes. An error reads as the rest of a sentence about the value.
func Expand(packed []byte, limit int) ([]byte, error) {
	r := wire.NewReader(packed)
	size := r.Uvarint()
	if size > uint64(limit) {
		return nil, fmt.Errorf("unpacks to %d MiB and the limit is %d", size>>20, limit>>20)
	}
	d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(BlockSize), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return nil, err
	}
	defer d.Close()
	// Every block takes a few bytes, so a short file cannot claim much.
	out, block := make([]byte, 0, min(size, uint64(len(packed)/8+1)*BlockSize)), make([]byte, 0, BlockSize)
	for len(out) < int(size) && r.Err() == nil {
		if block, err = d.DecodeAll(r.Bytes(2*BlockSize), block[:0]); err != nil || len(block) != min(int(size)-len(out), BlockSize) {
			r.Fail(errors.Join(err, errors.New("a block has the wrong length")))
		}
		out = append(out, block...)
	}
	if r.Finish() != nil {
		return nil, fmt.Errorf("does not unpack: %w", r.Err())
	}
	return slices.Clip(out), nil
}
