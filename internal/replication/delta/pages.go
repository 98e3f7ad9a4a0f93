package delta

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/layout"
)

// The changes to a Paged are sections of a packet, numbered after those of the tables:
//
//	small     how many tables there are, plus the index of the Paged, plus 1
//	wide      its length
//	for each run of units:
//	  bit       1
//	  wide      how many units it skips
//	  small     how many units it has, less 1
//	  bit       if it has several, whether they are all equal
//	  ...       the bits of each unit, or of the first if they are all equal
//	bit       0
//
// A run holds values and not differences, so it needs no base, and may come twice.

// MaxRun is the most units in a run.
const MaxRun = 256

// BeginPaged begins a section, for a Paged of a length.
func (w *Writer) BeginPaged(l *layout.Layout, p *layout.Paged, length int) {
	w.Small(uint64(len(l.Tables) + p.Index + 1))
	w.Wide(uint64(length))
}

// BeginRun writes what comes before the values of a run.
func (w *Writer) BeginRun(skip int) {
	w.Flag(true)
	w.Wide(uint64(skip))
}

// Run writes the rest of a run that begins with unit first. equal says that its values are all the same.
func (w *Writer) Run(p *layout.Paged, first int, values []uint64, equal bool) {
	w.Small(uint64(len(values) - 1))
	if len(values) > 1 {
		w.Flag(equal)
	}
	if equal {
		values = values[:1]
	}
	for i, value := range values {
		w.Bits(value, p.Bits(first+i))
	}
}

// EndPaged ends a section.
func (w *Writer) EndPaged() { w.Flag(false) }

// PagedSize returns the bits of a section that has no runs.
func PagedSize(l *layout.Layout, p *layout.Paged, length int) int {
	return SmallSize(uint64(len(l.Tables)+p.Index+1)) + WideSize(uint64(length)) + 1
}

// Run is some neighbouring units. Its Values are one for each unit, or one for all.
type Run struct {
	First, Count int
	Values       []uint64
}

// Run reads the run after unit from, in a Paged of so many units. Its values are appended to a buffer, which is returned. At
// the end of the section, and after an error, the run has no units.
func (r *Reader) Run(p *layout.Paged, from, units int, buffer []uint64) (Run, []uint64) {
	if !r.Flag() {
		return Run{}, buffer
	}
	run := Run{First: from + int(r.AtMost(r.Wide(), int64(units-from-1)))}
	run.Count = 1 + r.Count(min(units-run.First, MaxRun)-1)
	sent := run.Count
	if run.Count > 1 && r.Flag() {
		sent = 1
	}
	start := len(buffer)
	for i := range sent {
		buffer = append(buffer, r.Bits(p.Bits(run.First+i)))
	}
	if r.Err() != nil {
		return Run{}, buffer
	}
	run.Values = slices.Clip(buffer[start:])
	return run, buffer
}
