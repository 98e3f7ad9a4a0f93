package resync

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/statediff"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

const (
	// reruns is how often a peer runs the bad tick again, one run an Update. Half of the runs are warm, which
	// means that the scratch fields are as play has left them.
	reruns = 8
	// LeadUp is how many ticks of inputs before the fault a capture shows.
	LeadUp = 60
)

// Collector gathers one peer's own side of a capture, in any topology. That side is the first.
type Collector struct {
	Evidence *capture.Contents

	match *match.Match
	self  peer.ID
	// copies are the snapshots that have yet to be written into the capture. A large one takes several Updates.
	copies []stateCopy
}

// stateCopy is a snapshot on its way into a field.
type stateCopy struct {
	from *snapshot.Frozen
	done []byte
	into *[]byte
}

// NewCollector begins the capture of a first bad tick that is from one tick to another.
func NewCollector(m *match.Match, port *link.Port, matchID uint64, from, last int64) *Collector {
	terms := &port.Terms
	from = min(max(from, m.Game.Oldest()), m.Confirmed())
	evidence := &capture.Contents{
		Game:     terms.Game,
		Version:  terms.Version,
		Mode:     terms.Mode,
		TickRate: int(terms.TickRate),
		MatchID:  matchID,
		Owners:   slices.Clone(m.Owners),
		Tick:     from,
		Last:     max(last, from),
	}
	evidence.StateSchema, evidence.InputSchema = m.Game.Describe()
	return &Collector{Evidence: evidence, match: m, self: port.Self}
}

// AddOwnHashes adds this peer's side, with its hashes. It comes before the other methods.
func (c *Collector) AddOwnHashes() {
	history := &c.match.History
	first := max(min(c.match.Game.Oldest(), c.Evidence.Tick-LeadUp), history.Oldest())
	own := capture.Side{Peer: c.self, Build: capture.ThisBuild(), First: first}
	for tick := first; tick <= history.Confirmed() && len(own.Points) < capture.MaxTicks; tick++ {
		own.Points = append(own.Points, history.At(tick))
	}
	// There is room for the other sides, so that adding one does not move this one while its state is being written.
	c.Evidence.Sides = append(make([]capture.Side, 0, 2+len(c.match.Members)), own)
	c.Evidence.AddConstWrites(own.Peer, c.match.Game.ConstWrites())
}

// Gather adds the inputs and the states around the bad tick, and reports whether that tick can be run again.
func (c *Collector) Gather() (canRerun bool) {
	c.gatherInputs()
	hasStateBefore := c.gatherStates()
	return hasStateBefore && c.Evidence.Sides[0].Inputs.Seats != nil
}

// GatherAnswer adds only what another peer's capture needs of this one, for a peer that must go on playing. It runs the bad
// tick again once, away from the live simulation. It returns the state after that tick, or nil, and keeps none in the capture.
func (c *Collector) GatherAnswer() *snapshot.Frozen {
	tick, own := c.Evidence.Tick, &c.Evidence.Sides[0]
	own.Inputs = c.match.Game.Inputs(tick)
	hasStateBefore, _ := c.match.Game.Holds(tick, c.match.History.At(tick).Hash) // If it cannot tell, there is no re-run.
	after := c.freezeExactly(tick + 1)
	if !hasStateBefore {
		return after
	}
	if run, ran := c.rerun(false); ran && after == nil && c.repeats(run) {
		after = c.freezeExactly(tick + 1)
	}
	return after
}

func (c *Collector) gatherInputs() {
	own := &c.Evidence.Sides[0]
	for tick := own.First; tick < own.End(); tick++ {
		inputs := c.match.Game.Inputs(tick)
		c.Evidence.Inputs = append(c.Evidence.Inputs, inputs)
		if tick == c.Evidence.Tick {
			own.Inputs = inputs
		}
	}
}

// gatherStates encodes the states around the bad tick, and reports whether the one just before it is among them.
func (c *Collector) gatherStates() bool {
	e := c.Evidence
	own := &e.Sides[0]
	oldest := c.match.Game.Oldest()
	agreed := min(max(e.Tick, oldest), own.End())
	if agreed > oldest {
		earliest, _ := c.freeze(oldest)
		c.copy(&e.Earliest, earliest)
	}
	frozen, agreedIsExact := c.freeze(agreed)
	c.copy(&e.Agreed, frozen)
	if _, confirmed := own.Point(e.Tick + 1); confirmed && e.Tick+1 >= oldest {
		c.copy(&own.State, c.freezeExactly(e.Tick+1))
	}
	return agreedIsExact && agreed == e.Tick
}

// freeze returns the state before a tick, or an earlier one, or nil.
func (c *Collector) freeze(tick int64) (frozen *snapshot.Frozen, exact bool) {
	frozen, exact, err := c.match.Game.Freeze(tick, c.match.History.At(tick).Hash)
	if err != nil {
		c.Evidence.Lack("peer %d could not save its state before tick %d: %v", c.self, tick, err)
		return nil, false
	}
	return frozen, exact
}

// freezeExactly returns the state before a tick, or nil.
func (c *Collector) freezeExactly(tick int64) *snapshot.Frozen {
	frozen, exact := c.freeze(tick)
	if frozen != nil && !exact {
		frozen.Release()
		return nil
	}
	return frozen
}

// copy writes a snapshot into a field: a small one now, and a large one in the calls of Copy.
func (c *Collector) copy(into *[]byte, frozen *snapshot.Frozen) {
	if frozen == nil {
		return
	}
	next := stateCopy{from: frozen, into: into}
	if done := next.work(); !done {
		c.copies = append(c.copies, next)
	}
}

func (s *stateCopy) work() (done bool) {
	size := s.from.Len()
	if s.done == nil {
		s.done = make([]byte, 0, size)
	}
	s.done = s.from.AppendRange(s.done, len(s.done), min(len(s.done)+statediff.Share(size), size))
	if len(s.done) < size {
		return false
	}
	*s.into = s.done
	s.from.Release()
	return true
}

// Copy does one Update's share of writing the snapshots into the capture, and reports whether there was anything to do.
func (c *Collector) Copy() (worked bool) {
	if len(c.copies) == 0 {
		return false
	}
	if done := c.copies[0].work(); done {
		c.copies = c.copies[1:]
	}
	return true
}

// CopyAll completes the snapshots at once, for a capture that cannot wait.
func (c *Collector) CopyAll() {
	for len(c.copies) > 0 {
		c.Copy()
	}
}

// Rerun runs the bad tick again on the machine where it went wrong, since it may not go wrong anywhere else. It reports
// whether the capture wants another run. Copy must have nothing to do.
func (c *Collector) Rerun() (more bool) {
	own := &c.Evidence.Sides[0]
	run, ran := c.rerun(len(own.Reruns) < reruns/2)
	// If the state after the tick was lost, this run may have given it again.
	if ran && len(own.State) == 0 && c.repeats(run) {
		c.copy(&own.State, c.freezeExactly(c.Evidence.Tick+1))
	}
	return ran && len(own.Reruns) < reruns
}

func (c *Collector) rerun(warm bool) (run capture.Rerun, ran bool) {
	run, err := c.match.Game.Rerun(c.Evidence.Tick, warm)
	if err != nil {
		return run, false
	}
	own := &c.Evidence.Sides[0]
	own.Reruns = append(own.Reruns, run)
	return run, true
}

// repeats reports whether a re-run came out as the tick did in play.
func (c *Collector) repeats(run capture.Rerun) bool {
	after, confirmed := c.Evidence.Sides[0].Point(c.Evidence.Tick + 1)
	return confirmed && run.Stages[len(run.Stages)-1].Hash == after.Hash
}

// Base returns the snapshot of this peer's that is likeliest to be like another's after the bad tick. It may be empty.
func (c *Collector) Base() []byte {
	if own := c.Evidence.Sides[0].State; len(own) > 0 {
		return own
	}
	return c.Evidence.Agreed
}
