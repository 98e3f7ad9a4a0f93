package physics

import "github.com/isotick/isotick/fixed"

// Joints are far fewer than contacts and have longer levers, so they are solved in fixed.Q32. Each joint's locks are solved together,
// and an impulse along its free row comes with those that keep the locks shut. So one joint alone is exact in one pass.

var jointSoftness = softnessOf(fixed.Pi/2, 2*fixed.One)

const (
	maxJointImpulse = fixed.Q32(maxImpulse * perSpeed)
	// maxJointPull is the speed at which a joint that has been torn apart closes.
	maxJointPull = 100 * fixed.One
	// A row whose give is below leastGive cannot move, as when neither body turns.
	leastGive = fixed.One >> 24
)

// jointSolver is a joint in the solver.
type jointSolver struct {
	joint        int32
	a, b         int32 // places
	poseA, poseB pose  // at the start of the step

	shareA, shareB fixed.Q32
	turnA, turnB   fixed.Q32 // each body's share, times its turnability
	maxMotor       fixed.Q32 // impulse
	spring         softness

	jointRows
	// The locks' matrix of gives is factored as L·D·Lᵀ. lower holds L, and masses the inverse of D.
	lower  [maxLocks][maxLocks]fixed.Q32
	masses [maxLocks]fixed.Q32
	// An impulse of 1 along the free row needs minus holding along the locks. With those, freeMass changes its speed by 1.
	holding  [maxLocks]fixed.Q32
	freeMass fixed.Q32
}

func (i *jointImpulses) alongFree() fixed.Q32 { return i.motor + i.spring + i.lower + i.upper }

func (s *stepper) prepareJoints() {
	s.jointRows = s.jointRows[:0]
	for slot := range s.joints {
		j := &s.joints[slot]
		if !j.exists() {
			continue
		}
		a, b := s.read(j.a), s.read(j.b)
		js := jointSolver{joint: int32(slot), b: s.places[slotOf(j.b)], poseA: a.pose(), poseB: b.pose()}
		if j.a != 0 {
			js.a = s.places[slotOf(j.a)]
		}
		js.shareA, js.shareB = s.shares(js.a, js.b)
		if js.shareA == 0 && js.shareB == 0 {
			continue
		}
		js.turnA, js.turnB = js.shareA.Mul(s.turnabilityOf(s.drives[js.a].slot)), js.shareB.Mul(s.turnabilityOf(s.drives[js.b].slot))
		js.maxMotor = divided(j.motor.Force, s.substepRate).Div(reducedMass(s.massAt(js.a), s.massAt(js.b)))
		js.spring = softnessOf(divided(fixed.TwoPi.Mul(j.spring.Frequency), s.substepRate), j.spring.Damping)
		j.forgetUnusedImpulses()
		s.jointRows = append(s.jointRows, js)
	}
	s.aimJoints()
}

func (j *joint) forgetUnusedImpulses() {
	if !j.limit.On {
		j.impulses.lower, j.impulses.upper = 0, 0
	}
	if j.motor.Force <= 0 {
		j.impulses.motor = 0
	}
}

// aimJoints makes the rows for where the bodies are now.
func (s *stepper) aimJoints() {
	moved := func(p pose, place int32) pose {
		move, turn := s.moveOf(&s.motions[place])
		return pose{p.center.Add(move), p.localCenter, p.angle + turn}
	}
	for i := range s.jointRows {
		js := &s.jointRows[i]
		js.aim(&s.joints[js.joint], moved(js.poseA, js.a), moved(js.poseB, js.b))
		js.factor()
	}
}

// give returns how much an impulse of 1 along one row changes the speed along another.
func (js *jointSolver) give(p, q *jointRow) fixed.Q32 {
	return p.direction.Dot(q.direction).AddSat(js.turnA.Mul(p.armA).Mul(q.armA)).AddSat(js.turnB.Mul(p.armB).Mul(q.armB))
}

func massOf(give fixed.Q32) fixed.Q32 {
	if give < leastGive {
		return 0
	}
	return fixed.One.Div(give)
}

func (js *jointSolver) factor() {
	var gives [maxLocks]fixed.Q32
	for i := range js.count {
		var scaled [maxLocks]fixed.Q32 // row i of L·D
		gives[i] = js.give(&js.locks[i], &js.locks[i])
		for k := range i {
			scaled[k] = js.give(&js.locks[i], &js.locks[k])
			for earlier := range k {
				scaled[k] -= scaled[earlier].Mul(js.lower[k][earlier])
			}
			js.lower[i][k] = 0
			if js.masses[k] != 0 {
				js.lower[i][k] = scaled[k].Div(gives[k])
			}
			gives[i] -= scaled[k].Mul(js.lower[i][k])
		}
		js.masses[i] = massOf(gives[i])
	}
	if !js.driven {
		return
	}
	var coupling [maxLocks]fixed.Q32
	for i := range js.count {
		coupling[i] = js.give(&js.locks[i], &js.free)
	}
	js.holding = js.impulsesFor(coupling)
	give := js.give(&js.free, &js.free)
	for i := range js.count {
		give -= coupling[i].Mul(js.holding[i])
	}
	js.freeMass = massOf(give)
}

// impulsesFor returns the impulses along the locks that change their speeds by so much.
func (js *jointSolver) impulsesFor(changes [maxLocks]fixed.Q32) [maxLocks]fixed.Q32 {
	for i := range js.count {
		for k := range i {
			changes[i] -= js.lower[i][k].Mul(changes[k])
		}
	}
	for i := js.count - 1; i >= 0; i-- {
		changes[i] = changes[i].Mul(js.masses[i])
		for k := i + 1; k < js.count; k++ {
			changes[i] -= js.lower[k][i].Mul(changes[k])
		}
	}
	return changes
}

// jointMotion is the velocities of a joint's two bodies, while it is solved.
type jointMotion struct {
	a, b         fixed.Vec2
	spinA, spinB fixed.Q32
}

func (s *stepper) loadMotion(js *jointSolver) jointMotion {
	a, b := &s.motions[js.a], &s.motions[js.b]
	return jointMotion{
		a: fixed.Vec2{X: fromSpeed(a.x), Y: fromSpeed(a.y)}, spinA: fromSpeed(a.spin),
		b: fixed.Vec2{X: fromSpeed(b.x), Y: fromSpeed(b.y)}, spinB: fromSpeed(b.spin),
	}
}

// storeMotion leaves room for impulses that cancel out later in the pass, and keeps within what a contact can multiply.
func (s *stepper) storeMotion(js *jointSolver, m jointMotion) {
	const headroom = 256
	store := func(place int32, velocity fixed.Vec2, spin fixed.Q32) {
		to, spinLimit := &s.motions[place], headroom*s.drives[place].maxSpin
		velocity = clampToSquare(velocity, headroom*MaxSpeed)
		to.x, to.y, to.spin = speedOf(velocity.X), speedOf(velocity.Y), clamp(speedOf(spin), -spinLimit, spinLimit)
	}
	store(js.a, m.a, m.spinA)
	store(js.b, m.b, m.spinB)
}

func (m *jointMotion) speedAlong(r *jointRow) fixed.Q32 {
	return m.b.Sub(m.a).Dot(r.direction) + r.armB.Mul(m.spinB) - r.armA.Mul(m.spinA)
}

func (js *jointSolver) apply(m *jointMotion, r *jointRow, impulse fixed.Q32) {
	m.a = m.a.Sub(r.direction.Scale(impulse.Mul(js.shareA)))
	m.b = m.b.Add(r.direction.Scale(impulse.Mul(js.shareB)))
	m.spinA = m.spinA.SubSat(js.turnA.Mul(r.armA).Mul(impulse))
	m.spinB = m.spinB.AddSat(js.turnB.Mul(r.armB).Mul(impulse))
}

// accumulate adds to an impulse within a range, and returns the change. A row that turns has a lever, and so a wider range.
func (r *jointRow) accumulate(impulse *fixed.Q32, wanted, least, most fixed.Q32) (change fixed.Q32) {
	bound := maxJointImpulse
	if r.direction == (fixed.Vec2{}) {
		bound = bound.Mul(maxJointReach)
	}
	before := *impulse
	*impulse = before.AddSat(wanted).Clamp(max(least, -bound), min(most, bound))
	return *impulse - before
}

func (s *stepper) warmStartJoints() {
	for i := range s.jointRows {
		js := &s.jointRows[i]
		impulses, m := &s.joints[js.joint].impulses, s.loadMotion(js)
		for k := range js.count {
			js.apply(&m, &js.locks[k], impulses.locks[k])
		}
		if js.driven {
			js.apply(&m, &js.free, impulses.alongFree())
		}
		s.storeMotion(js, m)
	}
}

// solveJoints makes one pass. With closing it also draws together what has come apart.
func (s *stepper) solveJoints(closing bool) {
	soft := softness{share: fixed.One}
	if closing {
		soft = jointSoftness
	}
	rate := fixed.FromInt64(s.substepRate)
	for i := range s.jointRows {
		js := &s.jointRows[i]
		j, m := &s.joints[js.joint], s.loadMotion(js)
		js.solveLocks(j, &m, soft, rate)
		if js.driven {
			js.solveFree(j, &m, soft, rate)
		}
		s.storeMotion(js, m)
	}
}

// pull returns the speed with which a soft constraint draws an error in, given the substeps in a second.
func (s softness) pull(err, rate fixed.Q32) fixed.Q32 {
	return err.Mul(s.bias.Mul(rate)).Clamp(-maxJointPull, maxJointPull)
}

func (js *jointSolver) solveLocks(j *joint, m *jointMotion, soft softness, rate fixed.Q32) {
	var excess [maxLocks]fixed.Q32
	for k := range js.count {
		excess[k] = m.speedAlong(&js.locks[k]) + soft.pull(js.locks[k].value, rate)
	}
	for k, rigid := range js.impulsesFor(excess) {
		if k < js.count {
			// What a lock bears for the free row is no strain of its own, and must not make it give way.
			strain := j.impulses.locks[k] + js.holding[k].Mul(j.impulses.alongFree())
			js.addToLock(j, m, k, -soft.share.Mul(rigid)-soft.leak.Mul(strain))
		}
	}
}

func (js *jointSolver) addToLock(j *joint, m *jointMotion, k int, wanted fixed.Q32) {
	lock := &js.locks[k]
	js.apply(m, lock, lock.accumulate(&j.impulses.locks[k], wanted, fixed.Min, fixed.Max))
}

// solveFree solves the spring, the motor and the limit, in that order, so that the limit has the last word.
func (js *jointSolver) solveFree(j *joint, m *jointMotion, soft softness, rate fixed.Q32) {
	// The coordinate and its speed are taken as they will be once the locks have shut.
	free, value := &js.free, js.free.value
	var shutting fixed.Q32
	for k := range js.count {
		value -= js.holding[k].Mul(js.locks[k].value)
		shutting += js.holding[k].Mul(m.speedAlong(&js.locks[k]))
	}
	drive := func(impulse *fixed.Q32, s softness, target, least, most fixed.Q32) {
		wanted := s.share.Mul(js.freeMass).Mul(target+shutting-m.speedAlong(free)) - s.leak.Mul(*impulse)
		change := free.accumulate(impulse, wanted, least, most)
		js.apply(m, free, change)
		for k := range js.count {
			js.addToLock(j, m, k, -js.holding[k].Mul(change))
		}
	}
	rigid := softness{share: fixed.One}
	// A limit that has not been reached lets the coordinate come up to it in this substep, and no further.
	stop := func(impulse *fixed.Q32, end, least, most fixed.Q32, passed bool) {
		if passed {
			drive(impulse, soft, soft.pull(end-value, rate), least, most)
		} else {
			drive(impulse, rigid, (end - value).Mul(rate), least, most)
		}
	}
	if j.spring.Frequency > 0 {
		drive(&j.impulses.spring, js.spring, (js.rest - value).Mul(js.spring.bias.Mul(rate)), fixed.Min, fixed.Max)
	}
	if j.motor.Force > 0 {
		drive(&j.impulses.motor, rigid, j.motor.Speed, -js.maxMotor, js.maxMotor)
	}
	if j.limit.On {
		stop(&j.impulses.lower, j.limit.Min, 0, fixed.Max, value < j.limit.Min)
		stop(&j.impulses.upper, j.limit.Max, fixed.Min, 0, value > j.limit.Max)
	}
}
