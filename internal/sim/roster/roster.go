// Package roster holds the input streams of a match, and works out what they add up to on a tick: who is present, what
// each seat plays or is predicted to play, and the hash of those inputs. It knows none of the game's types.
package roster

import (
	"slices"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/wire"
)

// Config connects a roster to the code that knows the game's types.
type Config struct {
	Seats  int // in the match
	Format Format
	// Decode receives a seat's encoded input from Load, unless the seat already holds that input.
	Decode func(seat int, input []byte)
	// Predict encodes the game's own guess for a seat whose newest real input, which Decode has just received, is age
	// ticks old. If Predict is nil, the guess is that the newest input is repeated.
	Predict func(seat, age int) []byte
	// Guesses is the most ticks in a row that one stream is predicted for.
	Guesses int
}

// Roster is the streams of a match.
//
// Most ticks have the same records as the tick before, so a roster remembers for which ticks each of its answers holds.
type Roster struct {
	config  Config
	streams []*Stream
	open    []*Stream // those that have not been dropped
	news    bool      // a record has changed since the last call of News
	split   [][]byte  // the memory of Split's result

	lastStart int64 // no stream starts after this tick, so no seat is fresh then

	loaded       Loaded
	presentTicks Ticks // those on which the seats of loaded are present

	digest        Digest // the last result of Digest
	digestedTicks Ticks
}

// Ticks is the ticks from From up to, but not including, End.
type Ticks struct{ From, End int64 }

func (t Ticks) contains(tick int64) bool { return t.From <= tick && tick < t.End }

// cut removes the ticks from one on.
func (t *Ticks) cut(tick int64) { t.End = min(t.End, tick) }

// Loaded is the outcome of the last [Roster.Load].
type Loaded struct {
	Present seats.Set
	Ticks   Ticks // for which Load would decode nothing, and return the same seats
}

// New returns a roster with no streams.
func New(c Config) *Roster { return &Roster{config: c, split: make([][]byte, c.Seats)} }

// Format returns the layout of the records. It is read only.
func (r *Roster) Format() *Format { return &r.config.Format }

// Add enters an empty stream. Until its first record comes, its seats are predicted to hold the zero input.
func (r *Roster) Add(owned seats.Set, start int64) *Stream {
	format := r.Format()
	s := &Stream{Seats: owned, Start: start, End: Open, SeatList: seats.List[int](owned), roster: r, format: format}
	var idle []byte
	for range s.SeatList {
		idle = format.Append(idle, format.Idle)
	}
	s.begin(start, idle, len(idle))
	if format.Budget.PerSecond > 0 {
		s.accounts = make([]budget.Account, len(s.SeatList))
	}
	r.streams = append(r.streams, s)
	r.open = append(r.open, s)
	r.lastStart = max(r.lastStart, start)
	r.presentTicks = Ticks{}
	return s
}

// Forget removes the streams that ended before a tick.
func (r *Roster) Forget(tick int64) {
	if len(r.open) == len(r.streams) {
		return
	}
	r.streams = slices.DeleteFunc(r.streams, func(s *Stream) bool { return s.End < tick })
	r.presentTicks = Ticks{}
}

// Reset removes every stream.
func (r *Roster) Reset() {
	r.streams = nil
	r.open = nil
	r.loaded = Loaded{}
	r.presentTicks = Ticks{}
	r.digestedTicks = Ticks{}
}

// listOpen makes the list of open streams anew.
func (r *Roster) listOpen() {
	r.open = slices.DeleteFunc(slices.Clone(r.streams), func(s *Stream) bool { return s.End != Open })
}

// changed notes that the ticks from this one on may have other records than they had.
func (r *Roster) changed(tick int64) {
	r.loaded.Ticks.cut(tick)
	r.digestedTicks.cut(tick)
	r.news = true
}

// News reports whether a prediction may have proved wrong since the last call. If so, the caller must ask each stream
// for its [Stream.FirstWrong].
func (r *Roster) News() bool {
	// The game's own guess can be wrong even when the record has not changed.
	news := r.news || r.config.Predict != nil
	r.news = false
	return news
}

// Known returns the first tick for which some record is missing, or limit if that is sooner.
func (r *Roster) Known(limit int64) int64 {
	for _, s := range r.open {
		limit = min(limit, s.Log.End())
	}
	return limit
}

// Loaded returns a pointer that always shows the outcome of the last Load, so that a caller can skip the next. It is
// read only.
func (r *Roster) Loaded() *Loaded { return &r.loaded }

// Load passes the inputs of a tick to Config.Decode, with a guess for each record that has not come. It returns the
// seats that are present.
func (r *Roster) Load(tick int64) seats.Set {
	r.loaded.Ticks = Ticks{} // in case Decode panics halfway
	end := int64(Open)
	for _, s := range r.streams {
		if !s.loadedTicks.contains(tick) {
			r.loadStream(s, tick)
		}
		end = min(end, s.loadedTicks.End)
	}
	if !r.presentTicks.contains(tick) {
		r.findPresent(tick)
	}
	switch {
	case r.config.Predict != nil:
		r.predict(tick)
	case tick > r.lastStart || r.Fresh(tick).Empty():
		r.loaded.Ticks = Ticks{tick, end}
	}
	return r.loaded.Present
}

// findPresent works out the seats that are present on a tick, and for how long that holds.
func (r *Roster) findPresent(tick int64) {
	var present seats.Set
	ticks := Ticks{0, Open}
	for _, s := range r.streams {
		switch {
		case tick < s.Start:
			ticks.cut(s.Start)
		case tick >= s.End:
			ticks.From = max(ticks.From, s.End)
		default:
			present = present.Union(s.Seats)
			ticks.From = max(ticks.From, s.Start)
			ticks.cut(s.End)
		}
	}
	r.loaded.Present = present
	r.presentTicks = ticks
}

// Fresh returns the seats that have a new owner on a tick. On tick 0 the kernel knows that without being told.
func (r *Roster) Fresh(tick int64) seats.Set {
	var fresh seats.Set
	if tick == 0 || tick > r.lastStart {
		return fresh
	}
	for _, s := range r.streams {
		if s.Start == tick && s.Plays(tick) {
			fresh = fresh.Union(s.Fresh)
		}
	}
	return fresh
}

// loadStream decodes a stream's record for a tick, or its newest record if that one has not come.
func (r *Roster) loadStream(s *Stream, tick int64) {
	entry, ticks := s.steady(tick)
	s.loadedTicks = ticks
	if entry == nil {
		return
	}
	if size := s.format.Size; size > 0 {
		for n, seat := range s.SeatList {
			r.config.Decode(seat, entry.Record[n*size:][:size])
		}
		return
	}
	reader := wire.NewReader(entry.Record)
	for _, seat := range s.SeatList {
		r.config.Decode(seat, s.format.next(&reader))
	}
}

// predict replaces each repeated input with the game's own guess, and keeps the guess to compare with the real record.
func (r *Roster) predict(tick int64) {
	for _, s := range r.streams {
		if !s.Plays(tick) || tick < s.Log.End() {
			continue
		}
		if s.guesses == nil {
			s.guesses = make([][]byte, r.config.Guesses)
		}
		guess := s.guess(tick)
		*guess = (*guess)[:0]
		age := int(tick-s.Log.End()) + 1
		for _, seat := range s.SeatList {
			input := r.config.Predict(seat, age)
			*guess = s.format.Append(*guess, input)
			r.config.Decode(seat, input)
		}
		s.loadedTicks = Ticks{} // the seats no longer hold an entry of the log
	}
}

// Digest sums up the records of one tick.
type Digest struct {
	Hash   uint64
	Orders bool // some record holds orders
}

// Digest returns the digest of a tick whose records have all come.
func (r *Roster) Digest(tick int64) Digest {
	if r.digestedTicks.contains(tick) {
		return r.digest
	}
	var sum Digest
	end := int64(Open)
	for _, s := range r.streams {
		if !s.digestedTicks.contains(tick) {
			s.digestTick(tick)
		}
		sum.Hash += s.digest.Hash // a sum, so that the order of the streams does not matter
		sum.Orders = sum.Orders || s.digest.Orders
		end = min(end, s.digestedTicks.End)
	}
	r.digest = sum
	r.digestedTicks = Ticks{tick, end}
	return sum
}

// digestTick works out the stream's share of a tick's digest.
func (s *Stream) digestTick(tick int64) {
	entry, ticks := s.steady(tick)
	s.digestedTicks = ticks
	if entry == nil {
		s.digest = Digest{}
		return
	}
	s.digest = Digest{Hash: hashchain.Link(s.Seats.Digest(), entry.Hash), Orders: s.hasOrders(entry.Record)}
}

// Split returns the encoded inputs of a tick by seat, with nil for an absent seat, and the guess that was run for each
// record that has not come. The result is valid until the next call, or until a log changes.
func (r *Roster) Split(tick int64) (present seats.Set, inputs [][]byte) {
	clear(r.split)
	for _, s := range r.streams {
		if !s.Plays(tick) {
			continue
		}
		record := s.Log.At(tick).Record
		if tick >= s.Log.End() && s.guesses != nil {
			record = *s.guess(tick)
		}
		reader := wire.NewReader(record)
		for _, seat := range s.SeatList {
			r.split[seat] = s.format.next(&reader)
		}
		present = present.Union(s.Seats)
	}
	return present, r.split
}
