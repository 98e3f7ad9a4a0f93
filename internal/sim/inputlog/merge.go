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

// MergeSealed is Merge for a span that [Log.Seal] has ended.
func (l *Log) MergeSealed(from, end int64, span []byte, rules Rules) error {
	steadyFrom := from // the span holds no change from this tick on
	if n := len(span) - 1; n >= 0 {
		steadyFrom = end - int64(span[n])
		span = span[:n]
	}
	if from <= l.end && steadyFrom <= l.end {
		l.end = max(l.end, end)
		return nil
	}
	return l.Merge(from, end, span, rules)
}

// Merge adds the part of a span that the log lacks. On an error the log is unchanged.
func (l *Log) Merge(from, end int64, span []byte, rules Rules) error {
	if end <= l.end {
		return nil
	}
	if from > l.end {
		return ErrGap
	}
	before := l.extent()
	if err := l.merge(from, end, span, rules); err != nil {
		l.truncate(before)
		return err
	}
	l.end = end
	if len(l.entries) > before.entries {
		l.changed(l.entries[before.entries].Tick)
	}
	return nil
}

// extent is how much a log holds, so that a merge that fails can be undone.
type extent struct{ entries, size, records, coded int }

func (l *Log) extent() extent {
	return extent{entries: len(l.entries), size: l.size, records: len(l.records), coded: len(l.coded)}
}

func (l *Log) truncate(to extent) {
	clear(l.entries[to.entries:]) // or the removed entries would keep the buffer of records alive after it is replaced
	l.entries = l.entries[:to.entries]
	l.last = &l.entries[to.entries-1]
	l.size = to.size
	l.records = l.records[:to.records]
	l.coded = l.coded[:to.coded]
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
			skipBody(&r, m, size)
			continue
		}
		before, body := l.last.Record, span[len(span)-r.Len():]
		record := l.readRecord(&r, m, size)
		if r.Err() != nil {
			break
		}
		// No sender codes a change that changes nothing, and NextChange relies on there being none.
		if bytes.Equal(record, before) || !rules.Valid(record) {
			return ErrRecord
		}
		l.push(tick, record, m&masked, body[:len(body)-r.Len()])
	}
	return r.Err()
}

// readRecord reads the body of the change that follows the log's last record. The result is valid until the next call.
func (l *Log) readRecord(r *wire.Reader, m mode, size int) []byte {
	if m&masked == 0 {
		return r.Take(size)
	}
	before := l.last.Record
	l.scratch = append(l.scratch[:0], before[:min(size, len(before))]...)
	l.scratch = append(l.scratch, make([]byte, size-len(l.scratch))...)
	decodeMasked(r, size, l.scratch)
	return l.scratch
}
