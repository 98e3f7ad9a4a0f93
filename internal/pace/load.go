package pace

import "time"

// Load tells from the gaps between frames whether this machine can run ticks as fast as they fall due. A frame that
// follows no tick shows what a frame takes by itself, and what others take beyond that is the cost of their ticks.
// That takes a drop in the frame rate for a cost, so a machine is also too slow only if it does fall behind.
// The zero value keeps up.
type Load struct {
	idle, cost float64 // in nanoseconds
	over       bool

	span, played time.Duration // of the present spell, and of its ticks
	missed       int           // spells in a row in which ticks ran, but too few
	lost         time.Duration // in those
}

// spell is how long frames are summed, so that their jitter cancels.
const spell = 400 * time.Millisecond

// Frame takes the length of a frame and the ticks that were run in it.
func (l *Load) Frame(length time.Duration, ticks int, period time.Duration) {
	if l.span, l.played = l.span+length, l.played+time.Duration(ticks)*period; l.span >= max(spell, 4*period) {
		l.missed++
		if l.lost += l.span - l.played; l.played == 0 || l.played >= l.span-l.span/50 {
			l.missed, l.lost = 0, 0
		}
		l.span, l.played = 0, 0
	}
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
	if l.over = l.missed >= 2 && l.lost > spell/4 && (load > 1.02 || l.over && load > spare); !l.over {
		return 1
	}
	return max(spare/load, 1.0/16)
}
