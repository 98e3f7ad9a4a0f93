package fixed

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// elementary is a function under test. Those of one operand ignore y.
type elementary struct {
	name       string
	call, slow func(x, y Q32) Q32
	truth      func(x, y Q32) exact
	// estimate gives what the fast path rounds, and false where it makes none.
	estimate func(x, y Q32) (estimate, bool)
	// defined is false for the special cases, and nil if there are none.
	defined       func(x, y Q32) bool
	edges, nearby drawer // nearby starts a walk to a tie
	usual         drawer // as in BenchmarkScalars
}

func elementaryOfOne[T any](f func(Q32) T) func(x, y Q32) T {
	return func(x, _ Q32) T { return f(x) }
}

func elementaries() []elementary {
	unary := elementaryOfOne[Q32]
	sin := func(x, _ Q32) exact {
		s, _ := oracleSinCos(exactQ(x))
		return s
	}
	cos := func(x, _ Q32) exact {
		_, c := oracleSinCos(exactQ(x))
		return c
	}
	positive := func(x, _ Q32) bool { return x > 0 }
	angles := drawOneOf(drawSteps(exactPi.scale(-1), 30), drawSteps(exactPi.scale(-9), 38), drawBetween(0, Max))
	sines := drawOneOf(angles, angles, drawPeakTie(0))
	cosines := drawOneOf(angles, angles, drawPeakTie(quarterTurn))
	small := drawBetween(One>>10, One>>7)
	circle := drawBetween(-2*Pi, 2*Pi)
	unit := drawBetween(-One, One)
	hundred := drawBetween(-100*One, 100*One)
	ten := drawBetween(-10*One, 10*One)
	logs := drawBetween(One/1000, 10000*One)
	legTies := []Q32{449791497, 619232244, 2896324313, 3132462139, 132153585, 286295399, 1707659128, 2237633155} // found by a search with the estimates
	legTie := func(r *rand.Rand) (x, y Q32) { return legTies[r.IntN(len(legTies))] * Q32(1-2*r.IntN(2)), 0 }
	legEdges := drawOneOf(legTie, drawBeside(One, -One, 0, Sqrt(Half), -Sqrt(Half)), func(r *rand.Rand) (x, y Q32) {
		return Sin(Atan2(drawSlopeEdge(r))) + drawNudge(r), 0
	})
	logEdges := drawOneOf(drawLogEdge, drawBeside(One))
	arc := func(y, x Q32) (estimate, bool) {
		return estimateOf(angle(magnitude(y), magnitude(x), x>>63), angleBound, 62), true
	}
	// Past the ends of the range, exp2 gives a verdict with no value.
	ranged := func(e estimate) (estimate, bool) { return e, e.bound != 0 && e.bound < 1<<62 }
	return []elementary{
		{
			name:  "Sin",
			call:  unary(Sin),
			slow:  unary(slowSin),
			truth: sin,
			estimate: func(x, _ Q32) (estimate, bool) {
				return estimateOf(sine(turns(x)), sineBound, 63), true
			},
			edges:  sines,
			nearby: small,
			usual:  circle,
		},
		{
			name:  "Cos",
			call:  unary(Cos),
			slow:  unary(slowCos),
			truth: cos,
			estimate: func(x, _ Q32) (estimate, bool) {
				return estimateOf(sine(turns(x)+quarterTurn), sineBound, 63), true
			},
			edges:  cosines,
			nearby: drawBetween(One>>16, One>>12),
			usual:  circle,
		},
		{
			name: "SinCos.sin",
			call: func(x, _ Q32) Q32 {
				s, _ := SinCos(x)
				return s
			},
			slow:  unary(slowSin),
			truth: sin,
			estimate: func(x, _ Q32) (estimate, bool) {
				s, _ := sineCosine(turns(x))
				return estimateOf(s, sineBound, 63), true
			},
			edges:  sines,
			nearby: small,
			usual:  circle,
		},
		{
			name: "SinCos.cos",
			call: func(x, _ Q32) Q32 {
				_, c := SinCos(x)
				return c
			},
			slow:  unary(slowCos),
			truth: cos,
			estimate: func(x, _ Q32) (estimate, bool) {
				_, c := sineCosine(turns(x))
				return estimateOf(c, sineBound, 63), true
			},
			edges:  cosines,
			nearby: drawBetween(One>>16, One>>12),
			usual:  circle,
		},
		{
			name: "Tan",
			call: unary(Tan),
			slow: unary(slowTan),
			truth: func(x, _ Q32) exact {
				s, c := oracleSinCos(exactQ(x))
				return s.div(c)
			},
			estimate: func(x, _ Q32) (estimate, bool) { return tangent(turns(x)) },
			edges:    angles,
			nearby:   small,
			usual:    circle,
		},
		{
			name:  "Asin",
			call:  unary(Asin),
			slow:  func(x, _ Q32) Q32 { return slowArc(x.Clamp(-One, One), false) },
			truth: elementaryOfOne(oracleAsin),
			estimate: func(x, _ Q32) (estimate, bool) {
				leg, other := legs(x.Clamp(-One, One))
				return estimateOf(angle(leg, other, 0), angleBound+1, 62), true
			},
			edges:  legEdges,
			nearby: small,
			usual:  unit,
		},
		{
			name:  "Acos",
			call:  unary(Acos),
			slow:  func(x, _ Q32) Q32 { return slowArc(x.Clamp(-One, One), true) },
			truth: func(x, _ Q32) exact { return exactPi.scale(-1).sub(oracleAsin(x)) },
			estimate: func(x, _ Q32) (estimate, bool) {
				leg, other := legs(x.Clamp(-One, One))
				return estimateOf(angle(other, leg, x>>63), angleBound+1, 62), true
			},
			edges:  legEdges,
			nearby: small,
			usual:  unit,
		},
		{
			name:     "Atan",
			call:     unary(Atan),
			slow:     func(x, _ Q32) Q32 { return slowAtan2(x, One) },
			truth:    func(x, _ Q32) exact { return oracleAtan2(exactQ(x), exactOne) },
			estimate: func(x, _ Q32) (estimate, bool) { return arc(x, One) },
			edges:    drawSteps(exactOne.scale(-8), 9),
			nearby:   drawBetween(One<<12, One<<18),
			usual:    hundred,
		},
		{
			name:     "Atan2",
			call:     Atan2,
			slow:     slowAtan2,
			truth:    func(y, x Q32) exact { return oracleAtan2(exactQ(y), exactQ(x)) },
			estimate: arc,
			defined:  func(y, x Q32) bool { return x|y != 0 },
			edges:    drawOneOf(drawSlopeEdge, drawSlopeTie),
			nearby:   drawBetween(0, Max),
			usual:    hundred,
		},
		{
			name:  "Exp",
			call:  unary(Exp),
			slow:  func(x, _ Q32) Q32 { return slowExp(x.Clamp(-23*One, 22*One)) },
			truth: func(x, _ Q32) exact { return oracleExp(exactQ(x)) },
			estimate: func(x, _ Q32) (estimate, bool) {
				if x <= -23*One || x >= 22*One {
					return estimate{}, false
				}
				return ranged(exp2(timesLog2E(x), 0))
			},
			edges: drawOneOf(drawSteps(exactLn2.scale(-8), 13), drawBetween(-24*One, 23*One), drawBetween(19*One, 22*One),
				drawBeside(22*One, -23*One, exactLn2.mul(exactInt(31)).nearest(), exactLn2.mul(exactInt(-33)).nearest())),
			nearby: drawBetween(One>>16, One>>12),
			usual:  ten,
		},
		{
			name:  "Exp2",
			call:  unary(Exp2),
			slow:  func(x, _ Q32) Q32 { return slowPow(uint64(2*One), x.Clamp(-34*One, 32*One)) },
			truth: func(x, _ Q32) exact { return oraclePow(2*One, x) },
			estimate: func(x, _ Q32) (estimate, bool) {
				return ranged(exp2(exponent{uint64(x.Clamp(-64*One, 64*One)) << 24, 0}, 0))
			},
			edges: drawOneOf(drawSteps(exactOne.scale(-8), 13), drawBetween(-35*One, 33*One), drawBetween(28*One, 31*One),
				drawBeside(31*One, 32*One, -33*One, -34*One, 64*One, -64*One)),
			nearby: drawBetween(0, 31*One),
			usual:  ten,
		},
		{
			name:  "Log",
			call:  unary(Log),
			slow:  unary(slowLog),
			truth: func(x, _ Q32) exact { return oracleLog(exactQ(x)) },
			estimate: func(x, _ Q32) (estimate, bool) {
				return estimateOf(high(magnitude(shortLog2(uint64(x))), ln2), logBound, 56), true
			},
			defined: positive,
			edges:   logEdges,
			nearby:  drawBetween(0, Max),
			usual:   logs,
		},
		{
			name:  "Log2",
			call:  unary(Log2),
			slow:  unary(slowLog2),
			truth: func(x, _ Q32) exact { return oracleLog(exactQ(x)).div(exactLn2) },
			estimate: func(x, _ Q32) (estimate, bool) {
				return estimateOf(magnitude(shortLog2(uint64(x))), logBound, 56), true
			},
			defined: positive,
			edges:   logEdges,
			nearby:  drawBetween(0, Max),
			usual:   logs,
		},
		{
			name: "Pow",
			call: Pow,
			slow: func(x, y Q32) Q32 {
				if _, ok := ranged(power(magnitude(x), y)); !ok || x < 0 {
					return Pow(x, y) // slowPow takes only a magnitude, and a result in range
				}
				return slowPow(uint64(x), y)
			},
			truth:    oraclePow,
			estimate: func(x, y Q32) (estimate, bool) { return ranged(power(magnitude(x), y)) },
			defined:  func(x, y Q32) bool { return x > 0 || x < 0 && y%One == 0 },
			edges:    drawOneOf(drawPower(drawAny), drawPower(drawLogEdge), drawPower(drawBeside(One)), drawPowerTie),
			nearby:   func(r *rand.Rand) (x, y Q32) { return Q32(r.Int64()), Q32(r.Int64N(int64(One))) - Half },
			usual: func(r *rand.Rand) (x, y Q32) {
				return One/10 + Q32(r.Int64N(int64(10*One))), Q32(r.Int64N(int64(6*One))) - 3*One
			},
		},
	}
}

func elementaryRounds(usual, soak int) int {
	if testkit.Soak() {
		return soak
	}
	return usual
}

func TestElementaryAgainstOracle(t *testing.T) {
	corners := []Q32{math.MinInt64, Min, -2 * One, -One, -1, 0, 1, Half, One - 1, One, One + 1, 2 * One, Max}
	for _, f := range elementaries() {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			share, doubts := 0.0, 0
			check := func(x, y Q32, slowToo bool) {
				if f.defined != nil && !f.defined(x, y) {
					return
				}
				truth := f.truth(x, y)
				want := truth.nearest()
				if past := math.Abs(truth.pastTie()); past != 0 && past < 0x1p-140 {
					t.Fatalf("the oracle cannot decide (%d, %d)", x, y)
				}
				if got := f.call(x, y); got != want {
					t.Fatalf("(%d, %d) = %d, want %d", x, y, got, want)
				}
				if slowToo && f.slow(x, y) != want {
					t.Fatalf("slow (%d, %d) = %d, want %d", x, y, f.slow(x, y), want)
				}
				if e, ok := f.estimate(x, y); ok {
					off := exactWords(e.whole, e.fraction, 96).sub(truth.abs()).abs().scale(96).float()
					share = max(share, off/float64(e.bound))
					if share > 1 {
						t.Fatalf("the estimate of (%d, %d) is off by %.3f of its bound", x, y, share)
					}
					if e.doubtful() {
						doubts++
					}
				}
			}
			for _, x := range corners {
				for _, y := range corners {
					check(x, y, true)
					if f.name != "Pow" && f.name != "Atan2" {
						break
					}
				}
			}
			r := rand.New(rand.NewPCG(3, 4))
			draw := drawOneOf(drawAny, f.usual, f.edges, f.edges)
			walk := drawTowardTie(f.truth, f.nearby)
			for i := range elementaryRounds(4000, 200_000) {
				x, y := draw(r)
				if i%32 == 0 {
					x, y = walk(r)
				}
				check(x, y, i%8 == 0)
			}
			t.Logf("largest share of the bound %.3f; %d estimates in doubt", share, doubts)
			if doubts == 0 {
				t.Error("no operand came near enough to a tie to test the hand-over to the slow path")
			}
		})
	}
}

// Pow's bound rests on these two, and hides their errors under its own margin.
func TestWideLogAndExpBounds(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	draw := drawOneOf(drawLogEdge, drawBetween(0, Max), drawBetween(One, One+One>>8))
	var logShare, expShare float64
	for range elementaryRounds(1000, 50_000) {
		x, _ := draw(r)
		x = max(x, 1)
		got := log2(uint64(x))
		off := exactWords(got.hi+64<<56, got.lo, 120).sub(exactInt(64)).sub(oracleLog(exactQ(x)).div(exactLn2))
		logShare = max(logShare, off.abs().scale(69).float())

		in := exponent{30<<56 | r.Uint64()>>8, r.Uint64()}
		e := exp2(in, 0)
		want := oracleExp(exactWords(in.hi, in.lo, 120).mul(exactLn2))
		expShare = max(expShare, exactWords(e.whole, e.fraction, 96).sub(want).div(want).abs().scale(69).float())
	}
	t.Logf("largest share of 2^-69: log2 %.3f, exp2 %.3f", logShare, expShare)
	if max(logShare, expShare) > 1 {
		t.Error("an error is past its bound")
	}
}

func TestElementarySpecialCases(t *testing.T) {
	for name, c := range map[string]struct{ got, want Q32 }{
		"Asin clamps":         {Asin(math.MinInt64), Asin(-One)},
		"Acos clamps":         {Acos(-2 * One), Pi},
		"Log(0)":              {Log(0), Min},
		"Log of a negative":   {Log(math.MinInt64), Min},
		"Log2(0)":             {Log2(0), Min},
		"Log2 of a negative":  {Log2(-1), Min},
		"Atan2(0, 0)":         {Atan2(0, 0), 0},
		"Atan2(0, -1)":        {Atan2(0, -One), Pi},
		"0^0":                 {Pow(0, 0), One},
		"0^-y":                {Pow(0, -1), Max},
		"0^y":                 {Pow(0, 1), 0},
		"(-4)^0.5":            {Pow(-4*One, Half), 0},
		"(-2)^33":             {Pow(-2*One, 33*One), Min},
		"the tie 1.5^33":      {Pow(One+Half, 33*One), (5559060566555523 + 1) / 2},
		"the tie (-1.5)^33":   {Pow(-One-Half, 33*One), -(5559060566555523 + 1) / 2},
		"the tie 0.25^16.5":   {Pow(One/4, 16*One+Half), 1},
		"the tie 2^-33":       {Pow(2*One, -33*One), 1},
		"the tie Exp2(-33)":   {Exp2(-33 * One), 1},
		"just under that tie": {Exp2(-33*One - 1), 0},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %d, want %d", name, c.got, c.want)
		}
	}
}
