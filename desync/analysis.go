package desync

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/report/digits"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// analysis builds a report from a capture, and from the re-runs made on this machine.
type analysis struct {
	*capture.Contents
	sides                    []*capture.Side // in order of ID
	stateSchema, inputSchema *schema.Description
	here                     probeResult
	elsewhere                probeResult // from the other ticks of the capture
	leveled                  []peerValue // the peers' states, run on to one tick; nil unless some are from later than the bad tick
	selfSaving               bool        // the state is known to hold a type that saves itself
	leftover                 string      // names what a played state can hold that its snapshot does not
	outsideStep              bool        // the cause is not in the step, so no system is a candidate
	blamesConst              bool        // the finding is a write to const data
	blamesStale              bool        // the finding is a stale write to a kernel.Paged
	anyStart                 bool        // the tick may be run from a state that does not have the recorded hash
	report                   *Report
}

func newAnalysis(c *Capture) (t *analysis, err error) {
	if c == nil || len(capture.Of(c).Sides) == 0 {
		return nil, errEmpty
	}
	t = &analysis{Contents: capture.Of(c), leftover: leftover(true, true)}
	t.stateSchema, err = schema.ParseDescription(t.StateSchema)
	if err != nil {
		return nil, fmt.Errorf("desync: the capture's state: %w", err)
	}
	t.inputSchema, err = schema.ParseDescription(t.InputSchema)
	if err != nil {
		return nil, fmt.Errorf("desync: the capture's input: %w", err)
	}
	for i := range t.Sides {
		t.sides = append(t.sides, &t.Sides[i])
	}
	slices.SortStableFunc(t.sides, func(a, b *capture.Side) int { return cmp.Compare(a.Peer, b.Peer) })
	// Lists are empty rather than nil, so that JSON has no nulls.
	t.report = &Report{
		Game:       t.Game,
		Version:    t.Version,
		Tick:       c.Tick(),
		LatestTick: max(c.Tick(), kernel.Tick(t.Last)),
		FieldsTick: c.Tick(),
		Lacks:      append([]string{}, t.Lacks...),
		Fields:     []Diff{},
		Inputs:     []Diff{},
		Systems:    []string{},
		Suspects:   []peer.ID{},
		Notes:      []string{},
	}
	for _, s := range t.sides {
		p := Peer{ID: s.Peer, Go: s.Build.Go, Platform: s.Build.Platform, Program: s.Build.Program}
		if hash, ok := t.result(s); ok && t.Short {
			p.Hash = fmt.Sprintf("%04x", hash)
		} else if ok {
			p.Hash = fmt.Sprintf("%016x", hash)
		}
		t.report.Peers = append(t.report.Peers, p)
	}
	return t, nil
}

func (t *analysis) note(format string, args ...any) {
	t.report.Notes = append(t.report.Notes, fmt.Sprintf(format, args...))
}

// result returns the hash that a side recorded after the tick.
func (t *analysis) result(s *capture.Side) (uint64, bool) {
	p, ok := s.Point(t.Tick + 1)
	return p.Hash, ok
}

// reproduces reports whether a run ended with the hash that a side recorded.
func (t *analysis) reproduces(r run, s *capture.Side) bool {
	hash, ok := t.result(s)
	return ok && r.panicked == "" && t.Cut(r.hash()) == hash
}

// split groups the peers by one of the hashes that they recorded before a tick. A peer with no record is left out.
func (t *analysis) split(tick int64, by func(hashchain.Point) uint64) (groups [][]peer.ID) {
	index := map[uint64]int{}
	for _, s := range t.sides {
		p, ok := s.Point(tick)
		if !ok {
			continue
		}
		hash := by(p)
		if _, seen := index[hash]; !seen {
			index[hash] = len(groups)
			groups = append(groups, nil)
		}
		i := index[hash]
		groups[i] = append(groups[i], s.Peer)
	}
	return groups
}

func byState(p hashchain.Point) uint64 { return p.Hash }

func byInputs(p hashchain.Point) uint64 { return p.Chains.Inputs }

// minority returns the peers outside the strict majority, or nil if no group is one.
func minority(groups [][]peer.ID) []peer.ID {
	all := slices.Concat(groups...)
	for _, g := range groups {
		if 2*len(g) > len(all) {
			slices.Sort(all)
			return slices.DeleteFunc(all, func(id peer.ID) bool { return slices.Contains(g, id) })
		}
	}
	return nil
}

// conclude completes the report. writers is nil without the game's code. Otherwise it fills in the systems of each
// field, and returns all their names in the order of the step.
func (t *analysis) conclude(writers func([]Diff) []string) (*Report, error) {
	r := t.report
	var states []peerValue
	for _, s := range t.sides {
		if len(s.State) > 0 {
			states = append(states, peerValue{s.Peer, s.State})
		}
	}
	if err := t.compareStates(states); err != nil {
		return nil, err
	}
	if len(r.Fields) == 0 || r.FieldsTick != r.Tick {
		if err := t.compareReproduced(); err != nil {
			return nil, err
		}
	}
	if len(r.Fields) == 0 && len(t.leveled) > 1 {
		if err := t.compareStates(t.leveled); err != nil {
			return nil, err
		}
		t.note("the peers' states were from different ticks, so the earlier ones were run on here")
	}
	if err := t.classify(); err != nil {
		return nil, err
	}
	var order []string
	if r.FieldsTick > r.Tick {
		t.note("the fields are from after tick %s, so they may show what the fault led to", digits.Group(r.FieldsTick))
	}
	if writers != nil && !t.outsideStep {
		order = writers(r.Fields)
	}
	t.blame(order)
	return r, nil
}

// compareReproduced compares the states again, using for each peer the state of a re-run that gave its recorded hash.
func (t *analysis) compareReproduced() error {
	var states []peerValue
	var replaced []peer.ID
	for _, s := range t.sides {
		i := slices.IndexFunc(t.here.runs, func(r run) bool { return r.state != nil && t.reproduces(r, s) })
		if i >= 0 {
			states = append(states, peerValue{s.Peer, t.here.runs[i].state})
			replaced = append(replaced, s.Peer)
		} else if len(s.State) > 0 {
			states = append(states, peerValue{s.Peer, s.State})
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	err := t.compareStates(states)
	if len(t.report.Fields) > 0 && t.report.FieldsTick == t.report.Tick {
		t.note("the values of %s are from re-runs here that gave the recorded hashes", peers(replaced))
	}
	return err
}
