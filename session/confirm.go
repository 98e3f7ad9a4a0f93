package session

import "time"

const (
	// Inputs and hashes are kept for a while after all have verified them, up to so many bytes, so that a spectator can
	// move to this peer without a gap.
	keepFor   = 10 * time.Second
	keepBytes = 8 << 20
	// Up to trimBytes, they are let go only now and then.
	trimEvery, trimBytes = time.Second, 64 << 10
)

// confirm makes final each tick that has been run on every player's true record. The timeline must be corrected.
func (d *driver) confirm() {
	for known := d.known(); !d.ended; {
		tick := d.history.Confirmed()
		if tick >= known {
			if !d.table.Busy() || !d.drop(tick) {
				return
			}
			known = d.known()
			continue
		}
		if tick >= d.head.Tick {
			return
		}
		c := d.game.Confirm(tick)
		d.history.Add(c.State, c.Inputs)
		if d.ended = c.Ended; c.Ended {
			for _, r := range d.players {
				r.flush = true
			}
		}
		if d.recording && (d.terms.Repairs == 0 || d.follower != nil) {
			d.write(tick + 1)
		}
		if tick < d.obeyed {
			continue
		}
		if d.obeyed++; tick < d.fed {
			d.notifyFedDrops(tick)
		}
		if c.Orders {
			d.obey(tick)
			known = d.known()
		}
		if d.terms.Budget > 0 {
			d.enforceBudget(tick)
		}
		if d.announces && tick >= d.firstCall {
			d.game.Announce(tick)
		}
	}
}

// verified returns the first tick that some player has yet to agree with.
func (d *driver) verified() int64 {
	if d.follower != nil {
		return d.follower.buffer.Checked()
	}
	if d.entrant != nil {
		return d.entrant.buffer.Checked()
	}
	tick := d.history.Confirmed()
	for _, r := range d.players {
		tick = min(tick, r.witness.Verified())
	}
	return tick
}

// release frees the snapshots that are no longer evidence.
func (d *driver) release() {
	verified := d.verified()
	if d.recording {
		d.write(verified)
	}
	d.game.Release(verified - int64(d.policy.Stress))
}

func (d *driver) logBytes() (size int) {
	for _, m := range d.members {
		size += m.Log.Size()
	}
	return size
}

// trim frees the hashes and records that nothing needs any more.
func (d *driver) trim() {
	if size := d.logBytes(); size > trimBytes || d.now >= d.trimAt {
		d.trimLogs(size)
	}
	if len(d.members) > len(d.players)+1 || d.follower != nil {
		d.forget()
	}
}

func (d *driver) trimLogs(size int) {
	d.trimAt = d.now + trimEvery
	keep := min(d.game.Oldest(), d.verified())
	if d.transport != nil && size < keepBytes {
		keep = min(keep, d.history.Confirmed()-d.ticksIn(keepFor))
	}
	if d.departure != nil {
		keep = min(keep, d.departure.tick)
	}
	d.history.Trim(keep)
	for _, m := range d.members {
		m.Log.Trim(keep)
	}
}
