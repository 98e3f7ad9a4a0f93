package simtest

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
)

// shrinker looks for a simpler script that fails the same property. gopter's own shrinking has no budget, and takes
// more than 100,000 runs for a list of 30.
type shrinker[S, I any] struct {
	*testCase[S, I]
	best      script[I]
	failure   *Failure
	idleHash  uint64 // of the zero input
	processes int    // that were started to try a script
}

// The limits on shrinking where each try is slow.
const (
	slowShrinkTime = 5 * time.Second
	mostProcesses  = 100
)

// report shrinks a failure, saves it and fills in its facts.
func (t *testCase[S, I]) report(f *Failure) *Failure {
	s := &shrinker[S, I]{testCase: t, idleHash: t.inputType.Hash(new(I))}
	s.accept(t.script, f)
	limit := cmp.Or(t.ShrinkTime, time.Second)
	if t.sampled || f.Property == FreshProcess {
		limit = cmp.Or(t.ShrinkTime, slowShrinkTime)
	}
	t.deadline = time.Now().Add(limit)
	if limit > 0 {
		s.shrink()
	}
	t.deadline = time.Now().Add(timeLimit)
	if f.Property != FreshProcess { // the other process is not traced
		s.try(s.best, true)
	}
	f = s.failure
	f.game = t.game.Name
	f.Seed = t.Seed
	f.Match = s.best.match
	f.Inputs = t.describe(s.best)
	f.Tick += kernel.Tick(t.first)
	f.Start = kernel.Tick(t.first)
	f.from = t.from
	f.soak = t.soak
	t.keepingTemplates(s.best, func() { f.Replay, f.saveErr = t.save(s.best) })
	return f
}

func (s *shrinker[S, I]) accept(c script[I], f *Failure) {
	n := int(f.Tick) + 1
	if f.System == inInit {
		n = 0
	}
	c.ticks = c.ticks[:min(n, len(c.ticks))]
	s.best = c
	s.failure = f
}

// try keeps a script if it still fails.
func (s *shrinker[S, I]) try(c script[I], traced bool) bool {
	if time.Now().After(s.deadline) {
		return false
	}
	t := s.newTestCase(c, plan{index: max(s.index, 2), repeats: 1, allowed: totalWork / 8})
	if s.sampled {
		t.allowed = totalWork / 256
	}
	t.shrinking = true
	t.traced = traced
	t.hosting = s.failure.hosting
	if s.failure.Property == Repeat {
		t.suspectRepeats *= 2 // a miss here would leave the match longer than it need be
	}
	f, failed := errors.AsType[*Failure](s.runLike(t))
	if !failed || f.Property != s.failure.Property {
		return false
	}
	// A hosted match gives back what its server played, which need not be simpler.
	if t.hosting != nil && (f.hosting == nil || !s.simpler(t.ticks, f)) {
		return false
	}
	// A panic on predicted inputs puts back inputs that the edit removed, so it is progress only on an earlier tick.
	guessed := f.Property == NoPanic && f.System != inPredict && t.hosting == nil && len(t.want.digests) > len(c.ticks)
	if guessed && f.Tick >= s.failure.Tick {
		return false
	}
	s.accept(t.script, f)
	return true
}

// simpler reports whether ticks fail sooner than the best script, or as soon with fewer inputs.
func (s *shrinker[S, I]) simpler(ticks []tick[I], f *Failure) bool {
	if f.Tick != s.failure.Tick {
		return f.Tick < s.failure.Tick
	}
	return s.countInputs(ticks[:min(int(f.Tick)+1, len(ticks))]) < s.countInputs(s.best.ticks)
}

func (s *shrinker[S, I]) countInputs(ticks []tick[I]) (count int) {
	for _, k := range ticks {
		for seat := range k.present.All() {
			if !s.isIdle(&k.inputs[seat]) {
				count++
			}
		}
	}
	return count
}

func (s *shrinker[S, I]) isIdle(in *I) bool { return s.inputType.Hash(in) == s.idleHash }

// runLike runs a test case as far as the check that found the failure.
func (s *shrinker[S, I]) runLike(t *testCase[S, I]) error {
	switch {
	case t.hosting != nil:
		return t.run(pass{Network, t.hosted})
	case s.failure.Property == Network:
		return t.run(t.passes()...)
	case s.failure.Property == FreshProcess:
		s.processes++
		if s.processes > mostProcesses {
			s.deadline = time.Now()
			return errLate
		}
		t.allowed = math.MaxInt64 // the other process needs the hash of every tick
		if err := t.run(); err != nil {
			return err
		}
		_, err := t.inFreshProcess([]*testCase[S, I]{t})
		return err
	}
	return t.run(t.localPasses()...)
}

// edit simplifies a stretch of ticks. It returns all of them in a new slice, or nil for no change, and writes to no input.
type edit[I any] func(ticks []tick[I], stretch span) []tick[I]

func (s *shrinker[S, I]) shrink() {
	// A fault on a late tick leaves time for few tries, and seldom needs what came long before.
	for _, keep := range []int{0, 1, 16} {
		early := span{0, len(s.best.ticks) - keep}
		if stillFails := s.tryEdit(s.makeIdle(span{0, s.best.match.Seats}), early); stillFails {
			break
		}
	}
	s.dropSeats()
	remove := func(ticks []tick[I], stretch span) []tick[I] {
		return slices.Concat(ticks[:stretch.first], ticks[stretch.end:])
	}
	for progress := true; progress; {
		// A hosted match takes its own time, however short the script.
		progress = s.failure.hosting == nil && s.sweep(remove)
		for _, editOf := range []func(group span) edit[I]{s.makeIdle, s.keepOwners} {
			simplified := s.simplifySeats(editOf, span{0, s.best.match.Seats})
			progress = progress || simplified
		}
	}
}

// dropSeats looks for the fewest seats that still fail, in a match that had as many as the game takes.
func (s *shrinker[S, I]) dropSeats() {
	if !s.full {
		return
	}
	passing := s.Match.Seats - 1
	for count := s.Match.Seats; count > passing && count < s.best.match.Seats; count = (passing + s.best.match.Seats) / 2 {
		c := s.best
		c.match.Seats = count
		c.ticks = slices.Clone(c.ticks)
		kept := seats.First(count)
		for i, k := range c.ticks {
			present := cmp.Or(k.present.Intersection(kept), kept)
			c.ticks[i] = tick[I]{inputs: k.inputs[:count], present: present, fresh: k.fresh}
		}
		c.markFirstOwners()
		stillFails := !s.initRefuses(c.match, count) && s.try(c, false)
		if !stillFails {
			passing = count
		}
	}
}

// simplifySeats edits a group of seats wherever the fault allows. It goes by halves, since few of many seats matter.
func (s *shrinker[S, I]) simplifySeats(editOf func(group span) edit[I], group span) (progress bool) {
	if group.end-group.first == 1 {
		return s.sweep(editOf(group))
	}
	c, changes := s.edited(editOf(group), span{0, len(s.best.ticks)})
	if !changes || time.Now().After(s.deadline) {
		return false
	}
	if stillFails := s.try(c, false); stillFails {
		return true
	}
	middle := (group.first + group.end) / 2
	lower := s.simplifySeats(editOf, span{group.first, middle})
	upper := s.simplifySeats(editOf, span{middle, group.end})
	return lower || upper
}

// sweep tries an edit on ever smaller stretches.
func (s *shrinker[S, I]) sweep(e edit[I]) (progress bool) {
	for size := len(s.best.ticks); size > 0; size /= 2 {
		for from := 0; from < len(s.best.ticks) && time.Now().Before(s.deadline); {
			before := len(s.best.ticks)
			stillFails := s.tryEdit(e, span{from, min(from+size, before)})
			progress = progress || stillFails
			if len(s.best.ticks) == before {
				from += size
			}
		}
	}
	return progress
}

func (s *shrinker[S, I]) tryEdit(e edit[I], stretch span) (stillFails bool) {
	c, changes := s.edited(e, stretch)
	return changes && s.try(c, false)
}

// edited returns the best script after an edit, and whether that is another script.
func (s *shrinker[S, I]) edited(e edit[I], stretch span) (c script[I], changes bool) {
	c = s.best
	c.ticks = e(c.ticks, stretch)
	if c.ticks == nil {
		return c, false
	}
	c.markFirstOwners()
	same := func(a, b tick[I]) bool {
		return &a.inputs[0] == &b.inputs[0] && a.present == b.present && a.fresh == b.fresh
	}
	return c, !slices.EqualFunc(c.ticks, s.best.ticks, same)
}

// markFirstOwners mends the fresh seats after an edit, so that the game does not fail on ticks that no session gives.
func (s *script[I]) markFirstOwners() {
	owners := tenureAt(s.origin)
	for i, k := range s.ticks {
		s.ticks[i].fresh = owners.next(k.present, k.fresh)
	}
}

// makeIdle returns an edit that makes a group of seats present and idle.
func (s *shrinker[S, I]) makeIdle(group span) edit[I] {
	members := seatsIn(group)
	var zero I
	return func(ticks []tick[I], stretch span) (out []tick[I]) {
		for i := stretch.first; i < stretch.end; i++ {
			k := ticks[i]
			busy := slices.ContainsFunc(k.inputs[group.first:group.end], func(in I) bool { return !s.isIdle(&in) })
			if !busy && members.Within(k.present) {
				continue
			}
			if busy {
				k.inputs = slices.Clone(k.inputs)
				for seat := group.first; seat < group.end; seat++ {
					k.inputs[seat] = s.received(zero)
				}
			}
			if out == nil {
				out = slices.Clone(ticks)
			}
			out[i] = tick[I]{inputs: k.inputs, present: k.present.Union(members), fresh: k.fresh}
		}
		return out
	}
}

// keepOwners returns an edit that gives a group of seats no new owners.
func (s *shrinker[S, I]) keepOwners(group span) edit[I] {
	members := seatsIn(group)
	return func(ticks []tick[I], stretch span) (out []tick[I]) {
		for i := stretch.first; i < stretch.end; i++ {
			if !members.Overlaps(ticks[i].fresh) {
				continue
			}
			if out == nil {
				out = slices.Clone(ticks)
			}
			out[i].fresh = ticks[i].fresh.Difference(members)
		}
		return out
	}
}

func seatsIn(group span) seats.Set {
	return seats.First(group.end).Difference(seats.First(group.first))
}
