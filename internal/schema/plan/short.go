package plan

import "unsafe"

const (
	wordSize   = 8
	shortWords = 8
)

type word = [wordSize]byte

// wordOffsets has, for each offset of a last word, the offset of each word that copyShort moves.
var wordOffsets = func() (table [(shortWords-1)*wordSize + 1][shortWords]uint8) {
	for last := range table {
		for i := range shortWords {
			table[last][i] = uint8(min(i*wordSize, last))
		}
	}
	return table
}()

// copyShort copies size bytes. The sizes of short slices follow no pattern, so a branch on them, of which copy has
// several, is often mispredicted. From one word to eight, this always moves eight words, and those that would reach past
// the end move the last word again.
func copyShort(dst, src unsafe.Pointer, size uintptr) {
	last := size - wordSize
	if last >= uintptr(len(wordOffsets)) {
		copy(bytesAt(dst, int(size)), bytesAt(src, int(size)))
		return
	}
	offsets := &wordOffsets[last]
	copyWord(dst, src, 0)
	copyWord(dst, src, offsets[1])
	copyWord(dst, src, offsets[2])
	copyWord(dst, src, offsets[3])
	copyWord(dst, src, offsets[4])
	copyWord(dst, src, offsets[5])
	copyWord(dst, src, offsets[6])
	copyWord(dst, src, offsets[7])
}

func copyWord(dst, src unsafe.Pointer, offset uint8) {
	*(*word)(unsafe.Add(dst, offset)) = *(*word)(unsafe.Add(src, offset))
}
