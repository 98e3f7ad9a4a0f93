package simtest

import (
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/proptest/retest"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
)

// A cache that is filled once repeats its first answer for the life of a process, so every run in this one agrees. A
// fresh process therefore plays the matches in the opposite order, and some of them in parts, the last part first, as a
// player who joins late would. Its cache then has other first answers.
const (
	splitMatches = 4        // how many of the matches are played in parts
	mostParts    = 32       // of one match
	partsBytes   = 64 << 20 // for the snapshots of one match
	archiveTicks = 100_000  // in the matches that are kept for the fresh process, besides the longest
	archiveBytes = 32 << 20 // in their first states

	freshTime = timeLimit + overtime
)

// archive keeps a bounded share of a run's matches.
type archive[S, I any] struct {
	longest      *testCase[S, I]
	others       []*testCase[S, I]
	ticks, bytes int // in others
}

func (a *archive[S, I]) add(t *testCase[S, I]) {
	if a.longest == nil || len(t.ticks) > len(a.longest.ticks) {
		a.longest, t = t, a.longest
	}
	if t == nil {
		return
	}
	ticks := a.ticks + minTicks + len(t.ticks)*crowding(t.match.Seats)
	bytes := a.bytes + len(t.saved) + len(t.want.at(0).state)
	if ticks <= archiveTicks && bytes <= archiveBytes {
		a.others = append(a.others, t)
		a.ticks, a.bytes = ticks, bytes
	}
}

// newestFirst returns the longest match, which reaches the most, and then the others.
func (a *archive[S, I]) newestFirst() []*testCase[S, I] {
	matches := append(slices.Clone(a.others), a.longest)
	slices.Reverse(matches)
	return matches
}

// part is a stretch of a match, as the fresh process gets it.
type part struct {
	Number   int // of the match
	First    int // the entry of the match's history that it starts from
	Match    kernel.Match
	Snapshot []byte   // nil to start from Init
	Ticks    [][]byte // as appendTick writes them
	Want     []digest // at the start, and after each tick
}

// verdict is the fresh process's answer.
type verdict struct {
	Agrees        bool
	Number, First int    // of the part that differs
	Entry         int    // of the match's history
	State         []byte // that it had there
	SameEffects   bool
	Stages        []capture.Stage // of the tick before Entry
	Trouble       string          // why it has no state: a panic, or a refusal to start
}

// inFreshProcess has a new process repeat some matches, and returns the first that fails. If no process answers, it
// leaves the reason in the coverage.
func (c *checker[S, I]) inFreshProcess(matches []*testCase[S, I]) (*testCase[S, I], error) {
	var faulty *testCase[S, I]
	var fault error
	limit := freshTime + 2*time.Since(c.tally.began)
	verdicts, err := retest.Ask[verdict](c.call, limit, func(e *gob.Encoder) error {
		for number, t := range matches {
			split := number == 0 || number > len(matches)-splitMatches
			fault = t.runPass(pass{SecondMatch, func() { t.sendParts(e, number, split) }})
			if fault != nil {
				faulty = t
				return fault
			}
		}
		return nil
	})
	_, gameAtFault := errors.AsType[*Failure](fault)
	switch {
	case gameAtFault:
		return faulty, fault
	case err != nil:
		c.tally.skip(FreshProcess, err.Error())
	case slices.ContainsFunc(verdicts, func(v verdict) bool { return v.Agrees }):
		for _, t := range matches {
			c.tally.checked(FreshProcess, t.first+len(t.ticks)-1, len(t.ticks))
		}
	case len(verdicts) <= c.call.Earlier:
		// The answers may all be from other games that the same line tests.
		c.tally.skip(FreshProcess, "this line has run several suites, and the new process did not reach them all; "+
			"give each a subtest, and use -count=1")
	default:
		v := likeliest(verdicts)
		return matches[v.Number], matches[v.Number].explainVerdict(v)
	}
	return nil, nil
}

// likeliest returns the verdict that agreed for longest, since the others are from other games.
func likeliest(verdicts []verdict) verdict {
	return slices.MaxFunc(verdicts, func(a, b verdict) int {
		return slices.Compare([]int{a.Number, -a.First, a.Entry}, []int{b.Number, -b.First, b.Entry})
	})
}

// sendParts plays the match again for the snapshots that its parts start from, and sends the last part first.
func (t *testCase[S, I]) sendParts(e *gob.Encoder, number int, split bool) {
	defer t.release()
	n := len(t.ticks)
	parts := []part{{Snapshot: t.saved}}
	if split && n > 1 {
		count := min(max(partsBytes/max(t.size, 1), 2), mostParts, n)
		sim := t.start()
		for i := 1; i < count; i++ {
			first := i * n / count
			t.followTo(sim, first-1)
			t.check(sim)
			parts = append(parts, part{First: first, Snapshot: t.snapshotOf(sim)})
		}
	}
	end := n
	for _, p := range slices.Backward(parts) {
		p.Number, p.Match, p.Want = number, t.match, t.want.digests[p.First:end+1]
		for _, k := range t.ticks[p.First:end] {
			p.Ticks = append(p.Ticks, t.appendTick(nil, k))
		}
		if err := e.Encode(p); err != nil {
			panic(stop{err})
		}
		end = p.First
	}
}

// appendTick appends the seats that are present, those that are fresh, and the input of each present seat with its length.
func (c *checker[S, I]) appendTick(b []byte, k tick[I]) []byte {
	b = k.fresh.Append(k.present.Append(b))
	var encoded []byte
	for seat := range k.present.All() {
		encoded = c.inputType.Append(encoded[:0], &k.inputs[seat])
		b = wire.AppendBytes(b, encoded)
	}
	return b
}

// explainVerdict turns a difference into a failure.
func (t *testCase[S, I]) explainVerdict(v verdict) error {
	// The load that began the part may be at fault, and then it is so in this process too.
	if v.First > 0 && !t.shrinking {
		err := t.runPass(pass{Restore, func() {
			sim := t.reload(t.reach(v.First))
			t.close = span{0, len(t.ticks)}
			t.followTo(sim, v.Entry)
		}})
		if err != nil {
			return err
		}
	}
	return t.guard(func() {
		t.position = position{property: FreshProcess, tick: max(v.Entry-1, 0)}
		if v.Entry == v.First {
			t.system = inInit
		}
		f := t.failure(FreshProcess, "", v.Trouble)
		if v.Trouble == "" {
			f.Field, f.Detail = t.differenceFrom(v.Entry, v.State)
		}
		if v.Trouble == "" && f.Field == "" && !v.SameEffects {
			f.Detail = "the events or the end of the match differ"
		}
		if v.Entry > v.First {
			attempt(func() { t.blameSystem(f, v.Stages) })
		}
		if f.Property == FreshProcess {
			f.Detail += fmt.Sprintf("\nin a process that played from tick %d on", t.first+v.First)
		}
		panic(stop{f})
	})
}

// blameSystem names the system after which the fresh process differs, unless the tick varies in this process too.
func (t *testCase[S, I]) blameSystem(f *Failure, theirs []capture.Stage) {
	t.recall(t.tick) // before tracing begins
	t.traced = true
	ours, varies := t.rerun(f)
	if !varies {
		f.System = divergence(ours.stages, theirs)
	}
}
