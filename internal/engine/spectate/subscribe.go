package spectate

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// gapPatience is how long a spectator hopes for a source that holds its next tick, before it takes one that does not.
	gapPatience = 1500 * time.Millisecond
	// readyWithin is how near to the end of its feed a joiner must be to ask for its admission.
	readyWithin = 150 * time.Millisecond
)

// subscription is a follower's search for a source, and its link to the one that it has found.
type subscription struct {
	candidates Sources
	offer      offer      // the best answer so far
	source     *link.Link // nil during the search
	request    Request
	upstream   []peer.ID // the peers that the feed comes through, nearest first
	served     bool      // some source has sent something, so the nonce is settled

	status        Status    // the source's newest
	download      *download // nil unless a snapshot is arriving
	hasBatch      bool      // a batch has come since the subscription or its snapshot began
	batchReleased bool      // and a frame has had the chance to run it
	downloaded    bool      // the subscription has had a snapshot

	heardAt time.Duration // when the present source was taken or last sent anything, on the clock of Pacer.Awake
	askAt   time.Duration
}

// offer is a candidate's answer to a hello.
type offer struct {
	from  peer.ID
	nonce uint64
	age   uint32
	depth uint8
	terms handshake.Terms // under which to follow it
	seats seats.Set       // the follower's own, if the source began from a saved game
	gap   bool            // the spectator would have to skip ticks
	since time.Duration   // when it came
}

func (o offer) beats(other offer) bool {
	switch {
	case other.from == peer.None:
		return true
	case o.gap != other.gap:
		return other.gap
	}
	return o.depth < other.depth
}

// Source returns the link to the present source, or nil.
func (f *Follower) Source() *link.Link { return f.source }

// Fresh reports whether the feed is arriving.
func (f *Follower) Fresh() bool {
	return f.sourceAnswers() && f.request.Receiving
}

// depth returns how far this peer is from a player, in feeds.
func (f *Follower) depth() uint8 {
	if !f.Fresh() {
		return math.MaxUint8
	}
	return uint8(max(len(f.upstream), 1))
}

// Seek keeps in touch with the source, or looks for one.
func (f *Follower) Seek() {
	now := f.Pacer.Now
	if f.loading() && f.Match.Game.Preload(f.download.Value()) {
		f.finishLoad()
	}
	f.checkDeadlines()
	if f.source != nil {
		f.source.SendChannels(now)
	}
	justCaughtUp := f.Joins() && f.source != nil && !f.request.Ready && f.caughtUp()
	due := now >= f.askAt || justCaughtUp
	if !due || f.Match.Ended {
		return
	}
	if f.offer.from != peer.None && (!f.offer.gap || now-f.offer.since >= gapPatience) {
		f.takeOffer()
	}
	f.askAt = now + pacing.SlowRepeat
	if f.source == nil {
		f.candidates.Each(now, func(id peer.ID) { f.sendHello(id, handshake.Hello{}) })
		return
	}
	if f.request.Receiving {
		f.reportProgress()
	}
	f.sendRequest()
}

// caughtUp reports whether the last frame ran nearly all that the source had sent. A snapshot alone does not show that,
// since the match has gone on while it came.
func (f *Follower) caughtUp() bool {
	return f.hasState && f.batchReleased && f.allowed-f.Match.Head.Tick <= f.Pacer.TicksIn(readyWithin)
}

// reportProgress brings the request up to date. Only a joiner's is urgent, since its admission waits for it.
func (f *Follower) reportProgress() {
	f.request.Tick = f.Match.Head.Tick
	f.request.Ready = f.caughtUp()
	if f.request.Ready {
		f.request.Tick, _ = f.buffer.End() // The few ticks that are left take no time to speak of.
	}
	if !f.Joins() {
		f.askAt = f.Pacer.Now + keepAlive
	}
}

func (f *Follower) sendRequest() {
	f.source.SendUnder(f.Port.TermsKey, peer.Datagram, f.request.Append(f.Port.Begin(packet.KindRequest)))
}

func (f *Follower) sendHello(to peer.ID, h handshake.Hello) {
	h.Depth = f.depth()
	h.Oldest = f.Match.History.Oldest()
	if !f.served {
		// Without an echo the hello is no offer. This peer has no feed to give yet, and takeOffer will change its nonce.
		h.Echo = 0
	}
	f.Port.Link(to).SendHello(peer.Datagram, h, f.Pacer.Now)
}

func (f *Follower) onHello(from peer.ID, data []byte) bool {
	body, ok := f.Port.MatchKey.Open(data)
	if !ok {
		return false
	}
	h, err := handshake.Parse(body)
	if err != nil || from == f.Port.Self {
		return false
	}
	f.considerOffer(from, &h, h.Echo == f.Port.Nonce)
	if !h.Satisfied {
		f.sendHello(from, handshake.Hello{Echo: h.Nonce, Satisfied: true})
	}
	return true
}

// Offer takes a player's answer to a hello that this session sent before it knew that it had to follow.
func (f *Follower) Offer(from peer.ID, h *handshake.Hello) { f.considerOffer(from, h, true) }

// considerOffer takes the first player that answers as the source, if it leaves no gap. Spectators are compared for a
// moment, since each one between this peer and the players adds to the lag.
func (f *Follower) considerOffer(from peer.ID, h *handshake.Hello, answersUs bool) {
	now := f.Pacer.Now
	cannotAdmit := f.Joins() && h.Depth > 0
	if f.source != nil || !f.candidates.Open(from, now) || cannotAdmit {
		return
	}
	terms := f.Port.TermsToFollow(h)
	if awaitsSave := f.Port.Resumed && !h.Resumed && !h.Late; awaitsSave && terms.WithOrigin(&h.Terms) == h.Terms {
		return // That peer has yet to be given the saved game.
	}
	if difference := terms.Differ(&h.Terms); difference != "" {
		f.Status.Fail(status.Errorf(status.ErrMismatch, "peer %d %s", from, difference))
	}
	next, _ := f.buffer.End()
	watching := !f.Joins() && f.Match.Started && f.hasState
	o := offer{from: from, nonce: h.Nonce, age: h.Age, depth: h.Depth, terms: terms, seats: h.Seats, since: now}
	o.gap = watching && h.Oldest > next
	if !answersUs || !o.beats(f.offer) {
		return
	}
	f.offer = o
	if o.depth == 0 && !o.gap {
		f.askAt = now
	}
}

func (f *Follower) takeOffer() {
	if !f.served {
		// Mix the source's age into the nonce. Two processes of this peer whose clocks began at the same time have the same
		// nonce until here, but they find the source at different ages. The shift keeps the nonce odd.
		f.Port.Nonce += uint64(f.offer.age) << 16
	}
	if f.offer.terms != f.Port.Terms {
		// The match began from a saved game that this peer lacks or would seat otherwise, so its own first state is of no use.
		f.Port.SetTerms(f.offer.terms)
		f.Port.Resumed = true
		f.hasState = false
	}
	f.reseat(f.offer.seats)
	f.request = Request{
		Nonce:        f.Port.Nonce,
		Echo:         f.offer.nonce,
		Subscription: f.request.Subscription + 1,
		HasState:     f.hasState,
		Seats:        f.Seats,
		Window:       f.Port.Window,
	}
	f.request.Tick, f.request.Chains = f.buffer.End()
	f.source = subscriptionLink(f.Port, f.offer.from, f.offer.nonce, f.request.Subscription)
	f.heardAt = f.Pacer.Awake
	f.status = Status{}
	f.downloaded = false
	f.hasBatch, f.batchReleased = false, false
	f.thisFeed.Restart(0)
	f.thisAdmission.Restart(0)
	f.offer = offer{}
}

// reseat makes a joiner ask for as many seats as before, of those that a saved game's seating has left for it.
func (f *Follower) reseat(offered seats.Set) {
	count := f.Seats.Len()
	if f.Match.ValidSeats(offered) && offered.Len() >= count && !f.Seats.Within(offered) {
		f.Seats = seats.Of(seats.List[int](offered)[:count]...)
	}
}

// Leave ends the subscription, if there is one.
func (f *Follower) Leave() {
	if f.source == nil {
		return
	}
	f.request.Bye = true
	f.sendRequest()
	f.candidates.Fail(f.source.Peer, f.Pacer.Now)
	f.source, f.download = nil, nil
	f.askAt = f.Pacer.Now
}

func (f *Follower) onRefusal(body []byte) bool {
	refusal, err := ParseRefusal(body)
	if err != nil {
		return false
	}
	if refusal.Verdict != Elsewhere {
		f.Status.Fail(status.Errorf(status.ErrRemoved, "peer %d refuses this peer: %v", f.source.Peer, refusal.Verdict))
	}
	f.Leave()
	if !f.Joins() {
		f.candidates.Add(f.Port.Self, refusal.Referrals...)
	}
	return true
}
