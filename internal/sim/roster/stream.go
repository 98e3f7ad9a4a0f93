package roster

import (
	"bytes"
	"math"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/sim/inputlog"
	"github.com/isotick/isotick/internal/wire"
)

// Open is the End of a stream whose player has not been dropped.
const Open = math.MaxInt64

// Stream is what one player gives to the simulation: a record for each tick from Start up to End. [Format] has the
// layout of a record.
type Stream struct {
	Log        inputlog.Log
	Seats      seats.Set // never changes
	SeatList   []int     // Seats in rising order, as in a record; never changes
	Start, End int64     // only Drop may change End
	Fresh      seats.Set // the seats that the player is new to, on Start; set it before that tick is loaded

	roster   *Roster
	format   *Format
	accounts []budget.Account // in the order of SeatList; nil if there is no budget

	loadedTicks Ticks // those of the record that the seats hold decoded

	digestedTicks Ticks
	digest        Digest // of those ticks

	checked int64    // the records before this tick have been compared with what was run
	guesses [][]byte // a ring, by tick, of the records that the game's own rule predicted
}

// Plays reports whether the stream counts on a tick.
func (s *Stream) Plays(tick int64) bool { return s.Start <= tick && tick < s.End }

// MaxRecord returns the size of the largest valid record.
func (s *Stream) MaxRecord() int {
	return len(s.SeatList)*(s.format.MaxInput+maxLengthSize) + maxOrders
}

// Valid reports whether every input in a record decodes, and the orders are within their limit.
func (s *Stream) Valid(record []byte) bool {
	if s.format.Size > 0 && s.format.Valid == nil {
		orders := len(record) - s.format.Size*len(s.SeatList)
		return 0 <= orders && orders <= maxOrders
	}
	r := wire.NewReader(record)
	for range s.SeatList {
		input := s.format.next(&r)
		if r.Err() != nil {
			return false
		}
		if s.format.Valid != nil && !s.format.Valid(input) {
			return false
		}
	}
	return r.Len() <= maxOrders
}

// Orders returns what follows the inputs in a valid record.
func (s *Stream) Orders(record []byte) []byte {
	r := wire.NewReader(record)
	for range s.SeatList {
		s.format.next(&r)
	}
	return r.Rest()
}

func (s *Stream) hasOrders(record []byte) bool {
	return len(record) > s.format.Size*len(s.SeatList) && len(s.Orders(record)) > 0
}

// Spend charges the stream's nth seat for the bytes that an input takes beyond the zero input. If that would pass the
// budget, Spend charges nothing and reports false.
func (s *Stream) Spend(n int, tick int64, input []byte) bool {
	if s.accounts == nil {
		return true
	}
	extra := max(len(input)-len(s.format.Idle), 0)
	return s.accounts[n].Spend(s.format.Budget, tick, extra)
}

// Afford charges another peer's record of a tick to that peer's budget, and reports whether the budget covered it.
func (s *Stream) Afford(tick int64) bool {
	r := wire.NewReader(s.Log.At(tick).Record)
	for n := range s.accounts {
		if !s.Spend(n, tick, s.format.next(&r)) {
			return false
		}
	}
	return true
}

// Skip begins the log at a later tick, given the record before that tick, and reports whether the record is valid.
func (s *Stream) Skip(tick int64, before []byte) bool {
	usualSize := len(s.Log.At(s.Start).Record)
	s.begin(tick, before, usualSize)
	return s.Valid(before)
}

func (s *Stream) begin(tick int64, before []byte, usualSize int) {
	s.Log = *inputlog.New(tick, before, usualSize)
	s.Log.OnChange = s.changed
	s.checked = tick
	s.changed(s.Start)
}

// changed notes that the ticks from this one on may have other records than they had.
func (s *Stream) changed(tick int64) {
	s.loadedTicks.cut(tick)
	s.digestedTicks.cut(tick)
	s.roster.changed(tick)
}

// Drop makes the seats absent from a tick on.
func (s *Stream) Drop(tick int64) {
	s.changed(min(tick, s.End))
	s.End = tick
	s.roster.listOpen()
	s.roster.presentTicks = Ticks{}
}

// FirstWrong compares the records that are new since the last call with the guesses that were run in their place. It
// returns the first tick that was run on a wrong guess, or else next, which is the next tick to run.
func (s *Stream) FirstWrong(next int64) int64 {
	from, end := s.checked, min(s.Log.End(), next)
	s.checked = s.Log.End()
	if from >= end {
		return next
	}
	if s.guesses == nil {
		// The newest record was repeated, so the first change is the first mistake.
		if tick := s.Log.NextChange(from); tick < end {
			return tick
		}
		return next
	}
	for tick := from; tick < end; tick++ {
		if !bytes.Equal(*s.guess(tick), s.Log.At(tick).Record) {
			return tick
		}
	}
	return next
}

func (s *Stream) guess(tick int64) *[]byte { return &s.guesses[tick%int64(len(s.guesses))] }

// steady returns the stream's entry for a tick, or nil if the stream does not play on it. It also returns the ticks
// that have the same answer until the stream changes.
func (s *Stream) steady(tick int64) (*inputlog.Entry, Ticks) {
	switch {
	case tick < s.Start:
		return nil, Ticks{tick, s.Start}
	case tick >= s.End:
		return nil, Ticks{s.End, Open}
	}
	entry, until := s.Log.Run(tick)
	return entry, Ticks{max(entry.Tick, s.Start), min(until, s.End)}
}
