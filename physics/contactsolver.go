package physics

import "github.com/isotick/isotick/fixed"

// An impulse is kept as the change that it makes to the relative velocity of the two centres of mass. So only the ratio of the two
// masses enters the solver, and a contact between grains has as many digits as one between boulders.

const (
	// maxImpulse stops the fastest bodies and bounces them, and bears 38,000 times a body's weight. With maxTurn, it keeps every
	// product within 63 bits.
	maxImpulse = 1600 << speedBits
	maxTurn    = 300 << ratioBits
	// maxPushOut is the speed at which overlapping bodies part.
	maxPushOut = 3 << speedBits
	// One pass leaves a few percent of an impact unbalanced, which shows as a kick sideways if that is fast. So a contact that closes
	// at crashSpeed gets more.
	crashSpeed  = 6 << speedBits
	crashPasses = 4
)

// spring is a softness in ratios.
type spring struct{ bias, share, leak int64 }

func springOf(s softness) spring {
	return spring{int64(s.bias) / perRatio, int64(s.share) / perRatio, int64(s.leak) / perRatio}
}

// At 240 substeps a second these are 30 and 60 Hz. What cannot give way is the stiffer, so that a load does not press a body through it.
var (
	bodySpring   = springOf(softnessOf(fixed.Pi/4, 10*fixed.One))
	groundSpring = springOf(softnessOf(fixed.Pi/2, 10*fixed.One))
)

// row is one direction in which a contact pushes.
type row struct {
	armA, armB   int64 // how much each body's spin adds to the speed along it
	turnA, turnB int64 // how much an impulse along it adds to each body's spin
	mass         int64 // the impulse that changes the speed along it by 1
	impulse      int64
}

// pointRow is the row along the normal at one point.
type pointRow struct {
	row
	// startGap and gap are the separation at the start of the step and now, as the speed that would close it in one substep.
	startGap, gap int64
	approach      int64 // the speed along the normal before the step
	greatest      int64 // impulse of the step
}

// constraint is a contact in the solver. Both points lie on one tangent, so one row of friction serves them both.
type constraint struct {
	a, b             int32 // places
	contact          int32
	count            int32
	normalX, normalY int64
	shareA, shareB   int64 // of an impulse, that each body takes
	grip, bounce     int64
	spring           spring
	points           [2]pointRow
	friction         row
}

// shares returns what part of a change in their relative velocity each of two bodies takes. A body at place 0 takes none.
func (s *stepper) shares(a, b int32) (ofA, ofB fixed.Q32) {
	massA, massB := s.massAt(a), s.massAt(b)
	switch {
	case massA <= 0 && massB <= 0:
		return 0, 0
	case massA <= 0:
		return 0, fixed.One
	case massB <= 0:
		return fixed.One, 0
	case massA == massB:
		return fixed.Half, fixed.Half
	}
	ofA = massB.Div(massA + massB)
	return ofA, fixed.One - ofA
}

func (s *stepper) massAt(place int32) fixed.Q32 {
	if place == 0 {
		return 0
	}
	return s.bodies[s.drives[place].slot].mass
}

// constrain makes the constraint of the newest contact.
func (s *stepper) constrain(f, g *fixture, m *manifold) {
	a, b := &s.bodies[f.body], &s.bodies[g.body]
	stored := &s.fresh[len(s.fresh)-1]
	s.constraints = append(s.constraints, constraint{})
	c := &s.constraints[len(s.constraints)-1]
	c.a, c.b, c.contact, c.count = s.places[f.body], s.places[g.body], int32(len(s.fresh)-1), int32(m.count)
	c.normalX, c.normalY = m.normal.x/(unit/whole), m.normal.y/(unit/whole)
	shareA, shareB := s.shares(c.a, c.b)
	c.shareA, c.shareB = int64(shareA)/perRatio, int64(shareB)/perRatio
	c.grip, c.bounce = int64(geometricMean(f.friction, g.friction))/perRatio, int64(max(f.bounce, g.bounce).Q32())/perRatio
	c.spring = bodySpring
	if c.shareA == 0 || c.shareB == 0 {
		c.spring = groundSpring
	}

	centerA := vecOf(a.center.Sub(b.center))
	turnabilityA, turnabilityB := int64(s.turnabilityOf(f.body))/perDirection, int64(s.turnabilityOf(g.body))/perDirection
	aim := func(r *row, at, direction vec, impulse int32) {
		r.armA, r.armB = -direction.across(at.minus(centerA)), -direction.across(at)
		r.turnA = clamp(turnabilityA*r.armA/unit, -maxTurn, maxTurn) * c.shareA / whole
		r.turnB = clamp(turnabilityB*r.armB/unit, -maxTurn, maxTurn) * c.shareB / whole
		r.mass = whole * whole / max(whole+(r.armA*r.turnA+r.armB*r.turnB)>>ratioBits, whole)
		r.impulse = int64(impulse) << storedBits
	}
	motionA, motionB := &s.motions[c.a], &s.motions[c.b]
	closing := ((motionB.x-motionA.x)*c.normalX + (motionB.y-motionA.y)*c.normalY) >> ratioBits
	var middle vec
	var fastest int64
	for i := range m.count {
		p, at := &c.points[i], m.points[i].at
		aim(&p.row, at, m.normal, stored.pushes[i])
		p.startGap = m.points[i].separation * s.substepRate << (speedBits - lengthBits)
		p.gap = p.startGap
		p.approach = closing + p.spinning(motionA.spin, motionB.spin)
		middle, fastest = middle.plus(at), max(fastest, -p.approach)
	}
	if m.count == 2 {
		middle = vec{middle.x / 2, middle.y / 2}
	}
	aim(&c.friction, middle, m.normal.left(), stored.friction)
	if fastest >= crashSpeed {
		s.crashes = append(s.crashes, int32(len(s.constraints)-1))
	}
	if f.count == 1 && g.count == 1 && min(f.bounce, g.bounce) > 0 && min(c.shareA, c.shareB) > 0 {
		s.strikes = append(s.strikes, int32(len(s.constraints)-1))
	}
	if a.kind == Static {
		s.noteSqueeze(c.b, m)
	} else if b.kind == Static {
		s.noteSqueeze(c.a, m)
	}
	s.sightings = append(s.sightings, sighting{origin: b.center, at: middle, normal: m.normal, approach: fastest})
}

func geometricMean(a, b fixed.Q16) fixed.Q32 {
	if a == b {
		return a.Q32()
	}
	return fixed.Sqrt(a.Q32().Mul(b.Q32()))
}

// spinning returns what two spins add to the speed along the row.
func (r *row) spinning(a, b int64) int64 { return (r.armB*b - r.armA*a) >> ratioBits }

// turned returns two spins after an impulse along the row.
func (r *row) turned(a, b, impulse int64) (int64, int64) {
	return a - r.turnA*impulse>>ratioBits, b + r.turnB*impulse>>ratioBits
}

// shove changes the two velocities by impulses along the normal and the tangent.
func (c *constraint) shove(a, b *motion, push, slide int64) {
	x := (c.normalX*push - c.normalY*slide) >> ratioBits
	y := (c.normalY*push + c.normalX*slide) >> ratioBits
	a.x -= c.shareA * x >> ratioBits
	a.y -= c.shareA * y >> ratioBits
	b.x += c.shareB * x >> ratioBits
	b.y += c.shareB * y >> ratioBits
}

func (s *stepper) warmStartContacts() {
	motions := s.motions
	for i := range s.constraints {
		c := &s.constraints[i]
		a, b := &motions[c.a], &motions[c.b]
		first, second, friction := &c.points[0], &c.points[1], &c.friction
		a.spin -= (first.turnA*first.impulse + second.turnA*second.impulse + friction.turnA*friction.impulse) >> ratioBits
		b.spin += (first.turnB*first.impulse + second.turnB*second.impulse + friction.turnB*friction.impulse) >> ratioBits
		c.shove(a, b, first.impulse+second.impulse, friction.impulse)
	}
}

func (s *stepper) pushContacts() {
	for i := range s.constraints {
		c := &s.constraints[i]
		c.push(&s.motions[c.a], &s.motions[c.b])
	}
	for range crashPasses {
		for _, i := range s.crashes {
			c := &s.constraints[i]
			c.push(&s.motions[c.a], &s.motions[c.b])
		}
	}
}

func (s *stepper) relaxContacts() {
	for i := range s.constraints {
		c := &s.constraints[i]
		c.relax(&s.motions[c.a], &s.motions[c.b])
	}
	for range crashPasses {
		for _, i := range s.crashes {
			c := &s.constraints[i]
			c.relax(&s.motions[c.a], &s.motions[c.b])
		}
	}
}

// push stops the bodies from closing more than their gap, and pushes them apart if they overlap.
func (c *constraint) push(a, b *motion) {
	closing := ((b.x-a.x)*c.normalX + (b.y-a.y)*c.normalY) >> ratioBits
	spinA, spinB := a.spin, b.spin
	var push int64
	for j := range c.points[:c.count] {
		p := &c.points[j]
		speed := closing + push + p.spinning(spinA, spinB)
		var excess int64
		if p.gap > 0 {
			excess = p.mass * (speed + p.gap)
		} else {
			bias := max(c.spring.bias*p.gap>>ratioBits, -maxPushOut)
			excess = (p.mass*c.spring.share>>ratioBits)*(speed+bias) + c.spring.leak*p.impulse
		}
		change := p.press(excess)
		push += change
		spinA, spinB = p.turned(spinA, spinB, change)
	}
	a.spin, b.spin = spinA, spinB
	c.shove(a, b, push, 0)
}

// press lowers the impulse by an excess, which has the fraction bits of a ratio too, and returns the change. A contact never pulls.
func (p *pointRow) press(excess int64) (change int64) {
	impulse := clamp(p.impulse-excess>>ratioBits, 0, maxImpulse)
	change = impulse - p.impulse
	p.impulse = impulse
	p.greatest = max(p.greatest, impulse)
	return change
}

// relax measures the gaps after the bodies have moved, takes away the speed that pushing apart has left, and applies friction.
func (c *constraint) relax(a, b *motion) {
	x, y := b.x-a.x, b.y-a.y
	closing := (x*c.normalX + y*c.normalY) >> ratioBits
	sliding := (y*c.normalX - x*c.normalY) >> ratioBits
	parted := ((b.sumX-a.sumX)*c.normalX + (b.sumY-a.sumY)*c.normalY) >> ratioBits
	spinA, spinB := a.spin, b.spin
	var push, load int64
	for j := range c.points[:c.count] {
		p := &c.points[j]
		p.gap = p.startGap + parted + p.spinning(a.sumSpin, b.sumSpin)
		change := p.press(p.mass * (closing + push + p.spinning(spinA, spinB) + max(p.gap, 0)))
		push += change
		load += p.impulse
		spinA, spinB = p.turned(spinA, spinB, change)
	}
	f := &c.friction
	limit := min(c.grip*load>>ratioBits, maxImpulse)
	impulse := clamp(f.impulse-f.mass*(sliding+f.spinning(spinA, spinB))>>ratioBits, -limit, limit)
	slide := impulse - f.impulse
	f.impulse = impulse
	a.spin, b.spin = f.turned(spinA, spinB, slide)
	c.shove(a, b, push, slide)
}

// storeContacts keeps the impulses for the next step.
func (s *stepper) storeContacts() {
	for i := range s.constraints {
		c := &s.constraints[i]
		stored := &s.fresh[c.contact]
		stored.friction = int32(c.friction.impulse >> storedBits)
		for j := range c.points[:c.count] {
			stored.pushes[j] = int32(c.points[j].impulse >> storedBits)
			stored.touching = stored.touching || c.points[j].greatest > 0
		}
	}
}
