package resync

import (
	"encoding/binary"
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/statediff"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// swap is the exchange of states in one resync. Each pair of players has an exchange of its own, so none depends on a third.
// A state is known by its checksum, and one that this peer already has is not fetched.
type swap struct {
	epoch int64
	limit int // of a state
	own   []byte
	index *statediff.Index // of own, or if this peer lacks that, of some state like it
	// states are those that this peer has, by checksum.
	states    map[uint64][]byte
	exchanges []*exchange
}

// exchange is a swap with one player.
type exchange struct {
	member *match.Member
	link   *link.Link
	sender *statediff.Sender
	posted int64 // the bulk channel's offset when the exchange began

	// What the player has sent.
	reported bool
	size     int // of its messages so far, but for the chunks of parts that receiver counts
	checksum uint64
	side     []byte
	receiver *statediff.Receiver // nil unless its state is being fetched
}

func newSwap(own, base []byte, epoch int64, limit int) *swap {
	s := &swap{epoch: epoch, limit: limit, own: own, index: statediff.NewIndex(snapshot.Whole(base))}
	s.states = map[uint64][]byte{0: nil, snapshot.Checksum(own): own}
	return s
}

func (s *swap) with(member *match.Member) *exchange {
	if s == nil {
		return nil
	}
	if at := slices.IndexFunc(s.exchanges, func(e *exchange) bool { return e.member == member }); at >= 0 {
		return s.exchanges[at]
	}
	return nil
}

// offer begins the exchange with a player, by sending this peer's side.
func (s *swap) offer(p topology.Peer, differs bool, side []byte) {
	e := &exchange{member: p.Member, link: p.Link, sender: new(statediff.Sender), posted: p.Link.Bulk.Posted()}
	var offer []byte
	if len(s.own) > 0 {
		e.sender, offer = statediff.NewSender(s.index, differs)
	}
	body := binary.LittleEndian.AppendUint64(nil, snapshot.Checksum(s.own))
	body = append(wire.AppendBytes(body, offer), side...)
	s.post(e, packet.BulkState, body)
	s.exchanges = append(s.exchanges, e)
}

func (s *swap) post(e *exchange, kind byte, body []byte) {
	e.link.Bulk.Post(frame(kind, s.epoch, body))
}

// takeReport reads a player's side, and begins to fetch its state. One that is not valid counts as a side without a state.
func (s *swap) takeReport(e *exchange, body []byte) {
	r := wire.NewReader(body)
	e.reported, e.size, e.checksum = true, len(body), r.Uint64()
	offer := r.Bytes(r.Len())
	e.side = r.Rest()
	if _, known := s.states[e.checksum]; known {
		if statediff.AwaitsWant(offer) {
			s.post(e, packet.BulkWant, nil)
		}
		return
	}
	e.receiver = statediff.NewReceiver(s.index, s.limit)
	s.takeOffer(e, offer)
}

func (s *swap) takeOffer(e *exchange, body []byte) (valid bool) {
	want, valid := e.receiver.Offer(body)
	if !valid {
		s.cancel(e)
	} else if want != nil {
		s.post(e, packet.BulkWant, want)
	}
	return valid
}

// cancel stops fetching from a player.
func (s *swap) cancel(e *exchange) {
	if e.receiver.Awaits() {
		s.post(e, packet.BulkWant, nil)
	}
	e.endFetch()
}

func (e *exchange) endFetch() {
	received, _ := e.receiver.Progress(nil, 1)
	e.size += received
	e.receiver = nil
}

// receive takes a message of package statediff, and reports whether it was valid.
func (s *swap) receive(e *exchange, kind byte, body []byte) (valid bool) {
	switch {
	case kind == packet.BulkWant:
		return e.sender.Want(body)
	case e.receiver == nil:
		return e.reported // It was on its way when this peer cancelled.
	case kind == packet.BulkOffer:
		e.size += len(body)
		return s.takeOffer(e, body)
	}
	valid = e.receiver.Parts(body)
	if !valid {
		s.cancel(e)
	}
	return valid
}

// work does one Update's share of sending, and of putting states together.
func (s *swap) work() {
	s.exchanges = slices.DeleteFunc(s.exchanges, func(e *exchange) bool { return !e.member.Trusted() && !e.reported })
	assembled := false
	for _, e := range s.exchanges {
		s.send(e)
		if e.receiver == nil {
			continue
		}
		if _, known := s.states[e.checksum]; known {
			s.cancel(e)
		} else if !e.receiver.Awaits() && !assembled {
			assembled = s.assemble(e)
		}
	}
}

func (s *swap) send(e *exchange) {
	if !e.member.Trusted() {
		e.sender.Stop()
	}
	if e.link.Bulk.Backlogged() {
		return
	}
	if message := e.sender.Next(); message != nil {
		s.post(e, message[0], message[1:])
	}
}

// assemble works on a state that has all come, and reports whether that has used up the Update.
func (s *swap) assemble(e *exchange) (busy bool) {
	if whole := e.receiver.Work(); !whole {
		return true
	}
	if state, err := e.receiver.Snapshot(); err == nil && snapshot.Checksum(state) == e.checksum {
		s.states[e.checksum] = state
	}
	e.endFetch()
	return false
}

// assembling reports whether some state has all come and is not yet whole.
func (s *swap) assembling() bool {
	return slices.ContainsFunc(s.exchanges, func(e *exchange) bool { return e.receiver != nil && !e.receiver.Awaits() })
}

// awaits reports whether the player has more to send or to take. This peer stays until the player has its state too, since the
// session may end with the resync.
func (e *exchange) awaits(finished bool) bool {
	fetching := e.receiver != nil && e.receiver.Awaits()
	sending := !finished && (!e.sender.Done() || e.link.Bulk.Busy())
	return !e.reported || fetching || sending
}

// rounds returns a number that grows with each answer of the player's.
func (e *exchange) rounds() int {
	if e.receiver == nil {
		return e.sender.Rounds()
	}
	return e.sender.Rounds() + e.receiver.Rounds()
}

// progress returns how many bytes have moved in an exchange, in both directions, and how many are known of.
func (s *swap) progress(e *exchange) (moved, size int) {
	bulk := &e.link.Bulk
	if e.receiver != nil {
		bodyAt := len(frame(packet.BulkParts, s.epoch, nil))
		moved, size = e.receiver.Progress(bulk.Partial(), bodyAt)
	}
	moved += e.size + int(max(bulk.Acked()-e.posted, 0))
	size += e.size + int(bulk.Posted()-e.posted) + e.sender.Left()
	return moved, size
}

// sideOf returns a capture that holds a player's side, with its state if that has come, or nil.
func (s *swap) sideOf(id peer.ID) *capture.Contents {
	for _, e := range s.exchanges {
		if e.member.Key.Peer != id || !e.reported {
			continue
		}
		state, known := s.states[e.checksum]
		sent := unpack(e.side, s.limit, id)
		if sent == nil || !known {
			return nil
		}
		sent.Sides[0].State = state
		return sent
	}
	return nil
}

// stopFetching frees all but what the players that are still fetching need.
func (s *swap) stopFetching() {
	s.states = nil
	for _, e := range s.exchanges {
		e.receiver, e.side, e.reported = nil, nil, true
	}
}

// serving reports whether some player may still want a part of this peer's state.
func (s *swap) serving() bool {
	return slices.ContainsFunc(s.exchanges, func(e *exchange) bool { return !e.sender.Done() })
}
