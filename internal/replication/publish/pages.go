package publish

import "github.com/isotick/isotick/internal/replication/pagefeed"

// FollowPages begins a client's download of the Paged fields. It returns nil if the state sends none.
func (p *Publisher) FollowPages(line pagefeed.Line) *pagefeed.Follower {
	if len(p.game.Layout.Paged) == 0 {
		return nil
	}
	return p.pages.Follow(line)
}

// Upload does one frame's share of the downloads.
func (p *Publisher) Upload(m *Moment) {
	p.pages.Refresh(m.Tick)
	p.pages.Upload()
}

// Carry makes the client's rounds carry the changes that a follower is owed. The follower may be nil.
func (s *Subscriber) Carry(f *pagefeed.Follower) { s.pages = f }

// surveyPages is survey for the Paged fields.
func (s *Subscriber) surveyPages(r *Round) {
	if s.pages == nil {
		return
	}
	s.pages.Survey()
	batch := &s.publisher.batch
	batch.unsettled = batch.unsettled || !s.pages.Settled() && !r.Overdue
}

// sendPages writes changes to the Paged fields into the present packet, and into more if the round has room. Of so many bits
// they take half, and what the entities do not need. It returns the bytes of the packets that it has sent, and the bits left.
func (s *Subscriber) sendPages(r *Round, room int) (spent, left int) {
	if s.pages == nil || !s.pages.Owed() {
		return 0, room
	}
	batch := &s.publisher.batch
	w := &batch.packet
	// In the smallest round this leaves the entities next to nothing, and then choose moves the neediest into the next core.
	kept := max(min(s.restBits(), room/2, room-endBits-pagefeed.LeastBits), 0)
	for left = room; ; {
		before := w.Len()
		batch.flight.pieces = s.pages.Write(w, min(left-kept, packetBits-before)-endBits, batch.flight.pieces)
		left -= w.Len() - before
		isFull := packetBits-w.Len() < pagefeed.LeastBits+endBits
		if !s.pages.Owed() || !isFull || left-kept < nextPacketBits+pagefeed.LeastBits {
			break
		}
		spent += s.sendPacket(r)
		s.beginPacket(r, s.sequence+1, false)
		left -= nextPacketBits
	}
	if s.pages.Owed() {
		s.publisher.Stats.Deferred++
	}
	// The entities begin in a packet that is partly full, and so may need one more than choose allows for.
	if w.Len()+left > packetBits {
		left = max(left-nextPacketBits, packetBits-w.Len())
	}
	return spent, left
}

// restBits returns about how many bits the entries outside the core would take.
func (s *Subscriber) restBits() int {
	const skipBits = 8
	rest := s.publisher.batch.rest
	size := min(len(rest), len(s.books)) * sectionBits
	for i := range rest {
		size += rest[i].bits.size() + skipBits
	}
	return size + size/packetBits*nextPacketBits
}
