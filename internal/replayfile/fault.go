package replayfile

import (
	"encoding/binary"
	"errors"

	"github.com/isotick/isotick/internal/wire"
)

// MaxMessage is the most of a panic's message that is kept.
const MaxMessage = 64 << 10

// Fault is the payload of KindFault.
//
//	present  uvarint
//	inputs   for each present seat, a uvarint length and the encoding
//	message  a uvarint length and the text; empty but for the tick that panicked
type Fault struct {
	Present uint64
	Inputs  [][]byte // by seat
	Message string
}

// Append appends the payload.
func (f *Fault) Append(b []byte) []byte {
	b = binary.AppendUvarint(b, f.Present)
	for seat, in := range f.Inputs {
		if f.Present>>seat&1 != 0 {
			b = wire.AppendBytes(b, in)
		}
	}
	return wire.AppendBytes(b, f.Message[:min(len(f.Message), MaxMessage)])
}

// ParseFault reads a payload. The inputs point into it.
func ParseFault(h *Header, payload []byte) (Fault, error) {
	r := wire.NewReader(payload)
	f := Fault{Present: r.Uvarint(), Inputs: make([][]byte, h.Match.Seats)}
	if f.Present>>len(f.Inputs) != 0 {
		r.Fail(errors.New("a seat that does not exist is present"))
	}
	for seat := range f.Inputs {
		if f.Present>>seat&1 != 0 {
			f.Inputs[seat] = r.Bytes(MaxPayload)
		}
	}
	f.Message = r.Text(MaxMessage)
	return f, malformed(r.Finish())
}
