package resync

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/format/capture"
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
	c.Evidence.Sides = []capture.Side{own}
	c.Evidence.AddConstWrites(own.Peer, c.match.Game.ConstWrites())
}

// Gather adds the inputs and the states around the bad tick, and reports whether that tick can be run again.
func (c *Collector) Gather() (canRerun bool) {
	c.gatherInputs()
	hasStateBefore := c.gatherStates()
	return hasStateBefore && c.Evidence.Sides[0].Inputs.Seats != nil
}

// GatherAnswer adds only what another peer's capture needs of this one, for a peer that must go on playing. It runs the bad
// tick again once, away from the live simulation.
func (c *Collector) GatherAnswer() {
	tick, own := c.Evidence.Tick, &c.Evidence.Sides[0]
	own.Inputs = c.match.Game.Inputs(tick)
	_, hasStateBefore := c.encode(tick)
	if state, exact := c.encode(tick + 1); exact {
		own.State = state
	}
	if hasStateBefore {
		c.rerun(false)
	}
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
		e.Earliest, _ = c.encode(oldest)
	}
	var agreedIsExact bool
	e.Agreed, agreedIsExact = c.encode(agreed)
	if _, confirmed := own.Point(e.Tick + 1); confirmed && e.Tick+1 >= oldest {
		if state, exact := c.encode(e.Tick + 1); exact {
			own.State = state
		}
	}
	return agreedIsExact && agreed == e.Tick
}

func (c *Collector) encode(tick int64) (snapshot []byte, exact bool) {
	snapshot, exact, err := c.match.Game.Encode(tick, c.match.History.At(tick).Hash)
	if err != nil {
		c.Evidence.Lack("peer %d could not save its state before tick %d: %v", c.self, tick, err)
	}
	return snapshot, exact && err == nil
}

// Rerun runs the bad tick again on the machine where it went wrong, since it may not go wrong anywhere else. It reports
// whether the capture wants another run.
func (c *Collector) Rerun() (more bool) {
	own := &c.Evidence.Sides[0]
	ran := c.rerun(len(own.Reruns) < reruns/2)
	return ran && len(own.Reruns) < reruns
}

func (c *Collector) rerun(warm bool) bool {
	run, err := c.match.Game.Rerun(c.Evidence.Tick, warm)
	if err != nil {
		return false
	}
	own := &c.Evidence.Sides[0]
	own.Reruns = append(own.Reruns, run)
	c.recoverState(run)
	return true
}

// recoverState takes the state after the bad tick from a re-run, if that state was lost and the re-run gave it again.
func (c *Collector) recoverState(run capture.Rerun) {
	own := &c.Evidence.Sides[0]
	after, confirmed := own.Point(c.Evidence.Tick + 1)
	if len(own.State) > 0 || !confirmed || run.Stages[len(run.Stages)-1].Hash != after.Hash {
		return
	}
	if state, exact := c.encode(c.Evidence.Tick + 1); exact {
		own.State = state
	}
}
