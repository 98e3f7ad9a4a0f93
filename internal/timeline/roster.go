package timeline

import (
	"math/bits"
	"slices"

	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/internal/wire"
)

// Roster is the streams of a match, and what they add up to on a tick.
//
// Most ticks have the same records as the one before, so it remembers for which ticks each answer holds. It has no
// type parameters because generic code is compiled in the game's package, where small functions are not inlined.
type Roster struct {
	streams  []*Stream
	format   format
	predicts bool                         // the game has a rule of its own
	decode   func(seat int, input []byte) // into the timeline's inputs
	news     bool                         // a record has changed since the last call of News

	loaded  stretch // whose inputs are decoded
	present uint64

	digested stretch
	hash     uint64
	orders   bool
}

// stretch is the ticks from one up to another.
type stretch struct{ from, end int64 }

// Add enters an empty stream. Until its first record comes, its seats are predicted to hold the zero input.
func (r *Roster) Add(seats uint64, start int64) *Stream {
	var idle []byte
	for range bits.OnesCount64(seats) {
		idle = r.format.append(idle, r.format.idle)
	}
	s := &Stream{Seats: seats, Start: start, End: Open, roster: r, format: &r.format}
	if s.begin(start, idle, len(idle)); r.format.budget.PerSecond > 0 {
		s.accounts = make([]budget.Account, bits.OnesCount64(seats))
	}
	r.streams = append(r.streams, s)
	return s
}

// Forget removes the streams that ended before a tick.
func (r *Roster) Forget(tick int64) {
	r.streams = slices.DeleteFunc(r.streams, func(s *Stream) bool { return s.End < tick })
}

// Reset removes every stream.
func (r *Roster) Reset() { r.streams, r.loaded, r.digested = nil, stretch{}, stretch{} }

// changed notes that the ticks from this one on may have other records than they had.
func (r *Roster) changed(tick int64) {
	r.loaded.end, r.digested.end, r.news = min(r.loaded.end, tick), min(r.digested.end, tick), true
}

// News reports whether any stream's FirstWrong may have something to find, and takes it that each will be asked.
func (r *Roster) News() bool {
	news := r.news || r.predicts
	r.news = false
	return news
}

// Known returns the first tick for which some record is missing, or limit if that is sooner.
func (r *Roster) Known(limit int64) int64 {
	for _, s := range r.streams {
		if s.End == Open {
			limit = min(limit, s.Log.End())
		}
	}
	return limit
}

// load decodes the records of a tick, with the last one in place of each that has not come.
func (r *Roster) load(tick int64) {
	r.loaded, r.present = stretch{}, 0
	end := int64(Open)
	for _, s := range r.streams {
		if s.Plays(tick) {
			if !s.Log.Holds(&s.loaded, tick) {
				r.reload(s, s.Log.Seek(&s.loaded, tick).Record)
			}
			r.present |= s.present
		} else {
			s.loaded = inputlog.Cursor{} // another stay may decode into its seats
		}
		end = min(end, s.steadyUntil(&s.loaded, tick))
	}
	if !r.predicts {
		r.loaded = stretch{tick, end}
	}
}

func (r *Roster) reload(s *Stream, record []byte) {
	if s.present = 0; len(record) > 0 {
		s.present = s.Seats
	}
	reader := wire.NewReader(record)
	for seats := s.present; seats != 0; seats &= seats - 1 {
		r.decode(bits.TrailingZeros64(seats), r.format.next(&reader))
	}
}

// digest finds the hash of a tick's records, and whether any holds orders.
func (r *Roster) digest(tick int64) {
	r.digested, r.hash, r.orders = stretch{tick, Open}, 0, false
	for _, s := range r.streams {
		if s.Plays(tick) {
			if !s.Log.Holds(&s.confirming, tick) {
				e := s.Log.Seek(&s.confirming, tick)
				s.link = verify.Link(s.Seats, e.Hash)
				s.orders = len(e.Record) > r.format.size*bits.OnesCount64(s.Seats) && len(s.Orders(e.Record)) > 0
			}
			r.hash, r.orders = r.hash+s.link, r.orders || s.orders // a sum, so that the order of the streams does not matter
		}
		r.digested.end = min(r.digested.end, s.steadyUntil(&s.confirming, tick))
	}
}

// steadyUntil returns the next tick on which the stream gives something else. If it plays, the cursor must hold this one.
func (s *Stream) steadyUntil(c *inputlog.Cursor, tick int64) int64 {
	switch {
	case tick < s.Start:
		return s.Start
	case tick >= s.End:
		return Open
	}
	return min(s.End, s.Log.Until(c))
}

// split fills parts with the encoded inputs of a tick. An absent seat gets nil.
func (r *Roster) split(tick int64, parts [][]byte) (present uint64) {
	clear(parts)
	for _, s := range r.streams {
		if !s.Plays(tick) {
			continue
		}
		record := s.Log.At(tick).Record
		if tick >= s.Log.End() && s.guesses != nil {
			record = *s.guess(tick)
		}
		reader := wire.NewReader(record)
		for seats := s.Seats; seats != 0 && reader.Len() > 0; seats &= seats - 1 {
			parts[bits.TrailingZeros64(seats)] = r.format.next(&reader)
			present |= seats & -seats
		}
	}
	return present
}
