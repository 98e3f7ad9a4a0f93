package replayfile

import "encoding/binary"

// Tail reads the end of a closed recording, and nothing before it. It returns the tick of the closing chunk and the listing.
// It reports false if the file does not end as a closed one does, or cannot be read.
func (r *Reader) Tail(h *Header) (end int64, listing Listing, closed bool) {
	closing, found := r.endingAt(r.size, 0)
	if !found || closing.Kind != KindClose {
		return 0, Listing{}, false
	}
	if closing.Count == 0 {
		return closing.Tick, Listing{}, true
	}
	// Most listings are short, so a short read is tried first.
	c, found := r.endingAt(closing.Offset, 4<<10)
	if !found {
		c, found = r.endingAt(closing.Offset, maxListingSize)
	}
	if !found || c.Kind != KindListing {
		return 0, Listing{}, false
	}
	listing, err := ReadListing(h, r, c)
	return closing.Tick, listing, err == nil
}

// endingAt returns the chunk that ends at an offset, if its payload is at most so long. A head states the size of its chunk,
// and its check covers its own offset, so a search backwards can tell it from other bytes.
func (r *Reader) endingAt(end int64, payloadSize int) (c Chunk, found bool) {
	from := max(end-int64(headSize+maxPrefix+payloadSize+checksumSize), FirstChunk)
	window, err := r.bytes(from, int(max(end-from, 0)))
	if err != nil {
		return Chunk{}, false
	}
	for size := 0; headSize+size+checksumSize <= len(window); size++ {
		at := len(window) - checksumSize - size - headSize
		head, offset := window[at:], from+int64(at)
		if binary.LittleEndian.Uint32(head[1:]) == uint32(size) && r.headHolds(offset, head) {
			c, err := r.Read(offset)
			return c, err == nil
		}
	}
	return Chunk{}, false
}
