package physics_test

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

func TestARowOfBallsHandsABlowOnToTheLast(t *testing.T) {
	for _, direction := range []float64{1, -1} {
		for _, gap := range []float64{0, 0.01, 0.1} {
			l := inSpace(t)
			var balls []kernel.Entity
			for i := range 5 {
				balls = append(balls, l.add(physics.Body{Shape: circle(0.5), Bounce: fixed.One, Pos: xy(direction*float64(i)*(1+gap), 0)}))
			}
			first := l.add(physics.Body{Shape: circle(0.5), Bounce: fixed.One, Pos: xy(-2.03*direction, 0), Vel: xy(4*direction, 0)})
			l.steps(60)
			for _, id := range append([]kernel.Entity{first}, balls[:4]...) {
				nearXY(t, "the velocity of a ball that has handed the blow on", l.Vel(id), 0, 0, 0.1)
			}
			nearXY(t, "the last ball's velocity", l.Vel(balls[4]), 4*direction, 0, 0.1)
		}
	}
}

func TestABreakOfBilliardBallsKeepsItsEnergy(t *testing.T) {
	const radius, speed = 0.03, 8
	l := newLab(t, physics.Config{BounceSpeed: q(0.01), NoSleep: true})
	ball := physics.Body{Shape: circle(radius), Bounce: fixed.One, Friction: physics.None, Bullet: true}
	for row := range 5 {
		for i := range row + 1 {
			ball.Pos = xy(float64(row)*radius*1.7321, float64(2*i-row)*radius)
			l.add(ball)
		}
	}
	ball.Pos, ball.Vel = xy(-1, 0.004), xy(speed, 0)
	l.add(ball)
	l.steps(40)
	var squares, fastest fixed.Q32
	for id := range l.Bodies() {
		squares += l.Vel(id).Dot(l.Vel(id))
		fastest = max(fastest, l.Vel(id).Len())
	}
	near(t, "the sum of the squared speeds", squares, speed*speed, 2)
	if fastest > q(0.9*speed) {
		t.Errorf("a ball leaves at %v m/s, as if it had met nothing", fastest)
	}
}

func TestABodyOnTwoFeetBouncesLevel(t *testing.T) {
	l := onEarth(t)
	l.addGround()
	foot := func(x float64) physics.Part {
		return physics.Part{Shape: circle(0.3).Moved(xy(x, 0), 0), Bounce: q(0.8)}
	}
	stool := l.add(physics.Body{Shape: box(0.2, 0.2), Density: q(20), Parts: []physics.Part{foot(-0.5), foot(0.5)}, Pos: xy(0, 2.3)})
	l.steps(45)
	near(t, "the spin", l.Spin(stool), 0, 0.05)
	near(t, "the upward speed", l.Vel(stool).Y, 4, 0.3)
}

func TestAPressDoesNotSqueezeCratesThroughAThinFloor(t *testing.T) {
	for name, floor := range map[string]physics.Shape{
		"chain": physics.Chain(xy(-500, 0), xy(0, 0), xy(500, 0)),
		"plank": box(500, 0.02).Moved(xy(0, -0.02), 0),
	} {
		for _, speed := range []float64{2, 10, 40} {
			l := onEarth(t)
			l.add(physics.Body{Kind: physics.Static, Shape: floor})
			for i := range 6 {
				l.add(physics.Body{Shape: box(0.25, 0.25), Pos: xy(0.6*float64(i%3), 0.25+0.5*float64(i/3))})
			}
			press := l.add(physics.Body{Kind: physics.Kinematic, Shape: box(5, 0.5), Pos: xy(0, 2)})
			for range 90 {
				l.MoveTo(press, xy(0, max(l.Pos(press).Y.Float64()-speed/tickRate, 0.5)), 0)
				l.Step()
			}
			for id := range l.Bodies() {
				if l.Pos(id).Y < 0 {
					t.Errorf("%s, at %v m/s: a crate is at %v", name, speed, l.Pos(id))
				}
			}
		}
	}
}

func TestAFastKinematicBodyStrikesWhatLiesInItsWay(t *testing.T) {
	for _, wait := range []int{0, 40} { // The ball is awake, or asleep.
		for name, bat := range map[string]struct {
			vel  fixed.Vec2
			spin fixed.Q32
		}{"paddle": {vel: xy(0, 30)}, "flipper": {spin: q(25)}} {
			for i := range 8 {
				l := newLab(t, physics.Config{})
				ball := l.add(physics.Body{Shape: circle(0.05), Pos: xy(0.8, 0.3+0.05*float64(i))})
				id := l.add(physics.Body{Kind: physics.Kinematic, Shape: box(0.75, 0.02).Moved(xy(0.75, 0), 0)})
				l.steps(wait)
				l.SetVel(id, bat.vel)
				l.SetSpin(id, bat.spin)
				l.steps(4)
				if l.Vel(ball).Len() < q(15) {
					t.Errorf("%s %d, after %d ticks: the ball leaves at %v", name, i, wait, l.Vel(ball))
				}
			}
		}
	}
}
