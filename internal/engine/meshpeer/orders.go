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
			p.obeyTempo(order, by, tick)
		}
	case orderAdmit:
		order := join.ReadOrder(r)
		if r.Err() == nil {
			p.admit(&order, tick)
		}
	case orderBan:
		id := peer.ID(r.Uint16())
		if r.Err() == nil {
			p.obeyBan(id)
		}
	default:
		r.Fail(wire.ErrRange)
	}
}

func (p *Peer) obeyTempo(order pause.Order, by *match.Member, tick int64) {
	tempo := &p.Match.Tempo
	allowed, whole := tempo.Vet(&p.Port.Terms.Rules, by.Key.Peer, order)
	if !whole {
		p.reportBreach(by)
	}
	tempo.Apply(tick, by.Key.Peer, p.Port.Self, allowed)
}

// obeyBan carries out a ban, unless the rules protect its object. That is no breach: the sender may have banned a spectator
// that has since been given a seat.
func (p *Peer) obeyBan(id peer.ID) {
	if !p.protected(id) {
		p.expel(id)
	}
}

// protected reports whether the rules forbid the removal of a peer.
func (p *Peer) protected(id peer.ID) bool {
	return p.Port.Terms.Rules.NoRemove && slices.Contains(p.Match.Owners, id)
}

// reportBreach tells the game, once for each stay, of a player that tries what the rules forbid.
func (p *Peer) reportBreach(member *match.Member) {
	if !member.BrokeRules {
		member.BrokeRules = true
		p.Status.Notify(status.Notice{Kind: status.RuleBroken, Peer: member.Key.Peer, Seats: member.Seats})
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
	if p.protected(id) {
		return fmt.Errorf("session: cannot remove peer %d, since Config.Rules.NoRemove forbids the removal of a player", id)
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
		p.evict(member)
	}
	p.Publisher.Dismiss(id)
}

// evict parts from a member at once. Where the rules forbid a removal, the others would take the vote for a breach, so it is
// dropped as one that holds up the match is.
func (p *Peer) evict(member *match.Member) {
	reason := membership.Removed
	if p.Port.Terms.Rules.NoRemove {
		reason = membership.Silent
	}
	p.Mesh.Suspect(member, reason)
}
