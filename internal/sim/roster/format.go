package roster

import (
	"github.com/isotick/isotick/internal/sim/budget"
	"github.com/isotick/isotick/internal/wire"
)

// Format says how the inputs of one game are laid out in records. A record is what one player gives for one tick:
//
//	inputs   one for each of the player's seats, in rising order: the encoding, after a uvarint length unless Size is set
//	orders   the rest: the player's orders to the session, such as a pause, in at most maxOrders bytes
//
// No record makes a seat absent, or a player could skip the tick on which its seat is fresh.
type Format struct {
	Size     int                     // of every encoded input, or 0 if the size varies
	MaxInput int                     // the most bytes in one encoded input
	Idle     []byte                  // the encoding of the zero input
	Budget   budget.Rule             // for each seat; a PerSecond of 0 means no limit
	Valid    func(input []byte) bool // nil if any bytes of the right size are an input
}

const (
	maxOrders     = 256 // bytes of orders in one record
	maxLengthSize = 4   // bytes in the length before an input
)

// Append appends one encoded input to a record.
func (f *Format) Append(record, input []byte) []byte {
	if f.Size > 0 {
		return append(record, input...)
	}
	return wire.AppendBytes(record, input)
}

// next reads what Append wrote.
func (f *Format) next(r *wire.Reader) []byte {
	if f.Size > 0 {
		return r.Take(f.Size)
	}
	return r.Bytes(f.MaxInput)
}

// Allows reports whether some bytes are the encoding of one input.
func (f *Format) Allows(input []byte) bool {
	if len(input) > f.MaxInput || f.Size > 0 && len(input) != f.Size {
		return false
	}
	return f.Valid == nil || f.Valid(input)
}
