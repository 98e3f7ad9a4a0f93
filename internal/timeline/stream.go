package timeline

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/internal/wire"
)

// Open is the End of a stream whose player has not been dropped.
const Open = math.MaxInt64

// Stream is what one player gives to the simulation: a record for each tick from Start up to End.
//
// A record is the encoded input of each of the player's seats, in order, and then the player's orders to the session,
// if any. An input whose type has no fixed size has its length before it. An empty record leaves the seats absent.
type Stream struct {
	Log        inputlog.Log
	Seats      uint64 // one bit for each seat
	Start, End int64  // only Drop may change End

	roster     *Roster
	format     *format
	accounts   []budget.Account // by seat of the stream
	checked    int64            // the records before this tick have been compared with what was simulated
	confirming inputlog.Cursor
	link       uint64          // of that entry: its part in the hash of the inputs
	orders     bool            // and whether it holds any
	present    uint64          // the seats that the loaded entry fills
	loaded     inputlog.Cursor // the entry whose inputs are decoded at present
	guesses    [][]byte        // by tick, in a ring: the records that the game's own rule predicted
}

// maxOrders is the most bytes of orders in one record.
const maxOrders = 256

// Plays reports whether the stream counts on tick t.
func (s *Stream) Plays(t int64) bool { return s.Start <= t && t < s.End }

// MaxRecord returns the size of the largest valid record.
func (s *Stream) MaxRecord() int { return bits.OnesCount64(s.Seats)*(s.format.maxInput+4) + maxOrders }

// Valid reports whether every input in a record decodes.
func (s *Stream) Valid(record []byte) bool {
	if len(record) == 0 {
		return true
	}
	r := wire.NewReader(record)
	for seats := s.Seats; seats != 0; seats &= seats - 1 {
		if input := s.format.next(&r); r.Err() != nil || s.format.valid != nil && !s.format.valid(input) {
			return false
		}
	}
	return r.Len() <= maxOrders
}

// Orders returns what follows the inputs in a valid record.
func (s *Stream) Orders(record []byte) []byte {
	r := wire.NewReader(record)
	for range bits.OnesCount64(s.Seats) {
		s.format.next(&r)
	}
	return r.Rest()
}

// spend charges the stream's nth seat for what an input takes beyond the zero input.
func (s *Stream) spend(n int, tick int64, input []byte) bool {
	return s.accounts[n].Spend(s.format.budget, tick, max(len(input)-len(s.format.idle), 0))
}

// Afford charges another peer's record to its budget, and reports whether it was within it.
func (s *Stream) Afford(tick int64) bool {
	r := wire.NewReader(s.Log.At(tick).Record)
	for n := range s.accounts {
		if !s.spend(n, tick, s.format.next(&r)) {
			return false
		}
	}
	return true
}

// Skip begins the log at a later tick, given the record before it, and reports whether that is valid.
func (s *Stream) Skip(tick int64, before []byte) bool {
	s.begin(tick, before, len(s.Log.At(s.Start).Record))
	return s.Valid(before)
}

func (s *Stream) begin(tick int64, before []byte, usual int) {
	s.Log, s.checked = *inputlog.New(tick, before, usual), tick
	s.Log.OnChange = s.roster.changed
	s.roster.changed(s.Start)
}

// Drop makes the seats absent from a tick on.
func (s *Stream) Drop(tick int64) {
	s.roster.changed(min(tick, s.End))
	s.End = tick
}

func (s *Stream) guess(tick int64) *[]byte { return &s.guesses[tick%int64(len(s.guesses))] }

// FirstWrong compares the new records with what was run in their place. It returns the first tick that was run wrongly,
// or else next, the next tick to run.
func (s *Stream) FirstWrong(next int64) int64 {
	from, end := s.checked, min(s.Log.End(), next)
	s.checked = s.Log.End()
	switch {
	case from >= end:
	case s.guesses == nil:
		// The last record was repeated, so the first change is the first mistake.
		if tick := s.Log.NextChange(from); tick < end {
			return tick
		}
	default:
		for tick := from; tick < end; tick++ {
			if !bytes.Equal(*s.guess(tick), s.Log.At(tick).Record) {
				return tick
			}
		}
	}
	return next
}
