package ledger

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/wire"
)

// A tick's entry holds only the seats whose inputs change:
//
//	byte      Tick or LastTick, and in the high four bits a number k
//	uvarint   how many seats change
//	bits      for each, the seats skipped before it in a Rice code: that number >> k as so many ones, a zero, and its low k bits
//	...       for each, its input as a delta from the held part of its last
//	3 bytes   of the hash chains after the tick, or 8 after the last tick
//
// Bits fill each byte from the lowest. With one seat in six changing, naming a seat takes four bits.

const (
	checkSize, lastCheckSize = 3, 8
	// MaxEntry is the most bytes in one entry.
	MaxEntry = 16 << 20
)

// Check is what a tick's entry says of the hash chains after it. A difference stays in the chains, so one that a short
// check misses shows on the next tick.
type Check uint64

// CheckOf returns the check of the chains after a tick.
func CheckOf(chains hashchain.Chains, last bool) Check {
	whole := hashchain.Link(chains.State, chains.Inputs)
	if last {
		return Check(whole)
	}
	return Check(whole >> (64 - 8*checkSize))
}

// AppendTick appends the entry of the next tick, up to its check. It comes before Play.
func (l *Ledger) AppendTick(b []byte, changes []Change) []byte {
	k := 0
	if len(changes) > 0 {
		meanSkip := (changes[len(changes)-1].Seat + 1 - len(changes)) / len(changes)
		k = max(bits.Len(uint(meanSkip))-1, 0)
	}
	b = append(b, byte(Tick)|byte(k)<<kindBits)
	b = binary.AppendUvarint(b, uint64(len(changes)))
	w := bitWriter{out: b}
	next := 0
	for _, c := range changes {
		w.rice(c.Seat-next, k)
		next = c.Seat + 1
	}
	b = w.out
	for _, c := range changes {
		b = AppendDelta(b, l.inputs.Format(), l.held[c.Seat], c.Input)
	}
	return b
}

// SealTick completes an entry that AppendTick has begun, once its tick has been run.
func (l *Ledger) SealTick(entry []byte, chains hashchain.Chains, last bool) []byte {
	size := len(entry) + checkSize
	if last {
		entry[0] |= byte(LastTick)
		size = len(entry) + lastCheckSize
		l.Ended = true
	}
	return binary.LittleEndian.AppendUint64(entry, uint64(CheckOf(chains, last)))[:size]
}

// TickReader reads the entries of ticks into memory that it reuses.
type TickReader struct {
	changes []Change
	inputs  []byte
}

var errInput = errors.New("an input does not decode, or is of an absent seat")

// Read reads the entry of a ledger's next tick. The changes are valid until the next call.
func (t *TickReader) Read(l *Ledger, entry []byte) ([]Change, Check, error) {
	r := wire.NewReader(entry)
	k := int(r.Byte() >> kindBits)
	t.readSeats(&r, k, l)
	t.inputs = t.inputs[:0]
	format := l.inputs.Format()
	for i := range t.changes {
		c := &t.changes[i]
		start := len(t.inputs)
		t.inputs = ReadDelta(t.inputs, &r, format, l.held[c.Seat])
		c.Input = t.inputs[start:]
		if r.Err() != nil || !format.Allows(c.Input) {
			r.Fail(errInput)
			break
		}
	}
	size := checkSize
	if KindOf(entry) == LastTick {
		size = lastCheckSize
	}
	var check [8]byte
	copy(check[:], r.Take(size))
	if err := r.Finish(); err != nil {
		return nil, 0, err
	}
	l.Ended = size == lastCheckSize
	return t.changes, Check(binary.LittleEndian.Uint64(check[:])), nil
}

func (t *TickReader) readSeats(r *wire.Reader, k int, l *Ledger) {
	t.changes = t.changes[:0]
	count := r.Count(len(l.held))
	skips := bitReader{in: r}
	next := 0
	for range count {
		seat := next + skips.rice(k, len(l.held))
		if r.Err() != nil || !l.Present.Has(seat) {
			r.Fail(errInput)
			return
		}
		t.changes = append(t.changes, Change{Seat: seat})
		next = seat + 1
	}
}

type bitWriter struct {
	out  []byte
	free int // bits in the last byte
}

func (w *bitWriter) bit(value int) {
	if w.free == 0 {
		w.out = append(w.out, 0)
		w.free = 8
	}
	w.out[len(w.out)-1] |= byte(value) << (8 - w.free)
	w.free--
}

func (w *bitWriter) rice(number, k int) {
	for range number >> k {
		w.bit(1)
	}
	w.bit(0)
	for i := range k {
		w.bit(number >> i & 1)
	}
}

type bitReader struct {
	in   *wire.Reader
	bits byte
	left int
}

func (r *bitReader) bit() int {
	if r.left == 0 {
		r.bits, r.left = r.in.Byte(), 8
	}
	value := int(r.bits & 1)
	r.bits >>= 1
	r.left--
	return value
}

// rice reads a number. It gives up once the number is past limit.
func (r *bitReader) rice(k, limit int) int {
	number := 0
	for number <= limit && r.bit() == 1 {
		number += 1 << k
	}
	for i := range k {
		number |= r.bit() << i
	}
	return number
}
