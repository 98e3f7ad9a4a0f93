package meshpeer

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/engine/join"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// Orders follow the inputs in a player's record, so all peers obey them on one tick and in one order. Each is a byte for
// its kind and then its body.
const (
	orderTempo = iota + 1 // a pause.Order
	orderAdmit            // a join.Order
	orderBan              // the peer, as a uint16
)

// appendOrders appends this peer's waiting orders to its next record.
func (p *Peer) appendOrders(record []byte) []byte {
	if tempo := &p.Match.Tempo; tempo.HasOrder() {
		record = append(record, orderTempo)
		record = tempo.Take(p.Match.Lead()).Append(record)
	}
	if order := p.gate.TakeOrder(); order != nil {
		record = append(record, orderAdmit)
		record = order.Append(record)
	}
	if id := p.gate.TakeBan(); id != peer.None {
		record = append(record, orderBan)
		record = binary.LittleEndian.AppendUint16(record, uint16(id))
	}
	return record
}

// obeyOrders carries out the orders of a tick that has just been confirmed.
func (p *Peer) obeyOrders(tick int64) {
	for _, member := range p.Match.Members {
		if !member.Plays(tick) {
			continue
		}
		r := wire.NewReader(member.Orders(member.Log.At(tick).Record))
		for r.Len() > 0 {
			p.obeyOrder(&r, member, tick)
		}
		if r.Err() != nil {
			p.Status.Rejected++
		}
	}
}

func (p *Peer) obeyOrder(r *wire.Reader, by *match.Member, tick int64) {
	switch r.Byte() {
	case orderTempo:
		order := pause.ReadOrder(r)
		if r.Err() == nil {
			p.Match.Tempo.Apply(tick, by.Key.Peer, p.Port.Self, order)
		}
	case orderAdmit:
		order := join.ReadOrder(r)
		if r.Err() == nil {
			p.admit(&order, tick)
		}
	case orderBan:
		id := peer.ID(r.Uint16())
		if r.Err() == nil {
			p.expel(id)
		}
	default:
		r.Fail(wire.ErrRange)
	}
}

// admit begins to play with a joiner, if the gate decides that the order admits it.
func (p *Peer) admit(order *join.Order, tick int64) {
	member, added := p.gate.Decide(order, tick)
	if member == nil {
		return
	}
	if added {
		p.connectTo(member, tick+1)
		p.rollBack(member.Start, member)
		if p.Match.IsBanned(order.Peer) {
			p.expel(order.Peer) // Its sponsor had yet to hear of the ban.
		}
	}
	p.Status.Notify(status.Notice{Kind: status.PeerJoined, Tick: member.Start, Peer: order.Peer, Seats: member.Seats})
}

// Remove keeps a peer out of the match for good.
func (p *Peer) Remove(id peer.ID) error {
	plays := !p.role.follows()
	isPlayer := p.Match.Other(id) != nil
	isOwner := id != p.Port.Self && id != peer.None && slices.Contains(p.Match.Owners, id)
	known := isPlayer || plays && isOwner || p.Publisher.Subscriber(id) != nil
	if !known {
		return fmt.Errorf("session: cannot remove peer %d, which is neither another player nor a spectator of this peer", id)
	}
	// The other players learn of a player's removal from the vote against it, and of anyone else's from an order.
	if plays && !isPlayer {
		p.gate.OrderBan(id)
	}
	p.expel(id)
	return nil
}

// expel bans a peer, and parts from it if it is here.
func (p *Peer) expel(id peer.ID) {
	p.Match.Ban(id)
	if member := p.Match.Other(id); member != nil {
		p.Mesh.Suspect(member, membership.Removed)
	}
	p.Publisher.Dismiss(id)
}
