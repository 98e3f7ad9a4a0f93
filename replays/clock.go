package replays

import "time"

const (
	// slowestFrame is the longest frame that gets all its ticks. The rest of a hitch, or of a jump of the clock, is not played.
	slowestFrame = 250 * time.Millisecond
	// rest is where in a tick the clock waits. It is mid-way, so that frames which last about a tick each run exactly one.
	rest = 0.5
)

// clock turns the caller's frames into the ticks of a replay.
type clock struct {
	tickRate float64
	speed    float64

	last  time.Time // of the last frame
	begun bool
	owed  float64 // in ticks
	// holding says that the view stands on the newest state until the next tick is due.
	holding bool
}

// newClock returns a clock whose first tick is due at once, as a session's is.
func newClock(tickRate int) clock {
	return clock{tickRate: float64(tickRate), speed: 1, owed: 1 + rest, holding: true}
}

// beginFrame returns the time since the last frame, which is never negative.
func (c *clock) beginFrame(now time.Time) time.Duration {
	if !c.begun {
		c.begun = true
		c.last = now
	}
	elapsed := max(now.Sub(c.last), 0)
	c.last = now
	return elapsed
}

// pass lets time go by, and returns the number of ticks that are due.
func (c *clock) pass(elapsed time.Duration) int {
	rate := c.tickRate * c.speed
	most := max(slowestFrame.Seconds()*rate, 1)
	if c.holding && elapsed > slowestFrame {
		// The time has gone into a seek, or into a pause without frames, so play goes on from where the view stands.
		most = 1
	}
	c.owed += min(elapsed.Seconds()*rate, most)
	due := int(c.owed)
	c.owed -= float64(due)
	if due > 0 {
		c.holding = false
	}
	return due
}

// hold forgets the time that is owed, and shows the newest state.
func (c *clock) hold() {
	c.owed = rest
	c.holding = true
}

// alpha returns how far the view stands between the last two states.
func (c *clock) alpha() float64 {
	if c.holding {
		return 1
	}
	return c.owed
}
