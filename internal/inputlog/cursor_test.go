package inputlog_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/isotick/isotick/internal/inputlog"
)

func held(values ...byte) (records [][]byte) {
	for _, v := range values {
		records = append(records, []byte{v, 0, 0, 0})
	}
	return records
}

func TestCursorHoldsOnlyItsOwnEntry(t *testing.T) {
	records := held(0, 1, 1, 2, 1, 1, 1, 3)
	for end := range records {
		for at := range int64(end + 2) {
			l := logOf(records[:end]...)
			var c inputlog.Cursor
			if l.Holds(&c, at) {
				t.Fatal("the zero cursor holds a tick")
			}
			record := bytes.Clone(l.Seek(&c, at).Record)
			if !l.Holds(&c, at) {
				t.Errorf("in %d ticks, it does not hold its own tick, %d", end, at)
			}
			for _, next := range records[end:] {
				l.Append(next)
				for tick := range int64(10) {
					if l.Holds(&c, tick) && !bytes.Equal(l.At(tick).Record, record) {
						t.Errorf("set on tick %d of %d, it holds tick %d of %d", at, end, tick, l.End())
					}
				}
			}
		}
	}
}

func TestSealedSpansMergeFromAnyPoint(t *testing.T) {
	records := held(append([]byte{0, 1, 1, 2}, bytes.Repeat([]byte{3}, 300)...)...)
	for _, end := range []int{1, 3, 5, 6, 260, 261, len(records)} {
		sender := logOf(records[:end]...)
		for from := range int64(min(end, 7)) {
			span := sender.Seal(sender.AppendSpan(nil, from, int64(end)), from)
			for has := range min(end, 7) {
				l := logOf(records[:has]...)
				if err := l.MergeSealed(from, int64(end), span, rules{}); int64(has) >= from && err == nil {
					holds(t, l, 0, records[:end])
				} else if int64(has) >= from || !errors.Is(err, inputlog.ErrGap) {
					t.Errorf("ticks %d to %d onto %d: %v", from, end, has, err)
				}
			}
		}
	}
}
