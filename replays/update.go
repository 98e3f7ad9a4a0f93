package replays

import (
	"fmt"
	"math"
	"time"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
)

// The limits of [Player.SetSpeed], which are those of a session.
const (
	MinSpeed = 0.1
	MaxSpeed = 16.0
)

// Update runs the ticks that have become due since the last call, and [kernel.Events] then reads the events of them all. Call it
// once a frame, at any frame rate. One call plays at most a quarter of a second of the caller's time, or one tick if that is
// longer, so a hitch or a jump of the clock skips nothing. In a pause and at the end, it runs no tick and returns nil.
//
// An error is one of those of [Player.Step], and every later call returns it again until a seek succeeds.
func (p *Player[S, I]) Update(now time.Time) error {
	p.beginBatch()
	elapsed := p.clock.beginFrame(now)
	due := p.steps
	p.steps = 0
	if !p.paused {
		due += kernel.Tick(p.clock.pass(elapsed))
	}
	p.playTo(min(p.Tick()+due, p.replay.End()))
	p.collectMessages()
	if p.play.err != nil || p.Done() {
		p.clock.hold()
	}
	return p.play.err
}

// beginBatch forgets what the last Update or Step had to tell.
func (p *Player[S, I]) beginBatch() {
	control.In(&p.handle).Journal.Clear()
	p.messages = nil
}

// playTo runs the ticks before end, and collects their events in one batch. It leaves any error in the playback.
func (p *Player[S, I]) playTo(end kernel.Tick) {
	if p.play.err != nil || end <= p.Tick() {
		return
	}
	journal := control.In(&p.handle).Journal
	journal.Reopen(int64(p.Tick()))
	journal.Manual = true
	p.previous.forget()
	if p.play.runTo(end-1) == nil {
		p.playLastTick()
	}
	journal.Manual = false
	journal.Confirm(math.MaxInt64) // A replay predicts nothing.
}

// playLastTick runs a tick, and keeps the state from before it for Previous.
func (p *Player[S, I]) playLastTick() {
	var err error
	defer p.play.catch(&err)
	p.previous.keep(p.play.sim)
	err = p.play.runTo(p.Tick() + 1)
	if err != nil || p.play.wasRepaired() {
		p.previous.forget()
	}
}

// Previous returns the state one tick before State, to interpolate from. It is read only, and valid until the player next moves.
//
// It equals State where there is nothing to move from: at the start, after a seek, after a repair and after an error. A player
// keeps the state only once it has been asked, so Previous also equals State until the tick after the first call.
func (p *Player[S, I]) Previous() *S {
	p.previous.wanted = true
	if !p.previous.valid {
		return p.State()
	}
	return p.previous.sim.State()
}

// Alpha returns how far the view stands between Previous and State, from 0 to 1. It is 1 in a pause, at the end, and after a Step
// or a seek until Update runs another tick.
func (p *Player[S, I]) Alpha() float64 { return p.clock.alpha() }

// Done reports whether the player stands at the end of the replay. After a seek back, Update plays on.
func (p *Player[S, I]) Done() bool { return p.Tick() >= p.replay.End() }

// Pause stops Update from running ticks, at once. Step and the seeks still move the player, and leave it paused.
func (p *Player[S, I]) Pause() {
	p.paused = true
	p.clock.hold()
}

// StepOnce pauses, and has the next Update run one more tick, as a local session's StepOnce does. So a view gets that tick's
// events where it gets all others. The error is the one that Update would repeat, or nil.
func (p *Player[S, I]) StepOnce() error {
	p.Pause()
	p.steps++
	return p.play.err
}

// Unpause ends the pause.
func (p *Player[S, I]) Unpause() { p.paused = false }

// Paused reports whether the player is paused. The end of the replay is no pause.
func (p *Player[S, I]) Paused() bool { return p.paused }

// SetSpeed makes Update play at a multiple of the game's tick rate. It is rounded to thousandths.
func (p *Player[S, I]) SetSpeed(speed float64) error {
	if !(speed >= MinSpeed && speed <= MaxSpeed) {
		return fmt.Errorf("replays: a speed of %v; it must be from %v to %v", speed, MinSpeed, MaxSpeed)
	}
	p.clock.speed = math.Round(speed*1000) / 1000
	return nil
}

// Speed returns the speed, which is 1 at first. A replay does not hold the pauses and speeds of its match.
func (p *Player[S, I]) Speed() float64 { return p.clock.speed }

// previousState is a copy of the simulation from before its last tick. It costs nothing until it is wanted.
type previousState[S, I any] struct {
	sim           *kernel.Sim[S, I]
	wanted, valid bool
}

func (s *previousState[S, I]) keep(live *kernel.Sim[S, I]) {
	if !s.wanted {
		return
	}
	if s.sim == nil {
		s.sim = live.Clone()
	} else {
		s.sim.CopyFrom(live)
	}
	s.valid = true
}

func (s *previousState[S, I]) forget() { s.valid = false }
