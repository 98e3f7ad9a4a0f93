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
	d.tune()
	wasStalled := d.stalled
	d.stalled = false
	for due := d.clock.Due(); due > 0 && d.err == nil && !d.game.Ended(); due-- {
		if d.pull(); d.err != nil {
			return
		}
		if d.game.Tick() >= d.known()+int64(d.policy.Window) {
			d.stall(wasStalled, elapsed)
			break
		}
		d.game.Advance(d.streams)
		d.clock.Ran()
		d.confirm()
		wasStalled = false
	}
	d.compare()
	d.release()
}

// pull asks the game for the local inputs up to the delay.
func (d *driver) pull() {
	for d.local.Log.End() <= d.game.Tick()+int64(d.delay) {
		record, err := d.game.Pull(d.buffer[:0], d.local.Stream)
		if err != nil {
			d.fail(fmt.Errorf("session: %w", err))
			return
		}
		d.local.Log.Append(record)
		d.buffer, d.pulledAt = record, d.now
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

func (d *driver) stall(again bool, elapsed time.Duration) {
	d.stalled = true
	d.clock.Hold()
	count := func(s *Setbacks) {
		if again {
			s.StallTime += elapsed
		} else {
			s.Stalls++
			s.StallTime += min(elapsed, d.clock.Period())
		}
	}
	count(&d.setbacks)
	for _, m := range d.members {
		if m.remote != nil && d.awaits(m) {
			count(&m.remote.stats.Setbacks)
		}
	}
}

// awaits reports whether the next tick cannot run without more from a member.
func (d *driver) awaits(m *member) bool {
	return m.End == timeline.Open && m.Log.End()+int64(d.policy.Window) <= d.game.Tick()
}

// correct rolls back over the ticks that were run on a wrong guess.
func (d *driver) correct() {
	tick := d.game.Tick()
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
	tick := d.game.Tick()
	d.setbacks.rolledBack(tick - to)
	cause.stats.rolledBack(tick - to)
	for d.game.Rewind(to); d.game.Tick() < tick && !d.game.Ended(); {
		d.game.Advance(d.streams)
	}
}

// confirm makes final each tick that has been run on every player's true record. The timeline must be corrected.
func (d *driver) confirm() {
	for !d.ended {
		tick := d.history.Confirmed()
		if tick >= d.known() {
			if !d.table.Busy() || !d.drop(tick) {
				return
			}
			continue
		}
		if tick >= d.game.Tick() {
			return
		}
		c := d.game.Confirm(tick, d.streams)
		d.history.Add(c.State, c.Inputs)
		d.ended = c.Ended
		d.game.Announce(tick)
	}
}

// release frees what every player has verified.
func (d *driver) release() {
	keep := d.history.Confirmed()
	for _, r := range d.players {
		keep = min(keep, r.witness.Verified())
	}
	d.history.Trim(keep)
	d.game.Release(keep)
	for _, s := range d.streams {
		s.Log.Trim(keep)
	}
	if d.table.Busy() {
		d.forget(keep)
	}
}

// speed returns how fast time should pass to keep this peer abreast of the others.
func (d *driver) speed() float64 {
	var sum, n float64
	for _, r := range d.players {
		if ahead, ok := r.skew.Ahead(); ok && !r.stats.Interrupted {
			sum += ahead
			n++
		}
	}
	if n == 0 {
		return 1
	}
	return d.policy.Stretch.Speed(sum / n)
}

// tune lets the policy choose the delay.
func (d *driver) tune() {
	if !d.policy.Auto || d.now < d.tuneAt {
		return
	}
	d.tuneAt, d.links = d.now+100*time.Millisecond, d.links[:0]
	for _, r := range d.players {
		if rtt, ok := r.meter.RoundTrip(); ok {
			jitter, _ := r.meter.Jitter()
			loss, _ := r.meter.Loss()
			d.links = append(d.links, policy.Link{RoundTrip: rtt, Jitter: jitter, Loss: loss})
		}
	}
	if len(d.links) > 0 {
		delay := d.policy.Tuner.Delay(policy.Conditions{Now: d.now, Period: d.clock.Period(), Delay: d.delay, Links: d.links})
		d.delay = min(max(delay, 0), MaxDelay)
	}
}
