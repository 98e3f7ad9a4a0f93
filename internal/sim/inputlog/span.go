package inputlog

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// cost is an upper bound for the coded size of entry i in a span that does not begin before from.
func (l *Log) cost(i int, from int64) int {
	before, e := &l.entries[i-1], &l.entries[i]
	n := uvarintLen(uint64(e.Tick-max(from, before.Tick+1))<<2) + int(e.end-e.body)
	if len(e.Record) != l.usual || len(before.Record) != l.usual {
		n += uvarintLen(uint64(len(e.Record)))
	}
	return n
}

func uvarintLen(v uint64) int { return (bits.Len64(v|1) + 6) / 7 }

// Newest returns the earliest tick, not before from, whose span up to End takes at most room bytes.
func (l *Log) Newest(from int64, room int) int64 {
	for i := len(l.entries) - 1; i > l.first; i-- {
		e := &l.entries[i]
		if e.Tick < from {
			break
		}
		room -= l.cost(i, from)
		if room < 0 {
			return e.Tick + 1
		}
	}
	return from
}

// Oldest returns the end, not past limit, of the longest span from the given tick that takes at most room bytes.
// The span holds one change whatever its size, so that sending always makes progress.
func (l *Log) Oldest(from, limit int64, room int) int64 {
	first := l.index(from-1) + 1
	for i := first; i < len(l.entries) && l.entries[i].Tick < limit; i++ {
		e := &l.entries[i]
		room -= l.cost(i, from)
		if room < 0 && i > first {
			return e.Tick
		}
	}
	return limit
}

// AppendSpan appends the changes of the ticks from from up to end, without any that have been trimmed.
func (l *Log) AppendSpan(dst []byte, from, end int64) []byte {
	dst, _ = l.AppendSpanWithin(dst, from, end, math.MaxInt)
	return dst
}

// AppendSpanWithin is AppendSpan that gives up, and reports false, if dst would grow past a length.
func (l *Log) AppendSpanWithin(dst []byte, from, end int64, limit int) ([]byte, bool) {
	last := l.last
	if last.Tick >= end {
		last = l.At(end - 1)
	}
	kept := max(from, l.oldest)
	if last.Tick < kept {
		return dst, true
	}
	first := last
	if first.previous >= kept {
		first = &l.entries[l.index(kept-1)+1]
	}
	// Only the first change is coded against the span. The rest follow it as they are kept.
	if len(first.Record) == l.usual {
		dst = binary.AppendUvarint(dst, first.head(from)) // the usual case of appendHead, without the call
	} else {
		dst = appendHead(dst, first, from, l.usual)
	}
	rest := l.coded[first.body-l.codedFrom : last.end-l.codedFrom]
	if len(rest) > limit-len(dst) {
		return dst, false
	}
	return append(dst, rest...), true
}

// Seal ends a span that runs to the end of the log with one byte: how many of its last ticks hold no change, or 255 if
// more do. A receiver that already has the ticks before those can then skip the span. An empty span stays empty.
func (l *Log) Seal(dst []byte, from int64) []byte {
	if l.last.Tick < from {
		return dst
	}
	return append(dst, byte(min(l.end-1-l.last.Tick, 255)))
}
