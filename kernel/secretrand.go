package kernel

import (
	"encoding/binary"
	"fmt"

	"github.com/isotick/isotick/fixed"
)

// SecretRand is a [Rand] whose results tell nothing about its other results, for shuffles and loot under package replica. It
// never leaves the server, whatever its tag. The zero value is NewSecretRand(0).
//
// Each draw runs ChaCha8 on the key, and takes both the result and the next key from that. The numbers are the same on every
// platform. A draw costs far more than a Rand's, so use Fork for many draws whose secrecy does not matter.
type SecretRand struct {
	key [32]byte `isotick:"secret"`
}

// NewSecretRand returns a generator, usually for [Match.Seed]. It is as secret as the seed, so take that from crypto/rand.
func NewSecretRand(seed uint64) SecretRand {
	var r SecretRand
	binary.LittleEndian.PutUint64(r.key[:], seed)
	return r
}

// Uint64 returns 64 random bits.
func (r *SecretRand) Uint64() uint64 {
	block := chacha8(&r.key)
	for i, word := range block[:8] {
		binary.LittleEndian.PutUint32(r.key[4*i:], word)
	}
	return uint64(block[9])<<32 | uint64(block[8])
}

// Fork returns a plain generator seeded from r. Its results tell nothing about r.
func (r *SecretRand) Fork() Rand { return NewRand(r.Uint64()) }

// IntN is [Rand.IntN].
func (r *SecretRand) IntN(n int) int {
	if n <= 0 {
		return 0
	}
	once := r.Fork()
	return once.IntN(n)
}

// Range is [Rand.Range].
func (r *SecretRand) Range(lo, hi int) int {
	if hi < lo {
		return lo
	}
	once := r.Fork()
	return once.Range(lo, hi)
}

// Chance is [Rand.Chance].
func (r *SecretRand) Chance(n, outOf int) bool { return outOf > 0 && r.IntN(outOf) < n }

// Fixed is [Rand.Fixed].
func (r *SecretRand) Fixed() fixed.Q32 { return fixed.Q32(r.Uint64() >> 32) }

// FixedRange is [Rand.FixedRange].
func (r *SecretRand) FixedRange(lo, hi fixed.Q32) fixed.Q32 {
	if hi <= lo {
		return lo
	}
	once := r.Fork()
	return once.FixedRange(lo, hi)
}

// Shuffle is [Rand.Shuffle]. Each swap has a draw of its own, so the cards that are seen tell nothing about the order of the rest.
func (r *SecretRand) Shuffle(n int, swap func(i, j int)) {
	for ; n > 1; n-- {
		swap(n-1, r.IntN(n))
	}
}

// AppendBinary is [Rand.AppendBinary]. It appends 32 bytes.
func (r *SecretRand) AppendBinary(b []byte) ([]byte, error) { return append(b, r.key[:]...), nil }

// MarshalBinary returns what [SecretRand.AppendBinary] appends.
func (r *SecretRand) MarshalBinary() ([]byte, error) { return r.AppendBinary(nil) }

// UnmarshalBinary reads what [SecretRand.MarshalBinary] returns. On error r is unchanged.
func (r *SecretRand) UnmarshalBinary(data []byte) error {
	if len(data) != len(r.key) {
		return fmt.Errorf("kernel: a SecretRand takes %d bytes and the data has %d; pass just what AppendBinary wrote", len(r.key), len(data))
	}
	copy(r.key[:], data)
	return nil
}
