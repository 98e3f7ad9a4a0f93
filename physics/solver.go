package physics

import "github.com/isotick/isotick/fixed"

// The solver takes several substeps on the contacts that the step began with. In each, soft constraints push overlaps out, the bodies
// move, and a second pass takes the speed of that push away again. This is Erin Catto's "soft step".

// motion is a body's velocity in the solver, and the sum of its velocities over the substeps so far, which measures its move.
type motion struct {
	x, y, spin          int64
	sumX, sumY, sumSpin int64
}

// drive is what acts on a body in each substep, apart from its constraints.
type drive struct {
	slot       int32
	squeezed   bool  // it has been pressed deep into a static body
	x, y, spin int64 // added to its velocity
	// drag and spinDrag are the ratios that its velocities are divided by, or 0 for none.
	drag, spinDrag int64
	maxSpin        int64
}

// solver holds the awake bodies. The first place is for all the others, which do not move.
type solver struct {
	places      []int32 // by slot
	motions     []motion
	drives      []drive
	constraints []constraint
	crashes     []int32 // the constraints that close fast
	strikes     []int32 // the constraints between two balls that bounce
	bouncing    []int32
	levers      []fixed.Q32 // by slot, the square of the distance to the furthest anchor; empty if there are no joints
	jointRows   []jointSolver
}

const maxSpeed = int64(MaxSpeed) / perSpeed

func speedOf(x fixed.Q32) int64   { return int64(x) / perSpeed }
func fromSpeed(x int64) fixed.Q32 { return fixed.Q32(x * perSpeed) }

func (s *stepper) gatherBodies() {
	s.places = resized(s.places, len(s.bodies))
	s.motions, s.drives = append(s.motions[:0], motion{}), append(s.drives[:0], drive{})
	perSubstep := func(x fixed.Q32) int64 { return speedOf(divided(x, s.substepRate)) }
	fall := vec{perSubstep(s.gravity.X), perSubstep(s.gravity.Y)}
	for _, slot := range s.moving {
		b := s.bodyAt(slot)
		if b == nil || !b.awake() {
			continue
		}
		d := drive{slot: slot, maxSpin: s.spinLimit(b)}
		if b.kind == Dynamic {
			const one = int64(fixed.OneQ16)
			d.x, d.y = fall.x*int64(b.gravityScale)/one, fall.y*int64(b.gravityScale)/one
			d.drag, d.spinDrag = s.dragOf(b.damping), s.dragOf(b.spinDamping)
		}
		s.places[slot] = int32(len(s.motions))
		s.drives = append(s.drives, d)
		s.motions = append(s.motions, motion{x: speedOf(b.velocity.X), y: speedOf(b.velocity.Y), spin: clamp(speedOf(b.spin), -d.maxSpin, d.maxSpin)})
	}
	for _, f := range s.forces {
		if s.read(f.body).awake() {
			d := &s.drives[s.places[slotOf(f.body)]]
			d.x, d.y, d.spin = d.x+perSubstep(f.linear.X), d.y+perSubstep(f.linear.Y), d.spin+perSubstep(f.angular)
		}
	}
}

func (s *stepper) dragOf(damping fixed.Q16) int64 {
	if damping <= 0 {
		return 0
	}
	return whole + int64(damping.Q32())/perRatio/s.substepRate
}

// spinLimit keeps a body's rim within MaxSpeed. A contact follows a corner along a straight line through a step, so a dynamic body that
// has corners also turns by at most an eighth of a turn in one, or two turns a second if that is more.
func (s *stepper) spinLimit(b *body) int64 {
	limit := speedOf(maxSpin)
	if b.kind == Dynamic && !b.isBall() {
		limit = min(limit, speedOf(fixed.Pi/4)*max(int64(s.tickRate), 16))
	}
	if reach := int64(b.outerRadius); limit>>speedBits*reach >= maxSpeed>>speedBits*metre/2 {
		limit = min(limit, maxSpeed*metre/reach)
	}
	return limit
}

func (s *stepper) solve() {
	s.strikeBalls()
	s.prepareJoints()
	for range s.substeps() {
		s.accelerateBodies()
		s.warmStartJoints()
		s.warmStartContacts()
		s.solveJoints(true)
		s.pushContacts()
		s.advanceBodies()
		s.aimJoints()
		s.solveJoints(false)
		s.relaxContacts()
	}
	s.storeContacts()
	s.bounceContacts()
	s.storeBodies()
}

func (s *stepper) accelerateBodies() {
	for i := 1; i < len(s.motions); i++ {
		m, d := &s.motions[i], &s.drives[i]
		m.x, m.y, m.spin = m.x+d.x, m.y+d.y, m.spin+d.spin
		// A division rounds towards zero, so damping brings a body to a full stop.
		if d.drag != 0 {
			m.x, m.y = m.x*whole/d.drag, m.y*whole/d.drag
		}
		if d.spinDrag != 0 {
			m.spin = m.spin * whole / d.spinDrag
		}
		m.limit(d)
	}
}

func (m *motion) limit(d *drive) {
	m.spin = clamp(m.spin, -d.maxSpin, d.maxSpin)
	if abs(m.x)+abs(m.y) > maxSpeed {
		m.limitSpeed()
	}
}

func (m *motion) limitSpeed() {
	if direction, speed := (vec{m.x, m.y}).normalized(); speed > maxSpeed {
		limited := direction.times(maxSpeed)
		m.x, m.y = limited.x, limited.y
	}
}

func (s *stepper) advanceBodies() {
	for i := 1; i < len(s.motions); i++ {
		m := &s.motions[i]
		m.limit(&s.drives[i])
		m.sumX, m.sumY, m.sumSpin = m.sumX+m.x, m.sumY+m.y, m.sumSpin+m.spin
	}
}

// moveOf returns how far a body has moved and turned in the substeps so far.
func (s *stepper) moveOf(m *motion) (move fixed.Vec2, turn fixed.Q32) {
	move = fixed.Vec2{X: divided(fromSpeed(m.sumX), s.substepRate), Y: divided(fromSpeed(m.sumY), s.substepRate)}
	return move, divided(fromSpeed(m.sumSpin), s.substepRate)
}

func (s *stepper) storeBodies() {
	for i := 1; i < len(s.motions); i++ {
		m, d := &s.motions[i], &s.drives[i]
		b := &s.bodies[d.slot]
		move, turn := s.moveOf(m)
		m.limit(d)
		if b.kind == Dynamic {
			b.velocity, b.spin = fixed.Vec2{X: fromSpeed(m.x), Y: fromSpeed(m.y)}, fromSpeed(m.spin)
		} else {
			// A kinematic body keeps all the digits of its velocity, so that it arrives exactly where it was sent.
			b.spin = b.spin.Clamp(-fromSpeed(d.maxSpin), fromSpeed(d.maxSpin))
			move, turn = s.perTick(b.velocity), divided(b.spin, int64(s.tickRate))
		}
		b.advance(move, turn)
	}
}

// advance moves a body, and stops it at the edge of the world.
func (b *body) advance(move fixed.Vec2, turn fixed.Q32) {
	wanted := b.center.Add(move)
	b.center = clampToSquare(wanted, MaxPosition)
	if b.center.X != wanted.X {
		b.velocity.X = 0
	}
	if b.center.Y != wanted.Y {
		b.velocity.Y = 0
	}
	if turn != 0 {
		// An angle is brought back after a hundred million turns, long before it would overflow.
		const farthest = 100_000_000 * fixed.TwoPi
		b.angle = b.angle.AddSat(turn).Mod(farthest)
		b.rotation = rotationOf(b.angle)
	}
}

// softness makes a constraint a damped spring. Its three numbers depend only on the spring's frequency in radians for each substep,
// and on its damping ratio, and not on the masses.
type softness struct {
	bias  fixed.Q32 // the share of the error that one substep aims to remove
	share fixed.Q32 // of the impulse that a rigid constraint would give
	leak  fixed.Q32 // the share of the impulse so far that is given up
}

func softnessOf(frequency, damping fixed.Q32) softness {
	resistance := 2*damping + frequency
	stiffness := frequency.Mul(resistance)
	leak := fixed.One.Div(fixed.One + stiffness)
	return softness{bias: frequency.Div(resistance), share: fixed.One - leak, leak: leak}
}
