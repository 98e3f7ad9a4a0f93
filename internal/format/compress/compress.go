// Package compress packs a large value as independent zstd blocks, so that the work can be spread over several frames.
// It starts no goroutine.
//
//	uvarint   the length of the value
//	blocks    each a uvarint length and a zstd frame of the next BlockSize bytes, or of the rest
package compress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/isotick/isotick/internal/wire"
)

// BlockSize is the bytes in one block, which takes about half a millisecond to compress.
const BlockSize = 64 << 10

// NewEncoder returns an encoder for EncodeAll, tuned for a block at a time.
func NewEncoder() *zstd.Encoder {
	// The options are constants, so they cannot be refused.
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(BlockSize), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	return e
}

// Packer compresses blocks. The zero value is ready for use.
type Packer struct {
	frame []byte
	zstd  *zstd.Encoder
}

// AppendBlock appends one block of a value.
func (p *Packer) AppendBlock(dst, block []byte) []byte {
	if p.zstd == nil {
		p.zstd = NewEncoder()
	}
	p.frame = p.zstd.EncodeAll(block, p.frame[:0])
	return wire.AppendBytes(dst, p.frame)
}

// Append compresses data at once.
func Append(dst, data []byte) []byte {
	var p Packer
	dst = binary.AppendUvarint(dst, uint64(len(data)))
	for block := range slices.Chunk(data, BlockSize) {
		dst = p.AppendBlock(dst, block)
	}
	return dst
}

// ErrMalformed means that the data is not what a Packer writes. Like every error here, it reads as the rest of a sentence
// about the value.
var ErrMalformed = errors.New("does not unpack")

// frameMagic begins every zstd frame.
const frameMagic = "\x28\xb5\x2f\xfd"

// frameOverhead is more than a frame adds to a block that does not compress.
const frameOverhead = 256

// Source is what a value is read from.
type Source interface {
	io.Reader
	io.ByteReader
}

// Packed is a value that has been read and not yet unpacked.
type Packed struct {
	size   int
	frames [][]byte
}

// Read reads a value that unpacks to at most limit bytes, and nothing after it. It stops at the first block that does not
// look like one, so it takes little more memory than the sound part of the data.
func Read(r Source, limit int) (*Packed, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if err := checkSize(size, limit); err != nil {
		return nil, err
	}
	p := &Packed{size: int(size)}
	for left := p.size; left > 0; left -= BlockSize {
		frame, err := readFrame(r, min(left, BlockSize))
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		p.frames = append(p.frames, frame)
	}
	return p, nil
}

func checkSize(size uint64, limit int) error {
	if size > uint64(limit) {
		return fmt.Errorf("unpacks to %d MiB and the limit is %d", size>>20, limit>>20)
	}
	return nil
}

func readFrame(r Source, blockSize int) ([]byte, error) {
	length, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	if length > uint64(blockSize+frameOverhead) {
		return nil, errors.New("a block is too long")
	}
	frame := make([]byte, length)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(frame, []byte(frameMagic)) {
		return nil, errors.New("a block is not zstd")
	}
	return frame, nil
}

// Expand returns the value, if it has at most limit bytes.
func (p *Packed) Expand(limit int) ([]byte, error) {
	if err := checkSize(uint64(p.size), limit); err != nil {
		return nil, err
	}
	var u Unpacker
	out := make([]byte, 0, p.size)
	for _, frame := range p.frames {
		block, err := u.Block(frame, p.size-len(out))
		if err != nil {
			return nil, err
		}
		out = append(out, block...)
	}
	return out, nil
}

// Expand returns the value that is all of packed, if it has at most limit bytes.
func Expand(packed []byte, limit int) ([]byte, error) {
	r := bytes.NewReader(packed)
	p, err := Read(r, limit)
	if err != nil {
		return nil, err
	}
	if r.Len() > 0 {
		return nil, fmt.Errorf("%w: %d bytes follow it", ErrMalformed, r.Len())
	}
	return p.Expand(limit)
}

// Unpacker expands blocks. The zero value is ready for use.
type Unpacker struct {
	block []byte
	zstd  *zstd.Decoder
}

// Block expands the next frame of a value that has so many bytes left. The result is valid until the next call.
func (u *Unpacker) Block(frame []byte, left int) (block []byte, err error) {
	if u.zstd == nil {
		// With no stream to read, a decoder starts no goroutine and needs no Close.
		u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(BlockSize), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
		u.block = make([]byte, 0, BlockSize)
	}
	block, err = u.zstd.DecodeAll(frame, u.block)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	if len(block) != min(left, BlockSize) {
		return nil, fmt.Errorf("%w: a block has the wrong length", ErrMalformed)
	}
	return block, nil
}
