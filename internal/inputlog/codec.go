package inputlog

import (
	"encoding/binary"
	"math/bits"

	"github.com/isotick/isotick/internal/wire"
)

// A span of ticks travels as its changes, oldest first. The message around it says where the span begins and ends.
//
//	uvarint   gap<<2 | mode     gap: ticks since the change before, less one; or since the span began
//	uvarint   length            with resized: it is not that of the change before in the span, or the usual one
//	body      without masked:   the record
//	          with masked:      for each 8 bytes of the record, a mask of the bytes that differ from the record before
//	                            (zeros past its end), then those bytes. A zero mask is followed by a uvarint: the number
//	                            of further groups that are unchanged too.
type mode uint8

const (
	masked mode = 1 << iota
	resized
)

// appendHead appends what comes before the body of a change, given the first tick and the length that it could have had.
func appendHead(dst []byte, e *Entry, from int64, size int) []byte {
	head := uint64(e.Tick-from)<<2 | uint64(e.mode)
	if len(e.Record) == size {
		return binary.AppendUvarint(dst, head)
	}
	return binary.AppendUvarint(binary.AppendUvarint(dst, head|uint64(resized)), uint64(len(e.Record)))
}

// encodeDelta returns the shorter body for a record. A masked one is built in scratch.
func encodeDelta(scratch *[]byte, before, record []byte) (mode, []byte) {
	if len(record) <= 2 { // a mask and one byte take as much
		return 0, record
	}
	dst := (*scratch)[:0]
	for at := 0; at < len(record) && len(dst) < len(record); {
		mask := groupMask(before, record, at)
		dst = append(dst, mask)
		for rest := mask; rest != 0; rest &= rest - 1 {
			dst = append(dst, record[at+bits.TrailingZeros8(rest)])
		}
		if at += 8; mask == 0 {
			var same uint64
			for ; at < len(record) && groupMask(before, record, at) == 0; at += 8 {
				same++
			}
			dst = binary.AppendUvarint(dst, same)
		}
	}
	if *scratch = dst; len(dst) < len(record) {
		return masked, dst
	}
	return 0, record
}

func groupMask(before, record []byte, at int) (mask byte) {
	for i := at; i < min(at+8, len(record)); i++ {
		var old byte
		if i < len(before) {
			old = before[i]
		}
		if record[i] != old {
			mask |= 1 << (i - at)
		}
	}
	return mask
}

// decodeDelta reads one body for a record of size bytes. With a nil record it only skips.
func decodeDelta(r *wire.Reader, m mode, size int, record []byte) {
	if m&masked == 0 {
		copy(record, r.Take(size))
		return
	}
	for at := 0; at < size && r.Err() == nil; at += 8 {
		mask := r.Byte()
		if mask == 0 {
			at += 8 * r.Count((size-at-1)/8)
		}
		for ; mask != 0; mask &= mask - 1 {
			i, b := at+bits.TrailingZeros8(mask), r.Byte()
			if i >= size {
				r.Fail(wire.ErrRange)
			} else if record != nil {
				record[i] = b
			}
		}
	}
}
