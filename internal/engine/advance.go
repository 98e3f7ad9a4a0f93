package engine

// Run is a series of ticks for Advance: why they are run, and how many.
type Run struct {
	Reason Reason
	// Due is how many ticks are still allowed to a live run by the clock, or to a stepped one by the game.
	Due int
	// End is the tick before which any other run stops.
	End int64
}

// Reason is why ticks are run.
type Reason uint8

const (
	// Live ticks are new, and are run when the clock says.
	Live Reason = iota
	// Stepped ticks are new too, and are run in a pause because the game has asked for them.
	Stepped
	// rollback ticks were run on a wrong guess. They are run again at once, and the caller confirms them.
	rollback
	// CatchUp ticks are run and confirmed at once, as far as their inputs have come.
	CatchUp
	// Repair ticks follow a state that has been replaced. They are run again and confirmed at once.
	Repair
)

// Advance is the one loop that moves the simulation forward.
func (e *Engine) Advance(r Run) {
	m := e.Match
	for !m.Head.Ended {
		switch {
		case r.Reason == Live:
			if e.Pacer.Paused || m.Tempo.Busy() {
				e.ApplyTempo()
			}
			if e.Pacer.Paused || r.Due <= 0 || e.Failed() {
				return
			}
			ready := e.Topology.BeginTick()
			if !ready {
				return
			}
			r.Due--
		case r.Reason == Stepped:
			if r.Due <= 0 || e.Failed() || !e.Topology.BeginTick() {
				return
			}
			r.Due--
		case m.Head.Tick >= r.End:
			return
		case r.Reason == CatchUp && m.Head.Tick >= e.Topology.Known():
			return
		}
		// A sparse timeline has no snapshot from before the newest tick, so it keeps one for the view.
		if e.Config.Policy.Sparse && (r.Reason <= Stepped || m.Head.Tick == r.End-1) {
			m.Game.Keep()
		}
		m.Game.Advance()
		// While ticks are predicted, running one more confirms nothing.
		if r.Reason != rollback && m.Confirmed() < e.Topology.Known() {
			e.Confirm()
		}
	}
}

// RollBack goes back to a tick that was run on a wrong guess, and runs the ticks from there up to end again.
func (e *Engine) RollBack(from, end int64) {
	e.Setbacks.AddRollback(e.Match.Head.Tick - from)
	e.Match.Game.Rewind(from)
	e.Advance(Run{Reason: rollback, End: end})
}
