package timeline

import (
	"github.com/isotick/isotick/internal/budget"
	"github.com/isotick/isotick/internal/wire"
)

// format is how the inputs of one game lie in records.
type format struct {
	size     int // of each input; 0 if it is written before it
	maxInput int
	idle     []byte // the zero input
	budget   budget.Rule
	valid    func(input []byte) bool // nil if any bytes of the size are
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
