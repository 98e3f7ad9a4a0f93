package simtest

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/isotick/isotick/kernel"
)

// Coverage is what a run tested.
type Coverage struct {
	Game      string
	Seed      uint64
	Matches   int         // that passed
	Ticks     int         // in those matches
	Furthest  kernel.Tick // the latest tick that one of them ran
	Ended     int         // matches that the game itself ended
	Sampled   int         // matches in which only some ticks got the costly checks
	Seats     int         // in the match that had the most
	NewOwners int         // times that a seat was fresh after tick 0

	Hosted     HostedCoverage
	Properties []PropertyCoverage
	Notes      []string // what else limited the run, such as the clock

	replicated bool // the run was a ReplicaSuite's
}

// HostedCoverage is the part of [Network] that was played under a server.
type HostedCoverage struct {
	Matches, Ticks int
	LateJoins      int // matches in which a late joiner took a seat
	Replaced       int // inputs that were not in time, for which the server played Game.Predict or the last one
	// Commands counts those that were played, and HandedBack those that expired or were still waiting at the end.
	Commands, HandedBack int
}

// PropertyCoverage is how far one property was tested.
type PropertyCoverage struct {
	Property Property
	Ticks    int         // on which it was checked
	Furthest kernel.Tick // the latest of them

	// If Ticks is 0, one of these says why.
	Moot    string // the game or the suite gives it nothing to test, as with Scratch and no scratch field
	Skipped string // it could have found a fault, and did not run

	CutShort string // why it ran on fewer ticks than were planned
}

// Of returns the coverage of one property.
func (c Coverage) Of(p Property) PropertyCoverage {
	for _, covered := range c.Properties {
		if covered.Property == p {
			return covered
		}
	}
	return PropertyCoverage{Property: p, Skipped: "the run did not begin"}
}

// String returns a summary, and a line for each property.
func (c Coverage) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "simtest: %s passed %d matches and %d ticks with seed %d; the furthest tick was %d",
		c.Game, c.Matches, c.Ticks, c.Seed, c.Furthest)
	fmt.Fprintf(&b, "\n  the game ended %d of the matches", c.Ended)
	if !c.replicated {
		fmt.Fprintf(&b, ", and %d had the costly checks on a sample of ticks", c.Sampled)
	}
	fmt.Fprintf(&b, "\n  the largest match had %d seats, and seats got a new owner %d times\n", c.Seats, c.NewOwners)
	if h := c.Hosted; !c.replicated {
		fmt.Fprintf(&b, "  %d hosted matches had %d ticks, %d late joins, %d replaced inputs, %d commands played and %d handed back\n",
			h.Matches, h.Ticks, h.LateJoins, h.Replaced, h.Commands, h.HandedBack)
	}
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, p := range c.Properties {
		_, _ = fmt.Fprintf(table, "  %s\t%s\n", p.Property, p.status()) // a strings.Builder does not fail
	}
	_ = table.Flush()
	for _, note := range c.Notes {
		fmt.Fprintf(&b, "  note: %s\n", note)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

func (p PropertyCoverage) status() string {
	switch {
	case p.Skipped != "":
		return "SKIPPED: " + p.Skipped
	case p.Moot != "":
		return "nothing to test: " + p.Moot
	case p.CutShort != "":
		return fmt.Sprintf("%d ticks, up to tick %d; CUT SHORT: %s", p.Ticks, p.Furthest, p.CutShort)
	}
	return fmt.Sprintf("%d ticks, up to tick %d", p.Ticks, p.Furthest)
}

// properties is the order of a report.
var properties = []Property{
	Repeat, SecondMatch, FreshProcess, Rollback, Restore, Scratch, Const, Sharing, OwnMemory, PlainData,
	PageWrites, ReadOnly, Network, NoPanic, Invariant,
}

// tally gathers the coverage of a run.
type tally struct {
	began                          time.Time
	matches, ticks, ended, sampled int
	furthest, seats, newOwners     int
	hosted                         HostedCoverage
	stopped                        bool // by the clock
	byProperty                     map[Property]*PropertyCoverage
	notes                          []string
}

func newTally() tally {
	t := tally{began: time.Now(), byProperty: map[Property]*PropertyCoverage{}}
	for _, p := range properties {
		t.byProperty[p] = &PropertyCoverage{Property: p}
	}
	return t
}

func (t *tally) addMatch(first, ticks int, ended, sampled bool) {
	t.matches++
	t.ticks += ticks
	t.furthest = max(t.furthest, first+ticks-1)
	if ended {
		t.ended++
	}
	if sampled {
		t.sampled++
	}
}

// checked counts some ticks on which a property held, of which last is the latest.
func (t *tally) checked(p Property, last, ticks int) {
	if ticks > 0 {
		covered := t.byProperty[p]
		covered.Ticks += ticks
		covered.Furthest = max(covered.Furthest, kernel.Tick(last))
	}
}

// skip gives the reason why a check did not run, or did not finish.
func (t *tally) skip(p Property, reason string) { t.byProperty[p].CutShort = reason }

func (t *tally) note(text string) {
	if !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

// checked counts the current tick for a property.
func (t *testCase[S, I]) checked(p Property) { t.tally.checked(p, t.first+t.tick, 1) }

func (c *checker[S, I]) coverage() Coverage {
	t := &c.tally
	report := Coverage{
		Game: c.game.Name, Seed: c.Seed, Matches: t.matches, Ticks: t.ticks, Furthest: kernel.Tick(t.furthest),
		Ended: t.ended, Sampled: t.sampled, Seats: t.seats, NewOwners: t.newOwners, Hosted: t.hosted, Notes: slices.Clone(t.notes),
	}
	if t.stopped {
		report.Notes = append(report.Notes, "the run was stopped by the clock; Suite.Runs has no time limit")
	}
	if t.matches > 0 && t.ended == t.matches {
		report.Notes = append(report.Notes, "the game ended every match; if real ones last longer, set Suite.Bot or Suite.Replay")
	}
	for _, p := range properties {
		covered := *t.byProperty[p]
		if covered.Ticks == 0 {
			covered.Moot = c.whyMoot(p)
			if covered.Moot == "" {
				covered.Skipped = c.whySkipped(covered)
			}
			covered.CutShort = ""
		}
		report.Properties = append(report.Properties, covered)
	}
	return report
}

func (c *checker[S, I]) whyMoot(p Property) string {
	switch {
	case p == Scratch && !c.stateType.HasScratch():
		return "the state has no scratch field"
	case p == Const && c.constants != nil && c.constants.Size == 0:
		return "the state has no const data"
	case p == Sharing && c.stateType.Plain():
		return "the state has no slice, map or pointer"
	case p == OwnMemory && !c.stateType.SelfSaving():
		return "no part of the state saves itself"
	case p == PlainData && !c.stateType.HasExports():
		return "no part of the state has a kernel.SavedAs"
	case p == PageWrites && c.stateType.PagedPath() == "":
		return "the state has no kernel.Paged"
	case p == ReadOnly && c.game.Predict == nil && c.Bot == nil && c.Invariant == nil:
		return "there is no Predict, bot or invariant"
	case p == Invariant && c.Invariant == nil:
		return "Suite.Invariant is not set"
	}
	return ""
}

func (c *checker[S, I]) whySkipped(p PropertyCoverage) string {
	switch {
	case p.CutShort != "":
		return p.CutShort
	case p.Property == Sharing && c.AllowSharing:
		return "Suite.AllowSharing is set"
	case p.Property == FreshProcess && c.SkipFreshProcess:
		return "Suite.SkipFreshProcess is set"
	}
	return "no match got as far as this check"
}
