// Package precise computes elementary functions to any number of bits. It fills the tables of package fixed, and decides
// the rare result that lies too near a tie for the fast path.
//
// A value is an integer with p fraction bits. Each function is within 2 of the true value on that scale: it works with
// guard extra bits, a series of n terms loses at most 2n of those units, and no later step multiplies that by more
// than the 2^34 that the function's comment allows for.
package precise

import "math/big"

const guard = 64

func one(p uint) *big.Int { return new(big.Int).Lsh(big.NewInt(1), p) }

func mul(a, b *big.Int, p uint) *big.Int {
	n := new(big.Int).Mul(a, b)
	return n.Rsh(n, p)
}

func div(a, b *big.Int, p uint) *big.Int {
	n := new(big.Int).Lsh(a, p)
	return n.Quo(n, b)
}

// FromRaw returns the value of a raw Q32.32 number.
func FromRaw(x int64, p uint) *big.Int { return new(big.Int).Lsh(big.NewInt(x), p-32) }

func widen(x *big.Int) *big.Int  { return new(big.Int).Lsh(x, guard) }
func narrow(x *big.Int) *big.Int { return x.Rsh(x, guard) }

// oddSeries returns atanh(x), or with alternate set atan(x), for |x| <= 1/2.
func oddSeries(x *big.Int, alternate bool, p uint) *big.Int {
	square := mul(x, x, p)
	if alternate {
		square.Neg(square)
	}
	sum := new(big.Int).Set(x)
	power := new(big.Int).Set(x)
	term := new(big.Int)
	k := new(big.Int)
	for n := int64(3); power.BitLen() > 1; n += 2 {
		power.Rsh(term.Mul(power, square), p)
		sum.Add(sum, term.Quo(power, k.SetInt64(n)))
	}
	return sum
}

// powerSeries returns the sums of the terms x^n/n!, by n modulo 4. x must be at most 8 in size.
func powerSeries(x *big.Int, p uint) (sums [4]big.Int) {
	term := one(p)
	next := new(big.Int)
	k := new(big.Int)
	for n := int64(0); term.Sign() != 0; n++ {
		sums[n%4].Add(&sums[n%4], term)
		next.Mul(term, x)
		next.Rsh(next, p)
		term.Quo(next, k.SetInt64(n+1))
		if n > 16 && term.BitLen() <= 1 {
			break
		}
	}
	return sums
}

func inverse(n int64, p uint) *big.Int {
	x := one(p)
	return x.Quo(x, big.NewInt(n))
}

// Pi is by Machin's formula.
func Pi(p uint) *big.Int {
	p += guard
	a, b := oddSeries(inverse(5, p), true, p), oddSeries(inverse(239, p), true, p)
	return narrow(a.Sub(a.Lsh(a, 4), b.Lsh(b, 2)))
}

// Ln2 is 2 atanh(1/3).
func Ln2(p uint) *big.Int {
	p += guard
	a := oddSeries(inverse(3, p), false, p)
	return narrow(a.Lsh(a, 1))
}

// SinCos takes |x| <= 2^31, so fewer than 2^29 turns multiply the error of pi.
func SinCos(x *big.Int, p uint) (sin, cos *big.Int) {
	x = widen(x)
	p += guard
	s := powerSeries(x.Mod(x, Pi(p+1)), p)
	return narrow(s[1].Sub(&s[1], &s[3])), narrow(s[0].Sub(&s[0], &s[2]))
}

// Atan2 takes a point other than the origin, on any scale.
func Atan2(y, x *big.Int, p uint) *big.Int {
	p += guard
	a, b := new(big.Int).Abs(y), new(big.Int).Abs(x)
	steep := a.Cmp(b) > 0
	if steep {
		a, b = b, a
	}
	t := div(a, b, p)
	const halvings = 2 // of the angle, which leave t under 0.2
	for range halvings {
		root := new(big.Int).Mul(t, t)
		root.Sqrt(root.Add(root, one(2*p)))
		t = div(t, root.Add(root, one(p)), p)
	}
	angle := oddSeries(t, true, p)
	angle.Lsh(angle, halvings)
	if steep {
		angle.Sub(Pi(p-1), angle)
	}
	if x.Sign() < 0 {
		angle.Sub(Pi(p), angle)
	}
	if y.Sign() < 0 {
		angle.Neg(angle)
	}
	return narrow(angle)
}

// Log takes x > 0 whose logarithm is under 2^20 in size.
func Log(x *big.Int, p uint) *big.Int {
	size := uint(x.BitLen() - 1) // x is 2^size times something in [1, 2)
	exponent := big.NewInt(int64(size) - int64(p))
	p += guard
	// For that something m, ln m is 2 atanh((m-1)/(m+1)).
	ratio := div(new(big.Int).Sub(x, one(size)), new(big.Int).Add(x, one(size)), p)
	log := oddSeries(ratio, false, p)
	log.Lsh(log, 1)
	log.Add(log, exponent.Mul(exponent, Ln2(p)))
	return narrow(log)
}

// Exp takes |x| <= 23, so the result multiplies the error by less than 2^34.
func Exp(x *big.Int, p uint) *big.Int {
	x = widen(x)
	p += guard
	n, rest := new(big.Int).DivMod(x, Ln2(p), new(big.Int))
	s := powerSeries(rest, p)
	sum := new(big.Int)
	for i := range s {
		sum.Add(sum, &s[i])
	}
	return sum.Rsh(sum, uint(guard-n.Int64()))
}
