package nav

import "github.com/isotick/isotick/fixed"

const (
	// patience is how many steps an agent waits at the edge of a gathering that it cannot get into, before it stops there.
	patience = 60
	// An agent that touches its gathering stops inside a circle of joiningArea times the area of the gathered agents.
	joiningArea = 2
	// The circle widens to jammedArea while broadFront agents that have stalled for jammedAfter steps touch the gathering.
	jammedArea  = 8
	jammedAfter = 16
	broadFront  = 32

	// An idle body stays put unless it is pushed by its radius over frictionDivisor. After freeShakes, which are enough for a
	// large gathering to spread out, each shakesPerRaise add as much friction again.
	frictionDivisor = 128
	freeShakes      = 256
	shakesPerRaise  = 16
)

// gathering sums up the agents round one goal.
type gathering struct {
	// area is the sum of the squared radii of those that have arrived.
	area int64
	// front is the number of those that are jammed against them.
	front int32
	// growing means that a moving agent touches them.
	growing bool
}

func (c *Crowd) countGatherings(agents []Agent) {
	if c.gatherings == nil {
		c.gatherings = map[fixed.Vec2]gathering{}
	}
	clear(c.gatherings)
	for i := range c.bodies {
		b := &c.bodies[i]
		if !b.arrived && !b.joining {
			continue
		}
		goal := agents[b.agent].Goal
		sum := c.gatherings[goal]
		if b.arrived {
			sum.area += b.radius * b.radius
		} else if b.stalled >= jammedAfter {
			sum.front++
		}
		sum.growing = sum.growing || b.joining
		c.gatherings[goal] = sum
	}
}

// checkArrival stops a moving agent that has come as near to its goal as it will.
func (c *Crowd) checkArrival(g *Grid, b *body, a *Agent) {
	joined := b.joining && c.hasJoined(b, a)
	a.Arrived = b.landing || joined || a.waited >= patience || b.isAsNearAsWallsAllow(g, a)
	if a.Arrived {
		a.Moving = false
		a.resetCounters()
	}
}

// hasJoined reports whether a body that touches its gathering is near enough to the goal to stop.
//
// A column that stopped at the first touch would stay a column, so it pushes on and the gathering stays round. An army on a
// broad front would have to shove all who have arrived, and would crush them. So it stops where it stands.
func (c *Crowd) hasJoined(b *body, a *Agent) bool {
	sum := c.gatherings[a.Goal]
	area := sum.area * joiningArea
	if sum.front >= broadFront {
		area = sum.area * jammedArea
	}
	toGoal := vecOf(a.Goal).sub(b.next)
	reach := root(area) + b.radius
	return toGoal.dot(toGoal) <= reach*reach
}

// isAsNearAsWallsAllow reports whether a body has stalled beside a goal that is too close to a wall for it to stand on.
func (b *body) isAsNearAsWallsAllow(g *Grid, a *Agent) bool {
	if !b.nearWall || a.Stalled < squeezeAfter {
		return false
	}
	goal := vecOf(a.Goal)
	toGoal := goal.sub(b.next)
	// In a corner the nearest place is up to the root of 2 times the radius away.
	if reach := b.radius * 3 / 2; toGoal.dot(toGoal) > reach*reach {
		return false
	}
	_, depth := deepestWall(g, goal, b.radius)
	return depth > wallSlack && g.LineOfSight(1, b.next.cell(), goal.cell())
}

// applyFriction cancels a small move of an idle body, so that a crowd comes to a complete rest.
//
// The least friction is not always enough. The order of the pushes depends on the squares that the bodies are in, so a body at
// the edge of a square can be pushed to and fro for ever. The friction of a body that keeps shaking with nobody walking near
// it therefore grows, until it holds against any push.
func (c *Crowd) applyFriction(g *Grid, b *body, a *Agent) {
	if a.shaken > 0 && (b.jostled || b.arrived && c.gatherings[a.Goal].growing) {
		a.shaken = 0
	}
	moved := b.next.sub(b.pos)
	if moved == (vec{}) {
		return
	}
	raised := max(int64(a.shaken)-freeShakes, 0) / shakesPerRaise
	friction := b.radius * (1 + raised) / frictionDivisor
	if moved.dot(moved) <= friction*friction && !b.isInWall(g) {
		b.next = b.pos
	} else if moved.dot(vecOf(a.Vel)) <= 0 {
		a.shaken++
	}
}
