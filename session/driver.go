package session

import (
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/events"
	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/pace"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/internal/tempo"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// driver wires the state machines of package internal to the transport and the game.
type driver struct {
	// The settings.
	self                  peer.ID
	policy                policy.Policy
	terms                 handshake.Terms
	transport             peer.Transport
	game                  game
	head                  *timeline.Head
	journal               *events.Journal
	audit                 auditor // nil unless it is asked for
	timeout, startTimeout time.Duration
	announces             bool // the game has an OnConfirm
	onDemand              bool // the game has a Ready

	// Which match this is, and which session of this peer.
	matchID       uint64
	owners        []peer.ID
	key, termsKey packet.Key
	nonce         uint64 // 0 before the first Update

	// Time.
	last             time.Time     // of the last Update
	now              time.Duration // since the first; it never goes back
	choresAt, trimAt time.Duration

	// How far the session has come.
	started, ended, closed bool
	updating               bool
	closing                bool // Close was called, perhaps by a callback
	err                    error

	// The players, and what they have agreed.
	local   *member
	members []*member        // every player whose records are still kept
	roster  *timeline.Roster // their streams
	remotes []*remote
	players []*remote // the remotes that play and are trusted
	table   membership.Table
	voteAt  time.Duration
	history verify.History
	large   bool  // the state is too large for old snapshots to wait for the chores
	obeyed  int64 // ticks before this one have had their orders obeyed and their callback, which a repair does not repeat

	// For spectators and joiners, and for those who serve them.
	follower      *follower // nil for a player
	entrant       *follower // what it was, until the ticks that it was fed are checked
	sources       []peer.ID
	watchDelay    time.Duration
	fed, allowed  int64 // a feed has brought the ticks before fed, and those before allowed may be run
	firstCall     int64 // of OnConfirm
	hurrying      bool  // it has been admitted, and has yet to reach the others
	guests        []*guest
	departure     *departure
	snapshotAt    time.Duration
	maxSpectators int
	admits        func(peer.ID, []kernel.Seat) bool
	admitting     *admission // for the next record
	banned        []peer.ID
	banning       []peer.ID // for the next records

	// For desyncs.
	hearing  *hearing
	inquests int64 // that are over
	accused  bool  // hashes have come for an inquest
	onDesync func(*desync.Capture)

	// Pacing, and the input delay.
	clock                     pace.Clock
	speed                     float64 // of the clock, near 1
	position                  float64 // in ticks, at the end of the last Update
	delay                     int
	links                     []policy.Link
	pulledAt                  time.Duration
	ranAt                     time.Duration // when a tick was last run
	ran                       int           // ticks in the last Update
	stalled, thinking, paused bool
	viewed                    viewed
	tempo                     tempo.Schedule
	cost                      pace.Load
	own                       load

	// The replay.
	flushAt                 time.Duration
	recording, recordFailed bool
	written                 int64
	repairedTo              int64 // the tick after the last one whose result was replaced, or 0

	// What the game reads after an Update.
	notices  []Notice
	messages []Message
	setbacks Setbacks
	rejected int64

	// Scratch.
	buffer   []byte // of the message or record being built
	envelope []byte
}

func (d *driver) begin(matchID uint64, owners []peer.ID, claim uint64, late bool) {
	start := d.head.Tick
	d.matchID, d.owners = matchID, owners
	d.key, d.delay, d.clock = packet.MatchKey(matchID), d.policy.Delay, pace.NewClock(float64(d.terms.TickRate))
	d.speed, d.own.pace = 1, 1
	d.history.Reset(start, verify.Point{Hash: d.terms.First})
	d.termsKey, d.allowed, d.obeyed, d.fed = d.key.Link(d.terms.Hash(), 0), timeline.Open, start, start
	if own := seatsOf(owners, d.self); own == 0 || late {
		d.beginFollowing(own | claim)
		return
	}
	for _, id := range playersOf(owners) {
		if m := d.addMember(membership.Key{Peer: id, Start: start}, feed.Terms{Since: start, Seats: seatsOf(owners, id)}); id == d.self {
			d.local, m.terms.Window = m, uint8(d.policy.Window)
		}
	}
	for _, m := range d.members {
		if m != d.local {
			d.connect(m, start)
		}
	}
}

func (d *driver) notify(n Notice) { d.notices = append(d.notices, n) }
