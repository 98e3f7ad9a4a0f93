package physics_test

import (
	"math"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

const tickRate = 60

func q(x float64) fixed.Q32      { return fixed.FromFloat64(x) }
func xy(x, y float64) fixed.Vec2 { return fixed.Vec2{X: q(x), Y: q(y)} }

func box(halfWidth, halfHeight float64) physics.Shape {
	return physics.Box(q(halfWidth), q(halfHeight))
}
func circle(radius float64) physics.Shape { return physics.Circle(q(radius)) }

// lab is a world whose mistakes end the test.
type lab struct {
	physics.World
	tb testing.TB
}

func newLab(tb testing.TB, c physics.Config) *lab {
	if c.TickRate == 0 {
		c.TickRate = tickRate
	}
	return &lab{testkit.Must(physics.NewWorld(c)), tb}
}

func onEarth(tb testing.TB) *lab { return newLab(tb, physics.Config{Gravity: xy(0, -10)}) }
func inSpace(tb testing.TB) *lab { return newLab(tb, physics.Config{NoSleep: true}) }

func (l *lab) add(b physics.Body) kernel.Entity {
	l.tb.Helper()
	id, err := l.Add(b)
	testkit.OK(l.tb, err)
	return id
}

func (l *lab) join(j physics.Joint) physics.JointID {
	l.tb.Helper()
	id, err := l.AddJoint(j)
	testkit.OK(l.tb, err)
	return id
}

// addGround adds a floor whose top is at a height of 0.
func (l *lab) addGround() kernel.Entity {
	return l.add(physics.Body{Kind: physics.Static, Shape: box(500, 1), Pos: xy(0, -1)})
}

func (l *lab) steps(count int) {
	for range count {
		l.Step()
	}
}

func near(tb testing.TB, what string, got fixed.Q32, want, tolerance float64) {
	tb.Helper()
	if math.Abs(got.Float64()-want) > tolerance {
		tb.Errorf("%s is %.6f, want %.6f within %g", what, got.Float64(), want, tolerance)
	}
}

func nearXY(tb testing.TB, what string, got fixed.Vec2, x, y, tolerance float64) {
	tb.Helper()
	near(tb, what+" along X", got.X, x, tolerance)
	near(tb, what+" along Y", got.Y, y, tolerance)
}

// addPyramid adds rows of unit boxes on the ground, and returns the top one.
func (l *lab) addPyramid(rows int) (top kernel.Entity) {
	for row := range rows {
		for column := range rows - row {
			top = l.add(physics.Body{Shape: box(0.5, 0.5), Pos: xy(float64(column)+float64(row-rows)/2, float64(row)+0.5)})
		}
	}
	return top
}
