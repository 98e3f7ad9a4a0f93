// Package timesync turns the caller's frames into ticks, and keeps the peers abreast by stretching time.
package timesync

import (
	"math"
	"time"
)

const (
	// slowestFrame is the longest frame that still gets all its ticks. Past it the game slows down, which ends the
	// spiral in which a slow frame earns more ticks and so gets slower.
	slowestFrame = 250 * time.Millisecond
	// slack is how far, in ticks, the clock may stray before a caller that is in step gets a tick more or less.
	slack = 0.3
	// rest is where in a tick the clock starts and waits: mid-way, so that jitter crosses no boundary.
	rest = 0.45
)

// Clock counts the ticks that are owed.
type Clock struct {
	perNanosecond float64 // ticks, at the current speed
	period        time.Duration
	owed          float64
	frame         float64 // the usual length of a frame, in ticks
	last          float64 // the length of the last one
	inStep        bool    // the caller's frames last a whole number of ticks
}

// NewClock returns a clock whose first tick is due at once.
func NewClock(rate float64) Clock {
	return Clock{perNanosecond: rate / 1e9, period: time.Duration(1e9 / rate), owed: 1 + rest}
}

// SetRate changes the ticks a second.
func (c *Clock) SetRate(rate float64) {
	c.frame *= rate / 1e9 / c.perNanosecond
	c.perNanosecond, c.period = rate/1e9, time.Duration(1e9/rate)
}

// Period returns the length of a tick.
func (c *Clock) Period() time.Duration { return c.period }

// Pass lets one frame go by at the given speed, 1 being the tick rate. At most debt ticks stay owed beyond a usual
// frame's; the rest of a long hitch is forgotten.
func (c *Clock) Pass(d time.Duration, speed float64, debt int) {
	c.last = float64(max(d, 0)) * c.perNanosecond
	if d > 0 {
		sample := lesser(c.last, float64(slowestFrame)*c.perNanosecond)
		if c.frame == 0 {
			c.frame = sample
		}
		c.frame += (lesser(sample, 2*c.frame+1) - c.frame) / 8
	}
	c.owed += c.last * speed
	if c.owed > float64(debt) {
		c.owed = min(c.owed, math.Ceil(c.frame)+float64(debt)+rest)
	}
}

// Due returns how many ticks this frame should run: at most catchUp more than its usual number.
func (c *Clock) Due(catchUp int) int {
	usual := float64(int(c.frame + 0.5))
	c.inStep = usual >= 1 && math.Abs(c.frame-usual) < 0.1
	left := c.owed - usual
	withinSlack := left > -slack && left < 1+slack
	if c.inStep && withinSlack && c.last > 0 {
		return int(usual)
	}
	return int(min(max(c.owed, 0), max(usual, 1)+float64(catchUp)))
}

// Ran pays one tick.
func (c *Clock) Ran() { c.owed-- }

// Grant makes at least so many ticks owed.
func (c *Clock) Grant(ticks int) { c.owed = max(c.owed, float64(ticks)) }

// Hold forgets the debt, all but the one tick that could not run. That tick is due on the next frame.
func (c *Clock) Hold() {
	if c.inStep {
		c.owed = min(c.owed, rest)
	} else {
		c.owed = min(c.owed, 1)
	}
}

// Alpha returns how much of the next tick has passed.
func (c *Clock) Alpha() float64 { return min(max(c.owed, 0), 1) }

// Phase is Alpha for comparing peers. A caller in step runs its ticks on its frames, whatever the clock owes.
func (c *Clock) Phase() float64 {
	if c.inStep {
		return 0.5
	}
	return c.Alpha()
}

// Waited returns how long, in ticks, the mean packet of the last frame lay in the queue.
func (c *Clock) Waited() float64 { return min(c.last, 2*c.frame) / 2 }

// Hitched reports whether the last frame was far longer than usual.
func (c *Clock) Hitched() bool { return c.last > 2*c.frame+1 }

// lesser is min for numbers that are never NaN. It runs on every frame, where the builtin's care for NaN is measurable.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
