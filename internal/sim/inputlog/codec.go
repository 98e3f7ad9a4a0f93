package inputlog

import (
	"encoding/binary"
	"math/bits"

	"github.com/isotick/isotick/internal/wire"
)

// A span of ticks travels as its changes, oldest first. The message around it says where the span begins and ends.
//
//	uvarint   gap<<2 | mode     gap: ticks since the change before, less one; or since the span began
//	uvarint   length            with resized only; otherwise that of the change before, or for the first the usual one
//	body      without masked:   the record
//	          with masked:      for each 8 bytes of the record, a mask of the bytes that differ from the record before
//	                            (zeros past its end), then those bytes. A zero mask is followed by a uvarint: the number
//	                            of further groups that are unchanged too.
type mode uint8

const (
	masked mode = 1 << iota
	resized
)

// head returns the gap, counted from a tick, and the mode.
func (e *Entry) head(from int64) uint64 { return uint64(e.Tick-from)<<2 | uint64(e.mode) }

// appendHead appends what comes before the body of a change. The gap counts from the tick from, and the length of the
// record is left out if it equals size.
func appendHead(dst []byte, e *Entry, from int64, size int) []byte {
	head := e.head(from)
	if len(e.Record) == size {
		return binary.AppendUvarint(dst, head)
	}
	dst = binary.AppendUvarint(dst, head|uint64(resized))
	return binary.AppendUvarint(dst, uint64(len(e.Record)))
}

// encodeDelta returns the shorter body for a record. A masked one is built in scratch.
func encodeDelta(scratch *[]byte, before, record []byte) (mode, []byte) {
	if len(record) <= 2 { // a mask and one byte would be no shorter
		return 0, record
	}
	dst := (*scratch)[:0]
	at := 0
	for at < len(record) && len(dst) < len(record) {
		mask := groupMask(before, record, at)
		dst = append(dst, mask)
		for rest := mask; rest != 0; rest &= rest - 1 {
			dst = append(dst, record[at+bits.TrailingZeros8(rest)])
		}
		at += 8
		if mask == 0 {
			var unchanged uint64
			for at < len(record) && groupMask(before, record, at) == 0 {
				unchanged++
				at += 8
			}
			dst = binary.AppendUvarint(dst, unchanged)
		}
	}
	*scratch = dst
	if len(dst) < len(record) {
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

// skipBody passes over one body for a record of size bytes.
func skipBody(r *wire.Reader, m mode, size int) {
	if m&masked == 0 {
		r.Take(size)
	} else {
		decodeMasked(r, size, nil)
	}
}

// decodeMasked applies one masked body to a record of size bytes. With a nil record it only skips.
func decodeMasked(r *wire.Reader, size int, record []byte) {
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
