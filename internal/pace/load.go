package pace

import "time"

// Load tells from the gaps between frames whether this machine can run ticks as fast as they fall due. A frame that
// follows no tick shows what a frame takes by itself, and what others take beyond that is the cost of their ticks.
// The zero value keeps up.
type Load struct {
	idle, cost float64 // in nanoseconds
	over       bool
}

// Frame takes the length of a frame and the ticks that were run in it.
func (l *Load) Frame(length time.Duration, ticks int, period time.Duration) {
	d, p := float64(length), float64(period)
	if ticks == 0 {
		if l.idle == 0 {
			l.idle = lesser(d, float64(slowestFrame))
		}
		l.idle += (lesser(d, 2*l.idle+p) - l.idle) / 8
		return
	}
	// One hitch counts for little, but a lasting cost of any size is soon reached.
	n := float64(ticks)
	sample := lesser(d-l.idle, 2*(l.cost+p)*n)
	l.cost += (sample - l.cost*n) / (n + 7)
}

// Pace returns the share of full speed that this machine can keep with a little to spare, or 1 if it keeps up.
func (l *Load) Pace(period time.Duration) float64 {
	const spare = 0.85
	load := l.cost / float64(period)
	if l.over = load > 1.02 || l.over && load > spare; !l.over {
		return 1
	}
	return max(spare/load, 1.0/16)
}
