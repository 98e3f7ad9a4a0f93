// Package inputlog holds what one peer played: one opaque record for each tick. Only the ticks on which the record
// changes take memory or bytes on the wire, so a held button and an idle tick are free.
package inputlog

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/deque"
)

// Entry is a record and the tick from which it holds.
type Entry struct {
	Tick   int64
	Record []byte
	Hash   uint64 // of Record

	mode  mode
	delta []byte // Record, coded against the entry before; coded once and sent many times
}

// Log is an append-only sequence of records.
type Log struct {
	entries deque.Deque[Entry] // never empty: the first holds the record before the oldest tick that is kept
	last    *Entry
	end     int64
	size    int
	usual   int
	scratch []byte
}

// New returns a log whose first tick is start. Until a record comes, At answers with before. Records of
// the usual length travel without it, so both ends must give the same number.
func New(start int64, before []byte, usual int) *Log {
	l := &Log{end: start, size: len(before), usual: usual}
	l.last = l.entries.Push()
	*l.last = Entry{Tick: start - 1, Record: bytes.Clone(before), Hash: xxhash.Sum64(before)}
	return l
}

// End returns the first tick without a record.
func (l *Log) End() int64 { return l.end }

// Size returns the bytes of the records that are kept.
func (l *Log) Size() int { return l.size }

// Append adds the record of tick End and does not keep the slice.
func (l *Log) Append(record []byte) {
	if last := l.last.Record; !bytes.Equal(record, last) {
		e := l.push(l.end, record)
		e.mode, e.delta = encodeDelta(e.delta[:0], last, record)
	}
	l.end++
}

func (l *Log) push(tick int64, record []byte) *Entry {
	e := l.entries.Push()
	e.Tick, e.Record, e.Hash = tick, append(e.Record[:0], record...), xxhash.Sum64(record)
	l.size, l.last = l.size+len(record), e
	return e
}

// At returns the entry that holds on tick t, and past End the last one. It is valid until the log changes.
func (l *Log) At(t int64) *Entry {
	if l.last.Tick <= t {
		return l.last
	}
	return l.find(t)
}

//go:noinline
func (l *Log) find(t int64) *Entry { return l.entries.At(l.index(t)) }

// Cursor remembers for which ticks one entry holds, so that the next question need not search. The zero value holds none.
type Cursor struct {
	from, end int64
	set       bool
}

// Holds reports whether the entry that Seek last gave is that of tick t.
func (l *Log) Holds(c *Cursor, t int64) bool {
	return c.set && t >= c.from && (t < c.end || l.last.Tick == c.from)
}

// Seek is At that sets a cursor.
func (l *Log) Seek(c *Cursor, t int64) *Entry {
	i := l.index(t)
	e := l.entries.At(i)
	if c.from, c.end, c.set = e.Tick, l.end, true; e != l.last {
		c.end = l.entries.At(i + 1).Tick
	}
	return e
}

func (l *Log) index(t int64) int {
	lo, hi := 0, l.entries.Len()-1
	for near := max(hi-3, 0); hi > near; hi-- { // most questions are about the last few ticks
		if l.entries.At(hi).Tick <= t {
			return hi
		}
	}
	for lo < hi {
		if mid := (lo + hi + 1) >> 1; l.entries.At(mid).Tick <= t {
			lo = mid
		} else {
			hi = mid - 1
		}
	}
	return lo
}

// NextChange returns the first tick at or after t whose record differs from the one before, or End.
func (l *Log) NextChange(t int64) int64 {
	if l.last.Tick < t {
		return l.end
	}
	return l.entries.At(l.index(t-1) + 1).Tick
}

// Trim forgets what only ticks before t need.
func (l *Log) Trim(t int64) {
	const keptBuffer = 1024 // a rare large record must not pin its buffer in every slot of the ring
	for l.entries.Len() > 1 && l.entries.At(1).Tick < t {
		e := l.entries.At(0)
		l.size -= len(e.Record)
		if cap(e.Record) > keptBuffer && len(l.entries.At(1).Record) <= keptBuffer {
			*e = Entry{}
		}
		l.entries.DropFront(1)
	}
}
