package view

import (
	"time"

	"github.com/isotick/isotick/kernel"
)

// mostTicks is the most ticks that one frame may run and still follow from the frame before. More are a seek, or a hitch
// beside which no correction would be noticed.
const mostTicks = 16

// frame is what has happened to a match between the last frame and this one.
type frame struct {
	tick kernel.Tick
	now  time.Time

	ticks              kernel.Tick // how many have run; negative if the match has gone back
	elapsed            time.Duration
	alpha, alphaBefore float64
	mayHaveRolledBack  bool
	// blended says that the match has interpolated and smoothed its state already.
	blended bool

	rollbacks rollbackWatch
}

func (f *frame) advance(match Timeline, now time.Time) {
	tick := match.Tick()
	f.ticks = tick - f.tick
	f.tick = tick

	f.elapsed = max(now.Sub(f.now), 0)
	f.now = now

	f.alphaBefore = f.alpha
	f.alpha = 1 // also for NaN
	if alpha := match.Alpha(); alpha < 1 {
		f.alpha = max(alpha, 0)
	}

	_, f.blended = match.(replicaClient)
	f.mayHaveRolledBack = f.rollbacks.check(match, f.ticks)
}

// continues reports whether this frame follows from the last one.
func (f *frame) continues() bool { return f.ticks >= 0 && f.ticks <= mostTicks }

// replicaClient is a replica's client, which interpolates and smooths its own state. Doing that twice would only add lag.
type replicaClient interface{ ViewTick() float64 }
