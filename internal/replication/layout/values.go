package layout

import (
	"slices"

	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// Values is the contents of one record, by lane and by blob.
type Values struct {
	Words []int64
	Blobs []string
}

// NewValues returns the values of a record of which nothing is known.
func (r *Record) NewValues() Values {
	return Values{Words: make([]int64, len(r.Lanes)), Blobs: make([]string, len(r.Blobs))}
}

// CopyFrom makes v equal to other values, in memory of its own.
func (v *Values) CopyFrom(other Values) {
	v.Words = append(v.Words[:0], other.Words...)
	v.Blobs = append(v.Blobs[:0], other.Blobs...)
}

// GatherWords reads the first len(words) lanes of the record at an address.
func (r *Record) GatherWords(at plan.Address, words []int64) {
	for i := range words {
		lane := &r.Lanes[i]
		if lane.Rows == nil {
			words[i] = at.Add(lane.Offset).Load(lane.Kind)
		} else {
			words[i] = int64(lane.Rows.In(at).Slots())
		}
	}
}

// Gather reads the record at an address. A blob that has not changed keeps its string. It returns the scratch buffer.
func (r *Record) Gather(at plan.Address, into Values, scratch []byte) []byte {
	r.GatherWords(at, into.Words)
	for i := range r.Blobs {
		b := &r.Blobs[i]
		scratch = b.part.Append(scratch[:0], at.Add(b.Offset))
		if into.Blobs[i] != string(scratch) {
			into.Blobs[i] = string(scratch)
		}
	}
	return scratch
}

// Round rounds the smooth lanes, in place.
func (r *Record) Round(words []int64) {
	for i := range words[:r.Smooth] {
		words[i] = r.Lanes[i].Round(words[i])
	}
}

// Restore undoes Round, as far as that is possible.
func (r *Record) Restore(words []int64) {
	for i := range words[:r.Smooth] {
		words[i] = r.Lanes[i].Restore(words[i])
	}
}

// Withhold blanks what is for the owner alone.
func (r *Record) Withhold(v Values) {
	if !r.HasPrivate {
		return
	}
	for i := range r.Lanes {
		if r.Lanes[i].Private {
			v.Words[i] = 0
		}
	}
	for i := range r.Blobs {
		if r.Blobs[i].Private {
			v.Blobs[i] = ""
		}
	}
}

// Cuts reports whether a field tagged cut differs, so that nothing may be interpolated from a to b.
func (r *Record) Cuts(a, b Values) bool {
	for i := range r.Lanes {
		if r.Lanes[i].Cut && a.Words[i] != b.Words[i] {
			return true
		}
	}
	for i := range r.Blobs {
		if r.Blobs[i].Cut && a.Blobs[i] != b.Blobs[i] {
			return true
		}
	}
	return false
}

// ScatterWords writes the first len(words) lanes of the record at an address.
func (r *Record) ScatterWords(at plan.Address, words []int64) {
	for i, word := range words {
		lane := &r.Lanes[i]
		if lane.Rows == nil {
			at.Add(lane.Offset).Store(lane.Kind, word)
		} else {
			lane.Rows.In(at).resize(int(min(max(word, 0), kernel.SeatLimit)))
		}
	}
}

// ScatterBlobs writes the blobs that differ from those which the record at an address holds, and notes that in held. Each has
// passed Blob.Check.
func (r *Record) ScatterBlobs(at plan.Address, blobs, held []string) {
	if slices.Equal(blobs, held) {
		return
	}
	for i, encoded := range blobs {
		b := &r.Blobs[i]
		switch encoded {
		case held[i]:
		case "":
			at.Add(b.Offset).Value(b.typ).SetZero()
		default:
			_ = b.part.Decode([]byte(encoded), at.Add(b.Offset))
		}
		held[i] = encoded
	}
}
