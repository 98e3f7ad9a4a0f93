package fixed

import "math/bits"

// int320 is an integer in two's complement, low word first. It holds the square of a cross product of two differences
// of points, which takes 259 bits. math/big would allocate, and an array would not be passed in registers.
type int320 struct{ w0, w1, w2, w3, w4 uint64 }

func widen(x Q32) int320 {
	sign := uint64(x >> 63)
	return int320{uint64(x), sign, sign, sign, sign}
}

func (a int320) add(b int320) int320 {
	w0, c := bits.Add64(a.w0, b.w0, 0)
	w1, c := bits.Add64(a.w1, b.w1, c)
	w2, c := bits.Add64(a.w2, b.w2, c)
	w3, c := bits.Add64(a.w3, b.w3, c)
	w4, _ := bits.Add64(a.w4, b.w4, c)
	return int320{w0, w1, w2, w3, w4}
}

func (a int320) sub(b int320) int320 {
	w0, c := bits.Sub64(a.w0, b.w0, 0)
	w1, c := bits.Sub64(a.w1, b.w1, c)
	w2, c := bits.Sub64(a.w2, b.w2, c)
	w3, c := bits.Sub64(a.w3, b.w3, c)
	w4, _ := bits.Sub64(a.w4, b.w4, c)
	return int320{w0, w1, w2, w3, w4}
}

func (a int320) neg() int320 { return int320{}.sub(a) }

func (a int320) negative() bool { return a.w4>>63 != 0 }

func (a int320) less(b int320) bool { return a.sub(b).negative() }

func (a int320) sign() int {
	switch {
	case a.negative():
		return -1
	case a.w0|a.w1|a.w2|a.w3|a.w4 == 0:
		return 0
	}
	return 1
}

func (a int320) abs() int320 {
	if a.negative() {
		return a.neg()
	}
	return a
}

func (a int320) mul(b int320) int320 {
	// With a not negative, its high words are usually zero and the loop ends early.
	if a.negative() {
		a, b = a.neg(), b.neg()
	}
	p := b.times(a.w0)
	for rest := a.wordDown(); rest.sign() != 0; rest = rest.wordDown() {
		b = b.wordUp()
		p = p.add(b.times(rest.w0))
	}
	return p
}

func (a int320) times(word uint64) int320 {
	h0, w0 := bits.Mul64(a.w0, word)
	h1, w1 := bits.Mul64(a.w1, word)
	h2, w2 := bits.Mul64(a.w2, word)
	h3, w3 := bits.Mul64(a.w3, word)
	w1, c := bits.Add64(w1, h0, 0)
	w2, c = bits.Add64(w2, h1, c)
	w3, c = bits.Add64(w3, h2, c)
	return int320{w0, w1, w2, w3, a.w4*word + h3 + c}
}

// wordUp shifts a left by one word.
func (a int320) wordUp() int320 { return int320{0, a.w0, a.w1, a.w2, a.w3} }

// Except for divRound, the methods below take numbers that are not negative.

// wordDown shifts a right by one word.
func (a int320) wordDown() int320 { return int320{a.w1, a.w2, a.w3, a.w4, 0} }

func (a int320) bitLen() int {
	n := 0
	for ; a.w1|a.w2|a.w3|a.w4 != 0; a = a.wordDown() {
		n += 64
	}
	return n + bits.Len64(a.w0)
}

// shift returns a * 2^n, rounded down, for n of either sign. a and the result must be under 2^256 if n > 0.
func (a int320) shift(n int) int320 {
	for ; n > 0; n -= 64 {
		a = a.wordUp()
	}
	for ; n <= -64; n += 64 {
		a = a.wordDown()
	}
	r, l := uint(-n), uint(64+n)
	return int320{a.w0>>r | a.w1<<l, a.w1>>r | a.w2<<l, a.w2>>r | a.w3<<l, a.w3>>r | a.w4<<l, a.w4 >> r}
}

// quotient returns a/b rounded down and clamped to Max, for b > 0.
func (a int320) quotient(b int320) Q32 {
	if !a.shift(-63).less(b) {
		return Max
	}
	// Dividing by the top 64 bits of b alone gives a quotient that is at most 2 too great, and never too small.
	n := 64 - b.bitLen()
	top := a.shift(n)
	q, _ := bits.Div64(top.w1, top.w0, b.shift(n).w0)
	for a.less(b.times(q)) {
		q--
	}
	return Q32(q)
}

// divRound returns a/b rounded to nearest, ties away from zero, and clamped, for b > 0.
func (a int320) divRound(b int320) Q32 {
	return a.abs().add(b.shift(-1)).quotient(b) * Q32(a.sign())
}

// root returns the square root of a < 2^258, rounded down. Newton's method approaches the root from above, starting
// from a guess that is right to 60 bits.
func (a int320) root() int320 {
	if a.sign() == 0 {
		return a
	}
	n := max(a.bitLen()-123, 0) / 2
	top := a.shift(-2 * n)
	r := widen(roundRoot(uint128{top.w1, top.w0}) + 1).shift(n)
	for {
		excess := r.mul(r).sub(a)
		if excess.sign() <= 0 {
			return r
		}
		r = r.sub(widen(max(excess.quotient(r.add(r)), 1)))
	}
}
