package fixed

import (
	"math"
	"math/big"
)

// The oracle shares no code and no algorithm with the package. It has pi from the arithmetic-geometric mean, tan and
// tanh from Lambert's continued fraction, and the inverse functions from a correction to a float64 guess.

// exact has exactBits fraction bits. The oracle's results are good to 2^-180.
type exact struct{ n *big.Int }

const exactBits = 256

func exactOf(n *big.Int, fraction int) exact { return exact{n}.scale(exactBits - fraction) }
func exactInt(n int64) exact                 { return exactOf(big.NewInt(n), 0) }
func exactQ(x Q32) exact                     { return exactOf(big.NewInt(int64(x)), 32) }
func exactFloat(f float64) exact             { return exactOf(big.NewInt(int64(f*(1<<56))), 56) }

func exactWords(hi, lo uint64, fraction int) exact {
	n := new(big.Int).SetUint64(hi)
	return exactOf(n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(lo)), fraction)
}

func (a exact) add(b exact) exact { return exact{new(big.Int).Add(a.n, b.n)} }
func (a exact) sub(b exact) exact { return exact{new(big.Int).Sub(a.n, b.n)} }
func (a exact) mul(b exact) exact { return exact{new(big.Int).Mul(a.n, b.n)}.scale(-exactBits) }
func (a exact) div(b exact) exact { return exact{new(big.Int).Quo(a.scale(exactBits).n, b.n)} }
func (a exact) neg() exact        { return exact{new(big.Int).Neg(a.n)} }
func (a exact) abs() exact        { return exact{new(big.Int).Abs(a.n)} }
func (a exact) sqrt() exact       { return exact{new(big.Int).Sqrt(a.scale(exactBits).n)} }
func (a exact) floor() exact      { return a.scale(-exactBits).scale(exactBits) }

// scale multiplies by 2^n.
func (a exact) scale(n int) exact {
	if n < 0 {
		return exact{new(big.Int).Rsh(a.n, uint(-n))}
	}
	return exact{new(big.Int).Lsh(a.n, uint(n))}
}

func (a exact) float() float64 {
	f, _ := a.n.Float64()
	return math.Ldexp(f, -exactBits)
}

// pastTie is how far the magnitude lies above the nearest tie, in raw units.
func (a exact) pastTie() float64 {
	raw := a.abs().scale(32)
	return raw.sub(raw.floor()).sub(exactQ(Half)).float()
}

func (a exact) nearest() Q32 {
	n := a.abs().scale(32).add(exactQ(Half)).scale(-exactBits).n
	if !n.IsInt64() {
		return Max * Q32(a.n.Sign())
	}
	return Q32(n.Int64()) * Q32(a.n.Sign())
}

var (
	exactOne = exactInt(1)
	exactLn2 = oracleLog(exactInt(2))
	exactPi  = func() exact {
		a := exactOne
		b := exactQ(Half).sqrt()
		t := exactOne.scale(-2)
		for i := range 8 {
			gap := a.sub(b).scale(-1)
			a, b = a.sub(gap), a.mul(b).sqrt()
			t = t.sub(gap.mul(gap).scale(i))
		}
		return a.mul(a).div(t)
	}()
)

// lambert returns x/(1 + s/(3 + s/(5 + ...))) for |x| <= pi/4. That is tan x for s = -x², and tanh x for s = x².
func lambert(x, s exact) exact {
	num, den := exactInt(1).n, new(big.Int)
	var k, a, b big.Int
	for n := int64(51); n > 0; n -= 2 {
		den.Add(a.Mul(num, k.SetInt64(n)), b.Rsh(b.Mul(den, s.n), exactBits))
		num, den = den, num
	}
	return x.mul(exact{den}).div(exact{num})
}

func oracleSinCos(x exact) (sin, cos exact) {
	halfTurns := x.div(exactPi).add(exactQ(Half)).floor()
	x = x.sub(halfTurns.mul(exactPi)).scale(-1)
	t := lambert(x, x.mul(x).neg())
	square := t.mul(t)
	den := exactOne.add(square)
	if halfTurns.n.Bit(exactBits) == 1 {
		den = den.neg()
	}
	return t.scale(1).div(den), exactOne.sub(square).div(den)
}

// oracleExp holds x to [-32, 32], which is well past both ends of the range.
func oracleExp(x exact) exact {
	if math.Abs(x.float()) > 32 {
		x = exactInt(32 * int64(x.n.Sign()))
	}
	x = x.scale(-6)
	t := lambert(x, x.mul(x))
	v := exactOne.add(t).div(exactOne.sub(t))
	for range 5 {
		v = v.mul(v)
	}
	return v
}

func oracleLog(x exact) exact {
	guess := exactFloat(math.Log(x.float()))
	v := oracleExp(guess)
	r := x.sub(v).div(x.add(v))
	return guess.add(r.add(r.mul(r).mul(r).div(exactInt(3))).scale(1))
}

func oracleAtan2(y, x exact) exact {
	if x.n.Sign() == 0 && y.n.Sign() == 0 {
		return x
	}
	guess := exactFloat(math.Atan2(y.float(), x.float()))
	sin, cos := oracleSinCos(guess)
	r := y.mul(cos).sub(x.mul(sin)).div(x.mul(cos).add(y.mul(sin)))
	return guess.add(r.sub(r.mul(r).mul(r).div(exactInt(3))))
}

func oracleAsin(x Q32) exact {
	v := exactQ(min(max(x, -One), One))
	return oracleAtan2(v, exactOne.sub(v.mul(v)).sqrt())
}

// oraclePow takes a base other than zero, and a whole exponent if the base is negative.
func oraclePow(x, y Q32) exact {
	v := oracleExp(oracleLog(exactQ(x).abs()).mul(exactQ(y)))
	// No precision decides a tie. With y = n/d, it is one if tie^d = x^n.
	if ratio := big.NewRat(int64(y), int64(One)); math.Abs(v.pastTie()) < 0x1p-130 && ratio.Num().BitLen() < 12 && ratio.Denom().BitLen() < 8 {
		raise := func(a exact, n *big.Int) *big.Rat {
			r, size := new(big.Rat).SetFrac(a.n, exactOne.n), new(big.Int).Abs(n)
			if n.Sign() < 0 {
				r.Inv(r)
			}
			return r.SetFrac(new(big.Int).Exp(r.Num(), size, nil), new(big.Int).Exp(r.Denom(), size, nil))
		}
		tie := v.scale(32).floor().add(exactQ(Half)).scale(-32)
		if raise(tie, ratio.Denom()).Cmp(raise(exactQ(x).abs(), ratio.Num())) == 0 {
			v = tie
		}
	}
	if x < 0 && y/One%2 != 0 {
		return v.neg()
	}
	return v
}
