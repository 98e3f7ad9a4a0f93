package replays_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

const frameAt60 = time.Second / 60

// viewer watches a replay of the game that emits each tick's number, in virtual time.
type viewer struct {
	*replays.Player[state, uint16]
	t    *testing.T
	now  time.Time
	sums []uint64 // by tick, before it runs
}

// watch returns a viewer that has drawn once, before the first tick.
func watch(t *testing.T, g kernel.Game[state, uint16], file []byte) *viewer {
	r := testkit.Must(open(file))
	v := &viewer{Player: testkit.Must(replays.NewPlayer(g, r)), t: t, now: time.Unix(1, 0)}
	v.Previous()
	stepped := testkit.Must(replays.NewPlayer(g, r))
	for err := error(nil); err == nil; err = stepped.Step() {
		v.sums = append(v.sums, stepped.State().Sum)
	}
	return v
}

func watchTicks(t *testing.T, ticks int) *viewer {
	g := newGame(60, 3, nil)
	return watch(t, g, play(g, 0, ticks, buttons).finish())
}

// frame updates after some time, and returns the number of ticks that ran. It checks that each has given its event once.
func (v *viewer) frame(length time.Duration) int {
	v.t.Helper()
	var want []kernel.Tick
	before := v.Tick()
	v.now = v.now.Add(length)
	testkit.OK(v.t, v.Update(v.now))
	for tick := before; tick < v.Tick(); tick++ {
		want = append(want, tick)
	}
	shown, confirmed := valuesOf(kernel.Events[kernel.Tick](v)), valuesOf(kernel.ConfirmedEvents[kernel.Tick](v))
	if !slices.Equal(shown, want) || !slices.Equal(confirmed, want) || len(kernel.CancelledEvents[kernel.Tick](v)) > 0 {
		v.t.Fatalf("ticks %v showed the events %v and confirmed %v", want, shown, confirmed)
	}
	return len(want)
}

func valuesOf(events []kernel.Event[kernel.Tick]) (values []kernel.Tick) {
	for _, e := range events {
		values = append(values, e.Value)
	}
	return values
}

// position returns the moment that is drawn, in ticks.
func (v *viewer) position() float64 { return float64(v.Tick()-1) + v.Alpha() }

// shows checks the two states that are drawn.
func (v *viewer) shows(previous, newest kernel.Tick) {
	v.t.Helper()
	if v.Tick() != newest || v.State().Sum != v.sums[newest] || v.Previous().Sum != v.sums[previous] {
		v.t.Fatalf("the view is from tick %d to %d, want from %d to %d", slices.Index(v.sums, v.Previous().Sum), v.Tick(), previous, newest)
	}
}

// standsAt checks that the view has just jumped to a tick.
func (v *viewer) standsAt(tick kernel.Tick) {
	v.t.Helper()
	v.shows(tick, tick)
	if events := kernel.Events[kernel.Tick](v); v.Alpha() != 1 || len(events) > 0 {
		v.t.Fatalf("after a jump, alpha is %v and the events are %v", v.Alpha(), events)
	}
}

func TestUpdateKeepsTimeAtAnyFrameRateAndSpeed(t *testing.T) {
	for _, frameRate := range []time.Duration{4, 25, 60, 144, 1000} {
		for _, speed := range []float64{replays.MinSpeed, 1, 2.5, replays.MaxSpeed} {
			v := watchTicks(t, 2000)
			testkit.OK(t, v.SetSpeed(speed))
			v.frame(0)
			start := v.position()
			for i := range 2 * frameRate {
				v.frame(time.Second / frameRate)
				v.shows(v.Tick()-1, v.Tick())
				want := start + float64(i+1)/float64(frameRate)*60*speed
				if math.Abs(v.position()-want) > 0.001 || v.Alpha() < 0 || v.Alpha() > 1 {
					t.Fatalf("at %d frames a second and speed %v, frame %d draws %v, want %v", frameRate, speed, i, v.position(), want)
				}
			}
		}
	}
}

func TestFramesOfAboutATickRunOneEach(t *testing.T) {
	v := watchTicks(t, 200)
	v.frame(0)
	for i := range 150 {
		if i == 70 {
			testkit.OK(t, v.Seek(10))
		}
		jitter := time.Duration(i%2*2-1) * 4 * time.Millisecond
		if ran := v.frame(frameAt60 + jitter); ran != 1 {
			t.Fatalf("frame %d ran %d ticks", i, ran)
		}
	}
}

func TestHitchesAndClockJumpsSkipNothing(t *testing.T) {
	v := watchTicks(t, 600)
	v.frame(0)
	for _, c := range []struct {
		jump  time.Duration
		ticks int
	}{{3 * time.Second, 15}, {math.MaxInt64, 15}, {-time.Hour, 0}, {math.MinInt64, 0}} {
		if ran, next := v.frame(c.jump), v.frame(frameAt60); ran != c.ticks || next != 1 {
			t.Errorf("a jump of %v ran %d ticks, and the next frame %d", c.jump, ran, next)
		}
	}
	testkit.OK(t, v.Seek(300))
	if ran := v.frame(2 * time.Second); ran != 1 {
		t.Errorf("the time that a slow seek took ran %d ticks", ran)
	}

	slow := newGame(1, 0, nil)
	v = watch(t, slow, play(slow, 0, 10, buttons).finish())
	for i := range 10 {
		if ran := v.frame(time.Second); ran != 1 {
			t.Errorf("at one tick and one frame a second, frame %d ran %d ticks", i, ran)
		}
	}
}

func TestPauseHoldsTheViewAndStepAdvancesIt(t *testing.T) {
	v := watchTicks(t, 100)
	v.frame(0)
	v.frame(70 * time.Millisecond)
	v.Pause()
	if ran := v.frame(time.Minute); ran != 0 || !v.Paused() || v.Alpha() != 1 {
		t.Fatalf("a pause ran %d ticks, with alpha %v", ran, v.Alpha())
	}
	v.shows(4, 5)
	testkit.OK(t, v.Step())
	if events := valuesOf(kernel.Events[kernel.Tick](v)); !slices.Equal(events, []kernel.Tick{5}) || v.frame(frameAt60) != 0 {
		t.Fatalf("a step in a pause gave the events %v, and led to tick %d", events, v.Tick())
	}
	v.shows(5, 6)
	testkit.OK(t, v.Seek(50))
	v.frame(frameAt60)
	v.standsAt(50)

	v.Unpause()
	for i := range 40 {
		if i == 20 {
			testkit.OK(t, v.Step())
			if v.Alpha() != 1 || v.Paused() {
				t.Fatalf("a step in play leaves alpha %v", v.Alpha())
			}
		}
		before := v.position()
		v.frame(3 * time.Millisecond)
		if moved := v.position() - before; moved < 0 || moved > 0.19 {
			t.Fatalf("frame %d after the pause moved the view by %v ticks", i, moved)
		}
	}
	if v.Tick() < 57 {
		t.Errorf("play has come only to tick %d", v.Tick())
	}
}

func TestStepOnceLeavesItsTicksToTheNextUpdate(t *testing.T) {
	v := watchTicks(t, 10)
	v.frame(0)
	for steps := range 3 {
		before := v.Tick()
		for range steps + 1 {
			testkit.OK(t, v.StepOnce())
		}
		if v.Tick() != before || v.frame(time.Second) != steps+1 || !v.Paused() || v.Alpha() != 1 {
			t.Fatalf("%d steps led from tick %d to %d", steps+1, before, v.Tick())
		}
		v.shows(v.Tick()-1, v.Tick())
	}
	testkit.OK(t, v.StepOnce())
	testkit.OK(t, v.Seek(9))
	v.frame(frameAt60)
	v.standsAt(9)
	testkit.OK(t, errors.Join(v.StepOnce(), v.StepOnce()))
	if ran := v.frame(frameAt60); ran != 1 {
		t.Errorf("two steps before the last tick ran %d", ran)
	}
}

func TestPlayStopsAtTheEndAndGoesOnAfterASeekBack(t *testing.T) {
	v := watchTicks(t, 100)
	for range 2 {
		for !v.Done() {
			v.frame(110 * time.Millisecond)
		}
		v.shows(99, 100)
		if v.Alpha() != 1 || v.Paused() || v.frame(time.Hour) != 0 || !errors.Is(v.Step(), io.EOF) {
			t.Fatalf("at the end alpha is %v and the tick is %d", v.Alpha(), v.Tick())
		}
		testkit.OK(t, v.Seek(30))
		v.standsAt(30)
		if ran := v.frame(frameAt60); ran != 1 || v.Done() {
			t.Fatalf("the frame after a seek back ran %d ticks", ran)
		}
	}
	if empty := watchTicks(t, 0); !empty.Done() || empty.frame(0) != 0 {
		t.Error("an empty replay plays")
	}
}

func TestPlayGoesOnDuringASeekInUnits(t *testing.T) {
	for _, target := range []kernel.Tick{20, 230, 650} {
		v := watchTicks(t, 1500)
		testkit.OK(t, v.Seek(200))
		v.frame(0)
		seek := testkit.Must(v.BeginSeek(target))
		for !testkit.Must(seek.Work()) {
			if v.frame(frameAt60) != 1 {
				t.Fatal("play stopped for the seek")
			}
			v.shows(v.Tick()-1, v.Tick())
		}
		v.standsAt(target)
		v.frame(2 * frameAt60)
		v.shows(target+1, target+2)
	}
}

func TestViewSnapsAcrossARepair(t *testing.T) {
	g := newGame(60, 3, nil)
	v := watch(t, g, repaired(g, 20, false, 3, 7).finish())
	v.frame(0)
	v.frame(3 * frameAt60)
	v.shows(4, 4)
	v.frame(frameAt60)
	v.shows(4, 5)
	v.frame(4 * frameAt60)
	v.shows(8, 9)
}

func TestUpdateRepeatsAnErrorUntilASeek(t *testing.T) {
	file := play(newGame(60, 3, nil), 0, 100, buttons).finish()
	for name, bug := range map[string]func(*state){
		"first differs": func(s *state) { s.Blink = true },
		"panicked":      func(*state) { panic("boom") },
	} {
		for _, bad := range []kernel.Tick{8, 12} { // in the middle of a frame, and at its end
			v := watch(t, newGame(60, 3, func(s *state, f *kernel.Frame[uint16]) {
				if f.Tick == bad {
					bug(s)
				}
			}), file)
			v.frame(0)
			testkit.WantError(t, v.Update(v.now.Add(200*time.Millisecond)), name)
			testkit.WantError(t, v.Update(v.now), name)
			if v.Previous().Sum != v.State().Sum || v.Alpha() != 1 {
				t.Errorf("%s: the view still moves", name)
			}
			testkit.OK(t, v.Seek(2))
			v.frame(3 * frameAt60)
			v.shows(4, 5)
		}
	}
}

func TestSpeedHasTheLimitsOfASession(t *testing.T) {
	v := watchTicks(t, 1)
	for _, speed := range []float64{0, -1, session.MinSpeed * 0.999, session.MaxSpeed * 1.001, math.NaN(), math.Inf(1)} {
		testkit.WantError(t, v.SetSpeed(speed), "from 0.1 to 16")
	}
	if v.Speed() != 1 {
		t.Errorf("the speed is %v", v.Speed())
	}
	for asked, want := range map[float64]float64{session.MinSpeed: 0.1, session.MaxSpeed: 16, 1.0 / 3: 0.333} {
		if err := v.SetSpeed(asked); err != nil || v.Speed() != want {
			t.Errorf("a speed of %v became %v: %v", asked, v.Speed(), err)
		}
	}
}

func TestPreviousCostsNothingUntilItIsCalled(t *testing.T) {
	const words = 128 << 10
	g := newGame(60, words, nil)
	p := testkit.Must(replays.NewPlayer(g, testkit.Must(open(playKeeping(inputsOnly, g, 0, 10, buttons).finish()))))
	now := time.Unix(1, 0)
	frame := func() {
		now = now.Add(frameAt60)
		testkit.OK(t, p.Update(now))
	}
	unasked := testkit.Allocated(frame)
	if p.Previous().Sum != p.State().Sum {
		t.Error("the first call gives another state than the newest")
	}
	if asked := testkit.Allocated(frame); unasked > words || asked < 8*words {
		t.Errorf("a frame takes %d bytes before the first call of Previous, and %d after it", unasked, asked)
	}
}

// drawFrames checks that frames allocate nothing once the buffers have grown.
func drawFrames[S, I any](t *testing.T, p *replays.Player[S, I]) {
	now := time.Unix(1, 0)
	frames := func() {
		for range 100 {
			now = now.Add(2 * frameAt60)
			testkit.Must(0, p.Update(now))
			kernel.Events[kernel.Tick](p)
			p.Previous()
		}
	}
	for !p.Done() {
		frames()
	}
	testkit.OK(t, p.Seek(0))
	frames()
	testkit.NoAllocs(t, frames)
	if p.Done() {
		t.Error("the replay is too short to tell")
	}
}

func TestFramesAllocateNothing(t *testing.T) {
	drawFrames(t, watchTicks(t, 3000).Player)
	g := largemap.PagedGame(1 << 20)
	drawFrames(t, testkit.Must(replays.NewPlayer(g, recordMap(g, 3000, inputsOnly))))
}
