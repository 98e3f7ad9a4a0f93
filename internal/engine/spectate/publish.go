package spectate

import (
	"cmp"
	"time"

	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// batchSize is the usual limit of one member's part of a batch, in bytes.
	batchSize = 256 << 10
	// A subscriber whose link is full gets a batch once in each fullLinkInterval.
	fullLinkInterval = 2 * time.Second
	// statusInterval lets a status or two be lost before the source counts as silent.
	statusInterval = keepAlive * 2 / 3
)

// Publish works on the snapshot and sends what is queued. With batches it also queues the newly verified ticks. With flush
// it sends without waiting for acks, since there may be no further Update.
func (p *Publisher) Publish(batches, flush bool) {
	p.sendSnapshot()
	if batches {
		p.dismissIf(p.expired)
	}
	for _, s := range p.subscribers {
		if batches {
			p.feed(s, flush)
			p.sendStatus(s)
		}
		if s.stage == streaming && s.request.Joins() && p.Match.Local != nil {
			p.sponsor(s)
		}
		if flush {
			s.Link.Bulk.Flush()
		}
		s.Link.SendChannels(p.Pacer.Now)
	}
}

// Idle reports whether Publish has nothing to do.
func (p *Publisher) Idle() bool { return len(p.subscribers) == 0 && p.snapshot == nil }

// Close sends each subscriber the last ticks, and tells it that this peer leaves.
func (p *Publisher) Close() {
	for _, s := range p.subscribers {
		p.feed(s, true)
		p.Post(s, Batch{Last: true})
		s.Link.FlushChannels(p.Pacer.Now)
	}
}

func (p *Publisher) expired(s *Subscriber) bool {
	if !p.hasDepthLeft() {
		return true
	}
	gone := p.Pacer.Awake-s.heardAt > subscriberLife
	overflowing := s.Link.Bulk.Queued() > s.allowance
	crowdedOut := s.request.Joins() && p.Gate.CrowdedOut(s.Link.Peer, s.request.Seats)
	return gone || overflowing || crowdedOut
}

// feed queues the verified ticks that a subscriber lacks. Unless it is urgent, a subscriber whose link is full gets them
// in fewer and larger batches, which take fewer bytes.
func (p *Publisher) feed(s *Subscriber, urgent bool) {
	verified := p.Source.Verified()
	if s.stage == resuming && p.Match.Started {
		p.resume(s, verified)
	}
	canWait := !urgent && s.Link.Bulk.Backlogged() && p.Pacer.Now-s.postedAt < fullLinkInterval
	for s.stage == streaming && s.Next < verified && !canWait {
		p.Post(s, p.nextBatch(s, verified))
	}
	keepAliveDue := p.Pacer.Now-s.postedAt >= keepAlive && !s.Link.Bulk.Busy()
	if keepAliveDue {
		p.Post(s, Batch{})
	}
}

// sendStatus shows a subscriber that this peer is alive. If the subscriber is a joiner, it also announces it to the players.
func (p *Publisher) sendStatus(s *Subscriber) {
	if p.Pacer.Now < s.statusAt {
		return
	}
	s.statusAt = p.Pacer.Now + statusInterval
	status := p.Source.Standstill()
	admissionOnItsWay := s.orderedBy > 0 && s.Next < s.orderedBy
	status.Held = status.Held || admissionOnItsWay
	s.Link.Send(peer.Datagram, status.Append(p.Port.Begin(packet.KindStatus)))
	if q := &s.request; q.Joins() && p.Pacer.Awake-s.heardAt <= 2*keepAlive {
		p.Source.Announce(arrival.Announcement{Peer: s.Link.Peer, Nonce: q.Nonce, Seats: q.Seats, Ready: q.Ready})
	}
}

// resume decides whether a subscriber can go on from its own state or needs a snapshot. A subscriber that is ahead of this
// peer waits until this peer has verified its tick.
func (p *Publisher) resume(s *Subscriber, verified int64) {
	// A feed holds only ticks that every player has verified. So a subscriber that is ahead of a player was fed by another
	// side of a split, or by a match that has since begun anew.
	caughtUpPlayer := p.Source.Upstream() == nil && !p.Source.Entering()
	fromAnotherHistory := caughtUpPlayer && s.Next > p.Match.Confirmed()
	if s.Next > verified && !p.Match.Ended && !fromAnotherHistory {
		return
	}
	history := &p.Match.History
	held := s.Next >= history.Oldest() && s.Next <= verified
	if held && history.At(s.Next).Chains.Fold() == s.request.Chains {
		s.stage = streaming
	} else {
		s.stage = awaitingSnapshot
	}
}

// sponsor has a joiner admitted once it has caught up, unless an earlier order for it may still be on its way.
func (p *Publisher) sponsor(s *Subscriber) {
	ready := s.request.Ready && p.Pacer.Awake-s.heardAt <= keepAlive
	if !ready || p.Match.Confirmed() < s.orderedBy {
		return
	}
	// The joiner has run all that has reached it, but more may be queued on a thin link. That lag would count twice towards
	// its first tick, so wait for it to go. The longer it stays, the more of it is taken to be the link's own.
	s.readyAt = cmp.Or(s.readyAt, p.Pacer.Now)
	usualLag := s.Link.Bulk.QuickestAck() + keepAlive + p.Pacer.Now - s.readyAt
	if s.Next-s.request.Tick > p.Pacer.TicksIn(usualLag)+1 {
		return
	}
	if ordered := p.Gate.Sponsor(s.Link.Peer, &s.request); ordered {
		s.orderedBy = p.Match.Local.Log.End() + 1
	}
}

// nextBatch returns a subscriber's next ticks, up to limit at most, and counts them as sent.
func (p *Publisher) nextBatch(s *Subscriber, limit int64) Batch {
	end := p.batchEnd(s.Next, limit)
	b := Batch{From: s.Next, End: end, Epoch: p.Match.Epoch, Chains: p.Match.History.At(end).Chains.Fold()}
	_, b.UnpausedBy = p.Match.Tempo.Unpaused()
	for _, m := range p.Match.Members {
		if m.Admission.Since > end || m.End < s.Next {
			continue
		}
		part := Part{Key: m.Key, Reason: m.Reason, Dropped: m.End < end, End: m.End}
		if !s.knowsMembers || m.Admission.Since > s.Next {
			part.Admission = m.Admission
		}
		if from, to := max(s.Next, m.Start), min(end, m.End); from < to {
			part.Data = m.Log.AppendSpan(nil, from, to)
		}
		b.Parts = append(b.Parts, part)
	}
	s.Next = end
	s.knowsMembers = true
	return b
}

// batchEnd returns where a batch must end to stay within its limits, both as sent and as decoded.
func (p *Publisher) batchEnd(first, limit int64) int64 {
	end := limit
	var bytesPerTick int64
	for _, m := range p.Match.Members {
		if from := max(first, m.Start); from < min(end, m.End) {
			end = m.Log.Oldest(from, end, batchSize)
			bytesPerTick += int64(m.MaxRecord())
		}
	}
	ticks := max(maxBatchBytes/max(bytesPerTick, 1), 1)
	return min(end, first+ticks)
}

// Post queues a batch for a subscriber.
func (p *Publisher) Post(s *Subscriber, b Batch) {
	b.Upstream = []peer.ID{p.Port.Self}
	if f := p.Source.Upstream(); f != nil {
		b.Upstream = append(b.Upstream, f.upstream...)
	}
	s.postedAt = p.Pacer.Now
	s.Link.Bulk.Post(b.Append([]byte{packet.BulkBatch}))
}
