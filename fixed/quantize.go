package fixed

// Quantize returns the code of n bits nearest to x in the range from lo to hi, for sending an analog input.
//
// Codes run from -m at lo to m at hi, where m is 2^(n-1) - 1, so 8 bits fit an int8. One code goes unused so that 0 is
// the exact middle: a centred stick, like a zero input, comes back as zero. The code is m(2x - lo - hi)/(hi - lo),
// rounded to nearest, ties away from zero, then clamped. n is clamped to [2, 32]. If hi <= lo the code is 0.
func Quantize(x, lo, hi Q32, n int) int32 {
	if hi <= lo {
		return 0
	}
	at := widen(x.Clamp(lo, hi))
	twiceFromMiddle := at.add(at).sub(widen(lo)).sub(widen(hi))
	width := int320{w0: gap(lo, hi)}
	return int32(widen(lastCode(n)).mul(twiceFromMiddle).divRound(width))
}

// Dequantize returns the value of a code from [Quantize]: (lo(m - code) + hi(m + code))/2m, rounded once. It first
// clamps code to [-m, m], so that no input from another player gives a value outside the range.
func Dequantize(code int32, lo, hi Q32, n int) Q32 {
	m := lastCode(n)
	c := Q32(code).Clamp(-m, m)
	weightedLo := widen(m - c).mul(widen(lo))
	weightedHi := widen(m + c).mul(widen(hi))
	return weightedLo.add(weightedHi).divRound(widen(2 * m))
}

// Quantize applies [Quantize] to each component, with n bits for each.
func (v Vec2) Quantize(lo, hi Vec2, n int) [2]int32 {
	return [2]int32{Quantize(v.X, lo.X, hi.X, n), Quantize(v.Y, lo.Y, hi.Y, n)}
}

// DequantizeVec2 applies [Dequantize] to each component.
func DequantizeVec2(code [2]int32, lo, hi Vec2, n int) Vec2 {
	return Vec2{Dequantize(code[0], lo.X, hi.X, n), Dequantize(code[1], lo.Y, hi.Y, n)}
}

// Quantize applies [Quantize] to each component, with n bits for each.
func (v Vec3) Quantize(lo, hi Vec3, n int) [3]int32 {
	return [3]int32{Quantize(v.X, lo.X, hi.X, n), Quantize(v.Y, lo.Y, hi.Y, n), Quantize(v.Z, lo.Z, hi.Z, n)}
}

// DequantizeVec3 applies [Dequantize] to each component.
func DequantizeVec3(code [3]int32, lo, hi Vec3, n int) Vec3 {
	return Vec3{Dequantize(code[0], lo.X, hi.X, n), Dequantize(code[1], lo.Y, hi.Y, n), Dequantize(code[2], lo.Z, hi.Z, n)}
}

// QuantizeAngle returns the nearest of 2^n evenly spaced directions, as a signed code of n bits. It is
// radians * 2^(n-1) / Pi, rounded to nearest, ties away from zero, and wrapped to n bits. An angle outside [-Pi, Pi] is
// first replaced by Atan2(SinCos(radians)). n is clamped to [2, 32].
func QuantizeAngle(radians Q32, n int) int32 {
	if radians.Abs() > Pi {
		radians = Atan2(SinCos(radians))
	}
	return wrapCode(int32(radians.MulDiv(lastCode(n)+1, Pi)), n)
}

// DequantizeAngle returns code * Pi / 2^(n-1), rounded once, after wrapping code to n bits. The half turn comes back as
// Pi, as it does from Atan2.
func DequantizeAngle(code int32, n int) Q32 {
	c := Q32(wrapCode(code, n))
	halfTurn := lastCode(n) + 1
	if c == -halfTurn {
		return Pi
	}
	return Pi.MulDiv(c, halfTurn)
}

func codeBits(n int) int { return min(max(n, 2), 32) }

func lastCode(n int) Q32 { return 1<<(codeBits(n)-1) - 1 }

func wrapCode(code int32, n int) int32 {
	spare := 32 - codeBits(n)
	return code << spare >> spare
}
