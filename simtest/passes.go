package simtest

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/proptest/inspect"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// passes goes from the least disturbance to the most, so that the first to fail is the closest to the cause.
func (t *testCase[S, I]) passes() []pass {
	return append(t.localPasses(), pass{Network, t.network}, pass{Network, t.hosted})
}

// localPasses are those that need no network.
func (t *testCase[S, I]) localPasses() []pass {
	return []pass{
		{SecondMatch, t.secondMatch},
		{Restore, t.loadOver},
		{Scratch, t.zeroScratch},
		{Restore, t.restore},
		{Rollback, t.rollBack},
		{Repeat, t.repeat},
		{Repeat, t.playOften},
	}
}

func (t *testCase[S, I]) secondMatch() {
	inits := 1
	if t.index < 2 || t.shrinking && len(t.ticks) == 0 {
		inits = t.rebuilds(48) // for a range over a map in Init
	}
	sim := t.restart(inits)
	var twin *kernel.Sim[S, I]
	t.checkSharing(sim, &twin)
	t.lookClosely()
	for n := range t.ticks {
		if compared := t.follow(sim); compared {
			t.checked(SecondMatch)
		}
		if t.sharingDue(n) {
			t.checkSharing(sim, &twin)
		}
	}
}

func (t *testCase[S, I]) sharingDue(tick int) bool {
	switch {
	case t.singledOut(tick):
		return true
	case t.sampled:
		return !t.shrinking && (tick%lookInterval == 0 || tick == len(t.ticks)-1)
	}
	return tick < 32 || tick%8 == 0
}

// restart calls start several times, and checks the const data each time.
func (t *testCase[S, I]) restart(times int) (sim *kernel.Sim[S, I]) {
	for range times {
		sim = t.start()
		t.sameConst(SecondMatch, sim.State())
		if t.shortOfTime() {
			break
		}
	}
	return sim
}

// checkSharing fails if two live parts of the state overlap. Memory that is const, or that a twin match holds as well,
// is a read-only table until another check sees it written. Spare capacity is harmless until an append reaches it.
func (t *testCase[S, I]) checkSharing(sim *kernel.Sim[S, I], twin **kernel.Sim[S, I]) {
	if t.AllowSharing || t.stateType.Plain() {
		return
	}
	t.charge(2)
	t.checked(Sharing)
	if len(inspect.Survey(sim.State(), false).Overlaps(false)) == 0 {
		return
	}
	tick, system := t.tick, t.system
	if *twin == nil {
		*twin = t.start()
	}
	t.followTo(*twin, t.next(sim))
	t.charge(100 + t.constants.Size/8)
	twinBlocks := inspect.Survey((*twin).State(), false).Blocks
	constBlocks := inspect.SurveyConst(sim.State(), false).Blocks
	tables := slices.Concat(twinBlocks, constBlocks)
	for _, o := range inspect.Survey(sim.State(), true).Overlaps(false) {
		if !inspect.Holds(tables, o.At) {
			t.tick, t.system = tick, system
			if t.next(sim) > 0 {
				t.system = t.writers(o.B, o.A)
			}
			t.fail(Sharing, o.B, shares(o))
		}
	}
}

func shares(o inspect.Overlap) string {
	return fmt.Sprintf("%s shares memory with %s, and a restore parts them", o.B, cmp.Or(o.A, "a field of the state"))
}

func (t *testCase[S, I]) zeroScratch() {
	if !t.stateType.HasScratch() {
		return
	}
	sim := t.start()
	t.lookClosely()
	// Half of the usual matches zero it on one tick in eight, to let something build up first.
	always := t.index%2 == 0 || t.shrinking || t.sampled
	for range t.ticks {
		zeroed := always || t.rand.IntN(8) == 0
		if zeroed {
			t.stateType.ZeroScratch(sim.State())
		}
		t.follow(sim)
		if zeroed {
			t.checked(Scratch)
		}
	}
}

// loads is about how often a match is saved and loaded at random.
const loads = 12

func (t *testCase[S, I]) restore() {
	sim := t.start()
	suspectLoads := t.rebuilds(math.MaxInt)
	for i := range t.ticks {
		drawn := t.draws(t.rebuilds(loads))
		suspect := t.singledOut(i) && (suspectLoads > 0 || t.shrinking)
		if suspect {
			suspectLoads--
		}
		if drawn || suspect || i == len(t.ticks)-1 {
			sim = t.reload(sim)
			t.disturbed(i)
			t.checked(Restore)
		}
		t.follow(sim)
	}
}

// reload returns a new simulation that is loaded from a snapshot of sim, and must be equal to it.
func (t *testCase[S, I]) reload(sim *kernel.Sim[S, I]) *kernel.Sim[S, I] {
	t.tick = t.next(sim)
	t.system = "LoadState"
	t.charge(initWork)
	t.chargeRebuild()
	var before stateBefore
	t.keepBefore(&before, sim.State())
	loaded, err := kernel.Load(t.game, t.snapshotOf(sim))
	if err != nil {
		t.fail(Restore, "", err.Error())
	}
	if field, detail := t.changeSince(&before, loaded.State()); detail != "" {
		t.fail(Restore, field, detail)
	}
	return loaded
}

func (t *testCase[S, I]) snapshotOf(sim *kernel.Sim[S, I]) []byte {
	data, err := sim.MarshalBinary()
	if err != nil {
		t.fail(Restore, "", err.Error())
	}
	return data
}

const maxDepth = 12

// rollBack runs ahead on guesses, as a session does, and then goes back.
func (t *testCase[S, I]) rollBack() {
	sim := t.start()
	t.watchPages(sim)
	n := len(t.ticks)
	ring := kernel.NewRing(sim, maxDepth+1)
	if t.sampled {
		ring = kernel.NewRing(sim, 1)
	}
	var ahead []tick[I]
	defer func() {
		if t.property == NoPanic && t.system != inPredict { // the guesses panicked, so they are the match to report
			t.ticks = slices.Concat(t.ticks[:t.tick+1-len(ahead)], ahead)
		}
	}()
	for i := range n {
		if t.rollbackDue(i) {
			late := seats.Random(t.match.Seats, t.rand.Uint64)
			if i == n-1 {
				late = seats.First(t.match.Seats) // so that even the shortest match calls Predict
			}
			ahead = ahead[:0]
			for age := range min(1+t.rand.IntN(maxDepth), n-i) {
				if sim.Ended() {
					break
				}
				if age == 0 || !t.sampled {
					ring.Save()
				}
				t.property = NoPanic // the forward run never had these inputs
				t.tick = i + age
				ahead = append(ahead, t.ticks[i+age])
				ahead[age] = t.guess(sim, late, i, age)
				t.step(sim, ahead[age])
				t.property = Rollback
			}
			if err := ring.Restore(kernel.Tick(t.first + i)); err != nil {
				panic(stop{err})
			}
			t.disturbed(i)
			t.tally.checked(Rollback, t.first+i, 1)
		}
		t.follow(sim)
		t.sweepPagesIfDue()
	}
	t.system = ""
	t.checkConst(sim.State())
}

func (t *testCase[S, I]) rollbackDue(tick int) bool {
	drawn := t.rand.IntN(8) == 0
	if drawn && t.sampled {
		drawn = t.draws(2 * t.samples())
	}
	return drawn || t.singledOut(tick) || tick == len(t.ticks)-1
}

// watchedGuesses is how many of a tick's calls of Predict are checked one by one. The rest are checked together, or the cost
// would grow with the seats times the state.
const watchedGuesses = 4

// guess returns tick from+age with predictions for the late seats, whose inputs have not arrived since tick from.
func (t *testCase[S, I]) guess(sim *kernel.Sim[S, I], late seats.Set, from, age int) tick[I] {
	k := t.ticks[from+age]
	k.inputs = slices.Clone(k.inputs)
	watched := t.game.Predict != nil && (age == 0 || !t.sampled)
	var before stateBefore
	defer before.frozen.Release()
	if watched {
		t.keepBefore(&before, sim.State())
	}
	guesses := 0
	for seat := range k.inputs {
		if !late.Has(seat) || !k.present.Has(seat) {
			continue
		}
		var last I
		if from > 0 {
			last = t.ticks[from-1].inputs[seat]
		}
		if t.game.Predict != nil {
			t.tick = from + age
			t.system = inPredict
			last = t.game.Predict(sim.State(), kernel.Seat(seat), t.received(last), age+1)
			t.checkFocus(sim.State())
		}
		guesses++
		if watched && guesses <= watchedGuesses {
			t.checkPredict(sim.State(), &before)
		}
		k.inputs[seat] = last
	}
	if watched && guesses > watchedGuesses {
		t.checkPredict(sim.State(), &before)
	}
	return k
}

func (t *testCase[S, I]) checkPredict(state *S, before *stateBefore) {
	if field, detail := t.changeSince(before, state); detail != "" {
		t.fail(ReadOnly, field, detail)
	}
	t.checked(ReadOnly)
}

// manyRepeats misses a two-entry map, which keeps its order seven times in eight, once in 5,000 tries.
const manyRepeats = 64

// repeat runs ticks many times, each from a copy of an undisturbed match.
func (t *testCase[S, I]) repeat() {
	live := t.start()
	work := t.start()
	for i := range t.ticks {
		repeats := t.repeatsOf(i)
		for range repeats {
			t.chargeLook()
			work.CopyFrom(live)
			t.check(work)
		}
		t.follow(live)
		if repeats > 0 {
			t.checked(Repeat)
		}
	}
}

func (t *testCase[S, I]) repeatsOf(tick int) int {
	repeats := t.repeats
	if t.shortOfTime() {
		repeats = min(repeats, 2)
	}
	switch {
	case t.suspects[tick]:
		return t.suspectRepeats
	case !t.sampled:
		return repeats
	case t.shrinking:
		return 0
	}
	// Every tick gets an equal share of the samples, and chance hands out the rest.
	share := t.samples() / len(t.ticks)
	if t.draws(t.samples() % len(t.ticks)) {
		share++
	}
	return min(share, repeats)
}
