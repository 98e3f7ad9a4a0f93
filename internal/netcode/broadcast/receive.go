package broadcast

import (
	"slices"
	"time"
)

const (
	// A piece is ignored if it lies more than maxAhead bytes past End, or would make more than maxIslands gaps.
	maxAhead   = 4 << 20
	maxIslands = 64
	// askTwice is how many messages in a row ask for a gap, so that one loss does not cost a round trip.
	askTwice = 2
)

// island is a run of bytes that has come early. It may be empty, and then only shows that the stream reaches so far.
type island struct {
	Range
	// asked counts the requests for the gap before the island, and askAt is when the next is due.
	asked int
	askAt time.Duration
}

// Receive takes a piece that begins at an offset.
func (s *Stream) Receive(offset int64, piece []byte) {
	got := Range{From: offset, End: offset + int64(len(piece))}
	switch {
	case got.End <= s.end:
		return
	case got.From <= s.end:
		s.write(s.end, piece[s.end-offset:])
		s.end = got.End
		s.absorbIslands()
	case got.From > s.end+maxAhead:
		s.addIsland(Range{From: s.end + maxAhead, End: s.end + maxAhead})
	default:
		if kept := s.addIsland(got); kept {
			s.write(offset, piece)
		}
	}
}

func (s *Stream) write(offset int64, piece []byte) {
	at := int(offset - s.base)
	if missing := at + len(piece) - len(s.buffer); missing > 0 {
		s.buffer = slices.Grow(s.buffer, missing)[:at+len(piece)]
	}
	copy(s.buffer[at:], piece)
}

// absorbIslands moves the end past the islands that it has reached.
func (s *Stream) absorbIslands() {
	reached := 0
	for ; reached < len(s.early) && s.early[reached].From <= s.end; reached++ {
		s.end = max(s.end, s.early[reached].End)
	}
	s.early = slices.Delete(s.early, 0, reached)
}

// addIsland notes a range past the end, and reports whether there was room for it.
func (s *Stream) addIsland(got Range) bool {
	// An empty island that is not the last tells nothing, and would split a gap.
	if last := len(s.early) - 1; last >= 0 && s.early[last].Len() == 0 && s.early[last].From < got.From {
		s.early[last].Range = got
		return true
	}
	first := 0
	for first < len(s.early) && s.early[first].End < got.From {
		first++
	}
	after := first
	for after < len(s.early) && s.early[after].From <= got.End {
		after++
	}
	if first == after {
		useless := got.Len() == 0 && first < len(s.early)
		if useless || len(s.early) == maxIslands {
			return false
		}
		s.early = slices.Insert(s.early, first, island{Range: got})
		return true
	}
	merged := &s.early[first]
	merged.Range = Range{From: min(merged.From, got.From), End: max(s.early[after-1].End, got.End)}
	s.early = slices.Delete(s.early, first+1, after)
	return true
}

// AppendGaps appends the gaps that are due to be asked for, until gaps is full. An answer is expected within patience.
func (s *Stream) AppendGaps(gaps []Range, now, patience time.Duration) []Range {
	from := s.end
	for i := range s.early {
		island := &s.early[i]
		if now >= island.askAt && len(gaps) < cap(gaps) {
			gaps = append(gaps, Range{From: from, End: island.From})
			island.asked++
			if island.asked%askTwice == 0 {
				island.askAt = now + patience
			}
		}
		from = island.End
	}
	return gaps
}
