package ticklog

import (
	"bytes"
	"slices"

	"github.com/isotick/isotick/internal/seats"
)

// Row is all that goes into one tick: who is present, who is new, and each seat's encoded input.
type Row struct {
	Present, Fresh seats.Set

	data []byte  // the inputs, end to end; an absent seat has none
	ends []int32 // by seat, where its input ends
}

// keptBytes is how much more memory than it needs a row may keep for reuse.
const keptBytes = 4 << 10

// Reset empties the row. Add must then be called once for each seat of the match, in order.
func (r *Row) Reset(present, fresh seats.Set) {
	if cap(r.data) > 4*len(r.data)+keptBytes {
		r.data = nil // One large command must not pin its size in every row for good.
	}
	*r = Row{Present: present, Fresh: fresh, data: r.data[:0], ends: r.ends[:0]}
}

// Add appends the input of the next seat.
func (r *Row) Add(input []byte) {
	r.data = append(r.data, input...)
	r.ends = append(r.ends, int32(len(r.data)))
}

// Input returns a seat's input, which is valid until the row changes.
func (r *Row) Input(seat int) []byte { return r.data[r.start(seat):r.ends[seat]:r.ends[seat]] }

func (r *Row) start(seat int) int32 {
	if seat == 0 {
		return 0
	}
	return r.ends[seat-1]
}

// Replace gives a seat another input.
func (r *Row) Replace(seat int, input []byte) {
	start, end := r.start(seat), r.ends[seat]
	r.data = slices.Replace(r.data, int(start), int(end), input...)
	growth := int32(len(input)) - (end - start)
	if growth == 0 {
		return
	}
	for i := seat; i < len(r.ends); i++ {
		r.ends[i] += growth
	}
}

// CopyFrom makes the row equal to another.
func (r *Row) CopyFrom(other *Row) {
	r.Reset(other.Present, other.Fresh)
	r.data = append(r.data, other.data...)
	r.ends = append(r.ends, other.ends...)
}

func (r *Row) sameInputs(other *Row) bool {
	return bytes.Equal(r.data, other.data) && slices.Equal(r.ends, other.ends)
}

func (r *Row) equal(other *Row) bool {
	return r.Present == other.Present && r.Fresh == other.Fresh && r.sameInputs(other)
}
