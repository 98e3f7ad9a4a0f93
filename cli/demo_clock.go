package cli

import "time"

// demoClock is the time that the peers see. They share one thread, so when it is overloaded each would take the others'
// work for a bad link, and in the end time them out. This clock slows down instead.
type demoClock struct {
	start, last, now time.Time
	longest          time.Duration // of a frame
}

func newDemoClock(start time.Time, tickRate int) demoClock {
	longest := time.Second / time.Duration(min(tickRate, 20))
	return demoClock{start: start, last: start, now: start, longest: longest}
}

// frame returns the peers' time for a frame that begins at a wall time.
func (c *demoClock) frame(wall time.Time) time.Time {
	elapsed := min(wall.Sub(c.last), c.longest)
	c.now = c.now.Add(elapsed)
	c.last = wall
	return c.now
}

// speed returns the share of the wall time that has passed for the peers.
func (c *demoClock) speed() float64 {
	return float64(c.now.Sub(c.start)+1) / float64(c.last.Sub(c.start)+1)
}
