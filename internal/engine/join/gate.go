// Package join decides who comes into a running match.
//
// A joiner first follows the match as a subscriber of one player, if that player's [Gate] lets it. Once the joiner has caught
// up, that player sponsors it: it puts an [Order] into its input record. Every peer meets the order on the same confirmed
// tick and decides alike, and the joiner learns the outcome from its feed.
package join

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// maxLag is how far behind a joiner may be when it is sponsored.
	maxLag = 3 * time.Second
	// firstInputs is the time that a joiner's first inputs are given to arrive.
	firstInputs = 200 * time.Millisecond
)

// Config is what a Gate is made from.
type Config struct {
	Match      *match.Match
	Pacer      *pacing.Pacer
	MaxPlayers int
	// Admit optionally decides whether a peer may take empty seats or, with none, watch.
	Admit func(id peer.ID, wanted seats.Set) bool
	// TurnBased says that ticks wait for the players, so that time cannot be counted in ticks.
	TurnBased bool
}

// Gate is one peer's part in admitting others.
type Gate struct {
	Config
	order *Order    // for the next record
	bans  []peer.ID // for the next records
}

// NewGate returns a gate with no orders waiting.
func NewGate(c Config) *Gate { return &Gate{Config: c} }

// Vet decides whether a peer may have these seats, or with none watch.
func (g *Gate) Vet(id peer.ID, wanted seats.Set) spectate.Verdict {
	var admitted bool
	switch {
	case g.Match.IsBanned(id):
		return spectate.Banned
	case wanted.Empty():
		admitted = g.Admit == nil || g.Admit(id, wanted)
	case g.Match.Local == nil:
		return spectate.Elsewhere
	case g.CrowdedOut(id, wanted):
		return spectate.SeatsTaken
	case wanted.Within(match.SeatsOf(g.Match.Owners, id)):
		admitted = true // An owner's return is not asked about.
	default:
		admitted = g.Match.ValidSeats(wanted) && g.Admit != nil && g.Admit(id, wanted)
	}
	if !admitted {
		return spectate.NotAdmitted
	}
	return spectate.Accepted
}

// CrowdedOut reports whether players who are staying hold these seats, or all the room.
func (g *Gate) CrowdedOut(id peer.ID, wanted seats.Set) bool {
	players := 1
	held := g.Match.Local.Seats
	for member := range g.Match.Others() {
		if member.Key.Peer != id {
			players++
			held = held.Union(member.Seats)
		}
	}
	return held.Overlaps(wanted) || players >= g.MaxPlayers
}

// Sponsor orders the admission of a joiner that has caught up, and reports whether it could.
func (g *Gate) Sponsor(id peer.ID, request *spectate.Request) bool {
	confirmed := g.Match.Confirmed()
	lag := max(confirmed-request.Tick, 0)
	order := Order{Peer: id, Seats: request.Seats, Nonce: request.Nonce, Window: request.Window}
	if g.order != nil || lag > g.Pacer.TicksIn(maxLag) || !g.vacant(&order, confirmed) {
		return false
	}
	// Start the joiner twice its lag ahead: one lag for the admission to reach it, and one to catch up. Add the time for its
	// first inputs.
	lead := 2*lag + int64(g.Match.Lead())
	if !g.TurnBased {
		lead += g.Pacer.TicksIn(firstInputs)
	}
	order.Lead = min(lead, maxLead)
	g.order = &order
	return true
}

// HasOrders reports whether an admission or a ban waits for the next local record.
func (g *Gate) HasOrders() bool { return g.order != nil || len(g.bans) > 0 }

// Reset forgets the orders that wait, when this peer stops playing.
func (g *Gate) Reset() { g.order, g.bans = nil, nil }

// TakeOrder returns the admission for the next local record, or nil.
func (g *Gate) TakeOrder() *Order {
	order := g.order
	g.order = nil
	return order
}

// Decide obeys an order on a confirmed tick. It returns the member that the order admits, or nil, and whether that member
// is new here. On a tick that came by a feed, the feed has already said what became of the order.
func (g *Gate) Decide(order *Order, tick int64) (member *match.Member, added bool) {
	key := membership.Key{Peer: order.Peer, Start: tick + 1 + order.Lead}
	admission := match.Admission{Since: tick + 1, Seats: order.Seats, Nonce: order.Nonce, Window: order.Window}
	member = g.Match.Member(key)
	switch {
	case tick < g.Match.Fed:
		if member == nil {
			return nil, false
		}
		admission.Fresh = member.Fresh
		if member.Admission != admission {
			return nil, false
		}
	case member == nil && g.vacant(order, tick):
		admission.Fresh = g.Match.NewTo(order.Peer, order.Seats)
		member = g.Match.AddMember(key, admission)
		added = true
	default:
		return nil, false
	}
	g.Match.GiveSeats(member)
	return member, added
}

// vacant reports whether an order can be obeyed on a tick. All players give the same answer when they confirm that tick.
func (g *Gate) vacant(order *Order, tick int64) bool {
	players := 0
	for _, m := range g.Match.Members {
		if m.End <= tick {
			continue
		}
		if m.Key.Peer == order.Peer || m.Seats.Overlaps(order.Seats) {
			return false
		}
		players++
	}
	named := order.Peer != peer.None && order.Nonce != 0
	return named && players < g.MaxPlayers && g.Match.ValidSeats(order.Seats)
}

// OrderBan queues an order that makes every peer ban one that is not playing.
func (g *Gate) OrderBan(id peer.ID) {
	if !slices.Contains(g.bans, id) {
		g.bans = append(g.bans, id)
	}
}

// TakeBan returns the peer to ban in the next local record, or None.
func (g *Gate) TakeBan() peer.ID {
	if len(g.bans) == 0 {
		return peer.None
	}
	id := g.bans[0]
	g.bans = g.bans[1:]
	return id
}
