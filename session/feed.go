package session

import (
	"slices"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/squeeze"
	"github.com/isotick/isotick/peer"
)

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
	_, b.UnpausedBy = d.tempo.Unpaused()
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

// departure is a snapshot on its way to the guests that are boarding.
type departure struct {
	tick   int64
	packer *squeeze.Packer
	blocks int // on each Update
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
