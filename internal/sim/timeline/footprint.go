package timeline

// measureEvery is how many ticks pass between two measurements of the state's size.
const measureEvery = 512

// footprint is what a simulation knows of the memory that its snapshots take.
type footprint struct {
	maxMemory   int
	sparseAbove int

	stateSize int
	unpaged   int // the part of that which each snapshot copies
	edited    int // the most bytes of pages that one tick has replaced since the size was measured

	measureAt, sizeAt int64 // ticks
}

// measure turns the memory cap into a number of snapshots. The pages that a tick replaces cost nothing to count, so a state
// that has any is looked at on every tick.
func (s *Simulation[S, I]) measure() {
	pages := s.stateType.PageUse(s.live.State())
	if s.head.Tick >= s.sizeAt {
		s.measureSize()
	}
	s.edited = max(s.edited, pages.Edited)
	s.measureAt = s.sizeAt
	if s.stateType.HasPages() {
		s.measureAt = s.head.Tick + 1
	}
	s.stateSize = s.unpaged + pages.Encoded
	s.applyFootprint()
}

// measureAfresh is measure for a state that Init or a load has made, whose edits say nothing of the ticks to come.
func (s *Simulation[S, I]) measureAfresh() {
	s.measureSize()
	s.measureAt = s.head.Tick
	s.applyFootprint()
}

func (s *Simulation[S, I]) measureSize() {
	s.sizeAt = s.head.Tick + measureEvery
	s.stateSize = s.stateType.Size(s.live.State())
	s.unpaged = s.stateSize - s.stateType.PageUse(s.live.State()).Encoded
	s.edited = 0
}

func (s *Simulation[S, I]) applyFootprint() {
	if s.sparse == nil && s.sparseAbove > 0 && s.unpaged > s.sparseAbove {
		s.sparse = &sparse[S, I]{final: s.live, automatic: true}
	}
	edited := int64(s.edited)
	if s.sparse != nil {
		edited = min(edited*checkpointEvery, int64(s.stateSize-s.unpaged))
	}
	s.snapshots.SetLimit(s.maxMemory / max(s.unpaged+int(edited), 1))
}

// reserve makes the usual number of snapshots now, if making one runs Init, which is no work for a frame.
func (s *Simulation[S, I]) reserve(window int) {
	const besidesWindow = 3
	if !s.stateType.SelfSaving() {
		return
	}
	if s.sparse != nil {
		window = 0
	}
	s.snapshots.Reserve(s.live, window+besidesWindow)
}
