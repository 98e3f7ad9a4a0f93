package session

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// A peer comes into a running match as a guest of one player. Once it has caught up, that player orders its admission.
// Everyone obeys the order on the same confirmed tick, and the newcomer learns of it from its feed.

// maxLead keeps an admission within the horizon.
const maxLead = horizon / 2

// admission is the order.
//
//	uint16      peer
//	uint64      nonce
//	2 uvarint   seats, lead
//	byte        window
type admission struct {
	peer  peer.ID
	terms feed.Terms
	lead  int64 // it plays from this many ticks after the next
}

func (a *admission) append(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(b, uint16(a.peer)), a.terms.Nonce)
	return append(binary.AppendUvarint(binary.AppendUvarint(b, a.terms.Seats), uint64(a.lead)), a.terms.Window)
}

func readAdmission(r *wire.Reader) (a admission) {
	a.peer, a.terms.Nonce, a.terms.Seats = peer.ID(r.Uint16()), r.Uint64(), r.Uvarint()
	a.lead, a.terms.Window = int64(r.Count(maxLead)), r.Byte()
	return a
}

// sponsor orders the admission of a guest that is ready.
func (d *driver) sponsor(g *guest) {
	lag := max(d.history.Confirmed()-g.request.Tick, 0)
	a := admission{peer: g.id, terms: feed.Terms{Seats: g.request.Seats, Nonce: g.request.Nonce, Window: g.request.Window}}
	if !g.request.Ready || d.now-g.heardAt > feedPulse || lag > d.ticksIn(3*time.Second) || d.admitting != nil || d.history.Confirmed() < g.orderedBy ||
		!d.vacant(&a, d.history.Confirmed()) {
		return
	}
	// Word takes as long to reach it as it lags. Then it has to make that up, and its inputs have to get here.
	if a.lead = 2*lag + int64(d.lead()); !d.onDemand {
		a.lead += d.ticksIn(200 * time.Millisecond)
	}
	a.lead = min(a.lead, maxLead)
	d.admitting, g.orderedBy = &a, d.local.Log.End()+1
}

// vacant reports whether a newcomer can be admitted on a tick. All players give the same answer when they confirm it.
func (d *driver) vacant(a *admission, tick int64) bool {
	players := 0
	for _, m := range d.members {
		if m.End <= tick {
			continue
		}
		if players++; m.key.Peer == a.peer || m.Seats&a.terms.Seats != 0 {
			return false
		}
	}
	return players < d.policy.MaxPeers && a.peer != peer.None && a.terms.Nonce != 0 && d.validSeats(a.terms.Seats)
}

func (d *driver) validSeats(seats uint64) bool {
	return seats != 0 && seats&^step.AllSeats(len(d.owners)) == 0
}

// admit obeys an admission on a confirmed tick.
func (d *driver) admit(a admission, tick int64) {
	key := membership.Key{Peer: a.peer, Start: tick + 1 + a.lead}
	m := d.member(key)
	switch a.terms.Since = tick + 1; {
	case tick < d.fed: // the feed has said what came of it
		if m == nil || m.terms != a.terms {
			return
		}
	case m == nil && d.vacant(&a, tick):
		m = d.addMember(key, a.terms)
		r := d.connect(m, tick+1)
		if key.Start < d.head.Tick {
			d.rollBack(key.Start, r)
		}
		if slices.Contains(d.banned, a.peer) { // its sponsor had yet to hear of that
			d.expel(a.peer)
		}
	default:
		return
	}
	for _, seat := range seatList(m.Seats) {
		d.owners[seat] = a.peer
	}
	d.notify(Notice{Kind: PeerJoined, Tick: kernel.Tick(key.Start), Peer: a.peer, Seats: seatList(m.Seats)})
}

// vet decides whether a guest may have what it asks for.
func (d *driver) vet(id peer.ID, seats uint64) (feed.Verdict, bool) {
	if slices.Contains(d.banned, id) {
		return feed.Banned, false
	}
	if seats == 0 {
		return feed.NotAdmitted, d.admits == nil || d.admits(id, nil)
	}
	if d.local == nil {
		return feed.Elsewhere, false
	}
	if d.crowdedOut(id, seats) {
		return feed.SeatsTaken, false
	}
	returns := seats&^seatsOf(d.owners, id) == 0
	return feed.NotAdmitted, returns || d.validSeats(seats) && d.admits != nil && d.admits(id, seatList(seats))
}

// crowdedOut reports whether players who are staying hold these seats, or all the room.
func (d *driver) crowdedOut(id peer.ID, seats uint64) bool {
	others, held := 1, d.local.Seats
	for _, r := range d.players {
		if r.id != id {
			others, held = others+1, held|r.member.Seats
		}
	}
	return held&seats != 0 || others >= d.policy.MaxPeers
}
