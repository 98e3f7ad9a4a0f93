package physics

const (
	// A bounce at several points needs several passes to come out level.
	bouncePasses = 9
	// A blow crosses at least one ball of a row in each pass.
	strikePasses = 32
)

// speedAt returns how fast the two bodies part at a point.
func (c *constraint) speedAt(p *pointRow, a, b *motion) int64 {
	return ((b.x-a.x)*c.normalX+(b.y-a.y)*c.normalY)>>ratioBits + p.spinning(a.spin, b.spin)
}

// bounceContacts gives back a share of the speed with which bodies met. The impulses for the next step have been stored before it.
func (s *stepper) bounceContacts() {
	threshold := speedOf(s.bounceSpeed)
	s.bouncing = s.bouncing[:0]
	for i := range s.constraints {
		if c := &s.constraints[i]; c.bounce > 0 && min(c.points[0].approach, c.points[1].approach) < -threshold {
			s.bouncing = append(s.bouncing, int32(i))
		}
	}
	for range bouncePasses {
		for _, i := range s.bouncing {
			c := &s.constraints[i]
			c.rebound(&s.motions[c.a], &s.motions[c.b], threshold)
		}
	}
}

func (c *constraint) rebound(a, b *motion, threshold int64) {
	for j := range c.points[:c.count] {
		p := &c.points[j]
		if p.approach >= -threshold || p.greatest == 0 {
			continue
		}
		change := p.press(p.mass * (c.speedAt(p, a, b) + c.bounce*p.approach>>ratioBits))
		a.spin, b.spin = p.turned(a.spin, b.spin, change)
		c.shove(a, b, change, 0)
	}
}

// strikeBalls bounces balls off each other before the substeps, one pair at a time. The substeps would spread a blow over all the balls
// that touch, as if they were one lump, where a rack of billiard balls or a Newton's cradle hands it on.
func (s *stepper) strikeBalls() {
	passes := 0
	for passes < strikePasses && s.strikeEachPair() {
		passes++
	}
	if passes == 0 {
		return
	}
	for i := range s.constraints {
		c := &s.constraints[i]
		for j := range c.points[:c.count] {
			c.points[j].approach = c.speedAt(&c.points[j], &s.motions[c.a], &s.motions[c.b])
		}
	}
}

// strikeEachPair reports whether any pair was about to meet.
func (s *stepper) strikeEachPair() (struck bool) {
	threshold, substeps := speedOf(s.bounceSpeed), s.substeps()
	for _, i := range s.strikes {
		c := &s.constraints[i]
		a, b, p := &s.motions[c.a], &s.motions[c.b], &c.points[0]
		closing := -c.speedAt(p, a, b)
		if closing <= threshold || closing*substeps < p.gap {
			continue
		}
		c.strike(a, b, closing)
		struck = true
		s.fresh[c.contact].touching = true
		seen := &s.sightings[c.contact]
		seen.approach = max(seen.approach, closing)
	}
	return struck
}

// strike gives a whole bounce at once, with its friction.
func (c *constraint) strike(a, b *motion, closing int64) {
	p, f := &c.points[0], &c.friction
	push := min(p.mass*(closing+c.bounce*closing>>ratioBits)>>ratioBits, maxImpulse)
	a.spin, b.spin = p.turned(a.spin, b.spin, push)
	sliding := ((b.y-a.y)*c.normalX-(b.x-a.x)*c.normalY)>>ratioBits + f.spinning(a.spin, b.spin)
	limit := min(c.grip*push>>ratioBits, maxImpulse)
	slide := clamp(-f.mass*sliding>>ratioBits, -limit, limit)
	a.spin, b.spin = f.turned(a.spin, b.spin, slide)
	c.shove(a, b, push, slide)
}
