package physics_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

// story steps the world, and returns its events as text.
func (l *lab) story(ticks int) string {
	var told []string
	for range ticks {
		l.Step()
		for _, e := range l.Events() {
			told = append(told, fmt.Sprintf("%d.%d%s%d.%d", e.A.Index(), e.PartA, map[bool]string{true: "+", false: "-"}[e.Began], e.B.Index(), e.PartB))
		}
	}
	return strings.Join(told, " ")
}

func wantStory(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("the events are %q, want %q", got, want)
	}
}

func TestATouchBeginsAndEndsOnceHoweverManySegmentsItCrosses(t *testing.T) {
	l := onEarth(t)
	l.add(physics.Body{Kind: physics.Static, Shape: tileMap(1, "########"), Pos: xy(0, -1)})
	l.add(physics.Body{Shape: box(0.4, 0.4), Pos: xy(0.5, 0.6), Vel: xy(5, 0), Friction: physics.None, FixedRotation: true})
	wantStory(t, l.story(3*tickRate), "0.0+1.0 0.0-1.0")
}

func TestAnEventSaysWhereAndHowHard(t *testing.T) {
	l := onEarth(t)
	l.addGround()
	l.add(physics.Body{Shape: circle(0.5), Pos: xy(3, 5.5), Bounce: fixed.Half})
	for len(l.Events()) == 0 {
		l.Step()
	}
	e := l.Events()[0]
	nearXY(t, "the point", e.Point, 3, 0, 0.1)
	nearXY(t, "the normal", e.Normal, 0, 1, 1e-6)
	near(t, "the speed", e.Speed, 10, 0.2)
	wantStory(t, l.story(tickRate/2), "0.0-1.0")
}

func TestASensorReportsWhatPassesAndStopsNothing(t *testing.T) {
	l := onEarth(t)
	ball := l.add(physics.Body{Shape: circle(0.2), Pos: xy(0, 3)})
	l.add(physics.Body{Kind: physics.Static, Shape: box(1, 0.2), Pos: xy(9, 0), Parts: []physics.Part{{Shape: box(1, 1).Moved(xy(-9, 0), 0), Sensor: true}}})
	wantStory(t, l.story(2*tickRate), "1.1+0.0 1.1-0.0")
	near(t, "the ball's speed", l.Vel(ball).Y, -20, 0.001)
}

func TestTouchesOutlastSleepAndEndWithTheirBody(t *testing.T) {
	l := onEarth(t)
	ground := l.addGround()
	lower := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 0.5)})
	upper := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 1.5)})
	wantStory(t, l.story(2*tickRate), "0.0+1.0 1.0+2.0")
	if !l.Asleep(upper) || !l.Touching(upper, lower) || l.Touching(upper, ground) || len(slices.Collect(l.Contacts())) != 2 {
		t.Error("the sleeping stack has the wrong contacts")
	}
	l.add(physics.Body{Kind: physics.Static, Shape: circle(0.1), Pos: xy(0, 1.8), Sensor: true})
	wantStory(t, l.story(2*tickRate), "3.0+2.0")

	l.Remove(lower)
	l.Step()
	if e := l.Events(); len(e) != 2 || e[0].B != lower || e[0].Began || l.Has(lower) {
		t.Errorf("the events of the removal are %v", e)
	}
	wantStory(t, l.story(2*tickRate), "3.0-2.0 0.0+2.0")
	if again := l.add(physics.Body{Shape: circle(1), Pos: xy(50, 1)}); again == lower || again.Index() != lower.Index() || l.Has(lower) {
		t.Errorf("the next body is %v", again)
	}
}

func TestWhatDisturbsASleeperWakesItsWholeIslandAtOnce(t *testing.T) {
	for name, disturb := range map[string]func(l *lab, ground, lower kernel.Entity){
		"a blow":             func(l *lab, _, lower kernel.Entity) { l.ApplyImpulse(lower, xy(1, 0), l.Center(lower)) },
		"the ground's going": func(l *lab, ground, _ kernel.Entity) { l.Remove(ground) },
		"the ground's move":  func(l *lab, ground, _ kernel.Entity) { l.SetPos(ground, xy(0, -9)) },
		"new gravity":        func(l *lab, _, _ kernel.Entity) { l.SetGravity(xy(0, 10)) },
		"a ball":             func(l *lab, _, _ kernel.Entity) { l.add(physics.Body{Shape: circle(0.5), Pos: xy(1, 0.5)}) },
		"a new wall": func(l *lab, _, _ kernel.Entity) {
			l.add(physics.Body{Kind: physics.Static, Shape: box(0.5, 0.2), Pos: xy(0.9, 0.5)})
		},
		"new parts": func(l *lab, _, lower kernel.Entity) {
			testkit.OK(t, l.SetParts(lower, physics.Part{Shape: box(0.5, 0.2)}))
		},
	} {
		l := onEarth(t)
		ground := l.addGround()
		lower := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 0.5)})
		l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 1.5)})
		top := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 2.5)})
		l.steps(2 * tickRate)
		slept := l.Asleep(top)
		disturb(l, ground, lower)
		l.Step()
		if !slept || l.Asleep(top) {
			t.Errorf("%s: the top slept before: %v, and sleeps now: %v", name, slept, l.Asleep(top))
		}
	}
}

func TestLayersLetPartsPassEachOther(t *testing.T) {
	l := onEarth(t)
	l.add(physics.Body{Kind: physics.Static, Shape: box(9, 1), Pos: xy(0, -1), Layer: 2, Ignore: 8})
	held := l.add(physics.Body{Shape: circle(0.5), Pos: xy(0, 0.5), Ignore: 4})
	ignoring := l.add(physics.Body{Shape: circle(0.5), Pos: xy(2, 0.5), Ignore: 2})
	ignored := l.add(physics.Body{Shape: circle(0.5), Pos: xy(4, 0.5), Layer: 8})
	l.steps(tickRate)
	for id, want := range map[kernel.Entity]float64{held: 0, ignoring: -10, ignored: -10} {
		near(t, "the speed of "+id.String(), l.Vel(id).Y, want, 0.001)
	}
}

func TestWhatIsOutOfRangeIsRefusedWithItsCause(t *testing.T) {
	for cause, b := range map[string]physics.Body{
		"the zero Shape":            {},
		"thinner than":              {Shape: circle(0.009)},
		"sizes are in metres, as":   {Shape: physics.Box(3, 3)},
		"MinSize":                   {Shape: physics.Polygon(xy(0, 0), xy(1, 0), xy(2, 0.001))},
		"MaxSize":                   {Shape: box(1001, 1), Kind: physics.Static},
		"not in pixels":             {Shape: physics.Capsule(fixed.Vec2{X: fixed.Min}, fixed.Vec2{X: fixed.Max}, fixed.Max)},
		"from its centre":           {Shape: box(200, 1)},
		"3 to 8 corners":            {Shape: physics.Polygon(xy(0, 0), xy(1, 0))},
		"not convex":                {Shape: physics.Polygon(xy(0, 0), xy(2, 0), xy(0.5, 0.5), xy(0, 2))},
		"not in order":              {Shape: physics.Polygon(xy(0, 0), xy(2, 2), xy(2, 0), xy(0, 2))},
		"mass is 0 kg":              {Shape: circle(1), Sensor: true},
		"from 0.00001":              {Shape: circle(100), Density: fixed.Max},
		"a chain needs":             {Shape: physics.Chain(xy(0, 0), xy(0, 0)), Kind: physics.Static},
		"width times height":        {Shape: physics.TileMap(2, 2, fixed.One, make([]physics.Tile, 3)), Kind: physics.Static},
		"make the body Static":      {Shape: physics.Chain(xy(0, 0), xy(1, 0))},
		"place its body":            {Shape: physics.Chain(xy(0, 0), xy(1, 0)).MirrorX(), Kind: physics.Static},
		"Body.Pos":                  {Shape: circle(1), Pos: xy(2e6, 0)},
		"Body.Vel":                  {Shape: circle(1), Vel: xy(300, 300)},
		"make it Kinematic":         {Shape: circle(1), Vel: xy(1, 0), Kind: physics.Static},
		"part 1 of the body: the f": {Shape: circle(1), Parts: []physics.Part{{Shape: circle(1), Friction: q(-1)}}},
		"the bounce is 2":           {Shape: circle(1), Bounce: q(2)},
		"257 parts":                 {Parts: make([]physics.Part, 257)},
	} {
		l := onEarth(t)
		before := simOf(&l.World).Hash()
		_, err := l.Add(b)
		testkit.WantError(t, err, cause)
		if simOf(&l.World).Hash() != before {
			t.Errorf("%s: the refusal has changed the world", cause)
		}
	}
	for cause, c := range map[string]physics.Config{
		"TickRate is 0": {}, "only solver 0": {TickRate: 60, Solver: 1}, "Gravity": {TickRate: 60, Gravity: xy(0, -20_000)},
	} {
		_, err := physics.NewWorld(c)
		testkit.WantError(t, err, cause)
	}
	var zero physics.World
	zero.Step()
	_, err := zero.Add(physics.Body{Shape: circle(1)})
	testkit.WantError(t, err, "NewWorld")
}

func TestAWorldThatKeepsAddingAndRemovingDoesNotGrow(t *testing.T) {
	l := onEarth(t)
	l.addGround()
	var live []kernel.Entity
	churn := func() int {
		for i := range 300 {
			shape := []physics.Shape{circle(0.2), box(0.2, 0.2), physics.Chain(xy(0, 0), xy(1, 0))}[i%3]
			live = append(live, l.add(physics.Body{Kind: physics.Kind(i % 3 / 2), Shape: shape, Pos: xy(float64(i%30)*2, 9)}))
			if len(live) > 9 {
				l.Remove(live[0])
				live = live[1:]
			}
			l.Step()
		}
		return len(testkit.Must(simOf(&l.World).MarshalBinary()))
	}
	if first, second := churn(), churn(); second > first {
		t.Errorf("the world has grown from %d to %d bytes", first, second)
	}
}

func TestAHeapAtOnePlaceHasBoundedContacts(t *testing.T) {
	l := inSpace(t)
	for range 1000 {
		l.add(physics.Body{Shape: circle(0.5)})
	}
	l.Step()
	if contacts := len(slices.Collect(l.Contacts())); contacts > 32*1000+4096 || contacts < 1000 {
		t.Errorf("the heap has %d contacts", contacts)
	}
}

func TestEachSetterChangesOnlyWhatItsGetterReturns(t *testing.T) {
	l := inSpace(t)
	id := l.add(physics.Body{Shape: box(1, 1).Moved(xy(3, 0), 0), Pos: xy(1, 2), Angle: q(1), Vel: xy(3, 4), Spin: q(2)})
	expect := func(pos fixed.Vec2, angle float64, vel fixed.Vec2, spin float64) {
		t.Helper()
		if l.Pos(id) != pos || l.Angle(id) != q(angle) || l.Vel(id) != vel || l.Spin(id) != q(spin) {
			t.Errorf("the body is at %v and %v, and moves by %v and %v", l.Pos(id), l.Angle(id), l.Vel(id), l.Spin(id))
		}
	}
	l.SetPos(id, xy(5, 6))
	expect(xy(5, 6), 1, xy(3, 4), 2)
	l.SetAngle(id, q(3))
	expect(xy(5, 6), 3, xy(3, 4), 2)
	l.SetVel(id, xy(7, 8))
	expect(xy(5, 6), 3, xy(7, 8), 2)
	l.SetSpin(id, q(4))
	expect(xy(5, 6), 3, xy(7, 8), 4)
}

func TestAnEventIsSeenFromEitherOfItsBodies(t *testing.T) {
	forwards := physics.Event{A: 1, B: 2, PartA: 3, PartB: 4, Normal: xy(1, 0), Point: xy(5, 6)}
	backwards := physics.Event{A: 2, B: 1, PartA: 4, PartB: 3, Normal: xy(-1, 0), Point: xy(5, 6)}
	for _, want := range []physics.Event{forwards, backwards} {
		if got, involved := forwards.SeenFrom(want.A); got != want || !involved {
			t.Errorf("seen from %v the event is %+v, %v", want.A, got, involved)
		}
	}
	if _, involved := forwards.SeenFrom(3); involved {
		t.Error("a third body is involved")
	}
}
