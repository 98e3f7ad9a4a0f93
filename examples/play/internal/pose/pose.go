// Package pose works out how a fighter stands, from the state of a duel.
package pose

import (
	"math"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/kernel"
)

// The joints that a pose places. Elbows and knees follow from them, by [Bend].
const (
	Hip = iota
	Neck
	Head
	LeadHand
	RearHand
	LeadFoot
	RearFoot
	joints
)

// Pose places the joints of a fighter who stands at the origin and faces right, with y up.
type Pose [joints]geom.Vec

func at(xy ...float64) (p Pose) {
	for i := range p {
		p[i] = geom.V(xy[2*i], xy[2*i+1])
	}
	return p
}

var (
	//            hip, neck, head, lead hand, rear hand, lead foot, rear foot
	standing  = at(-4, 74, 4, 126, 9, 145, 44, 122, 24, 108, 28, 5, -32, 5)
	crouching = at(-12, 34, 6, 78, 14, 95, 44, 72, 26, 62, 28, 5, -26, 5)
	tucked    = at(-6, 52, 6, 100, 13, 118, 38, 92, 20, 82, 18, 14, -16, 10)
	tumbling  = at(0, 42, -46, 62, -64, 66, -24, 104, -66, 24, 58, 66, 52, 22)
	lying     = at(0, 14, -52, 15, -72, 16, -18, 8, -96, 8, 58, 6, 76, 6)
	cheering  = at(0, 82, 2, 134, 4, 153, 22, 188, -18, 88, 20, 5, -20, 5)
)

// Lerp returns the pose that is t of the way from p to q.
func (p Pose) Lerp(q Pose, t float64) Pose {
	for i := range p {
		p[i] = p[i].Lerp(q[i], t)
	}
	return p
}

// lean moves the upper body, the head most.
func (p *Pose) lean(x, y float64) {
	for joint, share := range [...]float64{Hip: 0.5, Neck: 1, Head: 1.15, LeadHand: 1, RearHand: 1} {
		p[joint] = p[joint].Off(x*share, y*share)
	}
}

// Of returns the pose of a seat's fighter.
func Of(s *duel.State, seat kernel.Seat) Pose {
	f := &s.Fighters[seat]
	frame := float64(f.Frame)
	p := standing
	if f.Airborne() {
		p = tucked
	} else if f.Crouched {
		p = crouching
	}
	switch f.Stance {
	case duel.Standing, duel.Crouching:
		p.lean(0, 2.5*math.Sin(frame/9))
	case duel.Walking:
		// The feet follow the distance, not the time, so that they keep pace with the floor in both directions.
		stride := f.Pos.X.Float64() * float64(f.Facing) / 17
		sin, cos := math.Sincos(stride)
		p[LeadFoot], p[RearFoot] = geom.V(16+20*sin, 5+10*max(cos, 0)), geom.V(-18-20*sin, 5+10*max(-cos, 0))
		p.lean(2, 3*math.Abs(cos))
	case duel.Jumping:
		p = p.Lerp(standing, min(math.Abs(f.Vel.Y.Float64())/24, 1))
	case duel.Attacking:
		p = strike(p, s.Move(seat), f.Frame)
	case duel.Blocking:
		p.lean(-12, -4)
		p[LeadHand], p[RearHand] = p[Head].Off(24, 6), p[Head].Off(22, -12)
	case duel.Reeling:
		p.lean(-28*(1-frame/float64(max(f.Stun, f.Frame)+6)), -3)
		p[Head] = p[Head].Off(-9, -2)
		p[LeadHand], p[RearHand] = p[Neck].Off(36, -24), p[Neck].Off(-26, -30)
	case duel.Falling:
		p = tumbling
	case duel.Floored:
		p = lying
		if f.Health > 0 {
			p = crouching.Lerp(lying, geom.Clamp(float64(f.Stun-f.Frame)/10, 0, 1))
		}
	case duel.Cheering:
		p = cheering
		p[LeadHand].Y -= 10 * (1 + math.Sin(frame/5))
	}
	return p
}

// strike aims a limb at the move's hit box, so what the player sees is what hits, whatever the move table says.
func strike(rest Pose, m *duel.Move, frame int32) Pose {
	low, high := geom.Of(m.Hit.Min), geom.Of(m.Hit.Max)
	target := geom.V(high.X-10, (low.Y+high.Y)/2)
	windup, hit := rest, rest
	windup.lean(-9, -2)
	switch {
	case m.Button == duel.Kick || m.Guard == duel.Low:
		windup[LeadFoot] = geom.V(40, target.Y*1.4)
		hit.lean(-6, 0)
		hit[Hip].X = max(target.X-92, 0)
		hit[LeadFoot] = target
		hit[Neck].X, hit[Head].X = hit[Hip].X-22, hit[Hip].X-24
		hit[RearFoot].X += hit[Hip].X
	case m.Lunge.Y > 0:
		windup, hit = crouching, cheering
		hit.lean(14, 0)
		hit[LeadHand], hit[LeadFoot] = geom.V(44, high.Y-14), geom.V(22, 44)
	case m.ProjectileSpeed != 0 || m.Guard == duel.Grab:
		windup[LeadHand], windup[RearHand] = geom.V(-20, 92), geom.V(-26, 80)
		hit.lean(16, -12)
		target.X = min(target.X+10, 74)
		hit[LeadHand], hit[RearHand] = target.Off(0, 12), target.Off(-2, -6)
	default:
		hand := LeadHand
		if m.Button == duel.Heavy {
			hand = RearHand
		}
		windup[hand].X -= 22
		hit.lean(max(target.X-72, 0), -4)
		hit[hand] = target
	}
	if frame < m.Startup {
		t := float64(frame) / float64(m.Startup)
		if t < 0.6 {
			return rest.Lerp(windup, t/0.6)
		}
		return windup.Lerp(hit, (t-0.6)/0.4)
	}
	t := max(float64(frame-m.Startup-m.Active), 0) / float64(max(m.Recovery, 1))
	return hit.Lerp(rest, t*t)
}

// Bend returns the joint between two bones of one length that reach from root to tip, on the side given by its sign.
// A limb that is too short stretches.
func Bend(root, tip geom.Vec, bone, side float64) geom.Vec {
	reach := tip.Sub(root)
	half := reach.Len() / 2
	offset := side * math.Sqrt(max(bone*bone-half*half, 0))
	return root.Lerp(tip, 0.5).Add(reach.Unit().Perp().Mul(offset))
}
