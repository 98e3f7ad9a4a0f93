package publish

import (
	"math/bits"
	"slices"

	"github.com/isotick/isotick/internal/replication/delta"
)

// choose returns the entries outside the core that fit in so many bits, in the order of their handles. If not all do, it takes
// those with the most weight added up since they were last sent. The first that is too large for a round goes in the next core.
func (s *Subscriber) choose(room int) []entry {
	p := s.publisher
	rest := p.batch.rest
	room -= room / packetBits * nextPacketBits
	staged := p.batch.bits.Len() + len(s.books)*sectionBits
	if staged <= min(room, largestEntry) || fitsWhole(rest, room) {
		return rest
	}
	order, handles := p.batch.order[:0], 0
	for i, e := range rest {
		order = append(order, uint64(^s.books[e.table].raise(int(e.handle)))<<32|uint64(i))
		if i == 0 || rest[i-1].table != e.table {
			handles += len(s.books[e.table].tracks)
			room -= sectionBits
		}
	}
	slices.Sort(order)
	count, promoted := 0, false
	for _, key := range order {
		e := &rest[uint32(key)]
		// The more are chosen, the fewer handles each skips.
		skips := (count + 1) * (2*bits.Len(uint(handles/(count+1))) - 1)
		fits := e.bits.size()+skips <= room && e.bits.size() <= largestEntry
		// An entry that has the first claim and does not fit would wait for ever.
		neverFits := e.bits.size() > largestEntry || count == 0
		switch {
		case fits:
			room -= e.bits.size()
			order[count] = uint64(uint32(key))
			count++
		case neverFits && !promoted:
			s.books[e.table].tracks[e.handle].flags |= inCore
			promoted = true
		}
	}
	slices.Sort(order[:count])
	for i, from := range order[:count] {
		rest[i] = rest[from]
	}
	p.batch.order = order
	p.Stats.Deferred += int64(len(rest) - count)
	return rest[:count]
}

func fitsWhole(entries []entry, room int) bool {
	section, next := int32(-1), int32(0)
	for i := range entries {
		e := &entries[i]
		if e.table != section {
			section, next = e.table, 0
			room -= sectionBits
		}
		room -= delta.SmallSize(uint64(e.handle-next)) + e.bits.size()
		next = e.handle + 1
		if room < 0 || e.bits.size() > largestEntry {
			return false
		}
	}
	return true
}
