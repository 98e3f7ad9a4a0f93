package server

import "time"

const (
	// paceInterval is how long ticks are counted, so that the jitter of frames cancels.
	paceInterval = time.Second
	// keptPace is the share of the ticks that are due that a server which keeps up runs.
	keptPace = 0.98
)

// pace tells whether the server keeps its tick rate.
type pace struct {
	// rate is the ticks a second of the last interval. slowFor is for how long the intervals have been too slow.
	rate    float64
	known   bool
	slowFor time.Duration
	lost    int64 // ticks that were due and never run

	// Of the present interval.
	span time.Duration
	due  float64
	ran  int
}

// pass lets a frame go by, before its ticks are run.
func (p *pace) pass(elapsed, period time.Duration) {
	if p.span >= max(paceInterval, 4*period) {
		p.closeInterval()
	}
	p.span += elapsed
	p.due += float64(elapsed) / float64(period)
}

func (p *pace) closeInterval() {
	p.rate, p.known = float64(p.ran)/p.span.Seconds(), true
	// The interval may end just before a tick, and have begun just after one.
	if float64(p.ran)+2 < keptPace*p.due {
		p.slowFor += p.span
		p.lost += int64(p.due) - int64(p.ran)
	} else {
		p.slowFor = 0
	}
	p.span, p.due, p.ran = 0, 0, 0
}

func (p *pace) slow() bool { return p.slowFor > 0 }
