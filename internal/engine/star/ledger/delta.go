package ledger

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/wire"
)

// An input is coded against an earlier one that both ends have:
//
//	uvarint   its length, unless all inputs have one size
//	...       if it is as long as the earlier one, and longer than wholeSize: for each 8 bytes a mask of those that differ, and
//	          then those bytes. Otherwise all its bytes.

// wholeSize is the longest input for which a mask would not pay.
const wholeSize = 2

// AppendDelta appends an input.
func AppendDelta(b []byte, format *roster.Format, earlier, input []byte) []byte {
	if format.Size == 0 {
		b = binary.AppendUvarint(b, uint64(len(input)))
	}
	if len(input) != len(earlier) || len(input) <= wholeSize {
		return append(b, input...)
	}
	mask := 0
	for i, value := range input {
		if i%8 == 0 {
			mask = len(b)
			b = append(b, 0)
		}
		if value != earlier[i] {
			b[mask] |= 1 << (i % 8)
			b = append(b, value)
		}
	}
	return b
}

// ReadDelta reads what AppendDelta wrote, and appends the input to dst.
func ReadDelta(dst []byte, r *wire.Reader, format *roster.Format, earlier []byte) []byte {
	size := format.Size
	if size == 0 {
		size = r.Count(format.MaxInput)
	}
	if size != len(earlier) || size <= wholeSize {
		return append(dst, r.Take(size)...)
	}
	var mask byte
	for i, value := range earlier {
		if i%8 == 0 {
			mask = r.Byte()
		}
		if mask>>(i%8)&1 != 0 {
			value = r.Byte()
		}
		dst = append(dst, value)
	}
	return dst
}
