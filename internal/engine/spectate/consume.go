package spectate

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// A follower takes no more from its source while it has so many ticks or bytes to play.
const maxAhead, maxAheadBytes = 1 << 22, 256 << 20

// Receive handles a hello or a message of the source. It reports whether the message was one of those, and a valid one.
func (f *Follower) Receive(m *peer.Message) (handled, valid bool) {
	kind := packet.KindOf(m.Data)
	if kind == packet.KindHello {
		return true, f.onHello(m.From, m.Data)
	}
	if f.source == nil || f.source.Peer != m.From {
		return false, false
	}
	body, ok := f.source.In.Open(m.Data)
	if !ok {
		return false, false
	}
	switch kind {
	case packet.KindRefusal:
		return true, f.onRefusal(body)
	case packet.KindStatus:
		return true, f.onStatus(body)
	case packet.KindFragment:
		return true, f.onFragment(body)
	default:
		return true, false
	}
}

func (f *Follower) onStatus(body []byte) bool {
	s, err := ParseStatus(body)
	if err != nil {
		return false
	}
	f.status = s
	f.heardAt = f.Pacer.Awake
	return true
}

func (f *Follower) onFragment(body []byte) bool {
	f.heardAt = f.Pacer.Awake
	if f.full() || f.Consumer.Resyncing() || f.admitted != nil {
		return true // The source sends the fragment again once this peer shows that it is missing.
	}
	f.request.Receiving, f.served = true, true
	if channel, _ := link.ChannelOf(body); channel != link.BulkChannel {
		return false
	}
	source := f.source
	return source.ReceiveFragment(body, transfer.MaxSize, func(message []byte) bool { return f.onMessageOf(source, message) })
}

func (f *Follower) onMessageOf(source *link.Link, message []byte) (valid bool) {
	switch {
	case f.source != source || f.admitted != nil:
		return true // More may follow the message that ends the subscription.
	case !f.loading():
		return f.onMessage(message)
	}
	if hasRoom := f.download.later.Add(message); !hasRoom {
		f.finishLoad()
	}
	return true
}

func (f *Follower) onMessage(message []byte) (valid bool) {
	r := wire.NewReader(message)
	switch r.Byte() {
	case packet.BulkStart:
		valid = f.onStart(r.Rest())
	case packet.BulkSnapshot:
		valid = f.onChunk(r.Rest())
	case packet.BulkBatch:
		valid = f.onBatch(r.Rest())
	}
	f.judge(valid)
	return valid
}

// judge leaves a source that has sent something senseless, or that this peer feeds in turn.
func (f *Follower) judge(valid bool) {
	if !valid {
		f.hasState = false
	}
	circular := slices.Contains(f.upstream, f.Port.Self)
	if !valid || circular {
		f.upstream = nil
		f.Leave()
	}
}

// full reports whether the follower holds as much as it may of ticks that it has yet to run.
func (f *Follower) full() bool {
	ahead := f.Match.Fed - f.Match.Head.Tick
	tooManyBytes := ahead > 0 && f.Match.LogBytes() > maxAheadBytes
	return ahead > maxAhead || tooManyBytes
}

// member returns the member that a part is about, which it enters if that is new. It is nil if the part makes no sense.
func (f *Follower) member(part *Part) *match.Member {
	if known := f.Match.Member(part.Key); known != nil {
		return known
	}
	if !f.Match.ValidSeats(part.Admission.Seats) || len(f.Match.Members) >= MaxMembers {
		return nil
	}
	if f.asksPlayers() {
		f.candidates.Add(f.Port.Self, part.Peer)
	}
	return f.Match.AddMember(part.Key, part.Admission)
}

func (f *Follower) onBatch(body []byte) bool {
	b, err := ParseBatch(body)
	if err != nil {
		return false
	}
	hasTicks := b.End > 0
	if hasTicks && !f.continuedBy(&b) {
		return false
	}
	f.upstream = b.Upstream
	f.hasBatch = f.download == nil
	if hasTicks {
		f.fedTicks()
	}
	if b.Last {
		f.Leave()
	}
	if !hasTicks {
		return true
	}
	quota := recordQuota{left: maxBatchBytes}
	for i := range b.Parts {
		if !f.mergePart(&b.Parts[i], b.End, &quota) {
			return false
		}
	}
	// A source on another side of a split may have the same ticks so far, and not know a member that is due to play.
	if f.Match.Roster.Known(b.End) < b.End {
		return false
	}
	f.buffer.Add(b.End, b.Chains, f.Pacer.Now)
	f.Match.Tempo.Credit(b.UnpausedBy)
	f.Match.Fed = b.End
	f.Match.Epoch = b.Epoch
	if !f.Match.Started {
		f.Consumer.Begin()
	}
	f.admitted = f.ownMember()
	return true
}

// continuedBy reports whether a batch begins where the feed stands. One may not: a stray request can make a source forget
// the subscription and begin its feed anew under the same keys.
func (f *Follower) continuedBy(b *Batch) bool {
	fed := f.Match.Fed
	inRange := b.End > fed && b.End <= fed+maxAhead
	return f.hasState && f.download == nil && b.From == fed && inRange
}

func (f *Follower) mergePart(part *Part, end int64, quota *recordQuota) bool {
	member := f.member(part)
	rewritesThePast := part.Dropped && part.End < f.Match.Fed
	if member == nil || rewritesThePast {
		return false
	}
	member.Reason = part.Reason
	if part.Dropped {
		member.Drop(part.End)
	}
	quota.Stream = member.Stream
	from := max(f.Match.Fed, member.Start)
	if err := member.Log.Merge(from, min(end, member.End), part.Data, quota); err != nil {
		return false
	}
	// A follower runs no tick on a guess, so this only marks the new records as checked.
	member.FirstWrong(f.Match.Head.Tick)
	return true
}

// ownMember returns the member as which this session has been admitted, or nil.
func (f *Follower) ownMember() *match.Member {
	for _, m := range f.Match.Members {
		own := m.Key.Peer == f.Port.Self && m.Admission.Nonce == f.Port.Nonce && m.Seats == f.Seats
		if own && m.Reason == 0 && m.Start >= f.Match.Fed {
			return m
		}
	}
	return nil
}

// recordQuota limits the decoded size of a batch. Records travel as deltas, so a small batch could decode to a huge one.
type recordQuota struct {
	*roster.Stream
	left int
}

func (q *recordQuota) Valid(record []byte) bool {
	q.left -= len(record)
	return q.left >= 0 && q.Stream.Valid(record)
}
