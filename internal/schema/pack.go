package schema

import "unsafe"

// Packing squeezes the padding out of an array of structs. Each run of bytes is moved in whole chunks, one instruction
// each, and what a chunk writes beyond its run is covered by the next move.

const (
	chunkSize = 16
	maxMoves  = 64
)

type chunk = [chunkSize]byte

// move copies one chunk from an offset in memory to an offset in the encoding.
type move struct{ from, to uintptr }

// planMoves returns nil unless ops are a few runs of bytes.
func planMoves(ops []op) (moves []move) {
	var to uintptr
	for _, o := range ops {
		if o.code != opBytes || len(moves)+o.count/chunkSize > maxMoves {
			return nil
		}
		for i := uintptr(0); i < uintptr(o.count); i += chunkSize {
			moves = append(moves, move{o.offset + i, to + i})
		}
		to += uintptr(o.count)
	}
	return moves
}

// packTail returns how many elements at the end of an array cannot be packed, because a chunk would reach outside it.
func (n *node) packTail() int { return (chunkSize + n.least - 1) / n.least }

// pack encodes count values of n. Both sides must have a chunk to spare after them.
func (n *node) pack(dst, src unsafe.Pointer, count int) {
	size, least := n.size, uintptr(n.least)
	if len(n.moves) > 4 {
		for range count {
			for _, m := range n.moves {
				m.apply(dst, src)
			}
			dst, src = unsafe.Add(dst, least), unsafe.Add(src, size)
		}
		return
	}
	// With four moves or fewer the offsets fit in registers. Repeating the last is cheaper than a branch.
	last := len(n.moves) - 1
	a, b, c, d := n.moves[0], n.moves[min(1, last)], n.moves[min(2, last)], n.moves[last]
	for range count {
		a.apply(dst, src)
		b.apply(dst, src)
		if last > 1 {
			c.apply(dst, src)
			d.apply(dst, src)
		}
		dst, src = unsafe.Add(dst, least), unsafe.Add(src, size)
	}
}

func (m move) apply(dst, src unsafe.Pointer) {
	*(*chunk)(unsafe.Add(dst, m.to)) = *(*chunk)(unsafe.Add(src, m.from))
}
