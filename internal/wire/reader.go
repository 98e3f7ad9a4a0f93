// Package wire reads untrusted bytes without going out of bounds. Writers use encoding/binary's Append functions.
package wire

import (
	"encoding/binary"
	"errors"
)

// The ways in which a read fails.
var (
	ErrShort    = errors.New("the data ends too soon")
	ErrVarint   = errors.New("a number is too long")
	ErrRange    = errors.New("a count is larger than its limit")
	ErrTrailing = errors.New("bytes are left over at the end")
)

// Reader consumes a byte slice. The first failure sticks and every later read returns zero, so a caller reads a whole
// layout and checks once. Fixed-width numbers are little endian.
type Reader struct {
	data []byte
	err  error
}

// NewReader reads data, which it does not copy.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Len returns the number of bytes that remain.
func (r *Reader) Len() int { return len(r.data) }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// Fail records err, unless a failure came before it, and discards the rest.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data = nil
}

// Finish returns the first failure, or ErrTrailing if bytes remain.
func (r *Reader) Finish() error {
	if len(r.data) > 0 {
		r.Fail(ErrTrailing)
	}
	return r.err
}

// Take returns the next n bytes without copying them.
func (r *Reader) Take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.Fail(ErrShort)
		return nil
	}
	b := r.data[:n:n]
	r.data = r.data[n:]
	return b
}

// Rest returns all that remains without copying it.
func (r *Reader) Rest() []byte { return r.Take(len(r.data)) }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if len(r.data) == 0 {
		r.Fail(ErrShort)
		return 0
	}
	b := r.data[0]
	r.data = r.data[1:]
	return b
}

// Uint16 reads two bytes.
func (r *Reader) Uint16() uint16 {
	if b := r.Take(2); b != nil {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

// Uint32 reads four bytes.
func (r *Reader) Uint32() uint32 {
	if b := r.Take(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// Uint64 reads eight bytes.
func (r *Reader) Uint64() uint64 {
	if b := r.Take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Uvarint reads what binary.AppendUvarint wrote.
func (r *Reader) Uvarint() uint64 {
	if len(r.data) > 0 && r.data[0] < 0x80 {
		v := r.data[0]
		r.data = r.data[1:]
		return uint64(v)
	}
	v, n := binary.Uvarint(r.data)
	switch {
	case n == 0:
		r.Fail(ErrShort)
	case n < 0:
		r.Fail(ErrVarint)
	default:
		r.data = r.data[n:]
	}
	return v
}

// Varint reads what binary.AppendVarint wrote.
func (r *Reader) Varint() int64 {
	u := r.Uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// Count reads a uvarint that is at most limit.
func (r *Reader) Count(limit int) int {
	v := r.Uvarint()
	if limit < 0 || v > uint64(limit) {
		r.Fail(ErrRange)
		return 0
	}
	return int(v)
}

// Tick reads a uvarint that is small enough for arithmetic on it never to overflow.
func (r *Reader) Tick() int64 {
	v := r.Uvarint()
	if v > MaxTick {
		r.Fail(ErrRange)
		return 0
	}
	return int64(v)
}

// MaxTick is the largest tick in any message or file: 34 years at 1,000 ticks a second.
const MaxTick = 1 << 40

// Bytes reads what AppendBytes wrote, at most limit bytes long, without copying it.
func (r *Reader) Bytes(limit int) []byte { return r.Take(r.Count(limit)) }

// Text reads what AppendBytes wrote, at most limit bytes long.
func (r *Reader) Text(limit int) string { return string(r.Bytes(limit)) }
