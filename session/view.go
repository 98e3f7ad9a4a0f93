package session

// viewed is what the view was last run ahead from.
type viewed struct {
	tick, known, rollbacks, inquests int64
	depth                            int
	waits                            bool // the simulation has moved on and the view has not, because the delay fell
}

// runAhead runs the view on into the input delay, unless nothing that it was last run from has changed.
func (d *driver) runAhead() {
	last := d.viewed
	v := viewed{tick: d.head.Tick, known: d.known(), rollbacks: d.setbacks.Rollbacks, inquests: d.inquests}
	if d.local != nil && d.head.Tick >= d.local.Start && d.hearing == nil {
		// The inputs that a turn reads beyond the delay come in bursts, which the view would show as jumps.
		shown, end := last.tick+int64(last.depth), min(v.tick+int64(d.delay), d.local.Log.End())
		v.depth = int(min(max(end, shown)-v.tick, int64(d.policy.RunAhead)))
		v.waits = v.tick+int64(v.depth) == shown && (v.tick > last.tick || last.waits)
	}
	if v != last {
		d.viewed = v
		d.game.RunAhead(v.depth)
	}
}

func (d *driver) alpha() float64 {
	if d.viewed.waits {
		return 1
	}
	return d.clock.Alpha()
}
