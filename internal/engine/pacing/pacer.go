// Package pacing is one peer's sense of time: the session's clock, the ticks that are due, the input delay, and why the
// simulation stands still if it does.
package pacing

import (
	"time"

	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/netcode/timesync"
)

const (
	// ChoreInterval is the interval of the work that need not be done on every frame.
	ChoreInterval = 90 * time.Millisecond
	// SlowRepeat is the interval between repeats of a message when nothing is urgent or the link is out.
	SlowRepeat = 100 * time.Millisecond
	// MinDebt is the fewest ticks that a session makes up for after a hitch. Making up for more than the others could run
	// meanwhile would only put it ahead of them.
	MinDebt = 8
	// longestFrame keeps the session's clock from overflowing, whatever times the caller passes.
	longestFrame = 24 * time.Hour
)

// Pacer turns the caller's frames into ticks.
type Pacer struct {
	// Now is the time since the first Update. It never goes back.
	Now time.Duration
	// Elapsed is the length of the present frame.
	Elapsed time.Duration
	// Awake is Now without this peer's hitches and the jumps of its clock. Deadlines run on it: the other peers cannot be
	// blamed for time in which this one asked them nothing. AwakeStep is its part of the present frame.
	Awake, AwakeStep time.Duration
	Clock            timesync.Clock
	// Speed stretches the clock. For a player it is near 1.
	Speed float64
	// Position is where the simulation stood at the end of the last Update, in ticks.
	Position float64
	// Load says whether this machine keeps up.
	Load Load

	// Delay is the local input delay in ticks. With AutoDelay the policy's tuner sets it.
	Delay     int
	AutoDelay bool

	// Stalled says that the next tick waits for an input, and Thinking that Config.Ready says no to a local one.
	Stalled, Thinking bool
	Paused            bool
	// PausedAt is when the last pause began here.
	PausedAt time.Duration
	// PulledAt is when a local input was last read, and RanAt when a tick was last run.
	PulledAt, RanAt time.Duration
	// Ran counts the ticks that a player has run in the present frame.
	Ran int

	policy     policy.Policy
	last       time.Time // of the last Update
	begun      bool
	usualFrame time.Duration // the longest recent AwakeStep
	cost       timesync.Load
	choresAt   time.Duration
	// stallGoesOn says that no tick has run since the last frame stalled.
	stallGoesOn bool
}

// New returns a pacer whose first tick is due at once.
func New(p policy.Policy, tickRate float64) *Pacer {
	return &Pacer{
		Clock:     timesync.NewClock(tickRate),
		Speed:     1,
		Load:      Load{Pace: 1},
		Delay:     p.Delay,
		AutoDelay: p.Auto,
		policy:    p,
	}
}

// BeginFrame moves the session's clock to the caller's time.
func (p *Pacer) BeginFrame(now time.Time) {
	if !p.begun {
		p.begun, p.last = true, now
	}
	p.Elapsed = min(max(now.Sub(p.last), 0), longestFrame)
	p.last = now
	p.Now += p.Elapsed
	// A caller whose frames are all long is believed after a few of them.
	p.AwakeStep = min(p.Elapsed, 2*p.usualFrame+SlowRepeat)
	p.usualFrame = max(p.usualFrame/2, p.AwakeStep)
	p.Awake += p.AwakeStep
	if p.Elapsed > 0 {
		p.cost.Frame(p.Elapsed, p.Ran, p.Clock.Period())
	}
	p.Ran = 0
}

// ChoresDue reports true once in each ChoreInterval.
func (p *Pacer) ChoresDue() bool {
	if p.Now < p.choresAt {
		return false
	}
	p.choresAt = p.Now + ChoreInterval
	return true
}

// ClearStall begins a player's run of ticks, which may stall again.
func (p *Pacer) ClearStall() {
	p.stallGoesOn = p.Stalled
	p.Stalled = false
}

// Stall stops the clock because the next tick lacks an input. It returns whether the stall is a new one, and how much of
// this frame it has cost.
func (p *Pacer) Stall() (first bool, lost time.Duration) {
	p.Clock.Hold()
	return p.CountStall()
}

// CountStall is Stall for a peer whose clock runs on, because its inputs must.
func (p *Pacer) CountStall() (first bool, lost time.Duration) {
	p.Stalled = true
	if p.stallGoesOn {
		return false, p.Elapsed
	}
	return true, min(p.Elapsed, p.Clock.Period())
}

// TickRan pays for a tick that was due. Only a tick that is played counts towards the load, since a follower runs as many
// as it can.
func (p *Pacer) TickRan(played bool) {
	p.Clock.Ran()
	p.TickShown()
	if played {
		p.Ran++
	}
}

// TickShown notes a tick that the clock has been charged for elsewhere.
func (p *Pacer) TickShown() {
	p.RanAt = p.Now
	p.stallGoesOn = false
}

// TicksIn returns how many whole ticks fit in a span of time.
func (p *Pacer) TicksIn(span time.Duration) int64 { return int64(span / p.Clock.Period()) }

// TicksPerFrame returns how many ticks a frame usually runs, if so many are owed, and at least one.
func (p *Pacer) TicksPerFrame() int { return max(p.Clock.Due(0), 1) }

// TurnInterval returns the usual time from one packet of inputs to the next.
func (p *Pacer) TurnInterval() time.Duration {
	return min(p.Clock.Period()*time.Duration(p.policy.Turn), SlowRepeat)
}

// Steer sets how fast time passes. This peer is so many ticks ahead of the others, the slowest of whom can keep that
// share of full speed.
func (p *Pacer) Steer(ahead, slowest float64) {
	p.Load.Set(p.cost.Pace(p.Clock.Period()), p.Now)
	p.Speed = p.policy.Stretch.For(&p.Clock).Speed(ahead)
	if p.policy.Slow == policy.SlowDown {
		p.Speed *= min(p.Load.Pace, slowest)
	}
}

// TuneDelay lets the policy choose the delay for these links.
func (p *Pacer) TuneDelay(links []policy.Link) {
	if len(links) == 0 {
		return
	}
	delay := p.policy.Tuner.Delay(policy.Conditions{
		Now:    p.Now,
		Period: p.Clock.Period(),
		Repeat: p.TurnInterval(),
		Delay:  p.Delay,
		Links:  links,
	})
	p.Delay = min(max(delay, 0), policy.MaxDelay)
}

// Load is the share of the game's speed that a peer can keep, and since when that has been under 1.
type Load struct {
	Pace  float64
	Since time.Duration
}

// Set takes a new figure.
func (l *Load) Set(pace float64, now time.Duration) {
	if !l.Slow() {
		l.Since = now
	}
	l.Pace = pace
}

// Slow reports whether the peer cannot keep up.
func (l *Load) Slow() bool { return l.Pace < 1 }
