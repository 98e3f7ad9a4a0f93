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
	if s.head.Tick >= s.measureAt {
		s.measure()
	}
	s.snapshots.Fill(tick+1, s.sparse.final)
	s.watch.lap(&s.watch.timers.Save)
}
