package inputlog

import (
	"bytes"
	"errors"

	"github.com/isotick/isotick/internal/wire"
)

// The ways in which Merge refuses a span.
var (
	ErrGap    = errors.New("the span begins after the end of the log")
	ErrRecord = errors.New("a record is not valid")
)

// Rules say which records a log accepts from the network.
type Rules interface {
	MaxRecord() int
	Valid(record []byte) bool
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

// Merge adds the part of a span that the log lacks. On an error the log is unchanged.
func (l *Log) Merge(from, end int64, span []byte, rules Rules) error {
	if end <= l.end {
		return nil
	}
	if from > l.end {
		return ErrGap
	}
	count, size, records, coded := len(l.entries), l.size, len(l.records), len(l.coded)
	if err := l.merge(from, end, span, rules); err != nil {
		clear(l.entries[count:]) // or they would keep the buffer alive after it is replaced
		l.entries, l.records = l.entries[:count], l.records[:records]
		l.size, l.last, l.coded = size, &l.entries[count-1], l.coded[:coded]
		return err
	}
	if l.end = end; len(l.entries) > count {
		l.changed(l.entries[count].Tick)
	}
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
		l.push(tick, l.scratch, m&masked, body[:len(body)-r.Len()])
	}
	return r.Err()
}
