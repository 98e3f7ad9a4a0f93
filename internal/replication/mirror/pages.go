package mirror

import (
	"errors"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
)

// Pages is the newest that a client has been sent of each Paged. Every link fills it anew, by a download.
type Pages struct {
	// Fields is by the index in the layout.
	Fields []PagedField

	layout   *layout.Layout
	spending *Spending // of the root
	download filling

	// Of the packet that is being read.
	sections []pagedSection
	runs     []delta.Run
	values   []uint64
}

// PagedField is one Paged.
type PagedField struct {
	*layout.Paged
	Contents plan.Pages
	// Changed is set when the contents change, for the reader to clear.
	Changed bool
	// length is what the packet that is being read says, or unsaid.
	length int
}

const unsaid = -1

// pagedSection is a section that has yet to be applied. Its runs lie before endRun, and after those of the section before it.
type pagedSection struct {
	field  *PagedField
	endRun int
}

// mostFull is how many fields of the greatest length all may add up to. A state has room for two. The lengths are of different
// ticks, so a Swap may double that for a moment.
const mostFull = 4

var errTooLong = errors.New("the Paged fields are longer than a state can be")

// NewPages returns pages that await a download. It adds to the spending of the root.
func NewPages(l *layout.Layout, root *Spending) *Pages {
	p := &Pages{Fields: make([]PagedField, len(l.Paged)), layout: l, spending: root}
	for i, paged := range l.Paged {
		p.Fields[i].Paged, p.Fields[i].length = paged, unsaid
	}
	return p
}

// parseSection reads the section of one field, and applies nothing.
func (p *Pages) parseSection(r *delta.Reader, index int) {
	f, left := &p.Fields[index], r.Left()
	length := int(r.AtMost(r.Wide(), int64(f.MaxLength)))
	if f.length != unsaid && f.length != length {
		r.Fail(delta.ErrMalformed)
	}
	f.length = length
	for from := 0; ; {
		var run delta.Run
		run, p.values = r.Run(f.Paged, from, f.Units(length), p.values)
		if run.Count == 0 {
			break
		}
		p.runs = append(p.runs, run)
		from = run.First + run.Count
	}
	p.sections = append(p.sections, pagedSection{field: f, endRun: len(p.runs)})
	p.spending.Bits += left - r.Left()
	p.spending.Fields[f.Field] += left - r.Left()
}

// checkLengths bounds the memory that a server can make a client allocate.
func (p *Pages) checkLengths() error {
	var full float64
	for i := range p.Fields {
		f := &p.Fields[i]
		full += float64(max(f.length, f.Contents.Len())) / float64(f.MaxLength)
	}
	if full > mostFull {
		return errTooLong
	}
	return nil
}

// finish applies the sections that have been read, unless the reader has an error, and forgets them.
func (p *Pages) finish(r *delta.Reader) {
	if len(p.sections) == 0 {
		return
	}
	if err := p.checkLengths(); err != nil {
		r.Fail(err)
	}
	if r.Err() == nil {
		p.apply()
	}
	for _, s := range p.sections {
		s.field.length = unsaid
	}
	p.sections, p.runs, p.values = p.sections[:0], p.runs[:0], p.values[:0]
}

func (p *Pages) apply() {
	firstRun := 0
	for _, s := range p.sections {
		f := s.field
		if f.length != f.Contents.Len() {
			f.Contents.ResizeSparse(f.Element, f.length)
		}
		for _, run := range p.runs[firstRun:s.endRun] {
			f.write(run)
		}
		firstRun, f.Changed = s.endRun, true
	}
	for _, s := range p.sections {
		s.field.Contents.Seal()
	}
}

func (f *PagedField) write(run delta.Run) {
	if len(run.Values) == run.Count {
		f.Write(&f.Contents, run.First, run.Values)
		return
	}
	var values [delta.MaxRun]uint64
	for i := range run.Count {
		values[i] = run.Values[0]
	}
	f.Write(&f.Contents, run.First, values[:run.Count])
}
