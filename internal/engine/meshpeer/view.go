package meshpeer

// view is what the state for drawing was last run ahead from. If none of it has changed, the view is still right.
type view struct {
	tick, known, rollbacks, epoch int64
	// depth is how many ticks the view leads the simulation.
	depth int
	// waits says that the simulation has moved on and the view has not, because the input delay has fallen.
	waits bool
}

// runAhead runs the view on into the input delay.
func (p *Peer) runAhead() {
	m := p.Match
	last := p.view
	next := view{tick: m.Head.Tick, known: p.Known(), rollbacks: p.Setbacks.Rollbacks, epoch: m.Epoch}
	if m.Local != nil && m.Head.Tick >= m.Local.Start && !p.resync.Active() {
		// The view stops at the delay. The inputs that a turn reads beyond it come in bursts, which would show as jumps.
		end := min(next.tick+int64(p.Pacer.Delay), m.Local.Log.End())
		// The view never goes back from what it has shown.
		shown := last.tick + int64(last.depth)
		next.depth = int(min(max(end, shown)-next.tick, int64(p.Config.Policy.RunAhead)))
		standsStill := next.tick+int64(next.depth) == shown
		next.waits = standsStill && (next.tick > last.tick || last.waits)
	}
	if next != last {
		p.view = next
		m.Game.RunAhead(next.depth)
	}
}

// Alpha returns how far the view stands between the previous state and the newest.
func (p *Peer) Alpha() float64 {
	if p.view.waits || p.isLocal() && p.Paused() {
		return 1
	}
	return p.Pacer.Clock.Alpha()
}
