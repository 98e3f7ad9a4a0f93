package session

import (
	"time"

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
