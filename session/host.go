package session

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// A guest that is silent for guestPatience loses its place if another wants it. Otherwise its feed is queued for
	// guestLife, or up to guestBacklog bytes beyond its snapshot.
	guestPatience = 5 * time.Second
	guestLife     = 2 * time.Minute
	guestBacklog  = 8 << 20
	// batchSize is the usual limit of one member's part of a batch.
	batchSize = 256 << 10
	// maxBatchBytes is the most that the records of one batch take once they are decoded.
	maxBatchBytes = 64 << 20
	// feedPulse is the longest silence of a feed, and the interval of a spectator's requests.
	feedPulse = 400 * time.Millisecond
	// snapshotEvery bounds what guests can cost a player, however often they ask.
	snapshotEvery = time.Second
)

// guest is a peer that follows the match through this one.
type guest struct {
	*remote
	request           feed.Request // the newest
	heardAt, postedAt time.Duration
	boarding          bool // it waits for a snapshot
	flowing           bool
	next              int64 // the first tick that it has not been sent
	introduced        bool  // it has the terms of the members up to there
	allowance         int64 // bytes that may be queued for it
	orderedBy         int64 // the tick by which the order to admit it is confirmed
}

func (d *driver) guest(id peer.ID) *guest {
	for _, g := range d.guests {
		if g.id == id {
			return g
		}
	}
	return nil
}

func (d *driver) dismiss(gone func(*guest) bool) { d.guests = slices.DeleteFunc(d.guests, gone) }

// visitor returns the link of one visit, as its source or its follower sees it.
func (d *driver) visitor(id peer.ID, nonce uint64, visit int64) *remote {
	key := d.key.Link(uint64(visit), 0)
	return &remote{id: id, out: key.Link(d.nonce, nonce), in: key.Link(nonce, d.nonce)}
}

func (d *driver) onRequest(from peer.ID, data []byte) bool {
	body, ok := d.termsKey.Open(data)
	q, err := feed.ParseRequest(body)
	if !ok || err != nil || q.Echo != d.nonce || from == d.self {
		return false
	}
	if r := d.player(from); r != nil && q.Seats != 0 && q.Nonce != r.shake.Nonce() {
		d.suspect(r, membership.Restarted)
	}
	g := d.guest(from)
	known := g != nil && g.request.Nonce == q.Nonce
	switch {
	case known && q.Visit < g.request.Visit:
	case known && q.Visit == g.request.Visit && !q.Bye:
		g.request.Tick, g.request.Ready, g.heardAt = q.Tick, q.Ready, d.now
	default:
		if d.dismiss(func(old *guest) bool { return old == g }); !q.Bye {
			d.welcome(&guest{remote: d.visitor(from, q.Nonce, q.Visit), request: q, heardAt: d.now, next: q.Tick, allowance: guestBacklog})
		}
	}
	return true
}

func (d *driver) welcome(g *guest) {
	// A stream that has flowed cannot begin again under the same keys. A spectator with no source has nothing to give.
	if f := d.follower; g.request.Flowing || f != nil && (!f.fresh(d.now) && !d.ended || slices.Contains(f.lineage, g.id)) {
		d.refuse(g, feed.Elsewhere)
		return
	}
	if verdict, ok := d.vet(g.id, g.request.Seats); !ok {
		d.refuse(g, verdict)
		return
	}
	if !d.hasRoom(g) {
		d.dismiss(func(old *guest) bool { return d.now-old.heardAt > guestPatience })
	}
	if !d.hasRoom(g) {
		d.refuse(g, feed.Elsewhere)
		return
	}
	g.boarding, d.guests = !g.request.Holds, append(d.guests, g)
}

// hasRoom counts spectators and joiners apart, so that an audience cannot keep a player out.
func (d *driver) hasRoom(g *guest) bool {
	room := d.policy.MaxPeers
	if g.request.Seats == 0 {
		room = d.maxSpectators
	}
	for _, other := range d.guests {
		if (other.request.Seats == 0) == (g.request.Seats == 0) {
			room--
		}
	}
	return room > 0
}

func (d *driver) refuse(g *guest, verdict feed.Verdict) {
	refusal := feed.Refusal{Verdict: verdict}
	for _, other := range d.guests {
		if other.request.Seats == 0 && verdict == feed.Elsewhere {
			refusal.Others = append(refusal.Others, other.id)
		}
	}
	d.transmit(g.remote, peer.Datagram, g.out, refusal.Append(d.message(packet.KindRefusal)))
}

// host serves the guests. One that is dismissed learns why when it asks again.
func (d *driver) host(batches bool) {
	d.pack()
	if batches {
		d.dismiss(func(g *guest) bool {
			return d.now-g.heardAt > guestLife || g.post[bulk].Queued() > g.allowance || g.request.Seats != 0 && d.crowdedOut(g.id, g.request.Seats)
		})
	}
	for _, g := range d.guests {
		if batches {
			d.feed(g, false)
		}
		if d.done() {
			g.post[bulk].Flush() // there may be no further Update
		}
		d.sendPost(g.remote)
	}
}
