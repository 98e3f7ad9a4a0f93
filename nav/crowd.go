package nav

import "github.com/isotick/isotick/fixed"

// Crowd moves agents, and keeps them apart and out of walls. It is working memory, which never affects a result: keep it in a
// field tagged `isotick:"-"`. The zero Crowd is ready for use. It must not be used by two goroutines at once.
type Crowd struct {
	// bodies has the working copies of the agents that take part, tier by tier in the order of the buckets.
	bodies []body
	discs  []disc
	tiers  [tierCount]tier
	spans  []span
	pairs  []pair
	// gatherings has the agents round each goal.
	gatherings map[fixed.Vec2]gathering
}

// body is an agent during one step.
type body struct {
	// next is where the agent will be after the step.
	pos, next vec
	// heading has the length unit, or is zero if the agent does not walk.
	heading, vel  vec
	radius, speed int64
	// swerve is how far the neighbours turn the agent toward heading.perp, and brake how much they slow it, in parts of unit.
	swerve, brake int64
	agent         int32
	stalled       uint8
	moving, hold  bool
	// landing means that the goal is within one step, and arrived that the agent is part of the gathering at its goal.
	landing, arrived bool
	// joining means that the agent touches one of its gathering, and jostled that it is near one that walks.
	joining, jostled bool
	// detour is the way round the agents that hold their ground in front of this one, or zero.
	detour vec
	// contested means that the agent touches one that covers its goal.
	contested bool
	nearWall  bool
}

// separationPasses is the number of times in a step that overlapping bodies are pushed apart.
const separationPasses = 2

// Step moves the agents by one tick. Each walks along its heading, steers round the others, and is pushed out of those that it
// overlaps. None moves by more than its radius or one cell, nor deeper into a wall. An agent whose centre is in a blocked cell
// or outside the grid stays where it is, and the others ignore it.
//
// The result depends on the grid, the agents and their order alone.
func (c *Crowd) Step(g *Grid, agents []Agent) {
	c.load(g, agents)
	c.findPairs()
	c.meet(agents)
	for i := range c.bodies {
		c.bodies[i].walk(g, agents)
	}
	for range separationPasses {
		c.separate()
		for i := range c.bodies {
			c.bodies[i].confine(g)
		}
	}
	c.store(g, agents)
}

func radiusOf(a *Agent) int64 { return narrow(a.Radius.Clamp(MinRadius, MaxRadius)) }

// load makes the bodies, in an order in which neighbours are near each other in memory.
func (c *Crowd) load(g *Grid, agents []Agent) {
	for i := range c.tiers {
		c.tiers[i].members = c.tiers[i].members[:0]
	}
	count := 0
	for i := range agents {
		a := &agents[i]
		if g.Blocked(vecOf(a.Pos).cell()) {
			a.Vel = fixed.Vec2{}
			continue
		}
		t := &c.tiers[tierOf(radiusOf(a))]
		t.members = append(t.members, int32(i))
		count++
	}

	c.bodies, c.discs = zeroed(c.bodies, count), c.discs[:0]
	for i := range c.tiers {
		t := &c.tiers[i]
		t.sort(agents, smallestShift+i, len(c.discs))
		for _, item := range t.buckets.order {
			b := &c.bodies[len(c.discs)]
			b.agent = t.members[item]
			b.load(g, &agents[b.agent])
			c.discs = append(c.discs, disc{int32(b.pos.x), int32(b.pos.y), int32(b.radius)})
		}
	}
}

func (b *body) load(g *Grid, a *Agent) {
	b.pos, b.radius, b.hold = vecOf(a.Pos), radiusOf(a), a.Hold
	reach := vec{2 * b.radius, 2 * b.radius}
	b.nearWall = !g.allOpen(b.pos.sub(reach).cell(), b.pos.add(reach).cell())
	b.arrived = a.Arrived && !a.Moving
	if !a.Moving || a.Hold {
		return
	}
	b.moving, b.stalled = true, a.Stalled
	b.speed = min(max(narrow(a.Speed), 0), b.stride())
	b.vel = vecOf(a.Vel).clampLength(b.speed)
	toGoal := vecOf(a.Goal).sub(b.pos)
	b.landing = toGoal.dot(toGoal) <= b.speed*b.speed
	if a.Heading == (fixed.Vec2{}) {
		b.heading = toGoal.withLength(unit)
	} else {
		b.heading = directionOf(a.Heading)
	}
}

// separate pushes each overlapping pair apart.
func (c *Crowd) separate() {
	for _, p := range c.pairs {
		a, b := &c.bodies[p.a], &c.bodies[p.b]
		between := b.next.sub(a.next)
		apart := int64(p.apart)
		squared := between.dot(between)
		if squared >= apart*apart {
			continue
		}
		var push vec
		switch {
		case 2*squared > apart*apart:
			// For a small overlap this is close to the exact push, and it needs no root.
			push = between.scale((apart*apart - squared) * unit / (apart*apart + squared))
		case squared > apart*apart/1024:
			push = between.withLength(apart).sub(between)
		default:
			// The two are all but on one spot, so any direction will do, as long as it differs from pair to pair.
			push = vecOf(directions[firstAngle+heading((a.agent*37+b.agent*59)&127)]).scale(apart)
		}
		a.next = a.next.sub(push.scale(int64(p.share)))
		b.next = b.next.add(push.scale(unit - int64(p.share)))
	}
}

func (c *Crowd) store(g *Grid, agents []Agent) {
	c.countGatherings(agents)
	for i := range c.bodies {
		b := &c.bodies[i]
		a := &agents[b.agent]
		if !b.moving {
			c.applyFriction(g, b, a)
		}
		a.Pos, a.Vel = b.next.wide(), b.next.sub(b.pos).wide()
		if b.moving {
			b.countProgress(a)
			c.checkArrival(g, b, a)
		}
	}
}

// countProgress updates a moving agent's counters.
func (b *body) countProgress(a *Agent) {
	// The step before counts too, so that an agent that goes to and fro between two headings is stalled.
	stalled := min(b.next.sub(b.pos).dot(b.heading), b.vel.dot(b.heading)) < b.speed*unit/4
	if stalled {
		a.Stalled = min(a.Stalled, 254) + 1
	} else {
		a.Stalled = max(a.Stalled, 1) - 1
	}
	if b.detour != (vec{}) {
		a.detoured++
	} else if a.Stalled == 0 {
		a.detoured = 0
	}
	if stalled && b.joining || b.contested {
		a.waited++
	}
}
