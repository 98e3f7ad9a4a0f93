package mirror

import (
	"errors"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// entry is one record's part of a packet that has yet to be applied.
type entry struct {
	table  *table
	handle int64
	// sample is nil for a leave, and base for a record that comes whole.
	sample, base *sample
	removed      bool
	id           kernel.Entity
	mode         delta.Mode
	spawn        int64
}

// Event is one that the client hears. Its values are as they were on the wire.
type Event struct {
	Type int
	Tick int64
	// Own says that it names the client's seat, and so is exact.
	Own bool
	delta.Sample
}

type eventType struct {
	*layout.Event
	codecs delta.Codecs
	spent  []int64
}

func newEventType(e *layout.Event) eventType {
	return eventType{Event: e, codecs: delta.NewCodecs(&e.Record), spent: make([]int64, len(e.Fields))}
}

const (
	maxPreamble = 256
	// maxEvents is more than a server puts into one core.
	maxEvents = 1 << 16
)

var errNoBase = errors.New("the snapshot is coded against a sample that has not come")

func (m *Mirror) parse(r *delta.Reader) {
	p := &m.packet
	m.entries, m.heard = m.entries[:0], 0
	p.Final, p.Preamble, p.Events = false, p.Preamble[:0], p.Events[:0]
	if p.HasCore {
		m.parseCore(r)
	}
	for r.Err() == nil {
		switch index := r.Count(len(m.tables) + m.pagedFields()); {
		case index == 0:
			return
		case index <= len(m.tables):
			m.parseSection(r, &m.tables[index-1])
		default:
			m.Pages.parseSection(r, index-len(m.tables)-1)
		}
	}
}

// pagedFields returns how many Paged fields the present packet may change. A core in pieces changes none, since it may be older
// than what the client has.
func (m *Mirror) pagedFields() int {
	if m.Pages == nil || !m.Pages.Complete() || m.packet.Sequence == 0 {
		return 0
	}
	return len(m.Pages.Fields)
}

func (m *Mirror) parseCore(r *delta.Reader) {
	p := &m.packet
	p.Final = r.Flag()
	p.Preamble = r.AppendText(p.Preamble, r.Count(maxPreamble))
	for i := range m.tables {
		if m.tables[i].Predict {
			p.Spawns[i] = r.Number()
		}
	}
	count := r.Count(maxEvents)
	if count == 0 {
		return
	}
	first := r.Number()
	m.heard = first + int64(count)
	for number := first; number < m.heard && r.Err() == nil; number++ {
		m.parseEvent(r)
		if number < m.nextEvent && r.Err() == nil {
			p.Events = p.Events[:len(p.Events)-1]
		}
	}
}

func (m *Mirror) parseEvent(r *delta.Reader) {
	p := &m.packet
	index := r.Count(len(m.events) - 1)
	if r.Err() != nil {
		return
	}
	p.Events = slices.Grow(p.Events, 1)[:len(p.Events)+1]
	e, typ := &p.Events[len(p.Events)-1], &m.events[index]
	e.Type, e.Tick, e.Own = index, p.Tick-r.AtMost(r.Small(), p.Tick), r.Flag()
	e.Words = slices.Grow(e.Words[:0], len(typ.Lanes))[:len(typ.Lanes)]
	e.Slopes = slices.Grow(e.Slopes[:0], typ.Smooth)[:typ.Smooth]
	e.Blobs = slices.Grow(e.Blobs[:0], len(typ.Blobs))[:len(typ.Blobs)]
	var mode delta.Mode
	if e.Own {
		mode = delta.Exact
	}
	typ.codecs.For(mode).Read(r, nil, &e.Sample, typ.spent)
}

func (m *Mirror) parseSection(r *delta.Reader, t *table) {
	left := r.Left()
	for handle := int64(0); r.Err() == nil; handle++ {
		handle += r.AtMost(r.Small(), math.MaxInt32)
		form := r.Form()
		if form == delta.End {
			break
		}
		e := entry{table: t, handle: handle}
		if form == delta.Leave {
			e.removed = r.Flag()
		} else {
			m.parseUpdate(r, &e, form)
		}
		if t.Kind == layout.Root && e.sample == nil {
			r.Fail(delta.ErrMalformed)
		}
		m.entries = append(m.entries, e)
		t.spending.Updates++
		if m.held+entrySize*int64(len(m.entries)) > maxHeld {
			r.Fail(errTooMuch)
		}
	}
	t.spending.Bits += left - r.Left()
}

func (m *Mirror) parseUpdate(r *delta.Reader, e *entry, form delta.Form) {
	t, p := e.table, &m.packet
	var rests bool
	switch form {
	case delta.Whole:
		rests = parseWhole(r, e)
	case delta.Aged:
		m.findBase(r, e, r.AtMost(r.Small(), wire.MaxTick))
		rests = r.Flag()
	default:
		m.findBase(r, e, p.Age)
	}
	if r.Err() != nil {
		return
	}
	s := t.newSample()
	s.round, s.Tick, s.Rest = p.Round, p.Tick, rests
	var base *delta.Sample
	if e.base != nil {
		base = &e.base.Sample
	}
	t.codecs.For(e.mode).Read(r, base, &s.Sample, t.spending.Fields)
	e.sample, s.size = s, 0
	m.weigh(s, e.base)
}

func parseWhole(r *delta.Reader, e *entry) (rests bool) {
	t := e.table
	e.mode, rests = delta.Mode(r.Bits(delta.ModeBits)), r.Flag()
	slot := r.AtMost(r.Wide(), int64(t.MaxSlots)-1)
	mostHalves := int64(0)
	if t.Kind == layout.Entities {
		mostHalves = math.MaxInt32
	}
	e.id = layout.ID(int(slot), 2*uint32(r.AtMost(r.Small(), mostHalves))+1)
	if e.mode&delta.Predicted != 0 {
		e.spawn = r.Number()
		if t.Kind == layout.Root {
			r.Fail(delta.ErrMalformed)
		}
	}
	return rests
}

func (m *Mirror) findBase(r *delta.Reader, e *entry, age int64) {
	if known := e.table.handles[e.handle]; known != nil {
		e.id, e.mode, e.spawn = known.id, known.mode, known.spawn
		for _, s := range known.samples {
			if s.round == m.packet.Round-age {
				e.base = s
				return
			}
		}
	}
	r.Fail(errNoBase)
}
