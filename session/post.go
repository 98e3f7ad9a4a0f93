package session

import (
	"time"

	"github.com/isotick/isotick/internal/link"
	"github.com/isotick/isotick/internal/mail"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/peer"
)

// Two streams of letters go to each peer: the game's messages, and the session's own parcels, which are large and can
// wait. A piece or a receipt begins with the number of its stream.
const (
	chat = iota
	bulk
	streams
)

// The first byte of a parcel.
const (
	parcelHashes = iota + 1
	parcelState
	parcelStart
	parcelBatch
)

type post struct {
	mail.Box
	backlog link.Backlog
	moved   int64
	movedAt time.Duration
}

// parcelLimit leaves another peer's state room to be far larger than this one's.
func (d *driver) parcelLimit() int { return 4*d.game.StateSize() + 32<<20 }

func (d *driver) sendPost(r *remote) {
	for stream, lane := range [streams]peer.Lane{chat: peer.Reliable, bulk: peer.Bulk} {
		p := &r.post[stream]
		if !p.Busy() {
			continue
		}
		if receipt, owed := p.AppendReceipt(append(d.message(packet.KindReceipt), byte(stream))); owed {
			d.transmit(r, peer.Reliable, r.out, receipt)
		}
		from, end := p.Pending()
		rtt, _ := r.meter.RoundTrip()
		next := p.backlog.Next(from, d.now, rtt)
		for next < end && d.transmit(r, lane, r.out, p.AppendPiece(append(d.message(packet.KindPiece), byte(stream)), next)) {
			next++
		}
		p.backlog.Sent(next)
	}
}

func (d *driver) onPost(r *remote, kind packet.Kind, body []byte) bool {
	if len(body) == 0 || body[0] >= streams {
		return false
	}
	if p := &r.post[body[0]]; kind == packet.KindReceipt {
		defer p.note(d.now)
		return p.Acknowledge(body[1:]) == nil
	}
	if body[0] == chat {
		letter, ok := d.open(r, chat, body, MaxMessage)
		if letter != nil {
			d.messages = append(d.messages, Message{r.id, letter})
		}
		return ok
	}
	letter, ok := d.open(r, bulk, body, d.parcelLimit())
	if len(letter) == 0 {
		return ok
	}
	return (letter[0] == parcelHashes || letter[0] == parcelState) && d.onEvidence(r, letter[0], letter[1:])
}

// open reads a piece of a stream, and returns the letter that it completes, or nil.
func (d *driver) open(r *remote, stream byte, body []byte, limit int) (letter []byte, ok bool) {
	if len(body) == 0 || body[0] != stream {
		return nil, false
	}
	p := &r.post[stream]
	letter, whole, err := p.Open(body[1:], limit)
	if p.note(d.now); whole && letter == nil {
		letter = []byte{}
	}
	return letter, err == nil
}

func (p *post) note(now time.Duration) {
	if p.Moved() != p.moved {
		p.moved, p.movedAt = p.Moved(), now
	}
}
