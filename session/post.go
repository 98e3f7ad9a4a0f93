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
	stream, p := body[0], &r.post[body[0]]
	defer func() {
		if p.Moved() != p.moved {
			p.moved, p.movedAt = p.Moved(), d.now
		}
	}()
	if kind == packet.KindReceipt {
		return p.Acknowledge(body[1:]) == nil
	}
	letter, whole, err := p.Open(body[1:], [streams]int{chat: MaxMessage, bulk: d.parcelLimit()}[stream])
	switch {
	case !whole:
		return err == nil
	case stream == chat:
		d.messages = append(d.messages, Message{r.id, letter})
		return true
	case len(letter) > 0 && (letter[0] == parcelHashes || letter[0] == parcelState):
		return d.onEvidence(r, letter[0], letter[1:])
	}
	return false
}
