package nav

import (
	"math/bits"

	"github.com/isotick/isotick/fixed"
)

// Crowd moves agents, and keeps them apart and out of walls. It is working memory, which never affects a result: keep it in a
// field tagged `isotick:"-"`. The zero Crowd is ready for use. It must not be used by two goroutines at once.
type Crowd struct {
	// present has the indexes of the agents that take part, and bodies their working copies in the order of the buckets.
	present []int32
	bodies  []body
	discs   []disc
	buckets buckets
	// A bucket's square is 1<<shift wide, which holds the smallest agent.
	shift    int
	smallest int64
	spans    []span
	pairs    []pair
	// gathered has, for each goal, the sum of the squared radii of the agents that have stopped for it.
	gathered map[fixed.Vec2]int64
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
	// landing means that the goal is within one step, and joining that the agent touches one that has stopped for its goal.
	landing, joining bool
	// contested means that the agent touches one that covers its goal.
	contested bool
	nearWall  bool
}

// disc is the part of a body that the search for pairs reads, kept small for the cache.
type disc struct{ x, y, radius int32 }

// pair is two bodies that are near enough to affect each other.
type pair struct {
	a, b int32
	// apart is the distance that the two keep between their centres.
	apart int32
	// share is the part of a push that moves a, in parts of unit. The rest moves b.
	share int32
}

const (
	// separationPasses is the number of times in a step that overlapping bodies are pushed apart.
	separationPasses = 2
	// An idle body stays put unless it is pushed by its radius over frictionDivisor, so that a crowd comes to a complete rest.
	frictionDivisor = 128
	// These limits keep the work of a step linear when agents are piled on one spot. An agent that is n times as wide as the
	// smallest may have n times the pairs.
	maxPairs      = 12
	maxCandidates = 2048
)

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
	c.store(agents)
}

func radiusOf(a *Agent) int64 { return narrow(a.Radius.Clamp(MinRadius, MaxRadius)) }

// load makes the bodies, in an order in which neighbours are near each other in memory.
func (c *Crowd) load(g *Grid, agents []Agent) {
	c.present = c.present[:0]
	c.smallest = narrow(MaxRadius)
	for i := range agents {
		a := &agents[i]
		if g.Blocked(vecOf(a.Pos).cell()) {
			a.Vel = fixed.Vec2{}
			continue
		}
		c.present = append(c.present, int32(i))
		c.smallest = min(c.smallest, radiusOf(a))
	}

	c.shift = bits.Len64(uint64(2*c.smallest - 1))
	c.buckets.reset(len(c.present))
	for _, i := range c.present {
		c.buckets.add(c.square(vecOf(agents[i].Pos)))
	}
	c.buckets.sort()

	c.bodies, c.discs = zeroed(c.bodies, len(c.present)), c.discs[:0]
	for place, item := range c.buckets.order {
		b := &c.bodies[place]
		b.agent = c.present[item]
		b.load(g, &agents[b.agent])
		c.discs = append(c.discs, disc{int32(b.pos.x), int32(b.pos.y), int32(b.radius)})
	}
}

func (c *Crowd) square(p vec) Cell { return Cell{int32(p.x >> c.shift), int32(p.y >> c.shift)} }

func (b *body) load(g *Grid, a *Agent) {
	b.pos, b.radius, b.hold = vecOf(a.Pos), radiusOf(a), a.Hold
	reach := vec{2 * b.radius, 2 * b.radius}
	b.nearWall = !g.allOpen(b.pos.sub(reach).cell(), b.pos.add(reach).cell())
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

// findPairs lists the bodies whose gap is less than the larger one's radius. The larger of two finds the pair, so that one
// giant does not widen the search of all the others.
func (c *Crowd) findPairs() {
	c.pairs = c.pairs[:0]
	for i, own := range c.discs {
		center := vec{int64(own.x), int64(own.y)}
		reach := vec{3 * int64(own.radius), 3 * int64(own.radius)}
		c.spans = c.buckets.cover(c.spans[:0], c.square(center.sub(reach)), c.square(center.add(reach)))
		full := len(c.pairs) + int(maxPairs*int64(own.radius)/c.smallest)
		candidates := int32(maxCandidates)
		for _, s := range c.spans {
			if int64(own.radius) == c.smallest {
				s.start = max(s.start, int32(i)+1)
			}
			end := min(s.end, s.start+candidates)
			candidates -= max(end-s.start, 0)
			for j := s.start; j < end && len(c.pairs) < full; j++ {
				other := c.discs[j]
				between := vec{int64(other.x - own.x), int64(other.y - own.y)}
				limit := int64(2*own.radius + other.radius)
				larger := own.radius > other.radius || own.radius == other.radius && int32(i) < j
				if larger && between.dot(between) < limit*limit {
					c.pairs = append(c.pairs, pair{a: int32(i), b: j, apart: own.radius + other.radius})
				}
			}
		}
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

func (c *Crowd) store(agents []Agent) {
	c.countGathered(agents)
	for i := range c.bodies {
		b := &c.bodies[i]
		a := &agents[b.agent]
		moved := b.next.sub(b.pos)
		if friction := b.radius / frictionDivisor; !b.moving && moved.dot(moved) < friction*friction {
			b.next, moved = b.pos, vec{}
		}
		a.Pos, a.Vel = b.next.wide(), moved.wide()
		if !b.moving {
			continue
		}
		// The step before counts too, so that an agent that goes to and fro between two headings is stalled.
		stalled := min(moved.dot(b.heading), b.vel.dot(b.heading)) < b.speed*unit/4
		if stalled {
			a.Stalled = min(a.Stalled, 254) + 1
		} else {
			a.Stalled = max(a.Stalled, 1) - 1
		}
		if stalled && b.joining || b.contested {
			a.waited++
		}
		if b.landing || a.waited >= patience || b.joining && c.hasJoined(b, a) {
			a.Moving, a.Stalled, a.waited = false, 0, 0
		}
	}
}
