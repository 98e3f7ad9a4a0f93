package session

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/peer"
)

const (
	// sourcePatience is how long a source may be silent before a follower looks for another.
	sourcePatience = 5 * feedPulse
	// gapPatience is how long a spectator hopes for a source that holds its next tick, before it takes one that does not.
	gapPatience = 1500 * time.Millisecond
)

// follower is the state of a peer that does not play: a spectator, or a player that has yet to be admitted.
type follower struct {
	seats  uint64 // that it wants
	buffer feed.Buffer
	holds  bool // its state is good, so that a source may go on from there
	resets int  // after desyncs
	served bool // a source has sent it something, so its nonce is settled

	sources        feed.Sources
	source         *remote // nil while it looks for one
	offer          offer   // the best answer so far
	request        feed.Request
	lineage        []peer.ID
	heardAt, askAt time.Duration
	fedAt          time.Duration // when a source last sent anything
}

type offer struct {
	from  peer.ID
	nonce uint64
	age   uint32
	depth uint8
	gap   bool          // the spectator would have to skip ticks
	since time.Duration // when it came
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

// depth returns how many peers that do not play a feed from this one has passed.
func (d *driver) depth() uint8 {
	switch f := d.follower; {
	case f == nil:
		return 0
	case !f.fresh(d.now):
		return math.MaxUint8
	default:
		return uint8(max(len(f.lineage), 1))
	}
}

func (f *follower) fresh(now time.Duration) bool {
	return f.source != nil && f.request.Flowing && now-f.heardAt < 2*feedPulse+slowRepeat
}

// beginFollowing gives up the handshake, if there was one.
func (d *driver) beginFollowing(seats uint64) {
	f := &follower{seats: seats, holds: seats == 0, fedAt: d.now, buffer: feed.NewBuffer(d.head.Tick, d.history.Last().Chains.Fold())}
	if f.sources.Add(d.self, d.sources...); len(d.sources) == 0 || seats != 0 {
		f.sources.Add(d.self, d.owners...)
	}
	f.sources.Fix()
	d.members = nil
	d.roster.Reset()
	d.stopPlaying(f)
}

func (d *driver) stopPlaying(f *follower) {
	d.follower, d.local, d.remotes, d.players, d.guests, d.allowed = f, nil, nil, nil, nil, d.history.Confirmed()
	if d.table.Reset(); f.seats != 0 {
		d.firstCall = timeline.Open
	}
}

// seek keeps in touch with the source, or looks for one.
func (d *driver) seek() {
	f := d.follower
	if f.source != nil && d.now-f.heardAt > sourcePatience && !d.ended {
		d.leaveSource()
	}
	// What has come is played out before a match that has vanished is an error.
	if end, _ := f.buffer.End(); d.startTimeout > 0 && d.now-f.fedAt > d.startTimeout && (d.head.Tick >= end || !f.holds) && !d.ended {
		d.fail(&detailed{ErrUnreachable, fmt.Sprintf("no peer of the match has sent anything for %v", d.startTimeout)})
	}
	if f.source != nil {
		d.sendPost(f.source)
	}
	if d.now < f.askAt || d.ended {
		return
	}
	if f.offer.from != peer.None && (!f.offer.gap || d.now-f.offer.since >= gapPatience) {
		d.takeOffer()
	}
	if f.askAt = d.now + slowRepeat; f.source == nil {
		f.sources.Each(d.now, func(id peer.ID) { d.sendHello(&remote{id: id}, peer.Datagram, handshake.Hello{}) })
		return
	}
	if f.request.Flowing {
		end, _ := f.buffer.End()
		f.request.Tick, f.request.Ready = d.head.Tick, f.holds && end-d.head.Tick <= d.ticksIn(150*time.Millisecond)
		if f.seats == 0 {
			f.askAt = d.now + feedPulse
		}
	}
	d.sendRequest()
}

func (d *driver) sendRequest() {
	f := d.follower
	d.transmit(f.source, peer.Datagram, d.termsKey, f.request.Append(d.message(packet.KindRequest)))
}

// onAnswer takes the first player that answers as the source, if it leaves no gap. Spectators are compared for a moment,
// since each one between this peer and the players adds to the lag.
func (d *driver) onAnswer(from peer.ID, h *handshake.Hello) {
	f := d.follower
	if f.source != nil || !f.sources.Open(from, d.now) || h.Depth > 0 && f.seats != 0 {
		return
	}
	if difference := d.terms.Differ(&h.Terms); difference != "" {
		d.fail(&detailed{ErrMismatch, fmt.Sprintf("peer %d %s", from, difference)})
	}
	next, _ := f.buffer.End()
	gap := f.seats == 0 && d.started && f.holds && h.Oldest > next
	o := offer{from: from, nonce: h.Nonce, age: h.Age, depth: h.Depth, gap: gap, since: d.now}
	if h.Echo == d.nonce && o.beats(f.offer) {
		if f.offer = o; o.depth == 0 && !o.gap {
			f.askAt = d.now
		}
	}
}

func (d *driver) takeOffer() {
	f := d.follower
	if !f.served {
		d.nonce += uint64(f.offer.age) << 16 // tells it from its earlier processes, even if their clocks began alike
	}
	q := feed.Request{Nonce: d.nonce, Echo: f.offer.nonce, Visit: f.request.Visit + 1, Holds: f.holds, Seats: f.seats, Window: uint8(d.policy.Window)}
	q.Tick, q.Chains = f.buffer.End()
	f.request, f.source, f.heardAt, f.offer = q, d.visitor(f.offer.from, q.Echo, q.Visit), d.now, offer{}
}

func (d *driver) leaveSource() {
	if f := d.follower; f.source != nil {
		f.request.Bye = true
		d.sendRequest()
		f.sources.Fail(f.source.id, d.now)
		f.source, f.askAt = nil, d.now
	}
}

func (d *driver) onRefusal(body []byte) bool {
	refusal, err := feed.ParseRefusal(body)
	if err != nil {
		return false
	}
	f := d.follower
	if refusal.Verdict != feed.Elsewhere {
		why := map[feed.Verdict]string{
			feed.Banned: "it was removed from the match", feed.NotAdmitted: "Config.Admit there does not let it in", feed.SeatsTaken: "another peer holds its seats, or the match is full",
		}[refusal.Verdict]
		d.fail(&detailed{ErrRemoved, fmt.Sprintf("peer %d refuses this peer: %s", f.source.id, why)})
	}
	if d.leaveSource(); f.seats == 0 {
		f.sources.Add(d.self, refusal.Others...)
	}
	return true
}

// fromSource handles a message of the present visit.
func (d *driver) fromSource(kind packet.Kind, body []byte) bool {
	f, source := d.follower, d.follower.source
	if kind != packet.KindPiece {
		return kind == packet.KindRefusal && d.onRefusal(body)
	}
	if f.heardAt, f.fedAt = d.now, d.now; d.glutted() || d.hearing != nil {
		return true // it is sent again
	}
	f.request.Flowing, f.served = true, true
	letter, ok := d.open(source, bulk, body, maxStart)
	switch {
	case len(letter) == 0:
		return ok
	case letter[0] == parcelStart:
		ok = d.onStart(letter[1:])
	default:
		ok = letter[0] == parcelBatch && d.onBatch(letter[1:])
	}
	if d.follower == f && (!ok || slices.Contains(f.lineage, d.self)) {
		f.lineage, f.holds = nil, f.holds && ok
		d.leaveSource()
	}
	return ok
}
