package spectate

import (
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
)

const (
	// sourcePatience is how long a source may be silent before a follower looks for another.
	sourcePatience = 5 * keepAlive
	// feedPatience is how long a follower may have no tick to run before its source is named as the cause.
	feedPatience = time.Second
	// leastTimeout is enough for a source to take a snapshot and have it verified, and to judge whether a joiner gains.
	leastTimeout = 3 * time.Second
)

// deadlines is all that a follower waits for. Each wait has a short deadline, after which the follower tries another
// source, and a long one, after which the session ends. None runs while the source says that it is held.
type deadlines struct {
	checkedAt time.Duration
	// These wait for ticks or for bytes of a snapshot: from the present source, and from any.
	thisFeed, anyFeed pacing.Deadline
	// These wait for the admission of a joiner that has caught up, likewise.
	thisAdmission, anyAdmission pacing.Deadline
	// The joiner's catching up is judged in laps.
	lap lap
	// behindSince is when a follower was found unable to catch up, or 0.
	behindSince time.Duration
}

// lap is a stretch of time in which a follower has had more ticks to run than it could.
type lap struct {
	since         time.Duration
	tick, backlog int64 // at its start
}

// fedTicks notes that ticks have come.
func (f *Follower) fedTicks() {
	f.thisFeed.Restart(f.source.Moved())
	f.anyFeed.Restart(f.source.Moved())
}

// held reports whether the source is there, and has said that it has a reason to stand still.
func (f *Follower) held() bool { return f.status.Held && f.sourceAnswers() }

func (f *Follower) sourceAnswers() bool {
	return f.source != nil && f.Pacer.Awake-f.heardAt < 2*keepAlive+pacing.SlowRepeat
}

// checkDeadlines leaves a source that is of no use, and ends the session if none has been for too long.
func (f *Follower) checkDeadlines() {
	span := f.Pacer.Awake - f.checkedAt
	f.checkedAt = f.Pacer.Awake
	if f.Match.Ended {
		return
	}
	f.passTime(span)
	if f.sourceSilent() || f.thisFeed.Passed(f.shortDeadline()) || f.thisAdmission.Passed(f.shortDeadline()) {
		f.Leave()
	}
	// The ticks that have come are played out before a match that has vanished is an error.
	end, _ := f.buffer.End()
	playedOut := f.Match.Head.Tick >= end || !f.hasState
	switch {
	case playedOut && f.anyFeed.Passed(f.StartTimeout):
		f.failUnreachable()
	case f.anyAdmission.Passed(f.StartTimeout):
		f.Consumer.Stranded(status.Errorf(status.ErrUnreachable,
			"no player has admitted this peer in %v; its link may be too slow for the match", f.StartTimeout))
	default:
		f.judgeLap()
	}
}

func (f *Follower) failUnreachable() {
	problem := "no peer of the match has sent anything"
	if f.sourceAnswers() {
		problem = "the peers of the match answer, but none has sent its state or its ticks"
	}
	f.Consumer.Stranded(status.Errorf(status.ErrUnreachable, "%s for %v", problem, f.StartTimeout))
}

func (f *Follower) passTime(span time.Duration) {
	if f.held() || f.full() || f.Consumer.Resyncing() {
		return
	}
	f.anyFeed.Pass(span)
	if f.source == nil {
		return
	}
	f.thisFeed.Pass(span)
	const rate = pacing.SlowestLink / 5
	f.thisFeed.Credit(f.source.Moved(), math.MaxInt64, rate)
	f.anyFeed.Credit(f.source.Moved(), math.MaxInt64, rate)
	// Ticks must be flowing. Otherwise it is the feed that is awaited, and not the admission.
	if f.Joins() && f.request.Ready && f.thisFeed.Spent() < keepAlive {
		f.thisAdmission.Pass(span)
		f.anyAdmission.Pass(span)
	}
}

// shortDeadline returns how long one source may be of no use, or a negative time for ever.
func (f *Follower) shortDeadline() time.Duration {
	if f.Timeout < 0 {
		return -1
	}
	return max(f.Timeout, leastTimeout)
}

// sourceSilent reports whether the source has been silent for too long.
func (f *Follower) sourceSilent() bool {
	patience := sourcePatience
	if f.download != nil {
		patience = max(patience, f.downloadPatience())
	}
	return f.Pacer.Awake-f.heardAt > patience
}

// downloadPatience returns how long to wait for a source in the middle of a snapshot, which another source would send from
// its start. That is the whole timeout, unless there is another player and starting again would cost less.
func (f *Follower) downloadPatience() time.Duration {
	patience := f.Timeout
	if patience < 0 {
		patience = subscriberLife
	}
	isAnother := func(p Part) bool { return p.Peer != f.source.Peer && p.Peer != f.Port.Self }
	if slices.ContainsFunc(f.download.start.Parts, isAnother) {
		return min(patience, f.heardAt-f.download.since)
	}
	return patience
}

// judgeLap finds out whether a follower that has ticks to run gains on the match. A joiner that does not can never be
// admitted, so its session ends.
func (f *Follower) judgeLap() {
	now := f.Pacer.Awake
	tick := f.Match.Head.Tick
	backlog := f.allowed - tick
	if !f.hasState || f.Consumer.Resyncing() || backlog <= f.Pacer.TicksIn(3*cushion) {
		f.lap = lap{since: now, tick: tick, backlog: backlog}
		f.behindSince = 0
		return
	}
	length := now - f.lap.since
	if length < max(min(f.Timeout, 4*leastTimeout), leastTimeout) {
		return
	}
	gains := backlog < f.lap.backlog || tick-f.lap.tick > f.Pacer.TicksIn(length)
	f.lap = lap{since: now, tick: tick, backlog: backlog}
	switch {
	case gains:
		f.behindSince = 0
	case f.Joins():
		f.Status.Fail(status.Errorf(status.ErrUnreachable,
			"this peer cannot catch up with the match: its ticks take longer to run than the %v that they last", f.Pacer.Clock.Period()))
	case f.behindSince == 0:
		f.behindSince = f.Pacer.Now
	}
}

// Waiting returns why a follower's ticks stand still, as far as it knows.
func (f *Follower) Waiting() []status.Wait {
	if f.behindSince > 0 {
		return []status.Wait{{Peer: f.Port.Self, Cause: status.CauseCPU, For: f.Pacer.Now - f.behindSince}}
	}
	end, _ := f.buffer.End()
	if f.source == nil || f.hasState && f.Match.Head.Tick < end {
		return nil
	}
	stood := f.Pacer.Now - f.Pacer.RanAt
	// A source may answer and name nobody while its ticks do not get here, or while it is behind this peer.
	overdue := f.Match.Started && stood > feedPatience+2*f.Pacer.Clock.Period()
	if !f.sourceAnswers() || overdue && len(f.status.Waits) == 0 {
		return []status.Wait{{Peer: f.source.Peer, Cause: status.CauseLink, For: stood}}
	}
	var waits []status.Wait
	for _, w := range f.status.Waits {
		w.For = stood
		waits = append(waits, w)
	}
	return waits
}
