package delta_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type runner struct {
	Pos     fixed.Vec2 `isotick:"step=1/32"`
	Heading fixed.Q32  `isotick:"angle=8"`
	Counts  [4]int64
}

func narrowed(s *delta.Sample) (numbers []int32) {
	for _, n := range slices.Concat(s.Words, s.Slopes) {
		numbers = append(numbers, int32(n))
	}
	return numbers
}

func TestTheQuickWayWritesWhatTheGeneralOneDoesOrNothing(t *testing.T) {
	record := &testkit.Must(layout.OfEvent[runner]()).Record
	codec, random := delta.NewCodec(record, false), kernel.NewRand(1)
	upTo := func(bits int) int64 { return int64(random.Uint64()) >> (63 - random.IntN(bits)) }
	const tries = 50_000
	quick := 0
	for range tries {
		base, next := delta.NewSample(record), delta.NewSample(record)
		next.Tick = int64(random.IntN(20))
		for i := range base.Words {
			base.Words[i] = [...]int64{upTo(20), upTo(20), 1<<31 - 1}[random.IntN(3)]
			next.Words[i] = base.Words[i]
			if i < record.Smooth || random.Chance(1, 3) {
				next.Words[i] += upTo(8)
			}
		}
		for i := range base.Slopes {
			base.Slopes[i] = upTo(10)
		}
		var got, want delta.Writer
		want.Form(delta.Usual)
		codec.Write(&want, &base, &next)
		packed := make([]int32, len(base.Words)+len(base.Slopes))
		if wrote := codec.WriteUsual(&got, narrowed(&base), next.Tick, next.Words, packed); !wrote {
			if got.Len() > 0 {
				t.Fatalf("it refuses %+v, and writes %d bits", next, got.Len())
			}
			continue
		}
		quick++
		same := got.Len() == want.Len() && bytes.Equal(got.Append(nil), want.Append(nil))
		if !same || !slices.Equal(packed, narrowed(&next)) || slices.Max(next.Words) >= 1<<31 {
			t.Fatalf("from %+v to %+v it writes %x and keeps %v, want %x", base, next, got.Append(nil), packed, want.Append(nil))
		}
	}
	if quick < tries/10 || quick > tries*9/10 {
		t.Fatalf("it takes %d of %d", quick, tries)
	}
}
