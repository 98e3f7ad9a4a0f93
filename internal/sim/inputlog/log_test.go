package inputlog_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/sim/inputlog"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const usual, largest, poison = 4, 300, 0xff

type rules struct{}

func (rules) MaxRecord() int           { return largest }
func (rules) Valid(record []byte) bool { return !bytes.Contains(record, []byte{poison}) }

func logOf(records ...[]byte) *inputlog.Log {
	l := inputlog.New(0, make([]byte, usual), usual)
	for _, r := range records {
		l.Append(r)
	}
	return l
}

// holds checks the ticks of l from the given one on against a plain slice.
func holds(t *testing.T, l *inputlog.Log, from int64, want [][]byte) {
	t.Helper()
	if l.End() != int64(len(want)) {
		t.Fatalf("End = %d, want %d", l.End(), len(want))
	}
	next := l.End()
	for tick := l.End() - 1; tick >= from; tick-- {
		if e := l.At(tick); !bytes.Equal(e.Record, want[tick]) || e.Hash != xxhash.Sum64(want[tick]) {
			t.Fatalf("tick %d holds %x, want %x", tick, e.Record, want[tick])
		}
		before := make([]byte, usual)
		if tick > 0 {
			before = want[tick-1]
		}
		if !bytes.Equal(before, want[tick]) {
			next = tick
		}
		if got := l.NextChange(tick); got != next {
			t.Fatalf("NextChange(%d) = %d, want %d", tick, got, next)
		}
	}
}

func vary(rng *rand.Rand, record []byte) []byte {
	size := len(record)
	if rng.IntN(6) == 0 {
		size = []int{0, usual, usual, rng.IntN(20), rng.IntN(largest + 1)}[rng.IntN(5)]
	}
	next := make([]byte, size)
	copy(next, record)
	for range min(size, []int{0, 0, 1, 2, size}[rng.IntN(5)]) {
		next[rng.IntN(size)] = byte(rng.IntN(poison))
	}
	return next
}

// A plays, B hears it over a network that loses, repeats and reorders, and C hears only what B passes on.
func TestRelayedCopiesHoldWhatWasPlayed(t *testing.T) {
	type message struct {
		to        int
		from, end int64
		span      []byte
	}
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		logs := []*inputlog.Log{logOf(), logOf(), logOf()}
		var played [][]byte
		var flight []message
		var kept int64
		record := make([]byte, usual)
		for range 300 {
			record = vary(rng, record)
			played = append(played, record)
			logs[0].Append(record)
			for i, l := range logs[:2] {
				m := message{to: i + 1, from: max(kept, logs[i+1].End()-rng.Int64N(6)), end: l.End()}
				room := rng.IntN(600)
				if rng.IntN(2) == 0 {
					m.from = l.Newest(m.from, room)
				} else {
					m.end = l.Oldest(m.from, m.end, room)
					if m.from < l.End() && m.end <= l.NextChange(m.from) && m.end < l.End() {
						t.Fatalf("seed %d: Oldest makes no progress", seed)
					}
					if l.NextChange(l.NextChange(m.from)+1) >= m.end {
						room = 2 * largest // a single change goes whatever its size
					}
				}
				m.span = l.AppendSpan(nil, m.from, m.end)
				if len(m.span) > room {
					t.Fatalf("seed %d: a span of %d bytes for a room of %d", seed, len(m.span), room)
				}
				for range rng.IntN(3) {
					flight = append(flight, m)
				}
			}
			for len(flight) > 4 {
				i := rng.IntN(len(flight))
				m := flight[i]
				flight = slices.Delete(flight, i, i+1)
				l := logs[m.to]
				end := max(l.End(), m.end)
				var want error
				if m.from > l.End() {
					end, want = l.End(), inputlog.ErrGap
				}
				if err := l.Merge(m.from, m.end, m.span, rules{}); !errors.Is(err, want) {
					t.Fatalf("seed %d: Merge = %v, want %v", seed, err, want)
				}
				holds(t, l, kept, played[:end])
			}
			kept = max(kept, logs[2].End()-rng.Int64N(20))
			for _, l := range logs {
				l.Trim(kept)
			}
		}
		holds(t, logs[0], kept, played)
		logs[0].Trim(300)
		if logs[2].End() < 200 || logs[0].Size() != len(record) {
			t.Fatalf("seed %d: the last copy ends on %d, and %d bytes outlast a full trim", seed, logs[2].End(), logs[0].Size())
		}
	}
}

func TestSpansFitAfterALongHold(t *testing.T) {
	l := logOf()
	for tick := range 20001 {
		l.Append([]byte{byte(tick / 5000), 0, 0, 0})
	}
	if span := l.AppendSpan(nil, 1, 5000); len(span) != 0 {
		t.Errorf("a held input takes %d bytes", len(span))
	}
	for room := 8; room < 30; room++ {
		newest, oldest := l.AppendSpan(nil, l.Newest(0, room), l.End()), l.AppendSpan(nil, 0, l.Oldest(0, l.End(), room))
		if len(newest) == 0 || len(newest) > room || len(oldest) > room {
			t.Errorf("room %d: Newest takes %d bytes and Oldest %d", room, len(newest), len(oldest))
		}
	}
}

func TestASpanFromBeforeTheOldestTickKeepsItsTicks(t *testing.T) {
	played := held(0, 1, 1, 2, 2, 2, 3, 3, 4, 4)
	sender := logOf(played...)
	sender.Trim(5)
	for from := range int64(6) {
		l := logOf(played[:5]...)
		testkit.OK(t, l.Merge(from, sender.End(), sender.AppendSpan(nil, from, sender.End()), rules{}))
		holds(t, l, 0, played)
	}
}

func TestARefusedSpanChangesNothing(t *testing.T) {
	first, second := []byte("abcd"), []byte("efgh")
	span := func(last []byte) []byte { return logOf(first, second, last).AppendSpan(nil, 0, 3) }
	good := span([]byte("ijkl"))
	for name, c := range map[string]struct {
		end  int64
		span []byte
	}{
		"invalid":      {3, span([]byte{poison})},
		"oversized":    {3, span(make([]byte, largest+1))},
		"cut short":    {3, good[:len(good)-1]},
		"past its end": {2, good},
	} {
		l := logOf(first)
		size := l.Size()
		if err := l.Merge(0, c.end, c.span, rules{}); err == nil || l.Size() != size || !bytes.Equal(l.At(9).Record, first) {
			t.Errorf("%s: error %v, size %d, last record %q", name, err, l.Size(), l.At(9).Record)
		}
		testkit.OK(t, l.Merge(0, 3, good, rules{}))
		holds(t, l, 0, [][]byte{first, second, []byte("ijkl")})
	}
}

// Whatever a log accepts is valid, leaves its past alone, and can be passed on.
func FuzzMerge(f *testing.F) {
	past := [][]byte{[]byte("abcd"), []byte("abce")}
	f.Add(int8(0), int8(4), logOf(past[0], past[1], make([]byte, 90), nil).AppendSpan(nil, 0, 4))
	f.Add(int8(2), int8(3), logOf(nil, past[0], past[1]).AppendSpan(nil, 2, 3)) // a change that changes nothing
	f.Fuzz(func(t *testing.T, from, end int8, span []byte) {
		l, want := logOf(past...), slices.Clone(past)
		if l.Merge(int64(from), int64(end), span, rules{}) == nil {
			for tick := int64(len(past)); tick < int64(end); tick++ {
				record := l.At(tick).Record
				want = append(want, record)
				if len(record) > largest || !(rules{}).Valid(record) {
					t.Fatalf("accepted %x", record)
				}
			}
		}
		holds(t, l, 0, want)
		relayed := logOf()
		testkit.OK(t, relayed.Merge(0, l.End(), l.AppendSpan(nil, 0, l.End()), rules{}))
		holds(t, relayed, 0, want)
	})
}

func TestOnChangeHearsOfEachAcceptedChange(t *testing.T) {
	var heard []int64
	l, sender := logOf(), logOf(held(0, 1, 1, 2, 3, 3, poison)...)
	l.OnChange = func(tick int64) { heard = append(heard, tick) }
	for _, record := range held(0, 1) {
		l.Append(record)
	}
	for _, end := range []int64{3, 7, 6} { // no change, a refusal, and two changes
		_ = l.Merge(0, end, sender.AppendSpan(nil, 0, end), rules{})
	}
	if len(heard) != 2 || heard[0] != 1 || heard[1] != 3 {
		t.Errorf("it heard of ticks %v", heard)
	}
}
