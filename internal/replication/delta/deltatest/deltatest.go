// Package deltatest writes snapshots by hand, so that a test can give a client what a server seldom sends, or never.
package deltatest

import (
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
)

// Packet is a snapshot that is being written. Each entry gets a section of its own.
type Packet struct {
	// Spawn is the number that predicted records are given.
	Spawn int64

	layout *layout.Layout
	header delta.Header
	w      delta.Writer
}

// Sent is a record as a packet has carried it, which a later one may use as a base.
type Sent struct {
	table  *layout.Table
	handle int
	mode   delta.Mode
	round  int64
	sample delta.Sample
}

// New begins a packet. A core has no preamble, spawns or events.
func New(l *layout.Layout, h delta.Header) *Packet {
	p := &Packet{layout: l, header: h}
	h.Write(&p.w)
	if !h.HasCore {
		return p
	}
	p.w.Flag(false)
	p.w.Small(0)
	for _, t := range l.Tables {
		if t.Predict {
			p.w.Wide(0)
		}
	}
	p.w.Small(0)
	return p
}

func (p *Packet) beginEntry(table, handle int, form delta.Form) {
	p.w.Small(uint64(table + 1))
	p.w.Small(uint64(handle))
	p.w.Form(form)
}

func (p *Packet) endEntry() {
	p.w.Small(0)
	p.w.Form(delta.End)
}

// Whole adds a record with no base. The item must be of the table's type.
func Whole[T any](p *Packet, table, handle int, id kernel.Entity, mode delta.Mode, item T) *Sent {
	p.beginEntry(table, handle, delta.Whole)
	p.w.Bits(uint64(mode), delta.ModeBits)
	p.w.Flag(false)
	p.w.Wide(uint64(id.Index()))
	p.w.Small(uint64(layout.Generation(id) / 2))
	if mode&delta.Predicted != 0 {
		p.w.Wide(uint64(p.Spawn))
	}
	return p.writeValues(Sent{table: p.layout.Tables[table], handle: handle, mode: mode}, nil, plan.AddressOf(&item))
}

// Update adds a record that is coded against a base.
func Update[T any](p *Packet, base *Sent, item T) *Sent {
	p.beginEntry(base.table.Index, base.handle, delta.Aged)
	p.w.Small(uint64(p.header.Round - base.round))
	p.w.Flag(false)
	return p.writeValues(*base, &base.sample, plan.AddressOf(&item))
}

func (p *Packet) writeValues(sent Sent, base *delta.Sample, item plan.Address) *Sent {
	record := &sent.table.Record
	sent.round, sent.sample = p.header.Round, delta.NewSample(record)
	sent.sample.Tick = p.header.Tick
	record.Gather(item, sent.sample.Values, nil)
	if sent.mode&delta.Exact == 0 {
		record.Round(sent.sample.Words)
	}
	delta.NewCodecs(record).For(sent.mode).Write(&p.w, base, &sent.sample)
	p.endEntry()
	return &sent
}

// Leave adds the going of a handle.
func (p *Packet) Leave(table, handle int, removed bool) {
	p.beginEntry(table, handle, delta.Leave)
	p.w.Flag(removed)
	p.endEntry()
}

// Bytes ends the packet.
func (p *Packet) Bytes() []byte {
	p.w.Small(0)
	return p.w.Append(nil)
}
