package timesync

import "math"

// Skew estimates how many ticks this peer is ahead of another. Each side measures its lead over the positions that
// reach it, which is the true offset plus the latency. Half the difference of the two leads is the offset at which both
// predict equally deep, even when the two directions differ in latency.
type Skew struct {
	mine, theirs float64
	samples      int
	told         bool
}

// Observe takes this peer's lead over a position that has just arrived.
func (s *Skew) Observe(lead float64) {
	s.samples++
	weight := float64(min(s.samples, 8))
	if math.Abs(lead-s.mine) > 4 { // a hitch, not jitter
		weight = min(weight, 2)
	}
	s.mine += (lead - s.mine) / weight
}

// Told takes the other peer's lead.
func (s *Skew) Told(lead float64) { s.theirs, s.told = lead, true }

// Lead returns this peer's smoothed lead.
func (s *Skew) Lead() (float64, bool) { return s.mine, s.samples > 0 }

// Ahead returns the offset.
func (s *Skew) Ahead() (float64, bool) { return (s.mine - s.theirs) / 2, s.told && s.samples > 0 }

// Stretch says how an offset is worked off.
type Stretch struct {
	Near  float64 // change of speed for each tick of offset up to half a tick
	Far   float64 // and for each tick beyond
	Limit float64 // the largest change
}

// For returns the stretch for a clock. Near is gentle for the sake of a caller whose frames are in step with its ticks, to whom each
// correction is a frame with a tick more or less. But it leaves an offset of half the clocks' drift divided by Near, so any other
// caller is corrected as firmly near as far. A Near of 0 is a dead zone, and stays one.
func (s Stretch) For(c *Clock) Stretch {
	if !c.inStep && s.Near > 0 {
		s.Near = s.Far
	}
	return s
}

// Speed returns the speed, near 1, for a peer that is the given number of ticks ahead.
func (s Stretch) Speed(ahead float64) float64 {
	size := math.Abs(ahead)
	return 1 - math.Copysign(min(s.Near*min(size, 0.5)+s.Far*max(size-0.5, 0), s.Limit), ahead)
}
