package plan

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
func (n *node) packTail() int { return (chunkSize + n.minSize - 1) / n.minSize }

// pack encodes count values of n. Both sides must have a chunk to spare after them.
func (n *node) pack(dst, src unsafe.Pointer, count int) {
	m := n.moves
	dstStep, srcStep := uintptr(n.minSize), n.size
	switch len(m) {
	case 1, 2:
		packTwo(dst, src, dstStep, srcStep, count, m[0], m[len(m)-1])
	case 3, 4:
		// With the first move at offset zero on both sides, the rest fit in registers.
		first := m[0].from
		second := m[1].after(first)
		third := m[2].after(first)
		last := m[len(m)-1].after(first)
		packFour(dst, unsafe.Add(src, first), dstStep, srcStep, count, second, third, last)
	default:
		for ; count > 0; count-- {
			for _, one := range m {
				one.apply(dst, src)
			}
			dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep)
		}
	}
}

// The loops are kept out of line so that each has all the registers to itself.

//go:noinline
func packTwo(dst, src unsafe.Pointer, dstStep, srcStep uintptr, count int, a, b move) {
	for ; count > 0; count-- {
		a.apply(dst, src)
		b.apply(dst, src)
		dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep)
	}
}

//go:noinline
func packFour(dst, src unsafe.Pointer, dstStep, srcStep uintptr, count int, b, c, d move) {
	for ; count > 0; count-- {
		move{}.apply(dst, src)
		b.apply(dst, src)
		c.apply(dst, src)
		d.apply(dst, src)
		dst, src = unsafe.Add(dst, dstStep), unsafe.Add(src, srcStep)
	}
}

func (m move) after(offset uintptr) move { return move{m.from - offset, m.to} }

func (m move) apply(dst, src unsafe.Pointer) {
	*(*chunk)(unsafe.Add(dst, m.to)) = *(*chunk)(unsafe.Add(src, m.from))
}
