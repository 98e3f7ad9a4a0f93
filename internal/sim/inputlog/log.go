// Package inputlog holds what one peer played: one opaque record for each tick. Only the ticks on which the record
// changes take memory or bytes on the wire, so a held button and an idle tick are free.
package inputlog

import (
	"bytes"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Entry is a record and the tick from which it holds.
type Entry struct {
	Tick   int64
	Record []byte
	Hash   uint64 // of Record

	previous  int64 // the Tick of the entry before
	mode      mode
	body, end int64 // where its body lies in the log's coded changes
}

// Log is an append-only sequence of records.
type Log struct {
	// The entry at first holds the record before the oldest tick that is kept. Those before it wait to be compacted away.
	entries     []Entry
	first       int
	last        *Entry
	oldest, end int64 // the first tick whose change is kept, and the first without a record
	size        int
	usual       int
	scratch     []byte

	records []byte // those of the entries, end to end
	// coded holds the changes as one span, since each is coded once and sent many times. It begins at the offset codedFrom.
	coded     []byte
	codedFrom int64

	// OnChange, if set, is called by each Append or Merge that adds a change, with the tick of the first one.
	OnChange func(tick int64)
}

// New returns a log whose first tick is start. Until a record comes, At answers with before. A record of
// the usual length travels without its length, so both ends must give the same number.
func New(start int64, before []byte, usual int) *Log {
	l := &Log{oldest: start, end: start, size: len(before), usual: usual}
	l.entries = []Entry{{Tick: start - 1, Record: l.store(before), Hash: xxhash.Sum64(before)}}
	l.last = &l.entries[0]
	return l
}

// End returns the first tick without a record.
func (l *Log) End() int64 { return l.end }

// Size returns the bytes of the records that are kept.
func (l *Log) Size() int { return l.size }

// Append adds the record of tick End and does not keep the slice.
func (l *Log) Append(record []byte) {
	if !bytes.Equal(record, l.last.Record) {
		l.appendChange(record)
	}
	l.end++
}

func (l *Log) appendChange(record []byte) {
	m, body := encodeDelta(&l.scratch, l.last.Record, record)
	l.push(l.end, record, m, body)
	l.changed(l.end)
}

func (l *Log) changed(tick int64) {
	if l.OnChange != nil {
		l.OnChange(tick)
	}
}

func (l *Log) push(tick int64, record []byte, m mode, body []byte) {
	previous, previousSize := l.last.Tick, len(l.last.Record)
	stored := l.store(record)
	hash := xxhash.Sum64(record)
	// The entry is filled in place, which is faster than building it on the stack and copying it.
	l.entries = append(l.entries, Entry{})
	e := &l.entries[len(l.entries)-1]
	e.Tick, e.previous = tick, previous
	e.Record, e.Hash = stored, hash
	e.mode = m
	l.last = e
	l.size += len(record)

	l.coded = appendHead(l.coded, e, previous+1, previousSize)
	e.body = l.codedFrom + int64(len(l.coded))
	l.coded = append(l.coded, body...)
	e.end = l.codedFrom + int64(len(l.coded))
}

func (l *Log) store(record []byte) []byte {
	from, room := len(l.records), cap(l.records)
	l.records = append(l.records, record...)
	if len(l.records) > room {
		l.repoint() // or the entries would keep the old buffer alive
	}
	return slices.Clip(l.records[from:])
}

// repoint makes the entries point into l.records again, after the records have moved.
func (l *Log) repoint() {
	rest := l.records
	for i := range l.entries {
		e := &l.entries[i]
		n := len(e.Record)
		e.Record = rest[:n:n]
		rest = rest[n:]
	}
}

// At returns the entry that holds on tick t, and past End the last one. It is valid until the log changes.
func (l *Log) At(t int64) *Entry {
	if l.last.Tick <= t {
		return l.last
	}
	return &l.entries[l.index(t)]
}

// Run returns what At does, and the tick of the next change, or math.MaxInt64 if the log holds none.
func (l *Log) Run(t int64) (e *Entry, until int64) {
	if l.last.Tick <= t {
		return l.last, math.MaxInt64
	}
	i := l.index(t)
	if i+1 == len(l.entries) {
		return l.last, math.MaxInt64 // t is before the only entry that is kept
	}
	return &l.entries[i], l.entries[i+1].Tick
}

// index returns the position of the entry that holds on tick t.
func (l *Log) index(t int64) int {
	entries := l.entries
	lo, hi := l.first, len(entries)-1
	for near := max(hi-4, lo); hi > near; hi-- { // most questions are about the last few ticks
		if entries[hi].Tick <= t {
			return hi
		}
	}
	for lo < hi {
		if mid := (lo + hi + 1) >> 1; entries[mid].Tick <= t {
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
	return l.entries[l.index(t-1)+1].Tick
}

// Trim forgets what only ticks before t need.
func (l *Log) Trim(t int64) {
	for ; l.first+1 < len(l.entries) && l.entries[l.first+1].Tick < t; l.first++ {
		l.size -= len(l.entries[l.first].Record)
	}
	l.oldest = l.entries[l.first].Tick + 1
	// Moving what is left only when it is the smaller part keeps the cost in step with what was added.
	if 2*l.first > len(l.entries) || len(l.records) > 2*l.size || oversized(l.records, l.size) {
		l.compact()
	}
}

func (l *Log) compact() {
	l.entries = slices.Delete(l.entries, 0, l.first)
	l.first = 0
	l.last = &l.entries[len(l.entries)-1]
	l.records = keepLast(l.records, l.size)
	l.repoint()
	l.codedFrom = l.entries[0].end
	l.coded = keepLast(l.coded, int(l.last.end-l.codedFrom))
}

// oversized reports whether a buffer is far too large for n bytes. A rare burst of large records, or a span of them that
// was refused, must not pin it for good.
func oversized(buffer []byte, n int) bool { return cap(buffer)/8 > n+32<<10 }

// keepLast moves the last n bytes of a buffer to its front.
func keepLast(buffer []byte, n int) []byte {
	room := buffer[:0]
	if oversized(buffer, n) {
		room = make([]byte, 0, 2*n)
	}
	return append(room, buffer[len(buffer)-n:]...)
}
