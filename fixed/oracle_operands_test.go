package fixed

import (
	"math"
	"math/big"
	"math/rand/v2"
)

// A drawer makes the operands of one call.
type drawer func(r *rand.Rand) (x, y Q32)

func drawOneOf(drawers ...drawer) drawer {
	return func(r *rand.Rand) (x, y Q32) { return drawers[r.IntN(len(drawers))](r) }
}

func drawAny(r *rand.Rand) (x, y Q32) { return operand(r), operand(r) }

func drawBetween(lo, hi Q32) drawer {
	return func(r *rand.Rand) (x, y Q32) {
		return lo + Q32(r.Int64N(int64(hi-lo))), lo + Q32(r.Int64N(int64(hi-lo)))
	}
}

// drawNudge is mostly a few raw units, and at times up to 2^24.
func drawNudge(r *rand.Rand) Q32 { return Q32(r.Uint64()) >> max(39, 63-r.IntN(1+r.IntN(26))) }

func drawBeside(edges ...Q32) drawer {
	return func(r *rand.Rand) (x, y Q32) { return edges[r.IntN(len(edges))] + drawNudge(r), 0 }
}

// drawSteps lands beside a multiple of step, up to 2^size of them from zero.
func drawSteps(step exact, size int) drawer {
	return func(r *rand.Rand) (x, y Q32) {
		return step.mul(exactInt(int64(r.Uint64())>>(63-r.IntN(size+1)))).nearest() + drawNudge(r), 0
	}
}

// drawPeakTie inverts a tie just under 1, where the sine is flat, then tries turn after turn until the fast path is in doubt.
func drawPeakTie(phase uint64) drawer {
	return func(r *rand.Rand) (x, y Q32) {
		offset := exactFloat(2 * math.Asin(math.Sqrt((float64(r.IntN(4))+0.5)/(1<<33))))
		if phase == 0 {
			offset = offset.add(exactPi.scale(-1))
		}
		words := func(a exact) uint128 {
			n := a.scale(96 - exactBits).n
			return uint128{new(big.Int).Rsh(n, 64).Uint64(), n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()}
		}
		at := words(exactPi.mul(exactInt(r.Int64N(1 << 29))).add(offset))
		step := words(exactPi)
		for range 1 << 14 {
			at = at.add(step)
			if estimateOf(sine(turns(Q32(at.hi))+phase), sineBound, 63).doubtful() {
				break
			}
		}
		return Q32(at.hi), 0
	}
}

// drawTowardTie moves x to a tie by Newton's method on the result's part of a raw unit. That gets very near wherever
// the slope is close to a whole number: in a flat tail, or for an odd function beside zero.
func drawTowardTie(truth func(x, y Q32) exact, start drawer) drawer {
	return func(r *rand.Rand) (x, y Q32) {
		x, y = start(r)
		for range 5 {
			if x <= 0 || x == Max {
				break
			}
			past := truth(x, y).pastTie()
			step := past / math.Remainder(truth(x+1, y).pastTie()-past, 1)
			if !(math.Abs(step) >= 0.5 && math.Abs(step) < float64(x)) {
				break
			}
			x -= Q32(math.Round(step))
		}
		return x, y
	}
}

// drawSlopeTie takes a convergent of the continued fraction of a tie's tangent, which comes within about 2^-120 of the tie.
func drawSlopeTie(r *rand.Rand) (y, x Q32) {
	sin, cos := oracleSinCos(exactQ(Q32(r.Int64N(int64(Pi)))).add(exactOne.scale(-33)))
	a := sin.n
	b := cos.abs().n
	size := 63 - r.IntN(34)
	p, lastP := big.NewInt(1), new(big.Int)
	q, lastQ := new(big.Int), big.NewInt(1)
	for max(p.BitLen(), q.BitLen()) <= size {
		term, rest := new(big.Int).QuoRem(a, b, new(big.Int))
		a, b = b, rest
		p, lastP = lastP.Add(lastP, new(big.Int).Mul(term, p)), p
		q, lastQ = lastQ.Add(lastQ, term.Mul(term, q)), q
	}
	return Q32(lastP.Int64()) * Q32(1-2*r.IntN(2)), Q32(lastQ.Int64()) * Q32(cos.n.Sign())
}

// drawSlopeEdge lands beside a slope of the arctangent's table, in any octant.
func drawSlopeEdge(r *rand.Rand) (y, x Q32) {
	x = operand(r)
	y = (x>>8*Q32(r.IntN(257)) + drawNudge(r)) * Q32(1-2*r.IntN(2))
	if r.IntN(2) == 0 {
		return x, y
	}
	return y, x
}

// drawLogEdge lands beside an entry of the logarithm's table.
func drawLogEdge(r *rand.Rand) (x, y Q32) { return Q32(256+r.IntN(256))<<r.IntN(55) + drawNudge(r), 0 }

// drawPower picks the exponent that puts the result in range, or beside one of its ends.
func drawPower(base drawer) drawer {
	return func(r *rand.Rand) (x, y Q32) {
		x, _ = base(r)
		target := []float64{-34, -33, 31, 32, r.Float64()*68 - 35, r.Float64()*68 - 35, r.Float64() * 31}[r.IntN(7)]
		if size := target / math.Log2(math.Abs(x.Float64())); math.Abs(size) < 1<<31 {
			y = Q32(size*(1<<32)) + drawNudge(r)
		} else {
			y = operand(r)
		}
		if r.IntN(4) == 0 {
			return -x, y &^ (One - 1)
		}
		return x, y
	}
}

// drawPowerTie makes (odd * 2^e)^(-33/e), which is a tie if the odd part has the root that the exponent asks for.
func drawPowerTie(r *rand.Rand) (x, y Q32) {
	e := []int{-1, -2, -3, -4, -6, -8, -11, -12, -16, -22, -24, -32, 1, 2, 3, 4, 6, 8, 11, 12, 16, 22, 24}[r.IntN(23)]
	odd := Q32(1 + 2*r.IntN(1<<r.IntN(9)))
	for range r.IntN(4) {
		odd *= odd
	}
	return odd << (32 + e) * Q32(1-2*r.IntN(2)), -33 * One / Q32(e)
}

// operand draws from every magnitude, and often lands on or beside a power of two.
func operand(r *rand.Rand) Q32 {
	x := Q32(r.Uint64()) >> r.IntN(64)
	switch r.IntN(4) {
	case 0:
		x = Epsilon<<r.IntN(64) + Q32(r.IntN(3)-1)
	case 1:
		x &= -Epsilon << r.IntN(40) // trailing zeros make ties
	}
	if r.IntN(2) == 0 {
		return -x
	}
	return x
}
