package session

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/policy"
	"github.com/isotick/isotick/internal/timeline"
)

// minDebt is the fewest ticks that a session makes up for after a hitch. Making up for more than the others could run
// meanwhile would only put it ahead of them.
const minDebt = 8

// play corrects the past, and then runs the ticks that are due.
func (d *driver) play(elapsed time.Duration) {
	d.correct()
	d.confirm()
	wasStalled := d.stalled
	d.stalled = false
	for due := d.clock.Due(d.policy.CatchUp); d.err == nil && !d.head.Ended; due-- {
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
		d.game.Advance(d.streams)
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
	if d.compare(); d.hearing == nil {
		d.game.Release(d.verified() - int64(d.policy.Stress))
	}
}

func (d *driver) stress() {
	tick, differences := d.game.Stress(d.policy.Stress, d.streams, func(tick int64) uint64 { return d.history.At(tick).Hash })
	if differences != "" {
		d.fail(&detailed{ErrDesync, fmt.Sprintf("desync: tick %d changed when it was run again, %s", tick, differences)})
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
		d.buffer, d.pulledAt = d.appendOrders(record), d.now
		d.local.Log.Append(d.buffer)
	}
}

// known returns the first tick for which some player's record is missing.
func (d *driver) known() int64 {
	known := int64(timeline.Open)
	for _, s := range d.streams {
		if s.End == timeline.Open {
			known = min(known, s.Log.End())
		}
	}
	return known
}

// correct rolls back over the ticks that were run on a wrong guess.
func (d *driver) correct() {
	tick := d.head.Tick
	first, cause := tick, (*remote)(nil)
	for _, m := range d.members {
		if m.remote == nil {
			continue
		}
		if wrong := d.game.FirstWrong(m.Stream); wrong < first {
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
		d.game.Advance(d.streams)
	}
}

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
		c := d.game.Confirm(tick, d.streams)
		d.history.Add(c.State, c.Inputs)
		if d.ended = c.Ended; c.Orders {
			d.obey(tick)
		}
		for i := 0; c.Ended && i < len(d.players); i++ {
			d.players[i].flush = true
		}
		if d.terms.Budget > 0 {
			d.audit(tick)
		}
		d.game.Announce(tick)
	}
}

// verified returns the first tick that some player has yet to agree with.
func (d *driver) verified() int64 {
	tick := d.history.Confirmed()
	for _, r := range d.players {
		tick = min(tick, r.witness.Verified())
	}
	return tick
}

// trim frees the hashes and records from before the oldest snapshot.
func (d *driver) trim() {
	keep := d.game.Oldest()
	d.history.Trim(keep)
	for _, s := range d.streams {
		s.Log.Trim(keep)
	}
	if d.table.Busy() {
		d.forget(keep)
	}
}

func (d *driver) adapt() {
	if d.steer(); d.policy.Auto {
		d.tune()
	}
}

// steer sets how fast time should pass to keep this peer abreast of the others.
func (d *driver) steer() {
	var sum, n float64
	for _, r := range d.players {
		if ahead, ok := r.skew.Ahead(); ok && !r.stats.Interrupted {
			sum += ahead
			n++
		}
	}
	d.speed = d.policy.Stretch.Speed(sum/max(n, 1)) * d.suitSlowest()
}

// tune lets the policy choose the delay.
func (d *driver) tune() {
	d.links = d.links[:0]
	for _, r := range d.players {
		if rtt, ok := r.meter.RoundTrip(); ok {
			jitter, _ := r.meter.Jitter()
			loss, _ := r.meter.Loss()
			d.links = append(d.links, policy.Link{RoundTrip: rtt, Jitter: jitter, Loss: loss})
		}
	}
	if len(d.links) > 0 {
		period := d.clock.Period()
		delay := d.policy.Tuner.Delay(policy.Conditions{
			Now: d.now, Period: period, Repeat: min(period*time.Duration(d.policy.Turn), slowRepeat), Delay: d.delay, Links: d.links,
		})
		d.delay = min(max(delay, 0), MaxDelay)
	}
}
