package inputlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/isotick/isotick/internal/wire"
)

// A span of ticks travels as its changes, oldest first. The message around it says where the span begins and ends.
//
//	uvarint   gap<<2 | mode     gap: ticks since the change before, less one; or since the span began
//	uvarint   length            with resized: it is not that of the change before in the span, or the usual one
//	body      without masked:   the record
//	          with masked:      for each 8 bytes of the record, a mask of the bytes that differ from the record before
//	                            (zeros past its end), then those bytes. A zero mask is followed by a uvarint: the number
//	                            of further groups that are unchanged too.
type mode uint8

const (
	masked mode = 1 << iota
	resized
)

// The ways in which Merge refuses a span.
var (
	ErrGap    = errors.New("the span begins after the end of the log")
	ErrRecord = errors.New("a record is not valid")
)

func encodeDelta(dst, before, record []byte) (mode, []byte) {
	body := len(dst)
	for at := 0; at < len(record) && len(dst)-body < len(record); {
		mask := groupMask(before, record, at)
		dst = append(dst, mask)
		for rest := mask; rest != 0; rest &= rest - 1 {
			dst = append(dst, record[at+bits.TrailingZeros8(rest)])
		}
		if at += 8; mask == 0 {
			var same uint64
			for ; at < len(record) && groupMask(before, record, at) == 0; at += 8 {
				same++
			}
			dst = binary.AppendUvarint(dst, same)
		}
	}
	if len(dst)-body < len(record) {
		return masked, dst
	}
	return 0, append(dst[:body], record...)
}

func groupMask(before, record []byte, at int) (mask byte) {
	for i := at; i < min(at+8, len(record)); i++ {
		var old byte
		if i < len(before) {
			old = before[i]
		}
		if record[i] != old {
			mask |= 1 << (i - at)
		}
	}
	return mask
}

// decodeDelta reads one body for a record of size bytes. With a nil record it only skips.
func decodeDelta(r *wire.Reader, m mode, size int, record []byte) {
	if m&masked == 0 {
		copy(record, r.Take(size))
		return
	}
	for at := 0; at < size && r.Err() == nil; at += 8 {
		mask := r.Byte()
		if mask == 0 {
			at += 8 * r.Count((size-at-1)/8)
		}
		for ; mask != 0; mask &= mask - 1 {
			i, b := at+bits.TrailingZeros8(mask), r.Byte()
			if i >= size {
				r.Fail(wire.ErrRange)
			} else if record != nil {
				record[i] = b
			}
		}
	}
}

// cost is an upper bound for the coded size of entry i in a span that does not begin before from.
func (l *Log) cost(i int, from int64) int {
	before, e := l.entries.At(i-1), l.entries.At(i)
	n := uvarintLen(uint64(e.Tick-max(from, before.Tick+1))<<2) + len(e.delta)
	if len(e.Record) != l.usual || len(before.Record) != l.usual {
		n += uvarintLen(uint64(len(e.Record)))
	}
	return n
}

func uvarintLen(v uint64) int { return (bits.Len64(v|1) + 6) / 7 }

// Newest returns the earliest tick, not before from, whose span up to End takes at most room bytes.
func (l *Log) Newest(from int64, room int) int64 {
	for i := l.entries.Len() - 1; i > 0; i-- {
		e := l.entries.At(i)
		if e.Tick < from {
			break
		}
		if room -= l.cost(i, from); room < 0 {
			return e.Tick + 1
		}
	}
	return from
}

// Oldest returns the end, not past limit, of the longest span from the given tick that takes at most room bytes.
// The span holds one change whatever its size, so that sending always makes progress.
func (l *Log) Oldest(from, limit int64, room int) int64 {
	first := l.index(from-1) + 1
	for i := first; i < l.entries.Len() && l.entries.At(i).Tick < limit; i++ {
		e := l.entries.At(i)
		if room -= l.cost(i, from); room < 0 && i > first {
			return e.Tick
		}
	}
	return limit
}

// AppendSpan appends the changes of the ticks from from up to end.
func (l *Log) AppendSpan(dst []byte, from, end int64) []byte {
	dst, _ = l.AppendSpanWithin(dst, from, end, math.MaxInt)
	return dst
}

// AppendSpanWithin is AppendSpan that gives up, and reports false, if dst would grow past a length.
func (l *Log) AppendSpanWithin(dst []byte, from, end int64, limit int) ([]byte, bool) {
	if l.last.Tick < from {
		return dst, true
	}
	size, i := l.usual, l.entries.Len()-1
	for near := i - 4; i > 0 && l.entries.At(i-1).Tick >= from; i-- {
		if i == near {
			i = l.index(from-1) + 1
			break
		}
	}
	for ; i < l.entries.Len(); i++ {
		e := l.entries.At(i)
		if e.Tick >= end {
			break
		}
		if head := uint64(e.Tick-from)<<2 | uint64(e.mode); len(e.Record) == size {
			dst = binary.AppendUvarint(dst, head)
		} else {
			size = len(e.Record)
			dst = binary.AppendUvarint(binary.AppendUvarint(dst, head|uint64(resized)), uint64(size))
		}
		if len(e.delta) > limit-len(dst) {
			return dst, false
		}
		if len(e.delta) > 4 {
			dst = append(dst, e.delta...)
		} else {
			for _, b := range e.delta { //nolint:staticcheck // a call of memmove costs more
				dst = append(dst, b)
			}
		}
		from = e.Tick + 1
	}
	return dst, true
}

// Seal ends a span that runs to the end of the log, if it is not empty, with the number of last ticks that hold no change.
// A receiver that has had the rest then need not read it.
func (l *Log) Seal(dst []byte, from int64) []byte {
	if l.last.Tick < from {
		return dst
	}
	return append(dst, byte(min(l.end-1-l.last.Tick, 255)))
}

// MergeSealed is Merge for such a span.
func (l *Log) MergeSealed(from, end int64, span []byte, rules Rules) error {
	n := len(span) - 1
	if from <= l.end && (n < 0 || end-int64(span[n]) <= l.end) {
		l.end = max(l.end, end)
		return nil
	}
	return l.Merge(from, end, span[:max(n, 0)], rules)
}

// Rules say which records a log accepts from the network.
type Rules interface {
	MaxRecord() int
	Valid(record []byte) bool
}

// Merge adds the part of a span that the log lacks. On an error the log is unchanged.
func (l *Log) Merge(from, end int64, span []byte, rules Rules) error {
	if end <= l.end {
		return nil
	}
	if from > l.end {
		return ErrGap
	}
	count, size := l.entries.Len(), l.size
	if err := l.merge(from, end, span, rules); err != nil {
		l.entries.Truncate(count)
		l.size, l.last = size, l.entries.Back()
		return err
	}
	l.end = end
	return nil
}

func (l *Log) merge(from, end int64, span []byte, rules Rules) error {
	r := wire.NewReader(span)
	size := l.usual
	for r.Len() > 0 {
		head := r.Uvarint()
		if head>>2 >= uint64(end-from) {
			return wire.ErrRange
		}
		tick, m := from+int64(head>>2), mode(head&3)
		from = tick + 1
		if m&resized != 0 {
			size = r.Count(rules.MaxRecord())
		}
		if tick < l.end {
			decodeDelta(&r, m, size, nil)
			continue
		}
		before, body := l.last.Record, span[len(span)-r.Len():]
		l.scratch = append(l.scratch[:0], before[:min(size, len(before))]...)
		l.scratch = append(l.scratch, make([]byte, size-len(l.scratch))...)
		if decodeDelta(&r, m, size, l.scratch); r.Err() != nil {
			break
		}
		// No sender codes a change that changes nothing, and NextChange relies on there being none.
		if bytes.Equal(l.scratch, before) || !rules.Valid(l.scratch) {
			return ErrRecord
		}
		e := l.push(tick, l.scratch)
		e.mode, e.delta = m&masked, append(e.delta[:0], body[:len(body)-r.Len()]...)
	}
	return r.Err()
}
