package session

import (
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/handshake"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/pace"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/internal/tempo"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/peer"
)

// game is a timeline without its types.
type game interface {
	NewStream(seats uint64, start int64) *timeline.Stream
	Ready(s *timeline.Stream) bool
	Pull(record []byte, s *timeline.Stream) ([]byte, error)
	Advance(streams []*timeline.Stream)
	FirstWrong(s *timeline.Stream) int64
	Rewind(tick int64)
	Confirm(tick int64, streams []*timeline.Stream) timeline.Confirmation
	Announce(tick int64)
	Release(tick int64)
	Oldest() int64
	StateSize() int
	Describe() (state, input []byte)
	Inputs(tick int64, streams []*timeline.Stream) evidence.Inputs
	Encode(tick int64, hash uint64, streams []*timeline.Stream) (snapshot []byte, exact bool, err error)
	Rerun(tick int64, warm bool, streams []*timeline.Stream) (evidence.Rerun, error)
	Stress(ticks int, streams []*timeline.Stream, hash func(tick int64) uint64) (bad int64, differences string)
	Flush()
	StopRecording()
	RecordErr() error
}

// driver wires the state machines of package internal to the transport and the game.
type driver struct {
	self                  peer.ID
	policy                policy.Policy
	terms                 handshake.Terms
	transport             peer.Transport
	game                  game
	head                  *timeline.Head
	timeout, startTimeout time.Duration
	onDemand              bool // the game has a Ready

	matchID uint64
	owners  []peer.ID
	key     packet.Key
	nonce   uint64        // 0 before the first Update
	last    time.Time     // of the last Update
	now     time.Duration // since the first; it never goes back

	choresAt time.Duration

	started, ended, closed bool
	err                    error

	local   *member
	members []*member          // every player whose records are still kept
	streams []*timeline.Stream // theirs, in the same order
	remotes []*remote
	players []*remote // the remotes that play and are trusted
	table   membership.Table
	voteAt  time.Duration
	history verify.History

	hearing  *hearing
	inquests int64 // that are over
	accused  bool  // hashes have come for an inquest
	onDesync func(*desync.Capture)

	clock                     pace.Clock
	speed                     float64 // of the clock, near 1
	position                  float64 // in ticks, at the end of the last Update
	delay                     int
	links                     []policy.Link
	pulledAt                  time.Duration
	ranAt                     time.Duration // when a tick was last run
	ran                       int           // ticks in the last Update
	stalled, thinking, paused bool
	tempo                     tempo.Schedule
	cost                      pace.Load
	own                       load

	flushAt      time.Duration
	recordFailed bool

	notices  []Notice
	messages []Message
	setbacks Setbacks
	rejected int64
	buffer   []byte // of the message or record being built
}

// member is one stay of a player in the match.
type member struct {
	*timeline.Stream
	key    membership.Key
	remote *remote // nil for the local player
}

func (d *driver) begin(matchID uint64, owners []peer.ID) {
	start := d.head.Tick
	d.matchID, d.owners = matchID, owners
	d.key, d.delay, d.clock = packet.MatchKey(matchID), d.policy.Delay, pace.NewClock(float64(d.terms.TickRate))
	d.speed, d.own.pace = 1, 1
	d.history.Reset(start, verify.Point{Hash: d.terms.First})
	for _, id := range playersOf(owners) {
		m := &member{Stream: d.game.NewStream(seatsOf(owners, id), start), key: membership.Key{Peer: id, Start: start}}
		d.members, d.streams = append(d.members, m), append(d.streams, m.Stream)
		if id == d.self {
			d.local = m
			continue
		}
		m.remote = &remote{id: id, member: m, acked: start, witness: verify.NewWitness(start), load: load{pace: 1}}
		d.remotes, d.players = append(d.remotes, m.remote), append(d.players, m.remote)
		d.table.Add(m.key)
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
		d.clock.Pass(elapsed, d.speed, max(d.policy.Window+d.delay, minDebt))
	}
	d.watchLinks(elapsed)
	d.receive()
	chores := d.now >= d.choresAt
	if chores {
		d.choresAt = d.now + choresEvery
		d.judgeLinks()
		d.adapt()
	}
	if !d.started && d.err == nil {
		d.greet()
	}
	if d.accused {
		d.joinInquest()
	}
	switch {
	case !d.started || d.err != nil:
	case d.hearing != nil:
		d.inquire()
	default:
		d.play(elapsed)
	}
	if d.err == nil {
		d.send()
	}
	if chores {
		d.trim()
		d.tendRecording()
	}
}

// pass moves the session's clock.
func (d *driver) pass(now time.Time) time.Duration {
	if d.nonce == 0 {
		// The core has no source of chance, and needs none: a restarted peer starts at another time.
		d.nonce, d.last = uint64(now.UnixNano())<<1|1, now
	}
	const most = 24 * time.Hour
	elapsed := min(max(now.Sub(d.last), 0), most)
	d.last = now
	d.now += elapsed
	return elapsed
}

func (d *driver) tendRecording() {
	if d.now >= d.flushAt {
		d.flushAt = d.now + time.Second - choresEvery
		d.game.Flush()
	}
	if err := d.game.RecordErr(); err != nil && !d.recordFailed {
		d.recordFailed = true
		d.notify(Notice{Kind: RecordFailed, Err: err})
	}
}

func (d *driver) notify(n Notice) { d.notices = append(d.notices, n) }

// fail ends the session with its first error.
func (d *driver) fail(err error) {
	if d.err == nil {
		d.err = err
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
	d.game.StopRecording()
	d.fail(ErrClosed)
}
