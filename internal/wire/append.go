package wire

import "encoding/binary"

// AppendBytes appends the length of b as a uvarint, then b.
func AppendBytes[B string | []byte](dst []byte, b B) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(b)))
	return append(dst, b...)
}

// Flag returns bit if set is true, and otherwise 0.
func Flag(set bool, bit byte) byte {
	if set {
		return bit
	}
	return 0
}
