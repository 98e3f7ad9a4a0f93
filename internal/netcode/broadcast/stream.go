// Package broadcast is one stream of bytes that a sender gives to many receivers in datagrams.
//
// A datagram holds a piece of the stream and its offset, so pieces may be lost, repeated or reordered. A receiver puts them
// together, and asks for the gaps. The sender keeps nothing for each receiver, and sends all of them the same bytes.
package broadcast

import "slices"

// Range is the bytes from one offset up to, but not including, another.
type Range struct{ From, End int64 }

// Len returns the number of bytes.
func (r Range) Len() int64 { return r.End - r.From }

// Stream is the recent part of the stream. The zero value is empty, and begins at offset 0.
type Stream struct {
	buffer []byte // it begins at the offset base, and past end it holds the pieces that have come early
	base   int64

	start, end int64
	early      []island
}

// Start returns the first offset that is kept.
func (s *Stream) Start() int64 { return s.start }

// End returns the first offset that has not been written, or has not come.
func (s *Stream) End() int64 { return s.end }

// Bytes returns a range between Start and End. The result is valid until the stream changes.
func (s *Stream) Bytes(r Range) []byte { return s.buffer[r.From-s.base : r.End-s.base] }

// Append adds bytes at the end, for the sender.
func (s *Stream) Append(data []byte) {
	s.buffer = append(s.buffer, data...)
	s.end += int64(len(data))
}

// Reset empties the stream, and makes it begin at an offset.
func (s *Stream) Reset(offset int64) {
	*s = Stream{buffer: s.buffer[:0], base: offset, start: offset, end: offset}
}

// Cut forgets the bytes from an offset between Start and End on, and the pieces that have come early.
func (s *Stream) Cut(offset int64) {
	s.buffer = s.buffer[:offset-s.base]
	s.end = offset
	s.early = s.early[:0]
}

// Trim forgets the bytes before an offset.
func (s *Stream) Trim(offset int64) {
	s.start = max(s.start, min(offset, s.end))
	// Moving what is left only when it is the smaller part keeps the cost in step with what was added.
	dead := int(s.start - s.base)
	if 2*dead < len(s.buffer) {
		return
	}
	const keptRoom = 1 << 20
	kept := s.buffer[dead:]
	if cap(s.buffer) > 8*len(kept)+keptRoom {
		s.buffer = slices.Clone(kept)
	} else {
		s.buffer = append(s.buffer[:0], kept...)
	}
	s.base = s.start
}
