package session

import (
	"fmt"
	"time"
)

// minDebt is the fewest ticks that a session makes up for after a hitch. Making up for more than the others could run
// meanwhile would only put it ahead of them.
const minDebt = 8

// play corrects the past, and then runs the ticks that are due.
func (d *driver) play(elapsed time.Duration, chores bool) {
	d.correct()
	d.confirm()
	wasStalled := d.stalled
	d.stalled = false
	due := d.clock.Due(d.policy.CatchUp)
	if d.hurrying {
		behind, usual := d.hurry(), d.perFrame()
		due, d.hurrying = max(behind, min(due, usual)), behind > usual || d.head.Tick < d.local.Start
		d.clock.Grant(due)
	}
	for ; d.err == nil && !d.head.Ended; due-- {
		if (d.paused || d.tempo.Busy()) && d.held() || due <= 0 {
			break
		}
		if d.pull(); d.err != nil {
			return
		}
		known := d.known()
		if d.head.Tick >= known+int64(d.policy.Window) || d.thinking && d.head.Tick >= d.local.Log.End() {
			d.stall(wasStalled, elapsed)
			break
		}
		d.keepPrevious()
		d.game.Advance()
		if d.clock.Ran(); known > d.history.Confirmed() {
			d.confirm()
		}
		wasStalled, d.ranAt = false, d.now
		d.ran++
	}
	if d.policy.Stress > 0 && d.ran > 0 {
		d.stress()
	}
	if d.head.Ended {
		if d.thinking = false; d.paused {
			d.held() // a rollback has found an end before the pause
		}
	}
	if d.entrant != nil {
		d.checkEntry()
	}
	// Snapshots of a small state may as well wait for the chores.
	if chores || d.large || d.ended {
		if d.compare(); d.hearing == nil {
			d.release()
		}
	}
}

// keepPrevious comes before the newest tick is run.
func (d *driver) keepPrevious() {
	if d.policy.Sparse {
		d.game.Keep()
	}
}

// pull asks the game for the local inputs up to the delay, and on to the end of that turn.
func (d *driver) pull() {
	end := d.head.Tick + int64(d.delay) + 1
	if turn := int64(d.policy.Turn); turn > 1 {
		end = (end + turn - 1) / turn * turn
	}
	for d.thinking = false; d.local.Log.End() < end; {
		if d.thinking = d.onDemand && !d.game.Ready(d.local.Stream); d.thinking {
			return
		}
		record, err := d.game.Pull(d.buffer[:0], d.local.Stream)
		if err != nil {
			d.fail(fmt.Errorf("session: %w", err))
			return
		}
		if d.admitting != nil || d.tempo.Wishes() || len(d.banning) > 0 {
			record = d.appendOrders(record)
		}
		d.buffer, d.pulledAt = record, d.now
		d.local.Log.Append(record)
	}
}

// known returns the first tick for which some player's record is missing.
func (d *driver) known() int64 { return d.roster.Known(d.allowed) }

// correct rolls back over the ticks that were run on a wrong guess.
func (d *driver) correct() {
	if d.roster.News() {
		d.correctNews()
	}
}

func (d *driver) correctNews() {
	first, cause := d.head.Tick, (*remote)(nil)
	for _, m := range d.members {
		if m.remote == nil {
			continue
		}
		if wrong := m.FirstWrong(d.head.Tick); wrong < first {
			first, cause = wrong, m.remote
		}
	}
	if cause != nil {
		d.rollBack(first, cause)
	}
}

func (d *driver) rollBack(to int64, cause *remote) {
	tick := d.head.Tick
	d.setbacks.rolledBack(tick - to)
	cause.stats.rolledBack(tick - to)
	for d.game.Rewind(to); d.head.Tick < tick && !d.head.Ended; {
		if d.head.Tick == tick-1 {
			d.keepPrevious()
		}
		d.game.Advance()
	}
}
