// Package crosscheck finds whether several recordings of one match tell the same story. It needs no game code, and holds
// one chunk of each at a time.
//
// Whatever several replays state is put to a vote. Those outside the largest group differ, and take no further part.
// If the largest groups are equal, their members are disputed, since nothing says which is right.
package crosscheck

import (
	"errors"
	"slices"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

var errAlone = errors.New("no other replay holds any of its ticks")

// Finding is what became of one replay.
type Finding struct {
	// Shared counts the ticks on which it agreed with another replay.
	Shared int64
	// Until ends the ticks for which it stands as a witness. They begin at its Start.
	Until kernel.Tick
	// Dropped says that the others dropped its player on tick Until, so that its few ticks from there on are void.
	Dropped bool
	// Superseded says that from tick Until on it holds a few ticks of a server that was lost, and that a successor played
	// other ticks in their place.
	Superseded bool
	// Difference is nil unless it departs from other replays.
	Difference *Difference
	// Err says why it could not be checked.
	Err error
}

// Topic is something that replays can differ on.
type Topic string

// The topics. Those from TopicStart on belong to a tick.
const (
	TopicGame     Topic = "game"
	TopicTypes    Topic = "types"
	TopicMatchID  Topic = "match ID"
	TopicSeats    Topic = "seats"
	TopicSeed     Topic = "seed"
	TopicOptions  Topic = "options"
	TopicOwners   Topic = "owners"
	TopicStart    Topic = "first state"
	TopicPresence Topic = "presence"
	TopicFresh    Topic = "new owners"
	TopicInput    Topic = "input"
	TopicHash     Topic = "hash"
	TopicEnding   Topic = "ending"
)

// Difference is the first point on which a replay departs from others.
type Difference struct {
	Topic Topic
	Tick  *kernel.Tick // nil for a topic of the whole match
	Seat  *int         // nil unless the topic is an input
	// Tied says that no group is larger than this replay's.
	Tied bool
	// Says is this replay's version, and OthersSay that of Others, the largest of the other groups. Both are one line.
	Says, OthersSay string
	Others          []int // indices of replays
}

// Span is a run of ticks that the same number of replays vouch for.
type Span struct {
	Start, End kernel.Tick
	Witnesses  int
}

// Report has a finding for each replay, in their order.
type Report struct {
	Findings []Finding
	Spans    []Span
}

// Compare checks replays against one another.
func Compare(all []*replays.Replay) Report {
	report := Report{Findings: make([]Finding, len(all))}
	var witnesses []*witness
	for i, replay := range all {
		w, err := newWitness(i, replay, &report.Findings[i])
		if err != nil {
			report.Findings[i] = Finding{Until: replay.Start(), Err: err}
			continue
		}
		defer w.stop()
		witnesses = append(witnesses, w)
	}
	compareTicks(compareSettings(witnesses))
	for _, w := range witnesses {
		if w.Shared == 0 && w.standing() {
			w.Err = errAlone
		}
	}
	report.Spans = spans(witnesses)
	return report
}

// spans divides the ticks from the first that any replay vouches for to the last.
func spans(witnesses []*witness) []Span {
	var edges []kernel.Tick
	for _, w := range witnesses {
		if w.Until > w.info.Start {
			edges = append(edges, w.info.Start, w.Until)
		}
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var list []Span
	for i := 1; i < len(edges); i++ {
		span := Span{Start: edges[i-1], End: edges[i]}
		covering := slices.DeleteFunc(slices.Clone(witnesses), func(w *witness) bool {
			return w.info.Start > span.Start || w.Until < span.End
		})
		span.Witnesses = recorders(covering)
		list = append(list, span)
	}
	return list
}
