package session

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/squeeze"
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

// departure is a snapshot on its way to the guests that are boarding.
type departure struct {
	tick   int64
	packer *squeeze.Packer
	blocks int // on each Update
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

func (d *driver) feed(g *guest, last bool) {
	verified := d.verified()
	// A joiner that is ahead of a player was fed by a match that has since begun anew.
	stray := g.request.Seats != 0 && !d.hurrying && g.next > d.history.Confirmed()
	if d.started && !g.flowing && !g.boarding && (g.next <= verified || d.ended || stray) {
		g.flowing = g.next >= d.history.Oldest() && g.next <= verified && d.history.At(g.next).Chains.Fold() == g.request.Chains
		g.boarding = !g.flowing
	}
	for g.flowing && g.next < verified {
		d.postBatch(g, d.batch(g, verified))
	}
	if last || d.now-g.postedAt >= feedPulse && !g.post[bulk].Busy() {
		d.postBatch(g, feed.Batch{Last: last})
	}
	if g.flowing && g.request.Seats != 0 && d.local != nil {
		d.sponsor(g)
	}
}

func (d *driver) batch(g *guest, end int64) feed.Batch {
	var perTick int64
	for _, m := range d.members {
		if from := max(g.next, m.Start); from < min(end, m.End) {
			end, perTick = m.Log.Oldest(from, end, batchSize), perTick+int64(m.MaxRecord())
		}
	}
	end = min(end, g.next+max(maxBatchBytes/max(perTick, 1), 1))
	b := feed.Batch{From: g.next, End: end, Chains: d.history.At(end).Chains.Fold(), Inquests: d.inquests}
	for _, m := range d.members {
		if m.terms.Since > end || m.End < g.next {
			continue
		}
		p := feed.Part{Key: m.key, Reason: m.reason, Dropped: m.End < end, End: m.End}
		if !g.introduced || m.terms.Since > g.next {
			p.Terms = m.terms
		}
		if from := max(g.next, m.Start); from < min(end, m.End) {
			p.Data = m.Log.AppendSpan(nil, from, min(end, m.End))
		}
		b.Parts = append(b.Parts, p)
	}
	g.next, g.introduced = end, true
	return b
}

func (d *driver) postBatch(g *guest, b feed.Batch) {
	if b.Lineage = []peer.ID{d.self}; d.follower != nil {
		b.Lineage = append(b.Lineage, d.follower.lineage...)
	}
	g.postedAt = d.now
	g.post[bulk].Post(b.Append([]byte{parcelBatch}))
}

// pack prepares a snapshot a little on each Update, and sends it once every player has verified its tick.
func (d *driver) pack() {
	if !slices.ContainsFunc(d.guests, func(g *guest) bool { return g.boarding }) {
		d.departure = nil
		return
	}
	if d.departure == nil {
		if d.started && d.hearing == nil && d.now >= d.snapshotAt {
			d.depart()
		}
		return
	}
	letter, packed := d.departure.packer.Work(d.departure.blocks)
	if !packed || d.verified() < d.departure.tick {
		return
	}
	for _, g := range d.guests {
		if g.boarding {
			g.boarding, g.flowing, g.next, g.allowance = false, true, d.departure.tick, guestBacklog+int64(len(letter))
			g.post[bulk].Post(letter)
		}
	}
	d.departure = nil
}

func (d *driver) depart() {
	tick := d.history.Confirmed()
	start := feed.Start{Tick: tick, Point: d.history.Last(), Owners: d.owners, Banned: d.banned, Tempo: d.tempo.Append(nil)}
	for _, m := range d.members {
		if m.terms.Since <= tick && m.End >= tick {
			start.Parts = append(start.Parts, feed.Part{Key: m.key, Terms: m.terms, Data: m.Log.At(tick - 1).Record})
		}
	}
	d.snapshotAt = d.now + snapshotEvery
	if snapshot, _, err := d.game.Encode(tick, start.Point.Hash); err == nil {
		const frames = 120 // for a state so large that two blocks a frame would take longer
		d.departure = &departure{tick, squeeze.NewPacker(start.AppendHead([]byte{parcelStart}), snapshot), 2 + len(snapshot)/squeeze.BlockSize/frames}
	}
}
