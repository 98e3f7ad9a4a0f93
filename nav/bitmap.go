package nav

import "math/bits"

// bitmap has a bit for each cell of a grid and of a border around it, one cell wide. Cell (x, y) is bit x+1 of row y+1.
// Its size is rounded up to blocks of 64 by 64 bits.
type bitmap struct {
	words        []uint64
	stride, rows int32
}

// reset makes the bitmap zero, with room for a grid of the given size.
func (b *bitmap) reset(width, height int32) {
	b.stride, b.rows = (width+2+63)/64, (height+2+63)&^63
	b.words = zeroed(b.words, int(b.stride*b.rows))
}

func (b *bitmap) copyFrom(from *bitmap) {
	b.stride, b.rows = from.stride, from.rows
	b.words = append(b.words[:0], from.words...)
}

func (b *bitmap) row(y int32) []uint64 { return b.words[(y+1)*b.stride : (y+2)*b.stride] }

func (b *bitmap) get(c Cell) bool {
	return b.words[(c.Y+1)*b.stride+(c.X+1)>>6]>>((c.X+1)&63)&1 != 0
}

func (b *bitmap) set(c Cell) { b.words[(c.Y+1)*b.stride+(c.X+1)>>6] |= 1 << ((c.X + 1) & 63) }

// after returns the least X above x whose bit in row y is set. There must be one.
func (b *bitmap) after(x, y int32) int32 {
	bit := x + 2
	at := (y+1)*b.stride + bit>>6
	word := b.words[at] >> (bit & 63)
	for word == 0 {
		bit = bit&^63 + 64
		at++
		word = b.words[at]
	}
	return bit + int32(bits.TrailingZeros64(word)) - 1
}

// before returns the greatest X below x whose bit in row y is set. There must be one.
func (b *bitmap) before(x, y int32) int32 {
	bit := x
	at := (y+1)*b.stride + bit>>6
	word := b.words[at] << (63 - bit&63)
	for word == 0 {
		bit = bit&^63 - 1
		at--
		word = b.words[at]
	}
	return bit - int32(bits.LeadingZeros64(word)) - 1
}

// transpose makes b the mirror image of another bitmap, with rows for columns.
func (b *bitmap) transpose(from *bitmap) {
	b.reset(from.rows-2, from.stride*64-2)
	var block [64]uint64
	for down := range b.stride {
		for across := range from.stride {
			for i := range int32(64) {
				block[i] = from.words[(down*64+i)*from.stride+across]
			}
			transposeBlock(&block)
			for i := range int32(64) {
				b.words[(across*64+i)*b.stride+down] = block[i]
			}
		}
	}
}

// transposeBlock swaps the two quarters that are off the diagonal, then does the same inside every quarter, and so on.
func transposeBlock(block *[64]uint64) {
	mask := uint64(1<<32 - 1)
	for half := 32; half > 0; half /= 2 {
		for i := 0; i < 64; i = (i + half + 1) &^ half {
			differ := (block[i]>>half ^ block[i+half]) & mask
			block[i] ^= differ << half
			block[i+half] ^= differ
		}
		mask ^= mask << (half / 2)
	}
}

// leftOf returns word i of a row, with each cell's bit replaced by that of the cell before it.
func leftOf(row []uint64, i int) uint64 {
	if i == 0 {
		return row[i] << 1
	}
	return row[i]<<1 | row[i-1]>>63
}

// rightOf returns word i of a row, with each cell's bit replaced by that of the cell after it.
func rightOf(row []uint64, i int) uint64 {
	if i == len(row)-1 {
		return row[i] >> 1
	}
	return row[i]>>1 | row[i+1]<<63
}
