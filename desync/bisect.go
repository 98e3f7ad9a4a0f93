package desync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/digits"
	"github.com/isotick/isotick/internal/evidence"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Bisect explains a capture. It runs the first bad tick many times, from fresh loads of the last agreed snapshot and
// with scratch fields as play leaves them, and compares the results with the peers'. It refuses a capture of another
// game or version. A panic in the game is noted in the report.
func Bisect[S, I any](g kernel.Game[S, I], c *Capture) (*Report, error) {
	t, err := open(c)
	if err != nil {
		return nil, err
	}
	if t.Game != g.Name || t.Version != g.Version {
		return nil, fmt.Errorf("desync: the capture is of %.255q version %.255q and this is %q version %q; bisect it with the version that made it",
			t.Game, t.Version, g.Name, g.Version)
	}
	l, err := newLab(g, t)
	if errors.As(err, new(lackError)) {
		t.note("there was no re-run here: %v", err)
		return t.conclude(nil)
	} else if err != nil {
		return nil, err
	}
	if t.here, err = l.probe(); err != nil {
		return nil, err
	}
	return t.conclude(l.writers)
}

// Inspect is Bisect without the game's code. It reads the fields by the schema in the capture, and has only the
// re-runs that the peers made themselves, so more faults are of an Unknown kind.
func (c *Capture) Inspect() (*Report, error) {
	t, err := open(c)
	if err != nil {
		return nil, err
	}
	return t.conclude(nil)
}

// Fields returns the first MaxFields places where the peers' states differ. It needs no game code.
func (c *Capture) Fields() ([]Diff, error) {
	r, err := c.Inspect()
	if err != nil {
		return nil, err
	}
	return r.Fields, nil
}

// trial weighs a case, with what re-runs here add to it.
type trial struct {
	*evidence.Case
	sides                    []*evidence.Side // in order of ID
	stateSchema, inputSchema *schema.Description
	here                     findings
	leftover                 string // what play may leave in a state, that a snapshot lacks
	outsideStep              bool   // no run of the step gives the bad result, so no system is a candidate
	report                   *Report
}

func open(c *Capture) (t *trial, err error) {
	if c == nil || len(evidence.Of(c).Sides) == 0 {
		return nil, errEmpty
	}
	t = &trial{Case: evidence.Of(c), leftover: leftover(true, true)}
	if t.stateSchema, err = schema.ParseDescription(t.StateSchema); err != nil {
		return nil, fmt.Errorf("desync: the capture's state: %w", err)
	}
	if t.inputSchema, err = schema.ParseDescription(t.InputSchema); err != nil {
		return nil, fmt.Errorf("desync: the capture's input: %w", err)
	}
	for i := range t.Sides {
		t.sides = append(t.sides, &t.Sides[i])
	}
	slices.SortStableFunc(t.sides, func(a, b *evidence.Side) int { return cmp.Compare(a.Peer, b.Peer) })
	// Lists are empty rather than nil, so that JSON has no nulls.
	t.report = &Report{
		Game: t.Game, Version: t.Version, Tick: c.Tick(), LatestTick: max(c.Tick(), kernel.Tick(t.Last)), FieldsTick: c.Tick(), Lacks: append([]string{}, t.Lacks...),
		Fields: []Diff{}, Inputs: []Diff{}, Systems: []string{}, Suspects: []peer.ID{}, Notes: []string{},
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

func (t *trial) note(format string, args ...any) {
	t.report.Notes = append(t.report.Notes, fmt.Sprintf(format, args...))
}

// result returns the hash that a side recorded after the tick.
func (t *trial) result(s *evidence.Side) (uint64, bool) {
	p, ok := s.Point(t.Tick + 1)
	return p.Hash, ok
}

// gives reports whether a run ended as a side did.
func (t *trial) gives(r run, s *evidence.Side) bool {
	hash, ok := t.result(s)
	return ok && r.panicked == "" && t.Cut(r.hash()) == hash
}

// split groups the peers that have a point before a tick by one of its hashes.
func (t *trial) split(tick int64, by func(verify.Point) uint64) (groups [][]peer.ID) {
	index := map[uint64]int{}
	for _, s := range t.sides {
		if p, ok := s.Point(tick); ok {
			if _, seen := index[by(p)]; !seen {
				index[by(p)], groups = len(groups), append(groups, nil)
			}
			groups[index[by(p)]] = append(groups[index[by(p)]], s.Peer)
		}
	}
	return groups
}

func byState(p verify.Point) uint64  { return p.Hash }
func byInputs(p verify.Point) uint64 { return p.Chains.Inputs }

// minority returns all who are outside a strict majority, if there is one.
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

// conclude completes the report. writers, if there is a game, fills in the systems of each field and returns all their
// names in the order of the step.
func (t *trial) conclude(writers func([]Diff) []string) (*Report, error) {
	r := t.report
	var states []held
	for _, s := range t.sides {
		if len(s.State) > 0 {
			states = append(states, held{s.Peer, s.State})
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
	if err := t.judge(); err != nil {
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

// compareReproduced stands in for lacking states with those of re-runs that came out the same.
func (t *trial) compareReproduced() error {
	var states []held
	var replaced []peer.ID
	for _, s := range t.sides {
		if i := slices.IndexFunc(t.here.runs, func(r run) bool { return r.state != nil && t.gives(r, s) }); i >= 0 {
			states, replaced = append(states, held{s.Peer, t.here.runs[i].state}), append(replaced, s.Peer)
		} else if len(s.State) > 0 {
			states = append(states, held{s.Peer, s.State})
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
