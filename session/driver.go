package session

import (
	"slices"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/evidence"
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

// game is a timeline without its types.
type game interface {
	NewStream(seats uint64, start int64) *timeline.Stream
	Ready(s *timeline.Stream) bool
	Pull(record []byte, s *timeline.Stream) ([]byte, error)
	Advance(streams []*timeline.Stream)
	Keep()
	RunAhead(ticks int, streams []*timeline.Stream)
	FirstWrong(s *timeline.Stream) int64
	Rewind(tick int64)
	Confirm(tick int64, streams []*timeline.Stream) timeline.Confirmation
	Announce(tick int64, streams []*timeline.Stream)
	Load(snapshot []byte, tick int64, hash uint64) error
	Reopen(tick int64)
	Release(tick int64)
	Oldest() int64
	StateSize() int
	Describe() (state, input []byte)
	Inputs(tick int64, streams []*timeline.Stream) evidence.Inputs
	Encode(tick int64, hash uint64, streams []*timeline.Stream) (snapshot []byte, exact bool, err error)
	Rerun(tick int64, warm bool, streams []*timeline.Stream) (evidence.Rerun, error)
	Stress(ticks int, streams []*timeline.Stream, hash func(tick int64) uint64) (bad int64, differences string)
	StartRecording(owners []peer.ID) bool
	Write(tick int64, hash uint64, streams []*timeline.Stream, repaired bool)
	Flush()
	RecordEvidence(snapshot []byte)
	StopRecording(why error)
	RecordErr() error
}

// driver wires the state machines of package internal to the transport and the game.
type driver struct {
	// The settings.
	self                  peer.ID
	policy                policy.Policy
	terms                 handshake.Terms
	transport             peer.Transport
	game                  game
	head                  *timeline.Head
	timeout, startTimeout time.Duration
	announces             bool // the game has an OnConfirm
	onDemand              bool // the game has a Ready

	// Which match this is, and which session of this peer.
	matchID       uint64
	owners        []peer.ID
	key, termsKey packet.Key
	nonce         uint64 // 0 before the first Update

	// Time.
	last     time.Time     // of the last Update
	now      time.Duration // since the first; it never goes back
	choresAt time.Duration

	// How far the session has come.
	started, ended, closed bool
	err                    error

	// The players, and what they have agreed.
	local   *member
	members []*member          // every player whose records are still kept
	streams []*timeline.Stream // theirs, in the same order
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

	// What the game reads after an Update.
	notices  []Notice
	messages []Message
	setbacks Setbacks
	rejected int64

	// Scratch.
	buffer   []byte // of the message or record being built
	envelope []byte
}

func (d *driver) begin(matchID uint64, owners []peer.ID, claim uint64) {
	start := d.head.Tick
	d.matchID, d.owners = matchID, owners
	d.key, d.delay, d.clock = packet.MatchKey(matchID), d.policy.Delay, pace.NewClock(float64(d.terms.TickRate))
	d.speed, d.own.pace = 1, 1
	d.history.Reset(start, verify.Point{Hash: d.terms.First})
	d.termsKey, d.allowed, d.obeyed, d.fed = d.key.Link(d.terms.Hash(), 0), timeline.Open, start, start
	if !slices.Contains(owners, d.self) {
		d.beginFollowing(claim)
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

// choresEvery is the interval of the work that need not be done on every frame.
const choresEvery = 90 * time.Millisecond

func (d *driver) update(now time.Time) {
	d.notices, d.messages = d.notices[:0], nil
	if d.err != nil {
		return
	}
	elapsed := d.pass(now)
	if elapsed > 0 {
		d.cost.Frame(elapsed, d.ran, d.clock.Period())
	}
	if d.ran = 0; d.started {
		debt := max(d.policy.Window+d.delay, minDebt)
		if d.follower != nil {
			debt = max(debt, int(d.ticksIn(joinSpeed*time.Second/60)))
		}
		d.clock.Pass(elapsed, d.speed, debt)
	}
	d.watchLinks(elapsed)
	d.receive()
	chores := d.now >= d.choresAt
	if chores {
		d.choresAt = d.now + choresEvery
		d.large = d.game.StateSize() > 4<<10
		d.judgeLinks()
		d.adapt()
	}
	switch {
	case d.err != nil:
	case d.follower != nil:
		d.seek()
	case !d.started:
		d.greet(chores)
	}
	if d.accused {
		d.joinInquest()
	}
	switch {
	case !d.started || d.err != nil:
	case d.hearing != nil:
		d.inquire()
	case d.follower != nil:
		d.follow()
	default:
		d.play(elapsed, chores)
	}
	if d.policy.RunAhead > 0 && d.err == nil {
		d.runAhead()
	}
	if d.err == nil {
		if d.send(); len(d.guests) > 0 || d.departure != nil {
			d.host(chores || d.ended)
		}
	}
	if chores {
		d.trim()
		d.tendRecording()
	}
}

// pass moves the session's clock.
func (d *driver) pass(now time.Time) time.Duration {
	if d.nonce == 0 {
		// The core has no source of chance, and needs none: a restarted peer starts at another time, or finds another in takeOffer.
		d.nonce, d.last = uint64(now.UnixNano())<<1|1, now
	}
	const most = 24 * time.Hour
	elapsed := min(max(now.Sub(d.last), 0), most)
	d.last = now
	d.now += elapsed
	return elapsed
}

func (d *driver) notify(n Notice) { d.notices = append(d.notices, n) }

// fail ends the session with its first error.
func (d *driver) fail(err error) {
	if d.err == nil {
		d.err = err
		d.write(d.history.Confirmed())
		d.game.Flush()
	}
}

func (d *driver) done() bool {
	for _, r := range d.players {
		if !d.finished(r) {
			return false
		}
	}
	return d.ended && d.hearing == nil
}

// finished reports whether the match has ended and a player is known to agree.
func (d *driver) finished(r *remote) bool {
	return d.ended && r.witness.Verified() >= d.history.Confirmed()
}

func (d *driver) close() {
	if d.closed {
		return
	}
	d.closed = true
	for _, r := range d.players {
		if r.shake.Nonce() != 0 {
			d.sendPost(r)
			d.sendLast(r, true)
		}
	}
	for _, g := range d.guests {
		d.feed(g, true)
		g.post[bulk].Flush()
		d.sendPost(g.remote)
	}
	if d.follower != nil {
		d.leaveSource()
	}
	if !d.started {
		d.game.StartRecording(d.owners) // an empty replay is still a replay
	}
	d.write(d.history.Confirmed())
	if h := d.hearing; h != nil && len(h.Sides) > 0 {
		d.game.RecordEvidence(h.Sides[0].State)
	}
	d.game.StopRecording(nil)
	d.fail(ErrClosed)
}
