package engine

import (
	"time"

	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/peer"
)

// Speed returns the agreed speed, as a multiple of the tick rate.
func (e *Engine) Speed() float64 { return float64(e.Match.Tempo.Speed()) / pause.Normal }

// ApplySpeed sets the clock to the agreed speed.
func (e *Engine) ApplySpeed() { e.Pacer.Clock.SetRate(float64(e.Port.Terms.TickRate) * e.Speed()) }

// Paused reports whether the match stands at a pause. A peer that has nobody to agree with need not wait for the next Update
// to know.
func (e *Engine) Paused() bool {
	if e.Port.Transport == nil && !e.Config.Policy.Hosted {
		return e.Match.Tempo.Holds(e.Match.Head.Tick) && !e.Match.Head.Ended
	}
	return e.Pacer.Paused
}

// PauseLeft returns how much longer the present pause may last, or false if there is none or the rules set no limit.
func (e *Engine) PauseLeft() (left time.Duration, limited bool) {
	longest := e.Port.Terms.Rules.PauseLength
	if !e.Pacer.Paused || longest == 0 {
		return 0, false
	}
	return max(longest-(e.Pacer.Now-e.Pacer.PausedAt), 0), true
}

// ApplyTempo applies the changes of speed before the next tick, and begins or ends a pause there.
func (e *Engine) ApplyTempo() {
	m := e.Match
	e.reachSpeeds()
	if m.Head.Tick < m.Fed && m.Tempo.Holds(m.Head.Tick) {
		m.Tempo.EndPause() // The feed has brought later ticks, so the match has gone on.
	}
	holds := m.Tempo.Holds(m.Head.Tick) && !m.Head.Ended
	if holds {
		e.Pacer.Clock.Hold()
	}
	switch {
	case holds && !e.Pacer.Paused:
		e.beginPause()
	case !holds && e.Pacer.Paused:
		e.endPause()
	}
}

func (e *Engine) reachSpeeds() {
	for {
		change, due := e.Match.Tempo.Reach(e.Match.Head.Tick)
		if !due {
			return
		}
		e.ApplySpeed()
		e.Status.Notify(status.Notice{Kind: status.SpeedChanged, Tick: change.Tick, Peer: change.By, Speed: e.Speed()})
	}
}

func (e *Engine) beginPause() {
	e.Pacer.Paused, e.Pacer.PausedAt = true, e.Pacer.Now
	e.Topology.Flush() // A game may stop calling Update once it is paused.
	last := e.Match.Tempo.LastPause()
	e.Status.Notify(status.Notice{Kind: status.Paused, Tick: max(last.Tick, e.Match.Head.Tick), Peer: last.By})
}

func (e *Engine) endPause() {
	e.Pacer.Paused = false
	e.Topology.Unpaused()
	_, by := e.Match.Tempo.Unpaused()
	if e.Match.Head.Ended {
		by = peer.None
	}
	e.Status.Notify(status.Notice{Kind: status.Unpaused, Tick: max(e.Match.Tempo.LastPause().Tick, e.Match.Head.Tick), Peer: by})
}
