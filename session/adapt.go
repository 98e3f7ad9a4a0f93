package session

import (
	"time"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/policy"
)

func (d *driver) adapt() {
	if d.steer(); d.policy.Auto {
		d.tune()
	}
}

// steer sets how fast time should pass to keep this peer abreast of the others.
func (d *driver) steer() {
	var sum, n float64
	for _, r := range d.players {
		if ahead, ok := r.skew.Ahead(); ok && !r.stats.Interrupted && r.member.Start <= d.head.Tick {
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

// load is the share of the game's speed that a peer can keep, and since when that has been under 1.
type load struct {
	pace  float64
	since time.Duration
}

func (l *load) set(pace float64, now time.Duration) {
	if l.pace == 1 {
		l.since = now
	}
	l.pace = pace
}

// suitSlowest applies the policy for peers that cannot keep up, and returns the speed that it leaves.
func (d *driver) suitSlowest() float64 {
	d.own.set(d.cost.Pace(d.clock.Period()), d.now)
	pace := d.own.pace
	for i := len(d.players) - 1; i >= 0; i-- { // backwards, because a suspect leaves the list
		r := d.players[i]
		pace = min(pace, r.load.pace)
		// If all are too slow, nobody is to blame.
		if d.policy.Slow == policy.Drop && r.load.pace < 1 && d.own.pace == 1 && !d.paused && d.now-r.load.since >= d.policy.DropAfter {
			d.suspect(r, membership.Slow)
		}
	}
	if d.policy.Slow != policy.SlowDown {
		return 1
	}
	return pace
}
