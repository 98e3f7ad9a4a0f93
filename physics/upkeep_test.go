package physics_test

import (
	"testing"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

func TestASleeperFallsWhenItsSupportIsTakenAway(t *testing.T) {
	for name, take := range map[string]func(*lab, kernel.Entity){
		"SetPos":    func(l *lab, id kernel.Entity) { l.SetPos(id, xy(50, 0)) },
		"SetLayers": func(l *lab, id kernel.Entity) { l.SetLayers(id, 2, physics.DefaultLayer) },
		"Remove":    func(l *lab, id kernel.Entity) { l.Remove(id) },
	} {
		for _, kind := range []physics.Kind{physics.Static, physics.Kinematic} {
			l := onEarth(t)
			support := l.add(physics.Body{Kind: kind, Shape: box(2, 0.5)})
			crate := l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(0, 1)})
			l.steps(60)
			if !l.Asleep(crate) {
				t.Fatal("the crate is awake")
			}
			take(l, support)
			l.Step()
			near(t, "the crate's speed after "+name, l.Vel(crate).Y, -10.0/tickRate, 0.001)
		}
	}
}

func TestASlowMotorRunsToItsLimitBeforeItSleeps(t *testing.T) {
	l := onEarth(t)
	door := l.add(physics.Body{Shape: box(0.5, 0.5)})
	slider := l.join(physics.Joint{
		Kind: physics.Prismatic, B: door, Axis: xy(0, 1),
		Motor: physics.Motor{Speed: q(0.03), Force: q(100)}, Limit: physics.Limit{On: true, Max: q(0.1)},
	})
	l.steps(5 * tickRate)
	near(t, "the travel", l.JointPos(slider), 0.1, 0.003)
	if !l.Asleep(door) {
		t.Error("the door is awake at its limit")
	}
}

func TestEventsKeepASetOfTouchesRightWhenPartsChange(t *testing.T) {
	l := inSpace(t)
	l.add(physics.Body{Kind: physics.Static, Shape: circle(3), Sensor: true})
	fighter := l.add(physics.Body{Shape: box(0.5, 1)})
	inside := false
	for tick := range 6 {
		l.Step()
		for _, e := range l.Events() {
			inside = e.Began
		}
		if !inside {
			t.Fatalf("on tick %d the events are %+v", tick, l.Events())
		}
		if err := l.SetParts(fighter, physics.Part{Shape: box(0.5, 0.5)}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestACrowdWhoseSensorsCoverEachOtherKeepsItsFloor(t *testing.T) {
	const crowd = 200
	l := onEarth(t)
	l.addGround()
	for i := range crowd {
		l.add(physics.Body{Shape: box(0.2, 0.2), Pos: xy(0.5*float64(i), 0.2), Parts: []physics.Part{{Shape: circle(120), Sensor: true}}})
	}
	l.Step()
	var solid, sensed int
	for _, e := range l.Events() {
		if e.Sensor {
			sensed++
		} else {
			solid++
		}
	}
	if solid != crowd || sensed != crowd*crowd {
		t.Errorf("%d stand on the floor, and the sensors find %d", solid, sensed)
	}
}
