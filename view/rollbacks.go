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
	// At the last frame, some ticks were predicted; and the session had rolled back count times, if that was counted.
	predicted bool
	counted   bool
	count     int64
}

// check reports whether the match may have rolled back in a frame that has run so many ticks.
func (w *rollbackWatch) check(match Timeline, ticks kernel.Tick) bool {
	p, predicts := match.(predictor)
	if !predicts {
		*w = rollbackWatch{}
		return false
	}
	before := *w
	w.framesLeft = max(w.framesLeft-1, 0)
	if ticks > 1 {
		w.framesLeft = watchedFrames
	}
	w.predicted = p.Confirmed() < match.Tick()
	w.counted = w.framesLeft > 0 && (w.predicted || before.predicted)
	if w.counted {
		w.count = p.Stats().Rollbacks
	}
	knownCalm := before.counted && w.counted && w.count == before.count
	return before.predicted && !knownCalm
}
