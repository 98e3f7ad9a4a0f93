// Package mirror reads a server's packets. It keeps the samples that the server may still code against, and turns each packet
// into changes that need no base.
package mirror

import (
	"slices"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/kernel"
)

// Mirror is a client's side of one link.
type Mirror struct {
	// Ack says what has been stored.
	Ack delta.Ack
	// Pages takes the sections of the Paged fields. With nil a packet may have none.
	Pages *Pages

	tables []table
	events []eventType
	// newestRound is the newest of which a packet has been applied. nextEvent is the number of the first event that is new.
	newestRound, nextEvent int64
	held                   int64 // bytes in samples

	// Of the packet that is being read.
	packet  Packet
	entries []entry
	heard   int64 // the number after its last event
}

// Spending counts the bits that one table has taken, in all and by field.
type Spending struct {
	Bits, Updates int64
	Fields        []int64
}

type table struct {
	*layout.Table
	codecs   delta.Codecs
	spending *Spending
	handles  map[int64]*record
	// holders has, for each slot, the newest of the records in it. An older one may linger until its Leave comes.
	holders map[int]*record
	spare   []*sample
}

// record is what one handle stands for.
type record struct {
	id    kernel.Entity
	mode  delta.Mode
	spawn int64
	// samples begins with the oldest that the server may still use as a base.
	samples []*sample
}

// Packet is what one packet says. It is valid until the next is read.
type Packet struct {
	delta.Header
	// Changes has every leave before any update.
	Changes []Change

	// These are of the core.
	Final    bool
	Preamble []byte
	Spawns   []int64 // by table
	Events   []Event // that are new
}

// Change is the news of one record.
type Change struct {
	Table int
	ID    kernel.Entity
	// Sample is nil if the record has gone. Its values are as they were on the wire.
	Sample  *delta.Sample
	Removed bool
	Mode    delta.Mode
	Spawn   int64
}

// New returns a mirror that holds nothing. It adds to spending, which is by table.
func New(l *layout.Layout, events []*layout.Event, spending []Spending) *Mirror {
	m := &Mirror{packet: Packet{Spawns: make([]int64, len(l.Tables))}}
	for i, t := range l.Tables {
		m.tables = append(m.tables, table{
			Table:    t,
			codecs:   delta.NewCodecs(&t.Record),
			spending: &spending[i],
			handles:  map[int64]*record{},
			holders:  map[int]*record{},
		})
	}
	for _, e := range events {
		m.events = append(m.events, newEventType(e))
	}
	return m
}

// Read applies a packet whole, or not at all. It returns nil for one that is older than another, or has come before.
func (m *Mirror) Read(data []byte, isDownload bool) (*Packet, error) {
	r := delta.NewReader(data)
	p := &m.packet
	p.Header = delta.ReadHeader(&r)
	switch {
	case r.Err() != nil || isDownload != (p.Sequence == 0) || isDownload && !p.HasCore:
		return nil, delta.ErrMalformed
	case !isDownload && (p.Round < m.newestRound || m.Ack.Has(p.Sequence)):
		return nil, nil
	}
	m.parse(&r)
	if m.Pages != nil {
		m.Pages.finish(&r)
	}
	if r.Err() != nil {
		for _, e := range m.entries {
			m.release(e.table, e.sample)
		}
		return nil, r.Err()
	}
	m.commit()
	if isDownload {
		m.Ack.Downloads++
	} else {
		m.Ack.Add(p.Sequence)
	}
	return p, nil
}

func (m *Mirror) commit() {
	p := &m.packet
	p.Changes = p.Changes[:0]
	m.newestRound = max(m.newestRound, p.Round)
	m.nextEvent = max(m.nextEvent, m.heard)
	for i := range m.entries {
		if e := &m.entries[i]; e.sample == nil {
			m.commitLeave(e)
		}
	}
	for i := range m.entries {
		if e := &m.entries[i]; e.sample != nil {
			m.commitUpdate(e)
		}
	}
}

func (r *record) newest() *sample { return r.samples[len(r.samples)-1] }

func (m *Mirror) commitLeave(e *entry) {
	// A core that has come in pieces may be older than the handle's present use.
	if r := e.table.handles[e.handle]; r != nil && r.newest().round < m.packet.Round {
		m.forget(e.table, e.handle, e.removed)
	}
}

func (m *Mirror) forget(t *table, handle int64, removed bool) {
	r := t.handles[handle]
	delete(t.handles, handle)
	m.dropSamples(t, r, 0, len(r.samples))
	if t.holders[r.id.Index()] == r {
		delete(t.holders, r.id.Index())
		m.packet.Changes = append(m.packet.Changes, Change{Table: t.Index, ID: r.id, Removed: removed})
	}
}

func (m *Mirror) commitUpdate(e *entry) {
	t := e.table
	r := t.handles[e.handle]
	isStale := r != nil && r.newest().round >= m.packet.Round
	if isStale || e.base != nil && r == nil {
		m.release(t, e.sample)
		return
	}
	if r != nil && r.id != e.id {
		m.forget(t, e.handle, false)
		r = nil
	}
	if r == nil {
		r = m.enter(e)
	}
	r.mode, r.spawn = e.mode, e.spawn
	if e.base != nil {
		m.dropSamples(t, r, 0, slices.Index(r.samples, e.base))
	}
	// Past the window the server can make no sample a base, so only the base that it has and the newest samples count.
	if len(r.samples) > delta.Window+1 {
		m.dropSamples(t, r, 1, 2)
	}
	m.addSample(r, e.sample)
	if t.holders[r.id.Index()] == r {
		m.packet.Changes = append(m.packet.Changes, Change{Table: t.Index, ID: r.id, Sample: &e.sample.Sample, Mode: r.mode, Spawn: r.spawn})
	}
}

// enter makes the record of a new handle, which takes its slot from an older one.
func (m *Mirror) enter(e *entry) *record {
	t, r := e.table, &record{id: e.id}
	t.handles[e.handle] = r
	holder := t.holders[r.id.Index()]
	if holder != nil && holder.newest().round >= m.packet.Round {
		return r
	}
	if holder != nil && holder.id != r.id {
		m.packet.Changes = append(m.packet.Changes, Change{Table: t.Index, ID: holder.id})
	}
	t.holders[r.id.Index()] = r
	return r
}
