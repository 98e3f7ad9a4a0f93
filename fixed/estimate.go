package fixed

import "math/bits"

//go:generate go run ./internal/gentables

// Each elementary function first makes an estimate in integers, whose error has a known bound. If no tie lies within
// that bound, the estimate rounds as the true value does. Otherwise the slow path decides. Some functions try a
// cheaper estimate before that one; see quick.go.

// estimate is a magnitude in raw units with 64 further fraction bits, and its bound on the same scale.
type estimate struct{ whole, fraction, bound uint64 }

// estimateOf takes a value and a bound with point fraction bits, from 33 to 64.
func estimateOf(value, bound uint64, point uint) estimate {
	return estimate{value >> (point - 32), value << (96 - point), bound << (96 - point)}
}

// doubtful reports whether a tie lies within the bound, which must be under 2^63.
func (e estimate) doubtful() bool { return e.fraction-1<<63+e.bound <= 2*e.bound }

// round rounds an estimate that is under Max, and gives it a sign: 0 for positive or -1 for negative.
func (e estimate) round(sign Q32) Q32 { return Q32(e.whole+e.fraction>>63) ^ sign - sign }

// high returns a*b/2^64, rounded down.
func high(a, b uint64) uint64 {
	hi, _ := bits.Mul64(a, b)
	return hi
}

// unit64 is 1 with 64 fraction bits, for the terms of series.
const unit64 = 1 << 64
