package view

import (
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// predictor is a Timeline that may run ticks on guesses, as a session does and a replay's player does not.
type predictor interface {
	Confirmed() kernel.Tick
	Stats() session.Stats
}

// watchedFrames is for how many frames the rollbacks are counted after one that has run several ticks.
const watchedFrames = 16

// rollbackWatch tells whether a match has rolled back between two frames. Only a frame that runs several ticks needs to know.
// Stats allocates, so it is asked only while there are such frames.
type rollbackWatch struct {
	framesLeft int
	predicted  bool  // some ticks were predicted at the last frame
	count      int64 // of the rollbacks, when Stats was last asked
}

// check reports whether the match may have rolled back in a frame that has run so many ticks. In the first of a series of such
// frames the last count is old, so an earlier rollback makes the answer yes too.
func (w *rollbackWatch) check(match Timeline, ticks kernel.Tick) bool {
	p, predicts := match.(predictor)
	if !predicts {
		return false
	}
	before := *w
	w.framesLeft = max(w.framesLeft-1, 0)
	if ticks > 1 {
		w.framesLeft = watchedFrames
	}
	w.predicted = p.Confirmed() < match.Tick()
	if w.framesLeft > 0 && (w.predicted || before.predicted) {
		w.count = p.Stats().Rollbacks
	}
	return before.predicted && w.count != before.count
}
