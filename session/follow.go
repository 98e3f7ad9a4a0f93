package session

import (
	"errors"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/squeeze"
	"github.com/isotick/isotick/internal/tempo"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/kernel"
)

const (
	// maxStart is the largest snapshot with all that goes with it.
	maxStart = kernel.MaxStateSize + 16<<20
	// A follower takes no more from its source while it has so many ticks or bytes to play.
	maxAhead, maxAheadBytes = 1 << 22, 256 << 20
	// A spectator that has more than cushion to play speeds up, to at most watchSpeed. A joiner runs at joinSpeed.
	cushion               = 300 * time.Millisecond
	watchSpeed, joinSpeed = 4, 8
)

var errSkipped = errors.New("session: this peer had to skip ticks, so its replay ends before them")

func (d *driver) glutted() bool {
	return d.fed-d.head.Tick > maxAhead || d.fed > d.head.Tick && d.logBytes() > maxAheadBytes
}

// onStart loads a snapshot, if it has the hash that the players agreed on.
func (d *driver) onStart(body []byte) bool {
	start, err := feed.ParseStart(body)
	if err != nil || len(start.Owners) != len(d.owners) {
		return false
	}
	schedule, tempoErr := tempo.Parse(start.Tempo)
	snapshot, err := squeeze.Expand(start.Snapshot, maxStart)
	if err != nil || tempoErr != nil || d.game.Load(snapshot, start.Tick, start.Point.Hash) != nil {
		return false
	}
	if d.recording && !d.game.RecordingHeld() {
		d.game.StopRecording(errSkipped)
		d.recording = false
	}
	f := d.follower
	f.buffer, f.holds = feed.NewBuffer(start.Tick, start.Point.Chains.Fold()), true
	d.history.Reset(start.Tick, start.Point)
	d.roster.Reset()
	d.members, d.guests, d.departure = nil, nil, nil
	d.owners, d.banned, d.tempo, d.ended = start.Owners, start.Banned, schedule, d.head.Ended
	d.fed, d.allowed, d.obeyed = start.Tick, start.Tick, start.Tick
	d.followSpeed()
	d.game.Reopen(start.Tick)
	for _, p := range start.Parts {
		m := d.meet(&p)
		if m == nil || m.Start < start.Tick && !m.Skip(start.Tick, p.Data) {
			return false
		}
	}
	d.begun()
	return true
}

// meet returns the member that a part is about, or nil if the part makes no sense.
func (d *driver) meet(p *feed.Part) *member {
	m := d.member(p.Key)
	if m == nil && d.validSeats(p.Terms.Seats) && len(d.members) < feed.MaxMembers {
		if m = d.addMember(p.Key, p.Terms); len(d.sources) == 0 || d.follower.seats != 0 {
			d.follower.sources.Add(d.self, p.Peer)
		}
	}
	return m
}

// rationed takes a stream's records up to so many bytes in all, since a change of a few bytes stands for a whole record.
type rationed struct {
	*timeline.Stream
	left int
}

func (r *rationed) Valid(record []byte) bool {
	r.left -= len(record)
	return r.left >= 0 && r.Stream.Valid(record)
}

func (d *driver) onBatch(body []byte) bool {
	f := d.follower
	b, err := feed.ParseBatch(body)
	// A source that was made to forget this visit, by a stray request, begins its stream anew under the same keys.
	if err != nil || b.End > 0 && (!f.holds || b.From != d.fed || b.End <= d.fed || b.End > d.fed+maxAhead) {
		return false
	}
	if f.lineage = b.Lineage; b.Last {
		d.leaveSource()
	}
	if b.End == 0 {
		return true
	}
	rules := rationed{left: maxBatchBytes}
	for _, p := range b.Parts {
		m := d.meet(&p)
		if m == nil || p.Dropped && p.End < d.fed {
			return false
		}
		if m.reason = p.Reason; p.Dropped {
			m.Drop(p.End)
		}
		if rules.Stream = m.Stream; m.Log.Merge(max(d.fed, m.Start), min(b.End, m.End), p.Data, &rules) != nil {
			return false
		}
		m.FirstWrong(d.head.Tick) // nothing was run on a guess
	}
	f.buffer.Add(b.End, b.Chains, d.now)
	d.tempo.Credit(b.UnpausedBy)
	if d.fed, d.inquests = b.End, b.Inquests; !d.started {
		d.begun()
	}
	if i := slices.IndexFunc(d.members, func(m *member) bool {
		return m.key.Peer == d.self && m.terms.Nonce == d.nonce && m.Seats == f.seats && m.reason == 0 && m.Start >= d.fed
	}); i >= 0 && f.seats != 0 && d.hearing == nil {
		d.takeSeats(d.members[i])
	}
	return true
}

// takeSeats turns a follower that has been admitted into a player.
func (d *driver) takeSeats(own *member) {
	d.leaveSource()
	d.follower.buffer.Release(d.now)
	var suspects []*remote
	d.entrant, d.follower = d.follower, nil
	d.local, d.allowed, d.firstCall, d.hurrying = own, timeline.Open, own.Start, true
	for _, m := range d.members {
		if m == own || m.End != timeline.Open {
			continue
		}
		// The drops in the feed were agreed without those whom the source suspects, who may have another history.
		if r := d.connect(m, d.fed); m.reason != 0 {
			suspects = append(suspects, r)
		}
	}
	for _, r := range suspects {
		d.suspect(r, r.member.reason)
	}
}

// follow runs the ticks that have come.
func (d *driver) follow() {
	f, wait, speed := d.follower, d.watchDelay, joinSpeed
	if f.seats != 0 {
		wait = 0
	}
	if d.allowed = f.buffer.Release(d.now - wait); !f.holds {
		return
	}
	if d.speed = joinSpeed; f.seats == 0 {
		behind := time.Duration(d.allowed-d.head.Tick)*d.clock.Period() - cushion
		speed, d.speed = watchSpeed, 1+min(max(2*behind.Seconds(), 0), watchSpeed-1)
	}
	for due := d.clock.Due((speed - 1) * d.perFrame()); !d.head.Ended && !d.held() && due > 0; due-- {
		if d.head.Tick >= d.known() {
			d.clock.Hold()
			break
		}
		d.keepPrevious()
		d.game.Advance()
		d.clock.Ran()
		d.confirm()
		d.ranAt = d.now
	}
	if d.checkFeed(f) {
		d.release()
	}
}

// perFrame returns how many ticks a frame usually runs, if so many are owed, and at least one.
func (d *driver) perFrame() int { return max(d.clock.Due(0), 1) }

// checkFeed reports whether the ticks that were run agree with the feed.
func (d *driver) checkFeed(f *follower) bool {
	end, differs := f.buffer.Check(&d.history)
	if differs {
		d.openInquest(f.buffer.Checked(), end-1)
		d.hearing.Lack("peer %d only followed the match, so it has no side but its own", d.self)
	}
	return !differs
}

// checkEntry checks the ticks that a new player was fed. If it has gone wrong on those, the fault is its own and the
// others have no evidence left, so it leaves them in peace.
func (d *driver) checkEntry() {
	f := d.entrant
	if d.checkFeed(f) {
		if f.buffer.Checked() >= d.fed {
			d.entrant = nil
			d.game.ReleaseRecording()
		}
		return
	}
	for _, r := range d.players {
		d.sendLast(r, true)
	}
	d.entrant, d.hurrying = nil, false
	d.stopPlaying(f)
}

// hurry returns how many ticks a player that has just been admitted should run to reach the others.
func (d *driver) hurry() int {
	target := d.fed
	for _, r := range d.players {
		if rtt, _ := r.meter.RoundTrip(); r.hasSpoken() {
			target = max(target, r.position+d.ticksIn(min(d.now-r.positionAt, slowRepeat)+rtt/2))
		}
	}
	return int(min(target-d.head.Tick, int64(joinSpeed*d.perFrame())))
}

// joining reports whether this peer has been admitted and has yet to play. It cannot go on alone, as a player would.
func (d *driver) joining() bool { return d.hurrying && d.history.Confirmed() <= d.local.Start }
