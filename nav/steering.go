package nav

const (
	// An agent that has stalled for squeezeAfter steps begins to squeeze past those that come toward it or stand idle, and
	// after squeezeSteps more it may overlap them entirely. So no door or corridor stays jammed.
	squeezeAfter = 8
	squeezeSteps = 24
	// detourSteps is how long an agent first tries to get round those that hold. The way back and on takes twice as long.
	detourSteps = 80
)

// meet lets the two bodies of each pair see each other, and decides how they will push each other.
func (c *Crowd) meet(agents []Agent) {
	for i := range c.pairs {
		p := &c.pairs[i]
		a, b := &c.bodies[p.a], &c.bodies[p.b]
		apart := int64(p.apart)
		p.share = shareOf(a, b)
		if a.hold && b.hold {
			p.apart = 0
		}
		if !a.moving && !b.moving {
			continue
		}
		a.jostled, b.jostled = true, true
		between := b.pos.sub(a.pos)
		agreement := a.heading.dot(b.heading)
		if agreement > 0 {
			rear := queueUp(a, b, between, apart)
			// Two that reach a narrow door together can wedge each other against its posts. Then the rear one gives way.
			wedged := (a.nearWall || b.nearWall) && min(a.stalled, b.stalled) >= squeezeAfter
			if wedged && rear == a {
				p.share = unit
			} else if wedged {
				p.share = 0
			}
			continue
		}
		gathers := (a.arrived || b.arrived) && agents[a.agent].Goal == agents[b.agent].Goal
		if gathers {
			if touches(between, apart) {
				a.joining, b.joining = true, true
			}
			queueUp(a, b, between, apart)
		} else if !a.hold && !b.hold {
			stalled := int64(max(a.stalled, b.stalled))
			squeeze := min(max(stalled-squeezeAfter, 0), squeezeSteps)
			p.apart = int32(apart - apart*squeeze/squeezeSteps)
		}
		a.avoid(b, between, agents)
		b.avoid(a, vec{}.sub(between), agents)
	}
}

func touches(between vec, apart int64) bool {
	reach := apart + apart/8
	return between.dot(between) < reach*reach
}

// shareOf returns the part of a push between two bodies that moves the first.
func shareOf(a, b *body) int32 {
	switch {
	case a.hold:
		return 0
	case b.hold:
		return unit
	case a.radius == b.radius && a.moving == b.moving:
		return unit / 2
	case !a.moving && !b.moving:
		// By weight, a small body that is caught among large ones could not overcome their friction, and would stay in them.
		return int32(b.radius * unit / (a.radius + b.radius))
	}
	return int32(b.weight() * unit / (a.weight() + b.weight()))
}

func (b *body) weight() int64 {
	if b.moving {
		return 4 * b.radius * b.radius
	}
	return b.radius * b.radius
}

// queueUp returns the rear one of two bodies that go the same way, and slows it as far as it presses on the other. Otherwise
// the weight of a whole crowd would crush those at a door.
func queueUp(a, b *body, between vec, apart int64) (rear *body) {
	rear, ahead := a, between.dot(a.heading)
	if !a.moving || b.moving && between.dot(a.heading.add(b.heading)) < 0 {
		rear, ahead = b, -between.dot(b.heading)
	}
	if overlap := apart*apart - between.dot(between); overlap > 0 {
		// A body that is straight behind stops at an overlap of a sixteenth, and one that is alongside does not slow at all.
		depth := 8 * overlap * unit / (apart * apart)
		rear.brake = max(rear.brake, depth*(ahead/apart)/unit)
	}
	return rear
}

// avoid turns a body away from one that stands in its way or comes toward it.
func (b *body) avoid(other *body, between vec, agents []Agent) {
	// A body that is more than twice as wide as the other simply pushes it aside.
	if !b.moving || b.radius > 2*other.radius && !other.hold {
		return
	}
	apart := b.radius + other.radius
	toGoal := vecOf(agents[b.agent].Goal).sub(b.pos)
	if beyond := toGoal.sub(between); beyond.dot(beyond) < apart*apart {
		b.contested = b.contested || touches(between, apart)
		return
	}
	ahead, aside := between.dot(b.heading)/unit, between.dot(b.heading.perp())/unit
	inTheWay := ahead > 0 && abs(aside) < apart && between.dot(between) < toGoal.dot(toGoal)
	if inTheWay && other.hold && touches(between, apart) {
		b.goRound(between, &agents[b.agent])
	}
	squeezing := b.stalled >= squeezeAfter+squeezeSteps && !other.hold && !b.joining
	if !inTheWay || squeezing {
		return
	}
	// All keep to the same hand unless the other is clearly on that side, so that two crowds sort themselves into lanes.
	urgency := (apart - abs(aside)/2) * unit / apart
	if aside > apart/4 {
		urgency = -urgency
	}
	b.swerve += urgency
}

// goRound turns a stalled body along the edge of one that holds its ground. It turns as far as any of them demands, so that it
// follows a line of them to its end. If it finds no end it tries the other hand, and then gives up.
func (b *body) goRound(between vec, a *Agent) {
	if b.stalled < squeezeAfter || a.detoured >= 3*detourSteps {
		return
	}
	tangent := between.perp().withLength(unit)
	if a.detoured >= detourSteps {
		tangent = vec{}.sub(tangent)
	}
	if b.detour == (vec{}) || tangent.dot(b.heading) < b.detour.dot(b.heading) {
		b.detour = tangent
	}
}

// walk sets where the body would be after the step if nothing pushed it.
func (b *body) walk(g *Grid, agents []Agent) {
	b.next = b.pos
	switch {
	case b.landing:
		b.next = vecOf(agents[b.agent].Goal)
	case b.moving:
		direction := b.heading
		if b.detour != (vec{}) {
			direction = b.detour
		} else if b.swerve != 0 && !b.swervesIntoWall(g) {
			direction = direction.add(direction.perp().scale(min(max(b.swerve, -unit), unit))).withLength(unit)
		}
		wanted := direction.scale(b.speed * max(unit-b.brake, 0) / unit)
		// Half of the last velocity is kept, which smooths the changes of heading from cell to cell.
		b.next = b.pos.add(wanted.add(b.vel.sub(wanted).scale(unit / 2)))
	}
}

// swervesIntoWall reports whether a wall is ahead on the side to which the body would turn. It could catch behind that corner.
func (b *body) swervesIntoWall(g *Grid) bool {
	if !b.nearWall {
		return false
	}
	side := b.heading.perp().scale(min(max(b.swerve, -1), 1) * b.radius)
	return g.wall(b.pos.add(side).add(b.heading.scale(b.radius * 3 / 2)).cell())
}
