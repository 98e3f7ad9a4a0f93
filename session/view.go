package session

// viewed is what the view was last run ahead from.
type viewed struct {
	tick, known, rollbacks, inquests int64
	depth                            int
}

// runAhead runs the view on into the input delay, unless nothing that it was last run from has changed.
func (d *driver) runAhead() {
	v := viewed{tick: d.head.Tick, known: d.known(), rollbacks: d.setbacks.Rollbacks, inquests: d.inquests}
	if d.local != nil && d.head.Tick >= d.local.Start && !d.paused && d.hearing == nil {
		v.depth = int(min(int64(d.policy.RunAhead), d.local.Log.End()-d.head.Tick))
	}
	if v != d.viewed {
		d.viewed = v
		d.game.RunAhead(v.depth)
	}
}
