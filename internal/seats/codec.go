package seats

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/wire"
)

// A set is stored as one number in LEB128, in which bit i is set for seat i. Up to 64 seats that is a uvarint.
const (
	groupBits = 7
	more      = 0x80
)

// Append appends the set.
func (s Set) Append(b []byte) []byte {
	if s.high == "" {
		return binary.AppendUvarint(b, s.low)
	}
	start := len(b)
	for seat := range s.All() {
		for len(b)-start <= seat/groupBits {
			b = append(b, more)
		}
		b[len(b)-1] |= 1 << (seat % groupBits)
	}
	b[len(b)-1] &^= more
	return b
}

// Read reads what Append wrote.
func Read(r *wire.Reader) Set {
	var b Bitmap
	for first := 0; first < Limit; first += groupBits {
		group := r.Byte()
		if int(group&^more) >= 1<<min(Limit-first, groupBits) {
			break
		}
		for bit := range groupBits {
			if group>>bit&1 != 0 {
				b.Add(first + bit)
			}
		}
		if r.Err() != nil {
			return Set{}
		}
		if group&more == 0 {
			return b.Set()
		}
	}
	r.Fail(wire.ErrVarint)
	return Set{}
}
