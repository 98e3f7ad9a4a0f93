package simtest

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/inspect"
	"github.com/isotick/isotick/kernel"
)

// passes goes from the least disturbance to the most, so that the first to fail is the closest to the cause.
func (t *trial[S, I]) passes() []pass {
	return []pass{
		{SecondMatch, t.secondMatch}, {Restore, t.loadOver}, {Scratch, t.zeroScratch}, {Restore, t.restore},
		{Rollback, t.rollBack}, {Repeat, t.repeat}, {Network, t.network},
	}
}

func (t *trial[S, I]) secondMatch() {
	inits := 1
	if t.index < 2 || t.shrinking && len(t.ticks) == 0 {
		inits = 48 // for a range over a map in Init
	}
	sim := t.restart(inits)
	var twin *kernel.Sim[S, I]
	t.checkSharing(sim, &twin)
	for n := range t.ticks {
		t.follow(sim)
		if n < 32 || n%8 == 0 || t.shrinking && n >= len(t.ticks)-16 {
			t.checkSharing(sim, &twin)
		}
	}
}

// restart is start several times over, with a look at the const data too.
func (t *trial[S, I]) restart(times int) (sim *kernel.Sim[S, I]) {
	for range times {
		sim = t.start()
		if t.sameConst(SecondMatch, sim.State()); t.hurried() {
			break
		}
	}
	return sim
}

// checkSharing fails if two live parts of the state overlap. Memory that is const, or that a twin match holds as well,
// is a read-only table until another check sees it written. Spare capacity is harmless until an append reaches it.
func (t *trial[S, I]) checkSharing(sim *kernel.Sim[S, I], twin **kernel.Sim[S, I]) {
	if t.AllowSharing || t.stateType.Plain() {
		return
	}
	t.charge(2)
	if len(inspect.Survey(sim.State(), false).Overlaps(false)) == 0 {
		return
	}
	tick, system := t.tick, t.system
	if *twin == nil {
		*twin = t.start()
	}
	for (*twin).Tick() < sim.Tick() {
		t.follow(*twin)
	}
	t.charge(100 + t.constants.Size/8)
	tables := slices.Concat(inspect.Survey((*twin).State(), false).Blocks, inspect.SurveyConst(sim.State(), false).Blocks)
	for _, o := range inspect.Survey(sim.State(), true).Overlaps(false) {
		if !inspect.Holds(tables, o.At) {
			if t.tick, t.system = tick, system; sim.Tick() > 0 {
				t.system = t.writers(o.B, o.A)
			}
			t.fail(Sharing, o.B, shares(o))
		}
	}
}

func shares(o inspect.Overlap) string {
	return fmt.Sprintf("%s shares memory with %s, and a restore parts them", o.B, cmp.Or(o.A, "a field of the state"))
}

func (t *trial[S, I]) zeroScratch() {
	if !t.hasScratch {
		return
	}
	sim, odds := t.start(), 1+7*(t.index%2)
	for range t.ticks {
		if t.shrinking || t.rand.IntN(odds) == 0 {
			t.stateType.ZeroScratch(sim.State())
		}
		t.follow(sim)
	}
}

func (t *trial[S, I]) restore() {
	sim, n := t.start(), len(t.ticks)
	for i := range n {
		if t.rand.IntN(n) < 12 || t.shrinking && i >= n-16 {
			t.tick, t.system = i, "LoadState"
			t.charge(initWork)
			data, err := sim.MarshalBinary()
			if err == nil {
				sim, err = kernel.Load(t.game, data)
			}
			if err != nil {
				t.fail(Restore, "", err.Error())
			}
			if !bytes.Equal(t.encode(sim.State()), t.want[i].state) {
				field, detail := t.difference(t.want[i].state, t.got.state)
				t.fail(Restore, field, detail)
			}
		}
		t.follow(sim)
	}
}

const maxDepth = 12

// rollBack runs ahead on guesses, as a session does, and then goes back.
func (t *trial[S, I]) rollBack() {
	sim, n := t.start(), len(t.ticks)
	ring := kernel.NewRing(sim, maxDepth+1)
	var ahead []tick[I]
	defer func() {
		if t.property == NoPanic && t.system != inPredict { // the guesses panicked, so they are the match to report
			t.ticks = slices.Concat(t.ticks[:t.tick+1-len(ahead)], ahead)
		}
	}()
	for i := range n {
		if t.rand.IntN(8) == 0 || t.shrinking && i >= n-16 {
			late := t.rand.Uint64()
			ahead = ahead[:0]
			for age := range min(1+t.rand.IntN(maxDepth), n-i) {
				if sim.Ended() {
					break
				}
				ring.Save()
				t.property, t.tick = NoPanic, i+age // these inputs are new
				ahead = append(ahead, t.ticks[i+age])
				ahead[age] = t.guess(sim, late, i, age)
				t.step(sim, ahead[age])
				t.property = Rollback
			}
			if err := ring.Restore(kernel.Tick(i)); err != nil {
				panic(stop{err})
			}
		}
		t.follow(sim)
	}
	t.system = ""
	t.checkConst(sim.State())
}

// guess returns tick from+age with predictions for the late seats, of which nothing has come since tick from.
func (t *trial[S, I]) guess(sim *kernel.Sim[S, I], late uint64, from, age int) tick[I] {
	k := t.ticks[from+age]
	k.inputs = slices.Clone(k.inputs)
	var before []byte
	if t.game.Predict != nil {
		before = bytes.Clone(t.encode(sim.State()))
	}
	for seat := range k.inputs {
		if (late&k.present)>>seat&1 == 0 {
			continue
		}
		var last I
		if from > 0 {
			last = t.ticks[from-1].inputs[seat]
		}
		if t.game.Predict != nil {
			t.tick, t.system = from+age, inPredict
			last = t.game.Predict(sim.State(), kernel.Seat(seat), t.received(last), age+1)
			t.unchanged(sim.State(), before)
		}
		k.inputs[seat] = last
	}
	return k
}

// manyRepeats misses a two-entry map, which keeps its order seven times in eight, once in 5,000 tries.
const manyRepeats = 64

// repeat runs each tick many times, each from a copy of an undisturbed match.
func (t *trial[S, I]) repeat() {
	live, work, n := t.start(), t.start(), len(t.ticks)
	extra := 2 + n/32
	for i := range n {
		repeats := t.repeats
		if t.hurried() {
			repeats = min(repeats, 2)
		}
		if t.shrinking && i == n-1 || !t.shrinking && extra > 0 && t.unusual(i) {
			repeats, extra = t.insist, extra-1
		}
		for range repeats {
			work.CopyFrom(live)
			t.follow(work)
		}
		t.follow(live)
	}
}

// unusual reports whether a tick changed a byte of the state that few ticks have: the sign of a rare branch.
func (t *trial[S, I]) unusual(tick int) (rare bool) {
	a, b := t.want[tick].state, t.want[tick+1].state
	for i := range min(len(a), len(b), len(t.changes)) {
		if a[i] != b[i] && t.changes[i] < 3 {
			t.changes[i]++
			rare = true
		}
	}
	return rare
}
