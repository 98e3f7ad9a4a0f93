package timesync

import "time"

// Load tells from the gaps between frames whether this machine can run ticks as fast as they fall due.
//
// A frame that follows no tick shows what a frame takes by itself. What other frames take beyond that is the cost of their
// ticks. A drop in the frame rate would look like such a cost, so a machine counts as too slow only if it also falls behind.
// The zero value keeps up.
type Load struct {
	idle, cost float64 // of a frame and of a tick, in nanoseconds
	over       bool

	span, played time.Duration // of the present interval, and of its ticks
	missed       int           // intervals in a row in which ticks ran, but too few
	lost         time.Duration // in those intervals
}

// interval is how long frames are summed, so that their jitter cancels.
const interval = 400 * time.Millisecond

// Frame takes the length of a frame and the ticks that were run in it.
func (l *Load) Frame(length time.Duration, ticks int, period time.Duration) {
	l.span += length
	l.played += time.Duration(ticks) * period
	if l.span >= max(interval, 4*period) {
		l.closeInterval()
	}
	if ticks == 0 {
		l.sampleIdle(float64(length), float64(period))
	} else {
		l.sampleCost(float64(length), float64(ticks), float64(period))
	}
}

func (l *Load) closeInterval() {
	keptUp := l.played >= l.span-l.span/50
	if l.played == 0 || keptUp {
		l.missed, l.lost = 0, 0
	} else {
		l.missed++
		l.lost += l.span - l.played
	}
	l.span, l.played = 0, 0
}

func (l *Load) sampleIdle(length, period float64) {
	if l.idle == 0 {
		l.idle = lesser(length, float64(slowestFrame))
	}
	l.idle += (lesser(length, 2*l.idle+period) - l.idle) / 8
}

// sampleCost caps each sample, so that one hitch counts for little but a lasting cost of any size is soon reached.
func (l *Load) sampleCost(length, ticks, period float64) {
	sample := lesser(length-l.idle, 2*(l.cost+period)*ticks)
	l.cost += (sample - l.cost*ticks) / (ticks + 7)
}

// Pace returns the share of full speed that this machine can keep with a little to spare, or 1 if it keeps up.
func (l *Load) Pace(period time.Duration) float64 {
	const spare = 0.85
	load := l.cost / float64(period)
	fallsBehind := l.missed >= 2 && l.lost > interval/4
	tooCostly := load > 1.02 || l.over && load > spare
	l.over = fallsBehind && tooCostly
	if !l.over {
		return 1
	}
	return max(spare/load, 1.0/16)
}
