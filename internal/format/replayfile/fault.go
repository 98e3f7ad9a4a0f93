package replayfile

import (
	"errors"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/wire"
)

// MaxMessage is the most of a panic's message that is kept.
const MaxMessage = 64 << 10

// Fault is the payload of KindFault.
//
//	present  a set, as package seats writes it
//	inputs   for each present seat, a uvarint length and the encoding
//	message  a uvarint length and the text; empty but for the tick that panicked
type Fault struct {
	Present seats.Set
	Inputs  [][]byte // by seat
	Message string
}

// Append appends the payload.
func (f *Fault) Append(b []byte) []byte {
	b = f.Present.Append(b)
	for seat, in := range f.Inputs {
		if f.Present.Has(seat) {
			b = wire.AppendBytes(b, in)
		}
	}
	return wire.AppendBytes(b, f.Message[:min(len(f.Message), MaxMessage)])
}

// ParseFault reads a payload. The inputs point into it.
func ParseFault(h *Header, payload []byte) (Fault, error) {
	r := wire.NewReader(payload)
	f := Fault{Present: seats.Read(&r), Inputs: make([][]byte, h.Match.Seats)}
	if !f.Present.Within(seats.First(h.Match.Seats)) {
		r.Fail(errors.New("a seat that does not exist is present"))
	}
	for seat := range f.Inputs {
		if f.Present.Has(seat) {
			f.Inputs[seat] = r.Bytes(MaxPayload)
		}
	}
	f.Message = r.Text(MaxMessage)
	return f, malformed(r.Finish())
}
