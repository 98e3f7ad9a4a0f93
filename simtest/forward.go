package simtest

import (
	"fmt"

	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/kernel"
)

// otherPasses is about how many steps the passes take for each tick, besides the repeats.
const otherPasses = 8

// forward plays the match once. Nothing else steps meanwhile and the state is never copied, so caches are as cold, and
// memory as shared, as the game left them.
func (t *trial[S, I]) forward() {
	sim := t.begin()
	state := sim.State()
	t.encode(state)
	t.want = []outcome{t.got.clone()}
	t.checkInvariant(state, inInit)

	// A write to shared data may never happen again in this process, so it is looked for as closely as its size allows.
	t.recordConst(state)
	every, broke := t.constInterval(), ""
	closely := t.constants.Size > 0 && (every == 1 || t.shrinking)
	t.watch = func() {
		if closely {
			t.checkConst(state)
		}
		if t.traced && t.Invariant != nil {
			if t.holds(state) {
				broke = ""
			} else if broke == "" {
				broke = t.system
			}
		}
	}
	defer func() { t.watch = nil }()

	var work int64
	n := 0
	for ; !sim.Ended() && (n < len(t.ticks) || t.extend(state, work)); n++ {
		if n%64 == 0 {
			l := inspect.Survey(state, false)
			t.overhead = stepWork + blockWork*int64(len(l.Blocks)-1) + entryWork*int64(l.Entries)
		}
		t.step(sim, t.ticks[n])
		t.want = append(t.want, t.got.clone())
		t.checkInvariant(state, broke)
		if !closely && t.constants.Size > 0 && n%every == 0 {
			t.system = ""
			t.checkConst(state)
		}
		work += t.stepCost() * int64(t.repeats+otherPasses)
	}
	t.ticks, t.system = t.ticks[:n], ""
	t.checkConst(state)
}

func (t *trial[S, I]) begin() *kernel.Sim[S, I] {
	t.system = inInit
	if sim := t.first; sim != nil && t.match.Seed == t.Match.Seed {
		t.first = nil
		return sim
	}
	sim, err := kernel.New(t.game, t.match)
	if err != nil && t.match.Seed != t.Match.Seed { // a game may refuse a seed
		t.match.Seed = t.Match.Seed
		return t.begin()
	}
	if err != nil {
		t.fail(SecondMatch, "", fmt.Sprintf("it accepted this match before: %v", err))
	}
	return sim
}

// extend adds a tick to the script, if there is one and the plan has room.
func (t *trial[S, I]) extend(state *S, work int64) bool {
	n := len(t.ticks)
	if t.source == nil || n >= t.length || n >= minTicks && work > t.allowed {
		return false
	}
	t.tick, t.system = n, inBot
	t.charge(1 + t.match.Seats/2)
	k, ok := t.source(state, t.want[n].state)
	if ok {
		t.ticks = append(t.ticks, k)
	}
	if t.Bot != nil {
		t.unchanged(state, t.want[n].state)
	}
	return ok
}

func (t *trial[S, I]) checkInvariant(state *S, system string) {
	if t.Invariant == nil {
		return
	}
	t.system = "Invariant"
	if err := t.Invariant(state); err != nil {
		f := t.failure(Invariant, "", err.Error())
		f.System, f.Err = system, err
		panic(stop{f})
	}
	t.unchanged(state, t.want[len(t.want)-1].state)
}

// holds tries the invariant between two systems, where it need not even be able to run.
func (t *trial[S, I]) holds(state *S) (ok bool) {
	defer func() { _ = recover() }()
	return t.Invariant(state) == nil
}

func (t *trial[S, I]) recordConst(state *S) {
	if t.wantConst = t.stateType.ConstHash(state); t.constants == nil || t.constHash != t.wantConst {
		t.constants, t.constHash = inspect.SurveyConst(state, true), t.wantConst
		t.work += 500 * int64(t.constants.Size)
	}
}

func (t *trial[S, I]) checkConst(state *S) { t.sameConst(Const, state) }

// constInterval is how many ticks may pass between two looks at the const data.
func (t *trial[S, I]) constInterval() int { return 1 + t.constants.Size/64 }

func (t *trial[S, I]) sameConst(p Property, state *S) {
	if field, detail := t.constChange(state); detail != "" {
		t.fail(p, field, detail)
	}
}

// constChange describes a write to the const data. The detail is empty if there was none.
func (t *trial[S, I]) constChange(state *S) (field, detail string) {
	t.work += constWork * int64(t.constants.Size)
	if t.stateType.ConstHash(state) == t.wantConst {
		return "", ""
	}
	if path, was, now := t.constants.Change(inspect.SurveyConst(state, true)); path != "" {
		return path, fmt.Sprintf("the const value was %s and is %s", was, now)
	}
	return "", "the hash of the const data has changed"
}
