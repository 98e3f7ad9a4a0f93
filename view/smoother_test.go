package view_test

import (
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

const ms = time.Millisecond

// script is a match that always predicts, and whose frames a test dictates.
type script struct {
	tick      kernel.Tick
	alpha     float64
	rollbacks int64
	asked     int // for its Stats
	now       time.Time
}

func (s *script) Tick() kernel.Tick      { return s.tick }
func (s *script) Alpha() float64         { return s.alpha }
func (s *script) Confirmed() kernel.Tick { return s.tick - 5 }

func (s *script) Stats() session.Stats {
	s.asked++
	return session.Stats{Setbacks: session.Setbacks{Rollbacks: s.rollbacks}}
}

// screen draws one thing of a script, at 40 frames a second. So the default fade takes four frames.
type screen[V view.Value] struct {
	script
	view.Smoother[string, V]
}

func (s *screen[V]) begin(ticks kernel.Tick, alpha float64) {
	s.tick += ticks
	s.alpha = alpha
	s.now = s.now.Add(25 * ms)
	s.Frame(&s.script, s.now)
}

// shot is one frame of a thing on a line.
type shot struct {
	ticks             kernel.Tick // run since the frame before
	alpha             float64
	previous, current float64
	want              float64
	rollback          bool
}

func near(a, b float64) bool {
	return a == b || math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b)
}

func wantShots[V float64 | view.Angle](t *testing.T, teleport float64, shots []shot) {
	t.Helper()
	var s screen[V]
	s.Teleport = teleport
	for i, shot := range shots {
		if shot.rollback {
			s.rollbacks++
		}
		s.begin(shot.ticks, shot.alpha)
		for range 2 { // once for the camera, and once to draw
			if got := s.At("it", V(shot.previous), V(shot.current)); !near(float64(got), shot.want) {
				t.Fatalf("frame %d is drawn at %v, want %v", i, got, shot.want)
			}
		}
	}
}

func TestPositions(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for name, shots := range map[string][]shot{
		"a correction fades evenly while the thing moves on": {
			{1, 0.5, 0, 2, 1, false}, {1, 0.5, 10, 12, 11 - 6, true}, {1, 0.5, 12, 14, 13 - 4, false},
			{1, 0.5, 14, 16, 15 - 2, false}, {1, 0.5, 16, 18, 17, false}, {1, 0.5, 18, 20, 19, false},
		},
		"a correction between two ticks": {{1, 0.25, 0, 4, 1, false}, {0, 0.5, 10, 6, 8 - 6, true}},
		"a second correction adds to the first": {
			{1, 0, 0, 0, 0, false}, {1, 0, 8, 8, 8 - 6, true}, {1, 0, 10, 10, 10 - 6, true},
		},
		"a correction fades in a pause": {
			{1, 1, 0, 0, 0, false}, {0, 1, 8, 8, 2, true}, {0, 1, 8, 8, 4, false}, {0, 1, 8, 8, 6, false}, {0, 1, 8, 8, 8, false},
		},
		"sharp turns are exact": {
			{1, 0.5, 0, 9, 4.5, false}, {1, 0.5, 9, -9, 0, true}, {0, 0.75, 9, -9, -4.5, true}, {1, 0, -9, -9, -9, false},
		},
		"a correction in a frame of three ticks": {{3, 0, 0, 1, 0, false}, {3, 0, -9, -10, -9 + 6, true}},
		"a dash in an unseen tick is exact without a rollback": {
			{2, 0, 0, 0, 0, false}, {2, 0, 8, 8, 8, false},
		},
		"turns and a jump in unseen ticks are exact in spite of a rollback": {
			{2, 0, 0, 4, 0, false}, {2, 0, 0, 4, 0, true}, {2, 0, 4, 4, 4, true}, {2, 0, 14, 23, 14, true},
		},
		"a view that waits for the simulation stands still": {{1, 1, 0, 4, 4, false}, {1, 1, 0, 4, 4, false}},
		"a teleport is not interpolated, and ends a correction": {
			{1, 0, 0, 0, 0, false}, {1, 0, 8, 8, 2, true}, {1, 0.1, 8, 60, 60, false}, {0, 0.5, 8, 60, 60, false}, {1, 0.5, 60, 62, 61, false},
		},
		"a teleport in an unseen tick ends a correction": {
			{2, 0, 0, 0, 0, false}, {2, 0, 8, 8, 2, true}, {2, 0, 90, 90, 90, false},
		},
		"a correction past Teleport is drawn at once": {{1, 0, 0, 0, 0, false}, {1, 0, 51, 51, 51, true}},
		"a seek backwards starts afresh":              {{9, 0, 0, 0, 0, false}, {1, 0, 8, 8, 2, true}, {-1, 0, 3, 3, 3, false}},
		"a seek far ahead starts afresh":              {{1, 0, 0, 0, 0, false}, {1, 0, 8, 8, 2, true}, {17, 0, 3, 3, 3, true}},
		"NaN and infinities leave no trace": {
			{1, 0, 0, 0, 0, false}, {1, 0, 8, 8, 2, true}, {1, 0.5, 8, nan, nan, false}, {1, 0.5, nan, 3, 3, false},
			{1, 0.5, 3, inf, inf, false}, {1, 0.5, 4, 6, 5, false}, {1, 0, 14, 14, 14 - 6, true},
		},
		"an alpha out of range is clamped": {{1, -1, 0, 2, 0, false}, {0, 7, 0, 2, 2, false}, {0, nan, 0, 2, 2, false}},
	} {
		t.Run(name, func(t *testing.T) { wantShots[float64](t, 50, shots) })
	}
}

func TestWithoutTeleportOnlyWhatIsNoNumberSnaps(t *testing.T) {
	for _, teleport := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		wantShots[float64](t, teleport, []shot{
			{1, 0, 0, 0, 0, false}, {1, 0, 8e6, 8e6, 2e6, true}, {1, 0.5, math.Inf(-1), 1, 1, false},
		})
	}
}

func TestAnglesTurnTheShorterWay(t *testing.T) {
	const pi, turn = math.Pi, 2 * math.Pi
	for name, shots := range map[string][]shot{
		"a tick":       {{1, 0.25, pi - 0.1, 0.1 - pi, pi - 0.05, false}},
		"a correction": {{1, 0, pi - 0.2, pi - 0.2, pi - 0.2, false}, {1, 0, 0.2 - pi, 0.2 - pi, -0.1 - pi, true}},
		"whole turns":  {{1, 0, 1, 1, 1, false}, {1, 0, 1 + 3*turn, 1 + 3*turn, 1 + 3*turn, true}},
		"unseen ticks": {{2, 0, pi - 0.3, pi - 0.1, pi - 0.3, false}, {2, 0, 0.1 - pi, 0.3 - pi, 0.1 - pi, true}},
		"a teleport":   {{1, 0.5, 0, 2, 2, false}},
	} {
		t.Run(name, func(t *testing.T) { wantShots[view.Angle](t, 1, shots) })
	}
}

func TestEveryDimensionIsSmoothedAndCountsTowardATeleport(t *testing.T) {
	corrected := func(teleport float64) view.Vec3 {
		var s screen[view.Vec3]
		s.Teleport = teleport
		s.begin(1, 0)
		s.Place("it", view.Vec3{})
		s.begin(1, 0)
		to := view.Vec3Of(fixed.Vec3{X: 8 * fixed.One, Y: -12 * fixed.One, Z: 24 * fixed.One}) // 28 away
		return s.At("it", to, to)
	}
	if got := corrected(28); got != (view.Vec3{X: 2, Y: -3, Z: 6}) {
		t.Errorf("a correction is drawn at %v", got)
	}
	if got := corrected(27); got != (view.Vec3{X: 8, Y: -12, Z: 24}) {
		t.Errorf("a teleport is drawn at %v", got)
	}
}

func TestFadeTakesAsLongAtAnyFrameRate(t *testing.T) {
	for _, frame := range []time.Duration{ms, 4 * ms, 20 * ms, 100 * ms} {
		match := &script{}
		smoother := view.Smoother[int, float64]{Fade: 400 * ms}
		smoother.Frame(match, match.now)
		smoother.Place(0, 0)
		var got float64
		for passed := frame; passed <= 100*ms; passed += frame {
			smoother.Frame(match, match.now.Add(passed))
			got = smoother.At(0, 8, 8)
		}
		if !near(got, 2) {
			t.Errorf("with frames of %v, a quarter of the fade has moved the thing %v of 8", frame, got)
		}
	}
}

func TestWhatEndsACorrection(t *testing.T) {
	for name, c := range map[string]struct {
		do   func(s *screen[float64])
		want float64
	}{
		"nothing":                   {func(*screen[float64]) {}, 4},
		"a clock that is set back":  {func(s *screen[float64]) { s.now = s.now.Add(-time.Hour) }, 2},
		"Place":                     {func(s *screen[float64]) { s.Place("it", 8) }, 8},
		"Reset":                     {func(s *screen[float64]) { s.Reset() }, 8},
		"a frame without the thing": {func(s *screen[float64]) { s.begin(1, 0) }, 8},
	} {
		var s screen[float64]
		s.begin(1, 0)
		s.Place("it", 0)
		s.begin(1, 0)
		s.At("it", 8, 8)
		c.do(&s)
		s.begin(1, 0)
		if got := s.At("it", 8, 8); got != c.want {
			t.Errorf("after %s the thing is drawn at %v, want %v", name, got, c.want)
		}
	}
}

func TestThingsComeAndGoWithoutAllocating(t *testing.T) {
	match := &script{}
	var smoother view.Smoother[kernel.Entity, view.Vec2]
	frames := 10
	play := func() {
		frames *= 4 // so that a leak outgrows any room that was made for it
		for range frames {
			match.tick++
			match.now = match.now.Add(10 * ms)
			smoother.Frame(match, match.now)
			for i := range kernel.Tick(100) { // ten are new in each frame
				smoother.At(kernel.Entity(10*match.tick+i), view.Vec2{X: 1}, view.Vec2{Y: 2})
			}
		}
	}
	play()
	testkit.NoAllocs(t, play)
}

func TestStatsAreReadOnlyAroundFramesOfSeveralTicks(t *testing.T) {
	var s screen[float64]
	s.begin(1, 0)
	s.begin(2, 0)
	for range 100 {
		s.begin(1, 0)
	}
	if s.asked != 16 {
		t.Errorf("one frame of two ticks made %d calls to Stats, want 16", s.asked)
	}
}
