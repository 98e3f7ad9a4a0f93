package kernel

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/isotick/isotick/fixed"
)

// Rand is a random number generator that lives in the state, so it rolls back with it. It is SplitMix64, and gives the
// same numbers on every platform. The zero value is NewRand(0).
//
// Only Init, Step and Decide may draw from a state's generator. A view or a bot needs one of its own.
type Rand struct{ state uint64 }

// golden is 2^64 divided by the golden ratio, made odd.
const golden = 0x9e3779b97f4a7c15

// mix scrambles x one to one.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// NewRand returns a generator, usually for [Match.Seed].
func NewRand(seed uint64) Rand { return Rand{state: seed} }

// Fork returns a new generator seeded from r, so that one system's draws do not shift another's.
func (r *Rand) Fork() Rand { return NewRand(r.Uint64()) }

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.state += golden
	return mix(r.state)
}

// below returns a number under n without bias, by Lemire's multiply and reject. Zero stands for 2^64.
func (r *Rand) below(n uint64) uint64 {
	if n == 0 {
		return r.Uint64()
	}
	for {
		if hi, lo := bits.Mul64(r.Uint64(), n); lo >= n || lo >= -n%n {
			return hi
		}
	}
}

// IntN returns a number from 0 to n-1, each as likely. If n is not positive, it returns 0 and draws nothing.
func (r *Rand) IntN(n int) int {
	if n <= 0 {
		return 0
	}
	return int(r.below(uint64(n)))
}

// Range returns a number from lo to hi, both included: Range(1, 6) rolls a die. If hi is below lo, it returns lo and
// draws nothing.
func (r *Rand) Range(lo, hi int) int {
	if hi < lo {
		return lo
	}
	return lo + int(r.below(uint64(hi)-uint64(lo)+1))
}

// Chance returns true n times in outOf: Chance(1, 6) is one in six.
func (r *Rand) Chance(n, outOf int) bool { return outOf > 0 && r.IntN(outOf) < n }

// Fixed returns a number that is at least 0 and less than 1.
func (r *Rand) Fixed() fixed.Q32 { return fixed.Q32(r.Uint64() >> 32) }

// FixedRange returns a number that is at least lo and less than hi. If there is none, it returns lo and draws nothing.
func (r *Rand) FixedRange(lo, hi fixed.Q32) fixed.Q32 {
	if hi <= lo {
		return lo
	}
	return lo + fixed.Q32(r.below(uint64(hi)-uint64(lo)))
}

// Shuffle puts n elements in a random order, each order as likely. swap exchanges two of them.
func (r *Rand) Shuffle(n int, swap func(i, j int)) {
	for ; n > 1; n-- {
		swap(n-1, r.IntN(n))
	}
}

// AppendBinary appends the generator as 8 bytes, the same on every platform. It is for a type that saves itself: as a
// field of the state, a Rand needs no such call. The error is always nil.
func (r *Rand) AppendBinary(b []byte) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(b, r.state), nil
}

// MarshalBinary returns what [Rand.AppendBinary] appends.
func (r *Rand) MarshalBinary() ([]byte, error) { return r.AppendBinary(nil) }

// UnmarshalBinary reads what [Rand.MarshalBinary] returns. On error r is unchanged.
func (r *Rand) UnmarshalBinary(data []byte) error {
	if len(data) != 8 {
		return fmt.Errorf("kernel: a Rand takes 8 bytes and the data has %d; pass just what AppendBinary wrote", len(data))
	}
	r.state = binary.LittleEndian.Uint64(data)
	return nil
}
