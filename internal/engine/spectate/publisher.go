package spectate

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// A subscriber that is silent for the timeout loses its place if another wants it. Otherwise its feed is queued for
	// subscriberLife, or up to subscriberBacklog bytes beyond its snapshot.
	subscriberLife    = 2 * time.Minute
	subscriberBacklog = 8 << 20
	// keepAlive is the longest silence of a feed, and the interval of a spectator's requests.
	keepAlive = 400 * time.Millisecond
)

// Source is what a Publisher asks of the engine whose match it publishes.
type Source interface {
	// Verified returns the first tick that may not be published yet.
	Verified() int64
	// Upstream returns this peer's own follower, or nil if this peer plays.
	Upstream() *Follower
	// Entering reports whether this peer has been admitted and has yet to reach the others.
	Entering() bool
	// Resyncing reports whether the state is in doubt.
	Resyncing() bool
	// Standstill returns whether the match has a reason to stand still, and who holds it up.
	Standstill() Status
	// Announce says that a joiner is being fed.
	Announce(a arrival.Announcement)
	// Returning says that a session asks for seats. If another session plays under its ID, that one has died.
	Returning(id peer.ID, nonce uint64)
}

// Gate decides who may watch and who may join. Package join implements it.
type Gate interface {
	// Vet decides whether a peer may have these seats, or with none watch.
	Vet(id peer.ID, wanted seats.Set) Verdict
	// CrowdedOut reports whether players who are staying hold these seats, or all the room.
	CrowdedOut(id peer.ID, wanted seats.Set) bool
	// Sponsor orders the admission of a joiner that has caught up, and reports whether it could.
	Sponsor(id peer.ID, request *Request) bool
}

// PublisherConfig is what a Publisher is made from.
type PublisherConfig struct {
	Source Source
	Gate   Gate
	Match  *match.Match
	Pacer  *pacing.Pacer
	Port   *link.Port
	// Spectators and joiners are counted apart, so that an audience cannot keep a player out.
	MaxSpectators, MaxJoiners int
	// Timeout is the session's, and negative for never.
	Timeout time.Duration
}

// Publisher feeds the match to the peers that follow it through this one.
type Publisher struct {
	PublisherConfig
	subscribers []*Subscriber
	snapshot    *pendingSnapshot
	snapshotAt  time.Duration // when another snapshot may be taken
	referred    int           // where the next refusal's referrals begin among the spectators
}

// NewPublisher returns a publisher with no subscribers.
func NewPublisher(c PublisherConfig) *Publisher { return &Publisher{PublisherConfig: c} }

// stage is how far a subscription has come.
type stage uint8

const (
	resuming stage = iota // the subscriber has a state, and the publisher has yet to reach its tick
	awaitingSnapshot
	streaming
)

// Subscriber is a peer that follows the match through this one.
type Subscriber struct {
	Link *link.Link
	// Next is the first tick that the subscriber has not been sent.
	Next int64

	request            Request // the newest
	stage              stage
	heardAt            time.Duration // on the clock of Pacer.Awake
	postedAt, statusAt time.Duration
	readyAt            time.Duration // when it first said that it had caught up, or 0
	snapshotSent       int           // how many of the snapshot's messages have been queued
	knowsMembers       bool          // it has the admissions of the members up to Next
	allowance          int64         // bytes that may be queued for it
	orderedBy          int64         // the tick by which the order to admit it is confirmed
}

// Subscriber returns a peer's subscription, or nil.
func (p *Publisher) Subscriber(id peer.ID) *Subscriber {
	for _, s := range p.subscribers {
		if s.Link.Peer == id {
			return s
		}
	}
	return nil
}

// Spectators returns the subscribers that only watch.
func (p *Publisher) Spectators() []peer.ID {
	var ids []peer.ID
	for _, s := range p.subscribers {
		if !s.request.Joins() {
			ids = append(ids, s.Link.Peer)
		}
	}
	return ids
}

// Dismiss ends a peer's subscription. The peer learns why when it asks again.
func (p *Publisher) Dismiss(id peer.ID) {
	p.dismissIf(func(s *Subscriber) bool { return s.Link.Peer == id })
}

// DismissAll ends every subscription, when this peer's own history has been replaced.
func (p *Publisher) DismissAll() { p.subscribers, p.snapshot = nil, nil }

func (p *Publisher) dismissIf(gone func(*Subscriber) bool) {
	p.subscribers = slices.DeleteFunc(p.subscribers, gone)
}

// Receive handles a follower's message, and reports whether it was a valid one.
func (p *Publisher) Receive(m *peer.Message) bool {
	switch packet.KindOf(m.Data) {
	case packet.KindRequest:
		return p.onRequest(m.From, m.Data)
	case packet.KindAck:
		s := p.Subscriber(m.From)
		if s == nil {
			return false
		}
		body, ok := s.Link.In.Open(m.Data)
		return ok && p.onAck(s, body)
	default:
		return false
	}
}

// onAck dismisses a subscriber that acknowledges what it was never sent. A stray request has then begun its feed anew
// under the keys of an earlier one, and the subscriber must ask for another.
func (p *Publisher) onAck(s *Subscriber, body []byte) bool {
	valid := s.Link.ReceiveAck(body, p.Pacer.Now)
	if valid {
		s.heardAt = p.Pacer.Awake
	} else {
		p.Dismiss(s.Link.Peer)
	}
	return valid
}

func (p *Publisher) onRequest(from peer.ID, data []byte) bool {
	body, ok := p.Port.TermsKey.Open(data)
	if !ok {
		return false
	}
	q, err := ParseRequest(body)
	if err != nil || q.Echo != p.Port.Nonce || from == p.Port.Self {
		return false
	}
	if q.Joins() {
		p.Source.Returning(from, q.Nonce)
	}
	s := p.Subscriber(from)
	sameSession := s != nil && s.request.Nonce == q.Nonce
	switch {
	case sameSession && q.Subscription < s.request.Subscription:
		// The request is an old one that has been overtaken.
	case q.Bye:
		p.Dismiss(from)
	case sameSession && q.Subscription == s.request.Subscription:
		if q.Ready != s.request.Ready {
			s.statusAt = 0
		}
		s.request.Tick, s.request.Ready = q.Tick, q.Ready
		s.heardAt = p.Pacer.Awake
	default:
		p.Dismiss(from)
		p.subscribe(from, q)
	}
	return true
}

func (p *Publisher) subscribe(id peer.ID, q Request) {
	s := &Subscriber{
		Link:      subscriptionLink(p.Port, id, q.Nonce, q.Subscription),
		Next:      q.Tick,
		request:   q,
		heardAt:   p.Pacer.Awake,
		allowance: subscriberBacklog,
	}
	// Do not resume a subscription that we have forgotten: the offsets of its fragments would restart under the same key. The follower
	// must subscribe again.
	if q.Receiving || !p.canFeed(id) {
		p.refuse(s, Elsewhere)
		return
	}
	if verdict := p.Gate.Vet(id, q.Seats); verdict != Accepted {
		p.refuse(s, verdict)
		return
	}
	if !p.hasRoom(&q) {
		p.dismissIf(func(old *Subscriber) bool { return p.Pacer.Awake-old.heardAt > p.patience() })
	}
	if !p.hasRoom(&q) {
		p.refuse(s, Elsewhere)
		return
	}
	if !q.HasState {
		s.stage = awaitingSnapshot
	}
	p.subscribers = append(p.subscribers, s)
}

// canFeed reports whether this peer has a feed to give. A follower has none while it lacks a source or a state, and must not
// feed a peer that its own feed comes through.
func (p *Publisher) canFeed(id peer.ID) bool {
	f := p.Source.Upstream()
	if f == nil {
		return true
	}
	live := f.hasState && (f.Fresh() || p.Match.Ended)
	return live && p.hasDepthLeft() && !slices.Contains(f.upstream, id)
}

// hasDepthLeft reports whether the feed may pass one more peer.
func (p *Publisher) hasDepthLeft() bool {
	f := p.Source.Upstream()
	return f == nil || len(f.upstream) < MaxUpstream
}

// patience returns how long a subscriber may be silent before it loses its place to another.
func (p *Publisher) patience() time.Duration {
	if p.Timeout < 0 {
		return subscriberLife
	}
	return max(p.Timeout, leastTimeout)
}

func (p *Publisher) hasRoom(q *Request) bool {
	spectators := len(p.Spectators())
	if q.Joins() {
		return len(p.subscribers)-spectators < p.MaxJoiners
	}
	return spectators < p.MaxSpectators
}

func (p *Publisher) refuse(s *Subscriber, verdict Verdict) {
	refusal := Refusal{Verdict: verdict}
	if verdict == Elsewhere {
		refusal.Referrals = p.referrals()
	}
	s.Link.Send(peer.Datagram, refusal.Append(p.Port.Begin(packet.KindRefusal)))
}

// referrals returns the spectators to name in a refusal. If they are too many for one, each refusal names the next ones.
func (p *Publisher) referrals() []peer.ID {
	all := p.Spectators()
	if len(all) <= MaxReferrals {
		return all
	}
	first := p.referred % len(all)
	p.referred = first + MaxReferrals
	return slices.Concat(all[first:], all[:first])[:MaxReferrals]
}
