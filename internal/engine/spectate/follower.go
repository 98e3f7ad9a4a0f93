package spectate

import (
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// A spectator that has more than cushion to play speeds up, to at most watchSpeed.
	cushion    = 300 * time.Millisecond
	watchSpeed = 4
	// JoinSpeed is the speed at which a joiner catches up.
	JoinSpeed = 8
	// TopSpeed is that speed while its frames take at most shortFrame, which shows that its ticks are cheap.
	TopSpeed   = 24
	shortFrame = 35 * time.Millisecond
)

// Consumer is what a Follower asks of the engine that it feeds.
type Consumer interface {
	// Loaded says that a snapshot has replaced the simulation and the history.
	Loaded()
	// Begin says that the match has its first state, or a new one that the follower has skipped to.
	Begin()
	// Stranded says that the match is out of reach, and why.
	Stranded(err error)
	// Resyncing reports whether the state is in doubt, so that no more of the feed can be taken.
	Resyncing() bool
}

// FollowerConfig is what a Follower is made from.
type FollowerConfig struct {
	Consumer Consumer
	Match    *match.Match
	Pacer    *pacing.Pacer
	Port     *link.Port
	Status   *status.Log

	// Seats are those that the peer asks to play. A spectator asks for none.
	Seats seats.Set
	// Sources optionally are the only peers that a spectator asks. A joiner asks the players as well.
	Sources []peer.ID
	// Delay holds back what a spectator runs.
	Delay time.Duration
	// Timeout is how long one source may be of no use, and StartTimeout how long all may. Negative means for ever.
	Timeout, StartTimeout time.Duration
}

// Follower gets the match from a source, for a peer that does not play it. It fills the members' input streams, from which
// the engine runs the ticks.
type Follower struct {
	FollowerConfig
	subscription
	deadlines

	buffer   Buffer
	allowed  int64 // the ticks before this one may be run
	hasState bool  // its state is good, so that a source may go on from there
	reloads  int   // after desyncs
	admitted *match.Member
}

// NewFollower returns a follower that looks for a source. A spectator may go on from the match's present state.
func NewFollower(c FollowerConfig) *Follower {
	f := &Follower{FollowerConfig: c, allowed: c.Match.Confirmed()}
	f.hasState = !f.Joins()
	f.buffer = NewBuffer(c.Match.Head.Tick, c.Match.History.Last().Chains.Fold())
	f.checkedAt = c.Pacer.Awake
	f.candidates.Add(c.Port.Self, c.Sources...)
	if f.asksPlayers() {
		f.candidates.Add(c.Port.Self, c.Match.Owners...)
	}
	f.candidates.Fix()
	return f
}

// Joins reports whether the peer asks to play, and not only to watch.
func (f *Follower) Joins() bool { return !f.Seats.Empty() }

func (f *Follower) asksPlayers() bool { return len(f.Sources) == 0 || f.Joins() }

// HasState reports whether the simulation is that of the match, so that ticks may be run.
func (f *Follower) HasState() bool { return f.hasState }

// Allowed returns the first tick that may not be run yet.
func (f *Follower) Allowed() int64 { return f.allowed }

// Release allows the ticks that have been held back for long enough.
func (f *Follower) Release() {
	by := f.Pacer.Now
	if !f.Joins() {
		by -= f.Delay
	}
	f.allowed = f.buffer.Release(by)
	f.batchReleased = f.hasBatch
}

// Speed returns how fast to run now, and how fast at most, as multiples of the match's speed.
func (f *Follower) Speed() (now float64, most int) {
	if f.Joins() && f.Pacer.Elapsed <= shortFrame {
		return TopSpeed, TopSpeed
	}
	if f.Joins() {
		return JoinSpeed, JoinSpeed
	}
	behind := time.Duration(f.allowed-f.Match.Head.Tick)*f.Pacer.Clock.Period() - cushion
	return 1 + min(max(2*behind.Seconds(), 0), watchSpeed-1), watchSpeed
}

// Checked returns the first tick that is not known to agree with the feed.
func (f *Follower) Checked() int64 { return f.buffer.Checked() }

// Check compares the confirmed ticks with the feed. If they differ, the first bad tick is from Checked to last.
func (f *Follower) Check() (last int64, differs bool) {
	end, differs := f.buffer.Check(&f.Match.History)
	return end - 1, differs
}

// Reload gives up a state that has gone wrong, so that the next source sends a snapshot. It returns how often that has
// happened.
func (f *Follower) Reload() int {
	f.hasState = false
	f.Match.Ended = false // The ending was that of the wrong state.
	f.Leave()
	f.Port.RenewNonce() // This voids an admission that is on its way.
	f.reloads++
	return f.reloads
}

// TakeAdmission returns this peer's member once the feed has admitted it, or nil. The follower then leaves its source.
func (f *Follower) TakeAdmission() *match.Member {
	own := f.admitted
	if own != nil {
		f.admitted = nil
		f.Leave()
		f.Release()
	}
	return own
}

// Resume makes a follower that had been admitted follow again, from the confirmed tick.
func (f *Follower) Resume() {
	f.allowed = f.Match.Confirmed()
	f.deadlines = deadlines{checkedAt: f.Pacer.Awake}
}

// Prefer makes the follower ask only these peers for a while.
func (f *Follower) Prefer(ids []peer.ID) {
	f.candidates.Add(f.Port.Self, ids...)
	f.candidates.RestAllBut(ids, f.Pacer.Now)
}

// Progress returns how far the follower has come.
func (f *Follower) Progress() status.Progress {
	p := status.Progress{Phase: status.Watching, Behind: int(max(f.allowed-f.Match.Head.Tick, 0))}
	if f.source != nil {
		p.Source = f.source.Peer
		p.Received, p.Size = f.downloadProgress()
	}
	switch {
	case f.source == nil && p.Behind == 0 && !f.Match.Ended:
		p.Phase = status.Connecting
	case !f.Match.Started || !f.hasState || f.download != nil:
		p.Phase = status.Loading
	case f.Joins() || int64(p.Behind) > f.Pacer.TicksIn(3*cushion):
		p.Phase = status.CatchingUp
	}
	return p
}
