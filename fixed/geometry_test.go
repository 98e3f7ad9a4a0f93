package fixed

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestNormalize(t *testing.T) {
	for v, want := range map[Vec2]Vec2{
		{}:                     {},
		{3, -4}:                {2576980378, -3435973837},
		{6e8 * One, 8e8 * One}: {2576980378, 3435973837},
		{math.MinInt64, 0}:     {-One, 0},
		{Max, Min}:             {3037000500, -3037000500},
	} {
		if got := v.Normalize(); got != want {
			t.Errorf("%d normalizes to %d, want %d", v, got, want)
		}
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 30_000 {
		v := Vec2{max(operand(r), Min), max(operand(r), Min)}
		got, length := v.Normalize(), math.Hypot(v.X.Float64(), v.Y.Float64())
		off := math.Max(math.Abs(got.X.Float64()-v.X.Float64()/length), math.Abs(got.Y.Float64()-v.Y.Float64()/length))
		if off > Epsilon.Float64() || v.Neg().Normalize() != got.Neg() {
			t.Fatalf("%d normalizes to %d, and its opposite to %d", v, got, v.Neg().Normalize())
		}
	}
}

func TestBox(t *testing.T) {
	box := func(x0, y0, x1, y1 int) Box {
		return Box{Vec2{FromInt(x0), FromInt(y0)}, Vec2{FromInt(x1), FromInt(y1)}}
	}
	b := box(1, 1, 5, 5)
	for other, shared := range map[Box]Box{
		box(4, 0, 9, 2): box(4, 1, 5, 2),
		box(2, 2, 3, 3): box(2, 2, 3, 3),
		box(5, 1, 9, 5): {}, // touches
		box(2, 2, 2, 3): {}, // empty
		box(4, 4, 2, 2): {}, // inside out
	} {
		if b.Intersect(other) != shared || other.Overlaps(b) == shared.Empty() || b.MirrorX().Intersect(other.MirrorX()) != shared.MirrorX() {
			t.Errorf("%v and %v share %v, want %v", b, other, b.Intersect(other), shared)
		}
	}
	if got := b.MirrorX().Translate(Vec2{One, One}); got != box(-4, 2, 0, 6) || got.Size() != b.Size() {
		t.Errorf("mirrored and moved: %v", got)
	}
	if !b.Contains(b.Min) || !b.Contains(b.Max) || b.Contains(b.Max.Add(Vec2{Y: Epsilon})) {
		t.Error("a box must contain its edges and nothing beyond")
	}
	if got := (Box{Vec2{Max - 3, -1}, Vec2{Max, 0}}).Center(); got != (Vec2{Max - 1, -1}) {
		t.Errorf("center = %d", got)
	}
}
