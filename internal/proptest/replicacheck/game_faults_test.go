package replicacheck_test

import (
	"errors"
	"os"
	"regexp"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/simtest"
)

// gameFault is one that a game can have. Each function is optional, and runs after the fair's own.
type gameFault struct {
	name  string
	see   func(s *fair, v *replica.View)
	hears func(s *fair, v *replica.View, e cry) bool
	vary  func(s *fair, seed uint64)
	// step is called for each visitor.
	step func(s *fair, v *visitor)

	property      simtest.Property
	field, detail string // patterns
}

var gameFaults = []gameFault{
	{
		name:     "See reaches further than sight",
		see:      func(s *fair, v *replica.View) { replica.ShowNear(v, &s.Stalls, s.eyeOf(v.Seat()), 2*fairSight, nil) },
		property: simtest.NoLeak, field: `^Stalls\[\d+v\d+\]`, detail: "after Vary",
	},
	{
		name: "See decides by a secret",
		see: func(s *fair, v *replica.View) {
			if s.Wind > 0 {
				v.Share(0)
				v.Share(1)
			}
		},
		property: simtest.NoLeak, detail: "other allies",
	},
	{
		name:     "an event's rule decides by a secret",
		hears:    func(s *fair, _ *replica.View, _ cry) bool { return s.Wind > 0 },
		property: simtest.NoLeak, field: "^cry$", detail: "hears",
	},
	{
		name:     "a field lacks its tag",
		vary:     func(s *fair, seed uint64) { s.Clock = kernel.Tick(seed % 1000) },
		property: simtest.NoLeak, field: "^Clock$", detail: "after Vary",
	},
	{
		name:     "Step reads a secret",
		step:     func(s *fair, v *visitor) { v.Pos.X += fixed.Q32(s.Wind) },
		property: simtest.NoCorrection, field: `^Visitors\[\d+v\d+\]\.Pos$`, detail: "predicts",
	},
	{
		name: "Step reads another seat's private field",
		step: func(s *fair, v *visitor) {
			s.Purses[v.Seat].Coins += int32(s.Purses[1-v.Seat%2].Wish)
		},
		property: simtest.NoCorrection, field: `^Purses\[\d\]\.Coins$`, detail: "predicts",
	},
	{
		name: "Step reads a rounded value",
		step: func(s *fair, v *visitor) {
			for _, st := range s.Stalls.All() {
				if st.Pos.Within(v.Pos, 9*fixed.One) && st.Drift == (fixed.Vec2{}) {
					v.Pos.Y += st.Pos.Y / 1024
				}
			}
		},
		property: simtest.NoCorrection, field: `^Visitors\[\d+v\d+\]\.Pos$`, detail: "predicts",
	},
	{
		name: "Step spawns by a secret",
		step: func(s *fair, v *visitor) {
			s.Darts.Add(dart{Seat: v.Seat, Fuse: uint8(2 + s.Wind)})
		},
		property: simtest.NoCorrection, field: `^Darts\[new\]\.Fuse$`, detail: "predicts",
	},
	{
		name: "Step removes by a secret",
		step: func(s *fair, v *visitor) {
			if s.Wind > 0 {
				s.Darts.Remove(v.Thrown)
			}
		},
		property: simtest.NoCorrection, field: `^Darts`, detail: "existing|new entities",
	},
	{
		name: "Step panics without a secret",
		step: func(s *fair, _ *visitor) {
			if s.Rand == (kernel.SecretRand{}) {
				panic("no dice")
			}
		},
		property: simtest.NoCorrection, detail: "panics.*no dice",
	},
	{
		name:     "See writes",
		see:      func(s *fair, _ *replica.View) { s.Wind++ },
		property: simtest.ReadOnly, detail: "See",
	},
	{
		name:     "See forgets the spectator",
		see:      func(s *fair, v *replica.View) { replica.Show(v, &s.Visitors, s.Bodies[v.Seat()], replica.Exact) },
		property: simtest.NoPanic, detail: "index out of range",
	},
}

func (fault gameFault) suite(t *testing.T) *suite {
	g, rules := smallFair.game(), fairRules()
	if fault.step != nil {
		g.Step = func(s *fair, f *kernel.Frame[fairInput]) {
			stepFair(s, f)
			for _, v := range s.Visitors.All() {
				fault.step(s, v)
			}
		}
	}
	if fault.see != nil {
		rules.See = func(s *fair, v *replica.View) {
			seeFair(s, v)
			fault.see(s, v)
		}
	}
	if fault.hears != nil {
		rules.Events[1] = replica.Event(fault.hears)
	}
	s := newSuite(t, g, rules)
	s.Match.Seats, s.Ticks = 2, 90
	if fault.vary != nil {
		s.Vary = func(s *fair, _ kernel.Seat, seed uint64) { fault.vary(s, seed) }
	}
	return s
}

func failureOf(t *testing.T, s *suite) *simtest.Failure {
	t.Helper()
	err := s.Run()
	f, failed := errors.AsType[*simtest.Failure](err)
	if !failed {
		t.Fatalf("the error is %v, want a failure", err)
	}
	return f
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func TestAGamesFaultIsFoundAndNamed(t *testing.T) {
	for _, fault := range gameFaults {
		t.Run(fault.name, func(t *testing.T) {
			f := failureOf(t, fault.suite(t))
			if f.Property != fault.property || !matches(fault.field, f.Field) || !matches(fault.detail, f.Detail) {
				t.Errorf("want %q in the field %q with %q, and got\n%v", fault.property, fault.field, fault.detail, f)
			}
		})
	}
}

func TestAFailureNamesTheSpectator(t *testing.T) {
	s := gameFault{see: func(s *fair, v *replica.View) {
		if v.Seat() < 0 {
			s.Wind++
		}
	}}.suite(t)
	testkit.WantError(t, failureOf(t, s), "seat    none: the spectator")
}

func TestAFailureNamesItsSeatAndTickAndItsSeedRepeatsIt(t *testing.T) {
	s := gameFault{see: func(s *fair, v *replica.View) {
		if v.Seat() == 1 && s.Clock >= 40 {
			replica.ShowAll(v, &s.Stalls, replica.Normal)
		}
	}}.suite(t)
	s.Seed = 7
	first := failureOf(t, s)
	if first.Seat != 1 || first.Tick <= 40 || first.Tick > 44 {
		t.Errorf("want seat 1 just after tick 40, and got\n%v", first)
	}
	testkit.WantError(t, first, "seat    1", "ISOTICK_SEED=7")
	testkit.Must(os.Stat(first.Replay))

	s.Seed = 0
	t.Setenv("ISOTICK_SEED", "7")
	again := failureOf(t, s)
	again.Replay = first.Replay
	if again.Error() != first.Error() {
		t.Errorf("the seed gives\n%v\nand then\n%v", first, again)
	}
}
