package delta

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// Bits fill each byte from the lowest. A number has one of two codes, each of which begins with n, its length in bits, and ends
// with its n-1 low bits:
//
//	small   n zeros and a one; or, from n = 8 on, eight zeros and n-8 in six bits
//	wide    a zero if n is 0; or a one and n-1 in six bits
//
// A signed number is its magnitude and then, unless that is zero, a bit for its sign.
const (
	longestUnary = 8
	lengthBits   = 6
)

// Writer builds a string of bits. The zero value is empty.
type Writer struct {
	words   []uint64
	pending uint64
	count   uint // bits in pending
}

// Reset empties the writer.
func (w *Writer) Reset() { *w = Writer{words: w.words[:0]} }

// Len returns how many bits have been written.
func (w *Writer) Len() int { return len(w.words)*64 + int(w.count) }

// Bits writes a value that has at most count bits, which may be up to 64.
func (w *Writer) Bits(value uint64, count uint) {
	w.pending |= value << (w.count % 64)
	w.count += count
	if w.count >= 64 {
		w.words = append(w.words, w.pending)
		w.count -= 64
		w.pending = value >> (count - w.count)
	}
}

// Flag writes one bit.
func (w *Writer) Flag(set bool) { w.Bits(bitOf(set), 1) }

func bitOf(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// Small writes a number that is usually under a hundred.
func (w *Writer) Small(value uint64) {
	n := uint(bits.Len64(value))
	switch {
	case n == 0:
		w.Bits(1, 1)
	case n < longestUnary:
		w.Bits((withoutTop(value, n)<<1|1)<<n, 2*n)
	default:
		w.Bits(uint64(n-longestUnary)<<longestUnary, longestUnary+lengthBits)
		w.Bits(withoutTop(value, n), n-1)
	}
}

// SmallSize returns how many bits Writer.Small writes.
func SmallSize(value uint64) int {
	n := bits.Len64(value)
	if n < longestUnary {
		return max(2*n, 1)
	}
	return longestUnary + lengthBits + n - 1
}

func withoutTop(value uint64, length uint) uint64 { return value &^ (1 << (length - 1)) }

// Wide writes a number of any size.
func (w *Writer) Wide(value uint64) {
	n := uint(bits.Len64(value))
	if n == 0 {
		w.Bits(0, 1)
		return
	}
	w.Bits(uint64(n-1)<<1|1, 1+lengthBits)
	w.Bits(withoutTop(value, n), n-1)
}

// WideSize returns how many bits Writer.Wide writes.
func WideSize(value uint64) int {
	if value == 0 {
		return 1
	}
	return lengthBits + bits.Len64(value)
}

func split(value int64) (magnitude, sign uint64) {
	mask := value >> 63
	return uint64((value ^ mask) - mask), uint64(mask) & 1
}

// smallCodes holds the code of each number from -smallRange up to smallRange, with its length in the low byte.
var smallCodes = func() (codes [2 * smallRange]uint32) {
	for i := range codes {
		var w Writer
		w.signed(int64(i-smallRange), false)
		codes[i] = uint32(w.pending)<<8 | uint32(w.count)
	}
	return codes
}()

const smallRange = 64

// Signed writes a number with its sign, in either code.
func (w *Writer) Signed(value int64, wide bool) {
	if at := uint64(value + smallRange); at < 2*smallRange && !wide {
		w.Bits(uint64(smallCodes[at]>>8), uint(smallCodes[at]&0xff))
		return
	}
	w.signed(value, wide)
}

func (w *Writer) signed(value int64, wide bool) {
	magnitude, sign := split(value)
	if wide {
		w.Wide(magnitude)
	} else {
		w.Small(magnitude)
	}
	if magnitude != 0 {
		w.Bits(sign, 1)
	}
}

// Text writes some bytes, without their length.
func (w *Writer) Text(text string) {
	for i := range len(text) {
		w.Bits(uint64(text[i]), 8)
	}
}

func (w *Writer) word(i int) uint64 {
	if i < len(w.words) {
		return w.words[i]
	}
	return w.pending
}

// Copy writes the bits of another writer from one position up to end.
func (w *Writer) Copy(from *Writer, at, end int) {
	for at < end {
		skip := at % 64
		count := min(end-at, 64-skip)
		w.Bits(from.word(at/64)>>skip&(1<<count-1), uint(count))
		at += count
	}
}

// Append appends the bits, and zeros up to a whole byte.
func (w *Writer) Append(b []byte) []byte {
	for _, word := range w.words {
		b = binary.LittleEndian.AppendUint64(b, word)
	}
	end := len(b) + int(w.count+7)/8
	return binary.LittleEndian.AppendUint64(b, w.pending)[:end]
}

// ErrMalformed is the error for a snapshot that no server writes.
var ErrMalformed = errors.New("the snapshot is cut short, or holds a number that is out of range")

// Reader reads what a Writer has written. After an error it reads zeros.
type Reader struct {
	data []byte
	at   int64 // in bits
	err  error
}

// NewReader returns a reader at the first bit.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Fail notes an error, unless there is one.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.data, r.at = nil, 0
}

// Left returns how many bits are yet to be read.
func (r *Reader) Left() int64 { return int64(len(r.data))*8 - r.at }

// peek returns at least the next 56 bits, with zeros past the end.
func (r *Reader) peek() uint64 {
	rest := r.data[r.at/8:]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (r.at % 8)
	}
	var padded [8]byte
	copy(padded[:], rest)
	return binary.LittleEndian.Uint64(padded[:]) >> (r.at % 8)
}

// Bits reads up to 64 bits.
func (r *Reader) Bits(count uint) uint64 {
	if count > 56 {
		low := r.Bits(32)
		return low | r.Bits(count-32)<<32
	}
	if int64(count) > r.Left() {
		r.Fail(ErrMalformed)
		return 0
	}
	value := r.peek() & (1<<count - 1)
	r.at += int64(count)
	return value
}

// Flag reads one bit.
func (r *Reader) Flag() bool { return r.Bits(1) == 1 }

// Small reads what Writer.Small has written.
func (r *Reader) Small() uint64 {
	n := uint(bits.TrailingZeros64(r.peek()))
	if n < longestUnary {
		r.Bits(n + 1)
	} else {
		n = longestUnary + uint(r.Bits(longestUnary+lengthBits)>>longestUnary)
	}
	return r.number(n)
}

// Wide reads what Writer.Wide has written.
func (r *Reader) Wide() uint64 {
	if !r.Flag() {
		return 0
	}
	return r.number(uint(r.Bits(lengthBits)) + 1)
}

func (r *Reader) number(length uint) uint64 {
	if length > 64 {
		r.Fail(ErrMalformed)
	}
	if length == 0 || r.err != nil {
		return 0
	}
	return 1<<(length-1) | r.Bits(length-1)
}

// Signed reads what Writer.Signed has written.
func (r *Reader) Signed(wide bool) int64 {
	var magnitude uint64
	if wide {
		magnitude = r.Wide()
	} else {
		magnitude = r.Small()
	}
	if magnitude != 0 && r.Flag() {
		return -int64(magnitude)
	}
	return int64(magnitude)
}

// AtMost returns a number that has been read, and fails if it is past a limit.
func (r *Reader) AtMost(value uint64, limit int64) int64 {
	if limit < 0 || value > uint64(limit) {
		r.Fail(ErrMalformed)
		return 0
	}
	return int64(value)
}

// Count reads a small number that is at most limit.
func (r *Reader) Count(limit int) int { return int(r.AtMost(r.Small(), int64(limit))) }

// AppendText reads so many bytes, and appends them.
func (r *Reader) AppendText(b []byte, size int) []byte {
	for range r.AtMost(uint64(size), r.Left()/8) {
		b = append(b, byte(r.Bits(8)))
	}
	return b
}
