package publish

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/peer"
)

// Outlet is the way to one client. Its arguments are valid only during the call.
type Outlet interface {
	// Datagram sends a packet, and returns how many bytes that took, which is at most Overhead more.
	Datagram(packet []byte) (size int)
	// Piece sends the next part of a core reliably.
	Piece(data []byte, last bool)
}

const (
	// Overhead is the most bytes that carrying a packet or a piece adds.
	Overhead = 26
	// LeastRound is the fewest bytes for which a round is worth having, and MostRound is the most that an ack can cover.
	LeastRound = 160
	MostRound  = 32 * peer.MaxDatagram

	// headerBits is more than a packet takes with no entries, and sectionBits more than a section does.
	headerBits  = 168
	sectionBits = 32
	packetBits  = 8 * (peer.MaxDatagram - Overhead)
	// largestEntry is the most bits that an entry outside the core may take.
	largestEntry = packetBits - headerBits - 2*sectionBits
	// largestPiece is for the first core, which is outside the cap.
	largestPiece = 16 << 10
)

// download is a core that goes in pieces.
type download struct {
	flight *flight
	data   []byte
	sent   int
}

// isFirst reports whether the core is the first of its link, which is outside the cap.
func (d *download) isFirst() bool { return d.flight.round == 1 }

// Round is what a server gives to one client's round.
type Round struct {
	*Moment
	Outlet Outlet
	// Preamble goes in the core.
	Preamble []byte
	// Seated says that the client's seat has been played by it. Otherwise a client with a seat sees only what everyone does.
	Seated bool
}

// Serve sends a client what it may see, as far as that has changed and fits.
func (s *Subscriber) Serve(r Round) {
	p := s.publisher
	p.refresh(r.Moment)
	s.landAll()
	s.round++
	p.Stats.Rounds++
	if s.round > delta.Window {
		s.giveUpBefore(s.round-delta.Window, false)
	}
	p.look(s, r.Seated)
	if p.view.seat == s.seat {
		for index, f := range p.game.Feeds {
			f.offer(&p.view, index)
		}
	}
	s.survey(r.Tick)
	s.throttle.tend(r.Now)
	if share := p.share(); s.throttle.room(r.Now, p.game.Bytes) >= share {
		spent := s.send(&r, share)
		s.throttle.spend(r.Now, spent)
		p.Stats.Bytes += int64(spent)
	}
	s.schedule(r.Moment)
}

// share returns the most bytes of a round. It leaves room for one more round in a second, since rounds do not come evenly.
func (p *Publisher) share() int { return min(p.game.Bytes/(p.game.Rate+1), MostRound) }

// TakeHeartbeat reports whether the cap has room for an empty datagram besides the next round, and if so counts one.
func (s *Subscriber) TakeHeartbeat(now time.Duration) bool {
	p := s.publisher
	if s.throttle.room(now, p.game.Bytes) < p.share()+Overhead {
		return false
	}
	s.throttle.spend(now, Overhead)
	return true
}

// send sends one round of at most share bytes, and returns how many it took. The core may take three quarters of them.
func (s *Subscriber) send(r *Round, share int) (spent int) {
	batch := &s.publisher.batch
	allowed := max(int(float64(share)*s.throttle.scale), LeastRound)
	coreRoom := min(8*(share*3/4-Overhead), packetBits-sectionBits)
	hasCore := s.download == nil
	if hasCore {
		s.writeCore(r, s.sequence+1, coreRoom)
		hasCore = batch.packet.Len() <= coreRoom
		if !hasCore {
			s.beginDownload(r, coreRoom)
		}
	}
	if !hasCore {
		spent = s.sendPieces(r, allowed*3/4-2*Overhead)
		s.beginPacket(r, s.sequence+1, false)
	}
	used := spent + Overhead + (batch.packet.Len()+7)/8
	room := min(max(allowed-used, allowed/4), share-used)
	entries := s.choose(8 * room)
	for {
		entries = s.writeSections(entries, min(packetBits, 8*(share-spent-Overhead)))
		spent += s.sendPacket(r)
		if len(entries) == 0 || 8*(share-spent-Overhead) < headerBits+sectionBits+entries[0].bits.size() {
			s.publisher.Stats.Deferred += int64(len(entries))
			return spent
		}
		s.beginPacket(r, s.sequence+1, false)
	}
}

func (s *Subscriber) beginPacket(r *Round, sequence int64, hasCore bool) {
	batch := &s.publisher.batch
	batch.packet.Reset()
	header := delta.Header{Sequence: sequence, Round: int64(s.round), Tick: r.Tick, Age: int64(s.usualAge()), HasCore: hasCore}
	header.Write(&batch.packet)
	f := &batch.flight
	clear(f.blobs)
	*f = flight{sequence: sequence, round: s.round, tick: r.Tick, sentAt: r.Now, hasCore: hasCore, entries: f.entries[:0], blobs: f.blobs[:0]}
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

// beginDownload writes the core again, as a packet of its own.
func (s *Subscriber) beginDownload(r *Round, room int) {
	p := s.publisher
	s.writeCore(r, 0, room)
	p.batch.packet.Small(0)
	for _, e := range p.batch.core {
		s.books[e.table].tracks[e.handle].flags |= frozen
	}
	s.download = &download{flight: p.spare.keep(&p.batch.flight), data: p.batch.packet.Append(nil)}
	p.Stats.Updates += int64(len(p.batch.core))
	if !s.download.isFirst() {
		p.Stats.Downloads++
	}
}

// sendPieces sends about so many bytes of the download, and returns what they count for under the cap.
func (s *Subscriber) sendPieces(r *Round, size int) (spent int) {
	d := s.download
	for d.sent < len(d.data) {
		limit := largestPiece
		if !d.isFirst() {
			limit = min(size-spent, peer.MaxDatagram-Overhead)
		}
		if limit <= 0 {
			break
		}
		piece := d.data[d.sent:min(d.sent+limit, len(d.data))]
		d.sent += len(piece)
		r.Outlet.Piece(piece, d.sent == len(d.data))
		if !d.isFirst() {
			spent += len(piece) + Overhead
		}
	}
	return spent
}

// choose returns the entries outside the core that fit in so many bits, in the order of their handles. If not all do, it takes
// those with the most weight added up since they were last sent. The first that is too large for a round goes in the next core.
func (s *Subscriber) choose(room int) []entry {
	p := s.publisher
	rest := p.batch.rest
	room -= room / packetBits * (headerBits + sectionBits + 8*Overhead)
	staged := p.batch.bits.Len() + len(s.books)*sectionBits
	if staged <= min(room, largestEntry) || fitsWhole(rest, room) {
		return rest
	}
	order, handles := p.batch.order[:0], 0
	for i, e := range rest {
		order = append(order, uint64(^s.books[e.table].raise(int(e.handle)))<<32|uint64(i))
		if i == 0 || rest[i-1].table != e.table {
			handles += len(s.books[e.table].tracks)
			room -= sectionBits
		}
	}
	slices.Sort(order)
	count, promoted := 0, false
	for _, key := range order {
		e := &rest[uint32(key)]
		// The more are chosen, the fewer handles each skips.
		skips := (count + 1) * (2*bits.Len(uint(handles/(count+1))) - 1)
		fits := e.bits.size()+skips <= room && e.bits.size() <= largestEntry
		// An entry that has the first claim and does not fit would wait for ever.
		neverFits := e.bits.size() > largestEntry || count == 0
		switch {
		case fits:
			room -= e.bits.size()
			order[count] = uint64(uint32(key))
			count++
		case neverFits && !promoted:
			s.books[e.table].tracks[e.handle].flags |= inCore
			promoted = true
		}
	}
	slices.Sort(order[:count])
	for i, from := range order[:count] {
		rest[i] = rest[from]
	}
	p.batch.order = order
	p.Stats.Deferred += int64(len(rest) - count)
	return rest[:count]
}

func fitsWhole(entries []entry, room int) bool {
	section, next := int32(-1), int32(0)
	for i := range entries {
		e := &entries[i]
		if e.table != section {
			section, next = e.table, 0
			room -= sectionBits
		}
		room -= delta.SmallSize(uint64(e.handle-next)) + e.bits.size()
		next = e.handle + 1
		if room < 0 || e.bits.size() > largestEntry {
			return false
		}
	}
	return true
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
