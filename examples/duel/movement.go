package duel

import (
	"cmp"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// wall returns how far from the middle a fighter's feet can go.
func (s *State) wall() fixed.Q32 { return StageEdge - s.Table.Body.Width.Mul(fixed.Half) }

// travel applies one fighter's velocity, then gravity or friction.
func (s *State) travel(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	body := &s.Table.Body
	wall := s.wall()
	airborne := me.Airborne()
	me.Pos = me.Pos.Add(me.Vel)
	me.Pos.X = me.Pos.X.Clamp(-wall, wall)
	switch {
	case me.Pos.Y > 0:
		me.Vel.Y -= body.Gravity
	case airborne:
		s.land(f, seat)
	case me.Stance != Walking:
		me.Vel.X -= me.Vel.X.Clamp(-body.Friction, body.Friction)
	}
}

func (s *State) land(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	me.Pos.Y = 0
	me.Vel = fixed.Vec2{}
	if me.Stance == Falling {
		me.enter(Floored)
		me.Stun = s.Table.Body.FlooredTicks
		play(f, SoundFall, seat)
		return
	}
	// Landing ends a jumping attack. A move that left the floor by itself must still recover.
	if m := s.Move(seat); m == nil || m.Posture == Air {
		me.enter(Standing)
	}
	play(f, SoundLand, seat)
}

// separate pushes overlapping fighters apart by equal amounts, and then both away from a wall.
func (s *State) separate() {
	if !s.BodyBox(0).Overlaps(s.BodyBox(1)) {
		return
	}
	a, b := &s.Fighters[0], &s.Fighters[1]
	// When the fighters stand on one spot, the tie-break must treat both seats and both directions alike. Each
	// fighter backs away, or if they face the same way, the higher one goes ahead.
	side := cmp.Or(
		cmp.Compare(a.Pos.X, b.Pos.X),
		cmp.Compare(b.Facing, a.Facing),
		cmp.Compare(a.Pos.Y, b.Pos.Y)*int(a.Facing),
	)
	overlap := s.Table.Body.Width - (a.Pos.X - b.Pos.X).Abs()
	push := overlap.Mul(fixed.Half).Mul(fixed.FromInt(side))
	ax, bx := a.Pos.X+push, b.Pos.X-push
	wall := s.wall()
	inward := (ax.Clamp(-wall, wall) - ax) + (bx.Clamp(-wall, wall) - bx)
	a.Pos.X, b.Pos.X = ax+inward, bx+inward
}

// flyProjectiles moves the projectiles. Two that meet destroy each other.
func (s *State) flyProjectiles(f *frame) {
	for seat := range kernel.Seat(Seats) {
		p := &s.Projectiles[seat]
		if !p.Active {
			continue
		}
		p.Pos.X += p.Facing.along(s.Table.Moves[p.move].ProjectileSpeed)
		if p.Pos.X.Abs() > StageEdge {
			*p = Projectile{}
		}
	}
	if met := s.ProjectileBox(0).Intersect(s.ProjectileBox(1)); !met.Empty() {
		s.Projectiles = [Seats]Projectile{}
		kernel.Emit(f, Spark{SparkClash, met.Center()})
		play(f, SoundClash, Nobody)
	}
}
