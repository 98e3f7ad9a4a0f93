// Package seats is the one representation of a set of seats. No other package knows how many seats fit in a set, or how
// they are stored.
package seats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// Limit is the number of seats that a Set can hold.
const Limit = 1024

// lowSeats is the number of seats that a Set holds without memory of its own.
const lowSeats = 64

// highBytes is the most bytes that the further seats take.
const highBytes = (Limit - lowSeats) / 8

// Set is a set of seats. The zero value is empty, and sets are compared with ==.
//
// Every tick copies a few sets, so a set is small. Making one that holds a seat past the first 64 allocates; collect many
// of those in a [Bitmap].
type Set struct {
	low uint64
	// high has a bit for each further seat, the lowest first. It does not end in a zero byte.
	high string
}

// Bitmap is a set that is changed in place. The zero value is empty.
type Bitmap [Limit / 8]byte

// Add adds a seat. It panics for a seat that no set can hold, rather than lose it.
func (b *Bitmap) Add(seat int) {
	if uint(seat) >= Limit {
		panic("seats: a seat is out of range")
	}
	b[seat/8] |= 1 << (seat % 8)
}

// Has reports whether the bitmap holds a seat. Any number may be asked about.
func (b *Bitmap) Has(seat int) bool { return uint(seat) < Limit && b[seat/8]>>(seat%8)&1 != 0 }

// Set returns the seats as a Set.
func (b *Bitmap) Set() Set {
	if [highBytes]byte(b[lowSeats/8:]) == [highBytes]byte{} {
		return Set{low: binary.LittleEndian.Uint64(b[:])} // One comparison is faster than trimming byte by byte.
	}
	return Set{low: binary.LittleEndian.Uint64(b[:]), high: string(bytes.TrimRight(b[lowSeats/8:], "\x00"))}
}

func (s Set) bitmap() (b Bitmap) {
	binary.LittleEndian.PutUint64(b[:], s.low)
	copy(b[lowSeats/8:], s.high)
	return b
}

// First returns the seats from 0 to n-1, which is every seat of a match of n. It panics if no set can hold that many.
func First(n int) Set {
	if uint(n) > Limit {
		panic("seats: a number of seats is out of range")
	}
	if n <= lowSeats {
		return Set{low: 1<<uint(n) - 1}
	}
	var b Bitmap
	for seat := range n {
		b.Add(seat)
	}
	return b.Set()
}

// Random returns each of the first n seats with a chance of one half. It draws one number for every 64 seats.
func Random(n int, draw func() uint64) Set {
	var b Bitmap
	for seat := 0; seat < max(n, 1); seat += 64 {
		binary.LittleEndian.PutUint64(b[seat/8:], draw())
	}
	return First(n).Intersection(b.Set())
}

// Of returns the set of the given seats.
func Of[Seat ~int](list ...Seat) Set {
	var b Bitmap
	for _, seat := range list {
		b.Add(int(seat))
	}
	return b.Set()
}

// List returns the seats of s in rising order. It is nil for the empty set.
func List[Seat ~int](s Set) []Seat {
	var list []Seat
	for seat := range s.All() {
		list = append(list, Seat(seat))
	}
	return list
}

// Empty reports whether the set holds no seat.
func (s Set) Empty() bool { return s.low == 0 && s.high == "" }

// Equal is ==, without the call that comparing strings makes even when they are empty.
func (s Set) Equal(other Set) bool {
	if len(s.high)+len(other.high) == 0 {
		return s.low == other.low
	}
	return s == other
}

// Len returns the number of seats in the set.
func (s Set) Len() int {
	count := bits.OnesCount64(s.low)
	for i := range len(s.high) {
		count += bits.OnesCount8(s.high[i])
	}
	return count
}

// Has reports whether the set holds a seat. Any number may be asked about.
func (s Set) Has(seat int) bool {
	if uint(seat) < lowSeats {
		return s.low>>uint(seat)&1 != 0
	}
	i := uint(seat-lowSeats) / 8
	return i < uint(len(s.high)) && s.high[i]>>(uint(seat)%8)&1 != 0
}

// With returns the set with a seat added. It panics for a seat that no set can hold, rather than lose it.
func (s Set) With(seat int) Set {
	if uint(seat) < lowSeats {
		s.low |= 1 << uint(seat)
		return s
	}
	if s.Has(seat) {
		return s
	}
	b := s.bitmap()
	b.Add(seat)
	return b.Set()
}

// Without returns the set with a seat taken out.
func (s Set) Without(seat int) Set {
	if !s.Has(seat) {
		return s
	}
	return s.Difference(Set{}.With(seat))
}

// Toggled returns the set with a seat taken out if the set holds it, and added otherwise.
func (s Set) Toggled(seat int) Set { return s.SymmetricDifference(Set{}.With(seat)) }

// Union returns the seats that are in either set.
func (s Set) Union(other Set) Set {
	return Set{s.low | other.low, combine(s.high, other.high, func(a, b byte) byte { return a | b })}
}

// Intersection returns the seats that are in both sets.
func (s Set) Intersection(other Set) Set {
	return Set{s.low & other.low, combine(s.high, other.high, func(a, b byte) byte { return a & b })}
}

// Difference returns the seats of s that are not in other.
func (s Set) Difference(other Set) Set {
	return Set{s.low &^ other.low, combine(s.high, other.high, func(a, b byte) byte { return a &^ b })}
}

// SymmetricDifference returns the seats that are in exactly one of the sets.
func (s Set) SymmetricDifference(other Set) Set {
	return Set{s.low ^ other.low, combine(s.high, other.high, func(a, b byte) byte { return a ^ b })}
}

// combine applies an operation to the high parts of two sets. It allocates only for a result that is neither of them.
func combine(a, b string, operation func(a, b byte) byte) string {
	if len(a)+len(b) == 0 {
		return ""
	}
	var left, right Bitmap
	copy(left[:], a)
	copy(right[:], b)
	size := max(len(a), len(b))
	for i := range size {
		left[i] = operation(left[i], right[i])
	}
	result := bytes.TrimRight(left[:size], "\x00")
	switch string(result) {
	case a:
		return a
	case b:
		return b
	}
	return string(result)
}

// Overlaps reports whether the sets share a seat.
func (s Set) Overlaps(other Set) bool { return !s.Intersection(other).Empty() }

// Within reports whether every seat of s is in other.
func (s Set) Within(other Set) bool { return s.Difference(other).Empty() }

// All yields the seats in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s.low; rest != 0; rest &= rest - 1 {
			if !yield(bits.TrailingZeros64(rest)) {
				return
			}
		}
		for i := range len(s.high) {
			for rest := s.high[i]; rest != 0; rest &= rest - 1 {
				if !yield(lowSeats + 8*i + bits.TrailingZeros8(rest)) {
					return
				}
			}
		}
	}
}

// Digest returns the number that stands for the set in hashes. Bit i is set for seat i of the first 64, and the xxhash of the
// further seats' bits, if there are any, is added. Files hold those hashes, so the digest of a set never changes.
func (s Set) Digest() uint64 {
	if s.high == "" {
		return s.low
	}
	return s.wideDigest()
}

// wideDigest is kept apart so that Digest is small enough to inline.
//
//go:noinline
func (s Set) wideDigest() uint64 { return s.low + xxhash.Sum64String(s.high) }

// String returns the seats as a list, such as [0 2 5-199].
func (s Set) String() string { return "[" + s.Join(" ") + "]" }

// longRun is the fewest seats in a row that Join writes as a range.
const longRun = 9

// Join returns the seats as text, with a separator between them. A long run is written as its ends, such as 5-199.
func (s Set) Join(separator string) string {
	var parts []string
	for seat := range s.All() {
		if s.Has(seat - 1) {
			continue // It is part of a run that has been written.
		}
		end := seat + 1
		for s.Has(end) {
			end++
		}
		if end-seat >= longRun {
			parts = append(parts, fmt.Sprintf("%d-%d", seat, end-1))
			continue
		}
		for n := seat; n < end; n++ {
			parts = append(parts, strconv.Itoa(n))
		}
	}
	return strings.Join(parts, separator)
}
