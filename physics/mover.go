package physics

import (
	"cmp"
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Mover moves a character through a world as an upright box, where up is +Y. It is plain, flat data for the game's state, and is not
// one of the world's bodies. Every setting may be left out. Use [None] for a MaxSlope, StepHeight, Snap or Push of 0.
//
// Among static and kinematic bodies, mirrored moves in a mirrored world give mirrored results, to the bit.
type Mover struct {
	// HalfWidth and HalfHeight give the box around Pos, from MinSize to 100 m. They are 0.4 m and 0.9 m if left out.
	HalfWidth, HalfHeight fixed.Q32
	// MaxSlope is the steepest ground, in radians. It is 50° if left out, and at most 85°.
	MaxSlope fixed.Q32
	// StepHeight is the highest step that the mover walks up, and Snap the deepest that it follows down. Each is a third of HalfHeight
	// if left out, and at most 100 m.
	StepHeight, Snap fixed.Q32
	// Push is the most force with which the mover pushes a dynamic body. It is 100 N if left out.
	Push fixed.Q32
	// Mass makes the mover weigh on a dynamic body that it stands on, under the world's gravity. A body bears at most four times its
	// own mass, and less while it sinks. The mover has no weight if it is left out.
	Mass fixed.Q32
	// Filter says what the mover passes through. It always passes through sensors and its own Body.
	Filter Filter
	// Body is an optional kinematic body that Move keeps at Pos, so that dynamic bodies, sensors and casts find the character.
	// It stops what runs into it. Only Push and Mass move anything.
	Body kernel.Entity

	// Pos is the middle of the box.
	Pos fixed.Vec2
	// Vel is for the game to set before each Move, with its own gravity and jumps. Move holds it to MaxSpeed, and takes away what
	// was blocked. On the ground, X is the speed along the ground and relative to it, and a positive Y leaves the ground.
	Vel fixed.Vec2
	// DropThrough keeps one-way parts from holding the mover.
	DropThrough bool

	// Grounded and the fields after it are the results of the last Move. The next one reads Grounded and Ground.
	Grounded bool
	// Ground is the body that the mover stands on. It is none if two bodies that are not static have just the same claim.
	Ground       kernel.Entity
	GroundNormal fixed.Vec2
	// Wall is -1 if the mover ran into something on its left, and 1 on its right.
	Wall    int8
	Ceiling bool
	// Crushed says that the mover is more than 5 mm inside a static or kinematic body, and has no way out.
	Crushed bool
}

const (
	defaultHalfWidth  = 4 * fixed.One / 10
	defaultHalfHeight = 9 * fixed.One / 10
	defaultSlope      = 50 * fixed.Pi / 180
	defaultPush       = 100 * fixed.One

	maxMoverSize = 100 * fixed.One
	// slopeLeeway lets a slope of just MaxSlope be ground, however its corners were rounded.
	slopeLeeway = fixed.One / 1000
	maxSlope    = 85*fixed.Pi/180 + slopeLeeway
)

// travel is the working memory of one Move. Its places are lengths from origin, which is where the mover began.
type travel struct {
	*Mover
	world  *World
	filter Filter
	origin fixed.Vec2
	at     vec
	// ridden is how far the ground has carried the mover in this tick.
	ridden vec
	// passed is a body that the mover passes through for the moment.
	passed kernel.Entity

	half             vec
	stepHeight, snap int64
	steepest         vec // the normal of the steepest ground that falls to the right
	force            fixed.Q32
	hasPushed        bool
}

// Move moves the character through one tick. Call it once a tick, after [World.Step] and before giving platforms their next velocities.
// It returns an error, and changes nothing, if a setting or Pos is out of range.
func (m *Mover) Move(w *World) error {
	t := travel{Mover: m, world: w}
	if err := t.prepare(); err != nil {
		return err
	}
	m.Vel = m.Vel.ClampLen(MaxSpeed)
	m.Wall, m.Ceiling = 0, false
	wasGrounded, lastGround := m.Grounded, m.Ground
	if wasGrounded {
		t.ride(lastGround)
	}
	t.leaveGround()
	m.Crushed = !t.getClear(lastGround)

	move := nearestLengths(w.perTick(m.Vel))
	if wasGrounded && m.Vel.Y <= 0 && t.land(t.snap) {
		t.walk(move.x)
	} else {
		t.fly(move)
	}
	if !wasGrounded {
		t.board()
	}
	m.Pos = clampToSquare(t.origin.Add(t.at.asLengths()), MaxPosition)
	t.leadBody()
	t.weigh(lastGround)
	return nil
}

// prepare resolves the mover's defaults, and checks its settings.
func (t *travel) prepare() error {
	halfWidth, halfHeight := cmp.Or(t.HalfWidth, defaultHalfWidth), cmp.Or(t.HalfHeight, defaultHalfHeight)
	stepHeight, snap := orDefault(t.StepHeight, halfHeight/3), orDefault(t.Snap, halfHeight/3)
	slope := orDefault(t.MaxSlope, defaultSlope)
	t.force = orDefault(t.Push, defaultPush)
	switch {
	case t.world == nil || !t.world.usable():
		return errNoWorld
	case !within(halfWidth, MinSize, maxMoverSize) || !within(halfHeight, MinSize, maxMoverSize):
		return fmt.Errorf("physics: Mover.HalfWidth is %v and Mover.HalfHeight %v; give from 0.01 to %v m", halfWidth, halfHeight, maxMoverSize)
	case !within(slope, 0, maxSlope):
		return fmt.Errorf("physics: Mover.MaxSlope is %v; give radians for 0° to 85°, as fixed.FromDegrees does", slope)
	case !within(stepHeight, 0, maxMoverSize) || !within(snap, 0, maxMoverSize):
		return fmt.Errorf("physics: Mover.StepHeight is %v and Mover.Snap %v; give from 0 to %v m", stepHeight, snap, maxMoverSize)
	case t.force < 0:
		return fmt.Errorf("physics: Mover.Push is %v; give a positive force, or physics.None", t.force)
	case !within(t.Mass, 0, MaxMass):
		return fmt.Errorf("physics: Mover.Mass is %v; give from 0 to %v kg", t.Mass, MaxMass)
	case !withinSquare(t.Pos, MaxPosition):
		return fmt.Errorf("physics: Mover.Pos is %v; keep within %v m of the origin along each axis", t.Pos, MaxPosition)
	case t.world.Has(t.Body) && t.world.Kind(t.Body) != Kinematic:
		return fmt.Errorf("physics: Mover.Body is %v, which is not kinematic; add it with Kind: physics.Kinematic", t.Body)
	}
	t.filter = Filter{Ignore: t.Filter.Ignore, Except: t.Filter.Except}
	t.origin = nearestLengths(t.Pos).asLengths()
	t.half = vec{lengthOf(halfWidth), lengthOf(halfHeight)}
	t.stepHeight, t.snap = lengthOf(stepHeight), lengthOf(snap)
	sin, cos := fixed.SinCos(slope + slopeLeeway)
	t.steepest = directionOf(fixed.Vec2{X: sin, Y: cos})
	return nil
}
