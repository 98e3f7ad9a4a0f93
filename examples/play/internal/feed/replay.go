// Package feed gives a view the two states that it draws between, from a live match or from a replay.
package feed

import (
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// Feed is what a view draws from. A session is one, and so is a [Replay].
type Feed[S any] interface {
	Previous() *S
	State() *S
	Alpha() float64
}

// Replay plays a recording against the clock.
type Replay[S, I any] struct {
	Info   replays.Info
	Paused bool
	Speed  float64

	// A player has one state, so a second one follows a tick behind, to interpolate from.
	lead, trail *replays.Player[S, I]
	alpha       float64
}

// NewReplay returns a replay that is playing from its start.
func NewReplay[S, I any](g kernel.Game[S, I], r *replays.Replay) (*Replay[S, I], error) {
	lead, err := replays.NewPlayer(g, r)
	if err != nil {
		return nil, err
	}
	trail, err := replays.NewPlayer(g, r)
	if err != nil {
		return nil, err
	}
	return &Replay[S, I]{Info: r.Info(), Speed: 1, lead: lead, trail: trail}, nil
}

// Previous returns the state one tick before State, or the same one at the start and after a seek.
func (r *Replay[S, I]) Previous() *S { return r.trail.State() }

// State returns the newest state.
func (r *Replay[S, I]) State() *S { return r.lead.State() }

// Alpha returns how far the view stands between the two.
func (r *Replay[S, I]) Alpha() float64 { return r.alpha }

// Tick returns the next tick to run.
func (r *Replay[S, I]) Tick() kernel.Tick { return r.lead.Tick() }

// Advance lets time pass, and calls stepped after each tick, while its events can be read.
func (r *Replay[S, I]) Advance(seconds float64, stepped func(kernel.EventSource)) error {
	if r.Paused {
		return nil
	}
	r.alpha += seconds * r.Speed * float64(r.Info.TickRate)
	for ; r.alpha > 1; r.alpha-- {
		if r.Tick() == r.Info.End {
			r.alpha = 1
			r.Paused = true
			break
		}
		if err := r.step(stepped); err != nil {
			return err
		}
	}
	return nil
}

// Step pauses, and runs one tick unless the replay is at its end.
func (r *Replay[S, I]) Step(stepped func(kernel.EventSource)) error {
	r.alpha = 1
	r.Paused = true
	if r.Tick() == r.Info.End {
		return nil
	}
	return r.step(stepped)
}

func (r *Replay[S, I]) step(stepped func(kernel.EventSource)) error {
	if r.trail.Tick() < r.lead.Tick() {
		if err := r.trail.Step(); err != nil {
			return err
		}
	}
	if err := r.lead.Step(); err != nil {
		return err
	}
	stepped(r.lead)
	return nil
}

// Seek goes to a tick, or to the nearest end of the recording.
func (r *Replay[S, I]) Seek(t kernel.Tick) error {
	t = min(max(t, r.Info.Start), r.Info.End)
	r.alpha = 1
	if t == r.Tick() {
		return nil
	}
	if err := r.trail.Seek(t); err != nil {
		return err
	}
	return r.lead.Seek(t)
}
