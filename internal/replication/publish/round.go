package publish

import (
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
	// LeastRound is the fewest bytes for which a round is worth having.
	LeastRound = 160
	// mostRound is the most bytes of a round, so that one ack covers two of them.
	mostRound = 32 * peer.MaxDatagram

	// headerBits is more than a packet takes with no entries, and sectionBits more than a section does.
	headerBits  = 168
	sectionBits = 32
	packetBits  = 8 * (peer.MaxDatagram - Overhead)
	// nextPacketBits is more than it costs to go on in another packet.
	nextPacketBits = headerBits + sectionBits + 8*Overhead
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
	// Overdue says that the ending of the match can wait no longer for the Paged fields.
	Overdue bool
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
	s.surveyPages(&r)
	s.throttle.tend(r.Now)
	if share := p.share(); s.throttle.room(r.Now, p.game.Bytes) >= share {
		spent := s.send(&r, share)
		s.throttle.spend(r.Now, spent)
		p.Stats.Bytes += int64(spent)
	}
	s.schedule(r.Moment)
}

// share returns the most bytes of a round. It leaves room for one more round in a second, since rounds do not come evenly.
func (p *Publisher) share() int { return min(p.game.Bytes/(p.game.Rate+1), mostRound) }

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
	spentOnPages, bitsLeft := s.sendPages(r, 8*room)
	spent += spentOnPages
	entries := s.choose(bitsLeft)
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
