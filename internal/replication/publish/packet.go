package publish

import (
	"math"

	"github.com/isotick/isotick/internal/replication/delta"
)

func (s *Subscriber) beginPacket(r *Round, sequence int64, hasCore bool) {
	batch := &s.publisher.batch
	batch.packet.Reset()
	header := delta.Header{Sequence: sequence, Round: int64(s.round), Tick: r.Tick, Age: int64(s.usualAge()), HasCore: hasCore}
	header.Write(&batch.packet)
	f := &batch.flight
	clear(f.blobs)
	*f = flight{
		sequence: sequence, round: s.round, tick: r.Tick, sentAt: r.Now, hasCore: hasCore,
		entries: f.entries[:0], blobs: f.blobs[:0], pieces: f.pieces[:0],
	}
}

// writeCore begins a packet with the core. Events take what its entries leave of so many bits.
func (s *Subscriber) writeCore(r *Round, sequence int64, room int) {
	batch := &s.publisher.batch
	s.beginPacket(r, sequence, true)
	w := &batch.packet
	w.Flag(r.Ended && !batch.unsettled && s.events.queue.Len() == 0)
	w.Small(uint64(len(r.Preamble)))
	for _, b := range r.Preamble {
		w.Bits(uint64(b), 8)
	}
	for i := range s.books {
		if b := &s.books[i]; b.shelf.Predict {
			w.Wide(uint64(b.shelf.spawns.count(s.seat) - b.spawnsBefore))
		}
	}
	for _, e := range batch.core {
		room -= e.bits.size() + sectionBits
	}
	batch.flight.eventsEnd = s.events.write(w, r.Tick, room-w.Len()-2*sectionBits)
	s.writeSections(batch.core, math.MaxInt)
}

// endBits is the room that is kept for the end of a section and of the packet.
const endBits = 6

// writeSections adds entries to the packet while it stays within so many bits, and returns those that are left.
func (s *Subscriber) writeSections(entries []entry, limit int) []entry {
	batch := &s.publisher.batch
	w := &batch.packet
	section, next := int32(-1), int32(0)
	for len(entries) > 0 {
		first := &entries[0]
		lead := delta.SmallSize(uint64(first.handle - next))
		if first.table != section {
			lead = endBits + delta.SmallSize(uint64(first.table+1)) + delta.SmallSize(uint64(first.handle))
		}
		count := runOf(entries, limit-endBits-w.Len()-lead)
		if count == 0 {
			break
		}
		if first.table != section {
			endSection(w, section)
			section, next = first.table, 0
			w.Small(uint64(section + 1))
			batch.flight.entries = append(batch.flight.entries, -1-section)
		}
		w.Small(uint64(first.handle - next))
		s.writeRun(entries[:count])
		next, entries = entries[count-1].handle+1, entries[count:]
	}
	endSection(w, section)
	return entries
}

// runOf returns how many of the first entries were staged one after another, and fit in so many bits.
func runOf(entries []entry, room int) (count int) {
	first := &entries[0]
	for count < len(entries) {
		e := &entries[count]
		follows := count == 0 || e.table == first.table && e.skip == entries[count-1].bits.end
		if !follows || int(e.bits.end-first.bits.from) > room {
			break
		}
		count++
	}
	return count
}

func (s *Subscriber) writeRun(run []entry) {
	batch := &s.publisher.batch
	first, last, f := &run[0], &run[len(run)-1], &batch.flight
	batch.packet.Copy(&batch.bits, int(first.bits.from), int(last.bits.end))
	f.entries = append(f.entries, batch.packed[first.packed.from:last.packed.end]...)
	f.blobs = append(f.blobs, batch.blobs[first.blobs.from:last.blobs.end]...)
	f.count += len(run)
	tracks := s.books[first.table].tracks
	for i := range run {
		t := &tracks[run[i].handle]
		t.flags |= announced
		t.priority = 0
	}
}

func endSection(w *delta.Writer, section int32) {
	if section >= 0 {
		w.Small(0)
		w.Form(delta.End)
	}
}

func (s *Subscriber) sendPacket(r *Round) (size int) {
	p := s.publisher
	batch := &p.batch
	batch.packet.Small(0)
	batch.message = batch.packet.Append(batch.message[:0])
	s.sequence++
	s.flights = append(s.flights, p.spare.keep(&batch.flight))
	p.Stats.Updates += int64(batch.flight.count)
	return r.Outlet.Datagram(batch.message)
}
