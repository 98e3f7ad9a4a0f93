package pagefeed

import (
	"math"
	"math/bits"
)

const (
	// A block is the units whose changes are listed together, and a group the blocks that a search skips together.
	blockUnits  = 256
	groupBlocks = 16
	groupUnits  = groupBlocks * blockUnits

	// journalSize is how many changes are remembered, in 4 MiB. A block whose change is forgotten is sent whole.
	journalSize = 1 << 19
	// mostChanges is how many changes one tick may list for a block. More become one.
	mostChanges = 32
	// longestWalk is how many of a block's changes are read before it is sent whole.
	longestWalk = 1024
)

// journal lists the newest changes to all the fields. The version of a change is its number, counted from 1.
type journal struct {
	changes []change // a ring, by version
	end     int64    // the newest version
}

// change is a run of units in one block.
type change struct {
	// back is how many versions earlier the block's change before this one is.
	back       uint32
	first, end uint16
}

// add lists a run of a block whose last change has a version, and returns the new version.
func (j *journal) add(last int64, first, end int) int64 {
	if j.changes == nil {
		j.changes = make([]change, journalSize)
	}
	j.end++
	j.changes[j.end%journalSize] = change{back: uint32(min(j.end-last, math.MaxUint32)), first: uint16(first), end: uint16(end)}
	return j.end
}

// addRuns is add for all that a mask holds.
func (j *journal) addRuns(last int64, m *mask) int64 {
	crowded := m.runs() > mostChanges
	for first, end := m.runAfter(0); first < end; first, end = m.runAfter(end) {
		if crowded {
			end = m.end()
		}
		last = j.add(last, first, end)
	}
	return last
}

// between returns the units of a block that changed after one version and up to another, and how many changes it has read.
// last is the version of the block's newest change.
func (j *journal) between(last, since, upto int64) (m mask, read int) {
	for version := last; version > since; read++ {
		if forgotten := version <= j.end-journalSize; forgotten || read == longestWalk {
			m.add(0, blockUnits)
			break
		}
		c := j.changes[version%journalSize]
		if version <= upto {
			m.add(int(c.first), int(c.end))
		}
		version -= int64(c.back)
	}
	return m, read
}

// mask is a set of the units of one block.
type mask [blockUnits / 64]uint64

func (m *mask) add(first, end int) {
	for first < end {
		count := min(end-first, 64-first%64)
		m[first/64] |= (1<<count - 1) << (first % 64)
		first += count
	}
}

// runAfter returns the first run of units from one on. It is empty if there is none.
func (m *mask) runAfter(from int) (first, end int) {
	first = m.seek(from, 0)
	return first, m.seek(first, math.MaxUint64)
}

// seek returns the first unit from one on whose bit differs from a background, or blockUnits.
func (m *mask) seek(from int, background uint64) int {
	for from < blockUnits {
		if rest := (m[from/64] ^ background) >> (from % 64); rest != 0 {
			return from + bits.TrailingZeros64(rest)
		}
		from += 64 - from%64
	}
	return blockUnits
}

// runs returns how many runs the mask has.
func (m *mask) runs() (count int) {
	var carry uint64
	for _, word := range m {
		count += bits.OnesCount64(word &^ (word<<1 | carry))
		carry = word >> 63
	}
	return count
}

// end returns the unit after the last.
func (m *mask) end() (end int) {
	for i, word := range m {
		if word != 0 {
			end = 64*i + bits.Len64(word)
		}
	}
	return end
}
