package timeline

import (
	"math"
	"math/bits"

	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/inputlog"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/internal/wire"
)

// Open is the End of a stream whose player has not been dropped.
const Open = math.MaxInt64

// Stream is what one player gives to the simulation: a record for each tick from Start up to End.
//
// A record is the encoded input of each of the player's seats, in order, and then the player's orders to the session,
// if any. An input whose type has no fixed size has its length before it. An empty record leaves the seats absent.
type Stream struct {
	Log        *inputlog.Log
	Seats      uint64 // one bit for each seat
	Start, End int64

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

const (
	// MaxOrders is the most bytes of orders in one record.
	MaxOrders = 256
)

// format is how the inputs of one game lie in records.
type format struct {
	size     int // of each input; 0 if it is written before it
	maxInput int
	idle     []byte // the zero input
	budget   budget.Rule
	valid    func(input []byte) bool
}

func (f *format) next(r *wire.Reader) []byte {
	if f.size > 0 {
		return r.Take(f.size)
	}
	return r.Bytes(f.maxInput)
}

func (f *format) append(record, input []byte) []byte {
	if f.size > 0 {
		return append(record, input...)
	}
	return wire.AppendBytes(record, input)
}

// Plays reports whether the stream counts on tick t.
func (s *Stream) Plays(t int64) bool { return s.Start <= t && t < s.End }

// MaxRecord returns the size of the largest valid record.
func (s *Stream) MaxRecord() int { return bits.OnesCount64(s.Seats)*(s.format.maxInput+4) + MaxOrders }

// Valid reports whether every input in a record decodes.
func (s *Stream) Valid(record []byte) bool {
	if len(record) == 0 {
		return true
	}
	r := wire.NewReader(record)
	for range bits.OnesCount64(s.Seats) {
		if input := s.format.next(&r); r.Err() != nil || !s.format.valid(input) {
			return false
		}
	}
	return r.Len() <= MaxOrders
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
	s.Log, s.checked = inputlog.New(tick, before, len(s.Log.At(s.Start).Record)), tick
	return s.Valid(before)
}

// The loops over streams are not methods of Timeline, because generic code is compiled in the game's package, where
// the small functions that they call are not inlined.

// loaded returns the seats that are present on a tick, if every stream has its inputs for it decoded.
func loaded(streams []*Stream, tick int64) (present uint64, ok bool) {
	for _, s := range streams {
		if s.Plays(tick) {
			if !s.Log.Holds(&s.loaded, tick) {
				return 0, false
			}
			present |= s.present
		}
	}
	return present, true
}

// digest returns the hash of a tick's records, and whether any holds orders.
func digest(streams []*Stream, tick int64) (hash uint64, orders bool) {
	for _, s := range streams {
		if !s.Plays(tick) {
			continue
		}
		if !s.Log.Holds(&s.confirming, tick) {
			e := s.Log.Seek(&s.confirming, tick)
			s.link = verify.Link(s.Seats, e.Hash)
			s.orders = len(e.Record) > s.format.size*bits.OnesCount64(s.Seats) && len(s.Orders(e.Record)) > 0
		}
		hash, orders = hash+s.link, orders || s.orders // a sum, so that the order of the streams does not matter
	}
	return hash, orders
}

// Unchecked reports whether records have come that may differ from what was run in their place.
func (s *Stream) Unchecked() bool {
	if s.guesses == nil && s.Log.NextChange(s.checked) == s.Log.End() {
		s.checked = s.Log.End()
	}
	return s.checked < s.Log.End()
}
