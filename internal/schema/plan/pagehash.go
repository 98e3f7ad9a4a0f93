package plan

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// hashTree is the upper part of the tree that package shape defines. Its lowest level has the hash of each group.
type hashTree struct {
	levels  [][]uint64
	changed []int // scratch
}

func (h *hashTree) resize(groups int) {
	level := 0
	for count := groups; count > 0; count = (count + fanOut - 1) / fanOut {
		if level == len(h.levels) {
			h.levels = append(h.levels, nil)
		}
		h.levels[level] = resized(h.levels[level], count)
		level++
		if count == 1 {
			break
		}
	}
	h.levels = h.levels[:level]
}

// copyFrom copies a tree over as many groups.
func (h *hashTree) copyFrom(src *hashTree) {
	for level, sums := range src.levels {
		copy(h.levels[level], sums)
	}
}

// update recomputes all that is above some groups, which are in ascending order.
func (h *hashTree) update(groups []int) {
	changed := h.changed[:0]
	changed = append(changed, groups...)
	for level := 1; level < len(h.levels); level++ {
		for i := range changed {
			changed[i] /= fanOut
		}
		changed = slices.Compact(changed)
		below := h.levels[level-1]
		for _, at := range changed {
			h.levels[level][at] = hashSums(below[at*fanOut : min((at+1)*fanOut, len(below))])
		}
	}
	h.changed = changed
}

func hashSums(sums []uint64) uint64 {
	var encoded [8 * fanOut]byte
	for i, sum := range sums {
		binary.LittleEndian.PutUint64(encoded[8*i:], sum)
	}
	return xxhash.Sum64(encoded[:8*len(sums)])
}

// rehash brings the hashes of the open pages up to date, and leaves them open.
func (t *pageTable) rehash() {
	if len(t.openGroups) == 0 {
		return
	}
	slices.Sort(t.openGroups)
	pages := t.pageCount()
	for _, at := range t.openGroups {
		g := t.groups[at]
		for open := t.openPages[at]; open != 0; open &= open - 1 {
			slot := bits.TrailingZeros16(open)
			g.sums[slot] = xxhash.Sum64(t.encoding(at*fanOut+slot, &t.encodings))
		}
		t.tree.levels[0][at] = hashSums(g.sums[:min(pages-at*fanOut, fanOut)])
	}
	t.tree.update(t.openGroups)
}

// root returns the hash of a table that is not empty.
func (t *pageTable) root() uint64 {
	t.rehash()
	return t.tree.levels[len(t.tree.levels)-1][0]
}

// cachedSum returns the hash that a closed page had when it was closed.
func (t *pageTable) cachedSum(index int) uint64 { return t.groups[index/fanOut].sums[index%fanOut] }

// firstStale returns the first closed page that has been written since it was closed.
func (t *pageTable) firstStale() (index int, found bool) {
	var scratch []byte
	for index := range t.pageCount() {
		if !t.isOpen(index) && xxhash.Sum64(t.encoding(index, &scratch)) != t.cachedSum(index) {
			return index, true
		}
	}
	return 0, false
}
