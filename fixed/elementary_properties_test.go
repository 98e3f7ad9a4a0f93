package fixed

import (
	"math/rand/v2"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/isotick/isotick/internal/testing/testkit"
)

func TestElementaryProperties(t *testing.T) {
	parameters := gopter.DefaultTestParametersWithSeed(9)
	parameters.MinSuccessfulTests = elementaryRounds(500, 20_000)
	properties := gopter.NewProperties(parameters)
	numbers := gen.UInt64().Map(func(seed uint64) Q32 { return max(operand(rand.New(rand.NewPCG(seed, 0))), Min) })
	holds := func(name string, f func(x, y Q32) bool) { properties.Property(name, prop.ForAll(f, numbers, numbers)) }

	odd := func(name string, f func(Q32) Q32) {
		holds(name+" is odd", func(x, _ Q32) bool { return f(-x) == -f(x) })
	}
	odd("Sin", Sin)
	odd("Tan", Tan)
	odd("Asin", Asin)
	odd("Atan", Atan)
	holds("Cos is even", func(x, _ Q32) bool { return Cos(-x) == Cos(x) })
	holds("Atan2 is odd in y", func(y, x Q32) bool { return y == 0 || Atan2(-y, x) == -Atan2(y, x) })
	holds("an odd power is odd", func(x, y Q32) bool { y = y%40*One | One; return x == 0 || Pow(-x, y) == -Pow(x, y) })

	rises := func(name string, lo, hi Q32, f func(x, y Q32) Q32) {
		holds(name+" is monotonic", func(x, y Q32) bool {
			x = (x % hi).Clamp(lo, hi-1)
			far := y.Clamp(x, hi)
			return f(x, y) <= f(x+1, y) && f(x, y) <= f(far, y)
		})
	}
	rises("Sin", -Pi/2, Pi/2, elementaryOfOne(Sin))
	rises("Tan", -Pi/2, Pi/2, elementaryOfOne(Tan))
	rises("Cos", 0, Pi, func(x, _ Q32) Q32 { return -Cos(x) })
	rises("Asin", Min, 2*One, elementaryOfOne(Asin))
	rises("Acos", Min, 2*One, func(x, _ Q32) Q32 { return -Acos(x) })
	rises("Atan", Min, Max, elementaryOfOne(Atan))
	rises("Atan2", Min, Max, func(y, x Q32) Q32 { return Atan2(y, x.Abs()) })
	rises("Exp", Min, 40*One, elementaryOfOne(Exp))
	rises("Exp2", Min, 40*One, elementaryOfOne(Exp2))
	rises("Log", Min, Max, elementaryOfOne(Log))
	rises("Log2", Min, Max, elementaryOfOne(Log2))
	rises("Pow in its base", 0, Max, func(x, y Q32) Q32 { return Pow(x, y.Abs()%(4*One)) })
	rises("Pow in its exponent", Min, 4*One, func(y, x Q32) Q32 { return Pow(max(x.Abs(), One), y) })
	properties.TestingRun(t)
}

func TestElementaryFastPathDoesNotAllocate(t *testing.T) {
	testkit.NoAllocs(t, func() { Pow(1001*One/2048, 3*One) }) // a cube that is a tie
	r := rand.New(rand.NewPCG(10, 11))
	for _, f := range elementaries() {
		var operands [20][2]Q32
		for i := range operands {
			operands[i][0], operands[i][1] = f.usual(r)
		}
		testkit.NoAllocs(t, func() {
			for _, o := range operands {
				f.call(o[0], o[1])
			}
		})
	}
}
