package delta

// WriteUsual is a quick way to write what nearly every entry is: the form Usual, of a rounded record with no blobs, whose
// numbers have 32 bits and whose changes are small. It writes just what Form and Write would, or else nothing, and reports which.
//
// base holds the words and then the slopes of a sample that is so many ticks old, and next gets those of the new one.
func (c *Codec) WriteUsual(w *Writer, base []int32, ticks int64, words []int64, next []int32) bool {
	smooth, lanes := len(c.spare), len(words)
	if c.exact || ticks <= 0 || len(c.zero.Blobs) > 0 {
		return false
	}
	codes, length := uint64(1)<<Usual, uint(Usual)+1
	var outside uint64 // is not zero if some number is too large
	add := func(value int64) {
		at := uint64(value + smallRange)
		code := smallCodes[at%(2*smallRange)]
		outside |= at / (2 * smallRange)
		codes |= uint64(code>>8) << (length % 64)
		length += uint(code & 0xff)
	}
	perTick := reciprocal(ticks)
	oldSlopes, newSlopes := base[lanes:][:smooth], next[lanes:][:smooth]
	base, next = base[:lanes], next[:lanes]
	for i, spare := range c.spare {
		word, old := words[i], int64(base[i])
		add(wrap(word-guess(old, int64(oldSlopes[i]), ticks), spare))
		slope := wrap(word-old, spare) * perTick >> reciprocalBits
		next[i], newSlopes[i] = int32(word), int32(slope)
		outside |= uint64(word^int64(int32(word))) | uint64(slope^int64(int32(slope)))
	}
	for i, unwritten := smooth, smooth; i < lanes; i++ {
		word := words[i]
		next[i] = int32(word)
		if word == int64(base[i]) {
			continue
		}
		skip := uint64(i - unwritten)
		if skip > 1 {
			return false
		}
		// A flag that is set, and the small code of 0 or 1.
		codes |= (1 | 2<<skip) << (length % 64)
		length += 2 + uint(skip)
		add(word - int64(base[i]))
		outside |= uint64(word ^ int64(int32(word)))
		unwritten = i + 1
	}
	if lanes > smooth {
		length++
	}
	if outside != 0 || length > 64 {
		return false
	}
	w.Bits(codes, length)
	return true
}
