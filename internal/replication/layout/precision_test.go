package layout

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/schema/tags"
	"github.com/isotick/isotick/internal/testing/testkit"
)

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func precisionFor[T any](tag string) *Precision {
	set := testkit.Must(tags.Of(reflect.StructTag(`isotick:"` + tag + `"`)))
	p := testkit.Must(precisionOf(reflect.TypeFor[T](), set))
	return &p
}

// overTheWire returns a number as a client stores it.
func overTheWire[T integer](p *Precision, value T) (got T) {
	plan.AddressOf(&got).Store(p.Kind, p.Restore(p.Round(plan.AddressOf(&value).Load(p.Kind))))
	return got
}

// samples returns the ends of a type's range, and numbers of every size.
func samples[T integer]() []T {
	random := rand.New(rand.NewPCG(1, 1))
	top := T(1) << (reflect.TypeFor[T]().Bits() - 1)
	values := []T{0, 1, ^T(0), top, top - 1}
	for range 2000 {
		values = append(values, T(random.Int64()<<1>>random.IntN(64)))
	}
	return values
}

// wantNear checks that no number moves by more than half a step, which is in its own units.
func wantNear[T integer](t *testing.T, tag string, step uint64) {
	t.Helper()
	p := precisionFor[T](tag)
	for _, value := range samples[T]() {
		got := overTheWire(p, value)
		if apart := uint64(max(got, value)) - uint64(min(got, value)); apart > step/2 {
			t.Errorf("the %T %d comes as %d under %s", value, value, got, tag)
			return
		}
	}
}

func TestANumberWithAStepComesWithinHalfOfItAndNeverWraps(t *testing.T) {
	wantNear[fixed.Q32](t, "step=1/32", 1<<27)
	wantNear[fixed.Q32](t, "step=1/1000", 1<<32/1000+1)
	wantNear[fixed.Q32](t, "step=1000000", 1000000<<32)
	wantNear[fixed.Q16](t, "step=1/32", 1<<11)
	wantNear[fixed.Q16](t, "step=0.3", 1<<16*3/10)
	wantNear[int8](t, "step=10", 10)
	wantNear[uint8](t, "step=16", 16)
	wantNear[int32](t, "step=7", 7)
	wantNear[uint32](t, "step=1000", 1000)
	wantNear[int](t, "step=4", 4)
	wantNear[int64](t, "step=10", 10)
	wantNear[uint64](t, "step=10", 10)
}

func TestAStepThatIsFinerThanItsTypeLosesNothing(t *testing.T) {
	wantNear[int16](t, "step=1/32", 0)
	wantNear[fixed.Q16](t, "step=1/1000000", 0)
}

// wantSameDirection checks that no angle turns by more than half a part, and that each takes only its bits.
func wantSameDirection[T integer](t *testing.T, tag string, bits int, turn float64) {
	t.Helper()
	p := precisionFor[T](tag)
	for _, value := range samples[T]() {
		if math.Abs(float64(value)) > 1000*turn {
			continue // A float64 could not tell.
		}
		got, rounded := overTheWire(p, value), p.Round(int64(value))
		apart := math.Abs(math.Remainder(float64(got)-float64(value), turn))
		if apart > math.Ldexp(turn, -bits-1)+1 || rounded < -1<<(bits-1) || rounded >= 1<<(bits-1) {
			t.Errorf("the %T %d goes as %d and comes as %d under %s", value, value, rounded, got, tag)
			return
		}
	}
}

func TestAnAngleKeepsItsDirection(t *testing.T) {
	const turn = 2 * fixed.Pi
	wantSameDirection[fixed.Q32](t, "angle=2", 2, float64(turn))
	wantSameDirection[fixed.Q32](t, "angle=24", 24, float64(turn))
	wantSameDirection[fixed.Q16](t, "angle=8", 8, float64(turn>>16))
	wantSameDirection[uint8](t, "angle=12", 8, 1<<8)
	wantSameDirection[int16](t, "angle=8", 8, 1<<16)
	wantSameDirection[uint32](t, "angle=24", 24, 1<<32)
}

func TestAnAngleTakesTheShortWay(t *testing.T) {
	p := precisionFor[uint8]("angle=8")
	if there, back := p.Distance(250, 4), p.Distance(4, 250); there != 10 || back != -10 {
		t.Errorf("the distances are %v and %v", there, back)
	}
}

func TestAMoveStopsAtTheEndOfItsType(t *testing.T) {
	small, wide, unsigned := precisionFor[uint8]("step=1"), precisionFor[int64]("step=1"), precisionFor[uint64]("step=1")
	const largest = -1 // of a uint64
	for i, c := range []struct{ got, want int64 }{
		{small.Move(250, 4.6), 255},
		{small.Move(250, 100), 255},
		{small.Move(3, -1e30), 0},
		{wide.Move(math.MaxInt64, 5), math.MaxInt64},
		{wide.Move(math.MinInt64, -5), math.MinInt64},
		{unsigned.Move(3, -5), 0},
		{unsigned.Move(largest-2, 5), largest},
		{unsigned.Move(math.MaxInt64, unsigned.Distance(math.MaxInt64, math.MinInt64)), math.MinInt64},
	} {
		if c.got != c.want {
			t.Errorf("move %d ends at %d, want %d", i, c.got, c.want)
		}
	}
}

func TestADistanceDoesNotOverflow(t *testing.T) {
	if got := precisionFor[int64]("step=1").Distance(math.MinInt64, math.MaxInt64); got != 1<<64 {
		t.Errorf("got %v", got)
	}
}
