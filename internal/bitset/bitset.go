// Package bitset is a set of small numbers that reuses its memory.
package bitset

import (
	"iter"
	"math/bits"
)

// Set holds numbers from 0 up to the size that it was last grown to.
type Set []uint64

// Grow makes room for the numbers below size.
func (s *Set) Grow(size int) {
	if missing := (size+63)/64 - len(*s); missing > 0 {
		*s = append(*s, make(Set, missing)...)
	}
}

// Has reports whether the set holds n, which may be any number.
func (s Set) Has(n int) bool { return uint(n)/64 < uint(len(s)) && s[uint(n)/64]>>(uint(n)%64)&1 != 0 }

// Add puts n into the set.
func (s Set) Add(n int) { s[uint(n)/64] |= 1 << (uint(n) % 64) }

// Remove takes n out of the set.
func (s Set) Remove(n int) { s[uint(n)/64] &^= 1 << (uint(n) % 64) }

// All yields the numbers in rising order. The loop may remove the one that it is given.
func (s Set) All() iter.Seq[int] { return s.Without(nil) }

// Without yields the numbers that another set lacks, in rising order. The loop may add the one that it is given to that set.
func (s Set) Without(other Set) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			if i < len(other) {
				word &^= other[i]
			}
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
