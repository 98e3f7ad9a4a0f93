package simtest

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// shrinker looks for a simpler script that fails the same property. gopter's own shrinking has no budget, and takes
// more than 100,000 runs for a list of 30.
type shrinker[S, I any] struct {
	*trial[S, I]
	best    script[I]
	failure *Failure
}

// report shrinks a failure, saves it and fills in its facts.
func (t *trial[S, I]) report(f *Failure) *Failure {
	s := &shrinker[S, I]{trial: t}
	s.accept(t.script, f)
	limit := cmp.Or(t.ShrinkTime, time.Second)
	if t.deadline = time.Now().Add(limit); limit > 0 {
		s.shrink()
	}
	t.deadline = time.Now().Add(timeLimit)
	s.try(s.best, true)
	f = s.failure
	f.game, f.Seed, f.Match, f.Inputs = t.game.Name, t.Seed, s.best.match, t.describe(s.best.ticks)
	f.soak = t.soak
	f.Replay, f.saveErr = t.save(s.best)
	return f
}

func (s *shrinker[S, I]) accept(c script[I], f *Failure) {
	n := int(f.Tick) + 1
	if f.System == inInit {
		n = 0
	}
	c.ticks = c.ticks[:min(n, len(c.ticks))]
	s.best, s.failure = c, f
}

// try keeps a script if it still fails.
func (s *shrinker[S, I]) try(c script[I], traced bool) bool {
	if time.Now().After(s.deadline) {
		return false
	}
	t := s.newTrial(c, plan{index: max(s.index, 2), repeats: 1})
	t.shrinking, t.traced = true, traced
	if s.failure.Property == Repeat {
		t.insist *= 2 // a miss here would leave the match longer than it need be
	}
	passes := t.passes()
	if s.failure.Property != Network {
		passes = passes[:len(passes)-1]
	}
	f, failed := errors.AsType[*Failure](t.run(passes...))
	if !failed || f.Property != s.failure.Property {
		return false
	}
	// A panic on guesses puts back the inputs that an edit took out, which is progress only if it comes sooner.
	guessed := f.Property == NoPanic && f.System != inPredict && len(t.want) > len(c.ticks)
	if guessed && f.Tick >= s.failure.Tick {
		return false
	}
	s.accept(t.script, f)
	return true
}

func (s *shrinker[S, I]) shrink() {
	// A fault on a late tick leaves time for few tries, and seldom needs what came long before.
	for _, keep := range []int{0, 1, 16} {
		c := s.best
		for seat := range c.match.Seats {
			if calmed := s.calm(c.ticks, 0, len(c.ticks)-keep, seat); calmed != nil {
				c.ticks = calmed
			}
		}
		if s.try(c, false) {
			break
		}
	}
	for progress := true; progress; {
		progress = s.sweep(func(ticks []tick[I], from, to int) []tick[I] { return slices.Concat(ticks[:from], ticks[to:]) })
		for seat := range s.best.match.Seats {
			progress = s.sweep(func(ticks []tick[I], from, to int) []tick[I] { return s.calm(ticks, from, to, seat) }) || progress
		}
	}
}

// sweep tries an edit on ever smaller stretches. An edit returns nil if it changes nothing.
func (s *shrinker[S, I]) sweep(edit func(ticks []tick[I], from, to int) []tick[I]) (progress bool) {
	for size := len(s.best.ticks); size > 0; size /= 2 {
		for from := 0; from < len(s.best.ticks) && time.Now().Before(s.deadline); {
			c, before := s.best, len(s.best.ticks)
			c.ticks = edit(c.ticks, from, min(from+size, before))
			if c.ticks != nil && s.try(c, false) {
				progress = true
			}
			if len(s.best.ticks) == before {
				from += size
			}
		}
	}
	return progress
}

// calm makes a seat present and idle for a stretch.
func (s *shrinker[S, I]) calm(ticks []tick[I], from, to, seat int) (out []tick[I]) {
	var zero I
	idle, bit := s.inputType.Hash(&zero), uint64(1)<<seat
	for i := from; i < to; i++ {
		if k := ticks[i]; k.present&bit == 0 || s.inputType.Hash(&k.inputs[seat]) != idle {
			if out == nil {
				out = slices.Clone(ticks)
			}
			out[i] = tick[I]{slices.Clone(k.inputs), k.present | bit}
			out[i].inputs[seat] = s.received(zero)
		}
	}
	return out
}
