package migrate

import (
	"math"

	"github.com/isotick/isotick/internal/schema/shape"
)

// fractionShift is how many more bits of fraction a Q32 has than a Q16.
const fractionShift = 16

func isSigned(k shape.Kind) bool { return k < shape.Uint8 || k > shape.Uint64 }

// widens reports whether every number of one kind fits another.
func widens(from, to shape.Kind) bool {
	return to.Width() > from.Width() && (isSigned(to) || !isSigned(from))
}

// convertedNumber returns the bits that an encoded number has in another kind, and whether it is still the same number.
func convertedNumber(encoded []byte, from, to shape.Kind) (bits uint64, fits bool) {
	bits = shape.Unsigned(encoded)
	if isSigned(from) {
		bits = signExtended(bits, from)
	}
	switch {
	case to == shape.Q32:
		return bits << fractionShift, true
	case to == shape.Q16:
		narrow := uint64(int64(bits) >> fractionShift)
		return narrow, signExtended(narrow, to)<<fractionShift == bits
	case isSigned(from) != isSigned(to) && bits > math.MaxInt64:
		return 0, false
	case isSigned(to):
		return bits, signExtended(bits, to) == bits
	}
	return bits, bits <= math.MaxUint64>>unusedBits(to)
}

func unusedBits(k shape.Kind) int { return 64 - 8*k.Width() }

func signExtended(bits uint64, k shape.Kind) uint64 {
	return uint64(int64(bits<<unusedBits(k)) >> unusedBits(k))
}
