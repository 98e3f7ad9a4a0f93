package timeline

import "github.com/isotick/isotick/kernel"

// checkpointEvery is how many ticks lie between a sparse simulation's snapshots, and so the most that a capture has to
// run again.
const checkpointEvery = 32

// sparse takes the place of a snapshot on every tick, for a state that costs more to copy than to step. A second
// simulation follows the live one on confirmed inputs alone. The second one is hashed, and a rollback returns to it.
type sparse[S, I any] struct {
	final    *kernel.Sim[S, I]
	predicts bool // if not, final is the live simulation itself
	// automatic says that the game did not ask for it, so it lasts only while nothing reads the snapshots.
	automatic bool
}

func newSparse[S, I any](live *kernel.Sim[S, I], predicts bool) *sparse[S, I] {
	if predicts {
		return &sparse[S, I]{final: live.Clone(), predicts: true}
	}
	return &sparse[S, I]{final: live}
}

// confirmSparse brings the final simulation past a tick that is being confirmed, and now and then saves a checkpoint.
func (s *Simulation[S, I]) confirmSparse(tick int64) {
	if s.sparse.predicts {
		s.watch.start()
		s.loader.Step(s.sparse.final)
		s.watch.lap(&s.watch.timers.Step)
	}
	if (tick+1)%checkpointEvery != 0 {
		return
	}
	s.watch.start()
	s.snapshots.Fill(tick+1, s.sparse.final)
	s.watch.lap(&s.watch.timers.Save)
}

// endAutomaticSparse goes back to a snapshot on every tick, for good, and first makes the newest two. If a panic has spoiled the
// live simulation, it rebuilds both.
func (s *Simulation[S, I]) endAutomaticSparse(liveIsSound bool) {
	s.sparseAbove = 0
	if s.sparse == nil || !s.sparse.automatic {
		return
	}
	s.sparse = nil
	head := s.head.Tick
	s.fillByRunning(head - 1)
	if !liveIsSound {
		s.fillByRunning(head)
	} else if s.snapshots.Before(head) == nil {
		s.snapshots.Fill(head, s.live)
	}
}

// fillByRunning fills a hole by running the confirmed ticks since the last snapshot again.
func (s *Simulation[S, I]) fillByRunning(tick int64) {
	if s.snapshots.Before(tick) != nil {
		return
	}
	state := s.snapshots.Before(s.snapshots.Nearest(tick)).Clone()
	s.snapshots.Adopt(tick, state)
	var ignored error // A game that panics only when it is run again leaves the state that it came to.
	defer catch(&ignored)
	for int64(state.Tick()) < tick && !state.Ended() {
		s.loader.StepAside(state)
	}
}
