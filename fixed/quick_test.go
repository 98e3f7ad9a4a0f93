package fixed

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// quickFunction is a function that begins with a quick estimate. Those of one operand ignore y.
type quickFunction struct {
	name string
	// full gives the result without the quick estimate.
	full func(x, y Q32) Q32
	// quick gives the quick estimate, and false where there is none.
	quick func(x, y Q32) (estimate, bool)
}

func quickFunctions() []quickFunction {
	sineAt := func(t uint64) (estimate, bool) {
		i, d := splitAngle(t)
		return estimateOf(quickSine(sineTable[i], sineTable[256-i], d), quickSineBound, 63), true
	}
	exp2At := func(t quickExponent, bound uint64) (estimate, bool) {
		if t < minQuickExponent || t > maxQuickExponent {
			return estimate{}, false
		}
		shift := uint(30 - t>>57)
		value := uint128{quickExp2(t), 0}.shiftRight(shift)
		scaled := uint128{bound, 0}.shiftRight(shift)
		return estimate{value.hi, value.lo, scaled.lo}, scaled.hi == 0 && scaled.lo < 1<<63
	}
	return []quickFunction{
		{"Sin", elementaryOfOne(fullSin), func(x, _ Q32) (estimate, bool) { return sineAt(signedTurns(x)) }},
		{"Cos", elementaryOfOne(fullCos), func(x, _ Q32) (estimate, bool) { return sineAt(signedTurns(x) + quarterTurn) }},
		{
			"Exp",
			func(x, _ Q32) Q32 { return fullExp(x.Clamp(-23*One, 22*One)) },
			func(x, _ Q32) (estimate, bool) {
				return exp2At(quickTimesLog2E(x.Clamp(-23*One, 22*One)), quickExp2Bound)
			},
		},
		{
			"Exp2",
			elementaryOfOne(fullExp2),
			func(x, _ Q32) (estimate, bool) {
				return exp2At(quickExponent(x.Clamp(-63*One, 63*One))<<25, quickExp2Bound)
			},
		},
		{
			"Pow",
			func(x, y Q32) Q32 { return fullPow(uint64(x), y) },
			func(x, y Q32) (estimate, bool) {
				return exp2At(quickPowerExponent(shortLog2(uint64(x)), y), quickPowerBound(y))
			},
		},
	}
}

// distance returns how far apart two estimates are, with 64 fraction bits.
func (e estimate) distance(other estimate) float64 {
	difference := uint128{e.whole, e.fraction}.sub(uint128{other.whole, other.fraction})
	difference = difference.negate(Q32(difference.hi) >> 63)
	return float64(difference.hi)*unit64 + float64(difference.lo)
}

// The full estimates stand in for the oracle here. They are tested against it, and are fast enough for many more operands.
func TestQuickEstimatesChangeNoResult(t *testing.T) {
	all := elementaries()
	for _, q := range quickFunctions() {
		f := all[slices.IndexFunc(all, func(f elementary) bool { return f.name == q.name })]
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(9, 10))
			share, doubts := 0.0, 0
			for i := range elementaryRounds(100_000, 20_000_000) {
				draw := f.usual
				switch i % 256 {
				case 0:
					draw = f.edges
				case 1, 2, 3, 4, 5, 6, 7, 8:
					draw = drawAny
				}
				x, y := draw(r)
				if q.name == "Pow" && x <= 0 {
					continue
				}
				if got, want := f.call(x, y), q.full(x, y); got != want {
					t.Fatalf("(%d, %d) = %d, but %d without the quick estimate", x, y, got, want)
				}
				quick, hasQuick := q.quick(x, y)
				full, hasFull := f.estimate(x, y)
				if !hasQuick || !hasFull {
					continue
				}
				share = max(share, quick.distance(full)/float64(quick.bound))
				if share > 1 {
					t.Fatalf("the quick estimate of (%d, %d) is off by %.3f of its bound", x, y, share)
				}
				if quick.doubtful() {
					doubts++
				}
			}
			t.Logf("largest share of the bound %.3f; %d estimates in doubt", share, doubts)
			if doubts == 0 {
				t.Error("no operand came near enough to a tie to test the hand-over to the full estimate")
			}
		})
	}
}
