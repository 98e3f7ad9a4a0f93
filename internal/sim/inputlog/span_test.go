package inputlog_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/isotick/isotick/internal/sim/inputlog"
)

func held(values ...byte) (records [][]byte) {
	for _, v := range values {
		records = append(records, []byte{v, 0, 0, 0})
	}
	return records
}

func TestRunEndsAtTheNextChange(t *testing.T) {
	l := logOf(held(0, 1, 1, 2, 1, 1)...)
	for tick, want := range []int64{1, 3, 3, 4, math.MaxInt64, math.MaxInt64, math.MaxInt64} {
		if entry, until := l.Run(int64(tick)); entry != l.At(int64(tick)) || until != want {
			t.Errorf("tick %d has the entry of tick %d until %d, want until %d", tick, entry.Tick, until, want)
		}
	}
	l.Trim(6)
	if entry, until := l.Run(0); entry.Tick != 4 || until != math.MaxInt64 {
		t.Errorf("a trimmed tick has the entry of tick %d until %d", entry.Tick, until)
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
