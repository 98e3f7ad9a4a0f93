package scene

import "github.com/isotick/isotick/internal/netcode/timesync"

// The others are drawn from leastDelay to mostDelay rounds behind the packets that arrive. Two rounds hide one that is lost.
const (
	leastDelay, mostDelay = 2, 3
	// maxSlew is by how much the clock may run fast or slow. An error is made up over about slewRounds.
	maxSlew    = 0.1
	slewRounds = 8
	// An error of more than jumpRounds and jumpTicks is too large for that.
	jumpRounds, jumpTicks = 2, 2
)

// clock is the moment at which all that is not predicted is drawn, in ticks. It never goes back within one link.
type clock struct {
	arrival timesync.Arrival
	// newest is the tick of the newest packet, and first that of the first core, before which there is nothing to draw.
	newest, first int64
	position      float64
	delay         float64
}

func (c *clock) start(tick int64, interval float64) {
	*c = clock{newest: tick, first: tick, position: float64(tick) - leastDelay*interval}
	c.arrival.Observe(float64(tick))
}

func (c *clock) observe(tick int64) {
	c.newest = tick
	c.arrival.Observe(float64(tick))
}

func (c *clock) now() float64 { return max(c.position, float64(c.first)) }

// advance moves the clock on by a frame. While the server's ticks stand still, it runs up to the last of them.
func (c *clock) advance(ticks, interval float64, running bool) {
	c.delay = min(leastDelay*interval+c.arrival.Jitter(), mostDelay*interval)
	natural := c.position + ticks
	if !running {
		c.position = max(min(natural, float64(c.newest)), c.position)
		return
	}
	target := c.arrival.Tick() - c.delay
	switch miss, limit := target-natural, jumpRounds*interval+jumpTicks; {
	case miss > limit:
		c.position = target
	case miss > -limit:
		slew := miss * min(ticks/(slewRounds*interval), 1)
		c.position = natural + min(max(slew, -maxSlew*ticks), maxSlew*ticks)
	}
}
