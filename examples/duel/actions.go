package duel

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// free reports whether the fighter is on the floor and may do anything.
func (f *Fighter) free() bool {
	return f.Stance == Standing || f.Stance == Walking || f.Stance == Crouching
}

func (f *Fighter) enter(stance Stance) {
	if f.Stance != stance {
		f.Stance = stance
		f.Frame = 0
	}
}

// act lets one fighter finish what it is doing and start what its player asks for.
func (s *State) act(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	me.Frame++
	s.continueStance(f, seat)
	if me.free() {
		if gap := s.Fighters[opponent(seat)].Pos.X - me.Pos.X; gap != 0 {
			me.Facing = Facing(gap.Sign())
		}
	}
	if s.Phase == Fighting {
		started := s.startMove(seat)
		if started {
			play(f, SoundSwing, seat)
		} else if me.free() {
			s.steer(f, seat, me.Held())
		}
	} else if me.free() {
		s.steer(f, seat, 0)
	}
	if s.Phase == RoundOver && s.Winner == seat && me.free() {
		me.enter(Cheering)
	}
	me.controls.age()
}

func (s *State) continueStance(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	switch me.Stance {
	case Attacking:
		m := s.Move(seat)
		if me.Frame == m.Startup {
			s.release(f, seat, m)
		}
		// A fighter gets one move for each trip through the air.
		if me.Frame >= m.Ticks() && !me.Airborne() {
			me.enter(Standing)
		}
	case Blocking, Reeling, Floored:
		if me.Frame >= me.Stun && me.Health > 0 {
			me.Stun, me.Combo = 0, 0
			me.enter(Standing)
		}
	}
}

// release does what a move does on its first active tick.
func (s *State) release(f *frame, seat kernel.Seat, m *Move) {
	me := &s.Fighters[seat]
	if m.Lunge != (fixed.Vec2{}) {
		me.Vel = fixed.Vec2{X: me.Facing.along(m.Lunge.X), Y: m.Lunge.Y}
	}
	if m.ProjectileSpeed != 0 {
		s.Projectiles[seat] = Projectile{Active: true, Pos: me.Pos, Facing: me.Facing, move: me.move}
		play(f, SoundFireball, seat)
	}
}

// startMove begins the first move that the player has asked for and the fighter can do, if there is one.
func (s *State) startMove(seat kernel.Seat) bool {
	me := &s.Fighters[seat]
	if me.controls.pressed == 0 {
		return false
	}
	canceling := me.Stance == Attacking && me.connected && s.Move(seat).Cancels
	if !me.free() && me.Stance != Jumping && !canceling {
		return false
	}
	for id := range s.Table.Moves {
		m := &s.Table.Moves[id]
		requested := me.controls.asksFor(id, m) && me.inPosture(m.Posture)
		cannotCancel := canceling && !m.Special
		projectileInFlight := m.ProjectileSpeed != 0 && s.Projectiles[seat].Active
		if !requested || cannotCancel || projectileInFlight {
			continue
		}
		me.Stance = Attacking
		me.Frame = 0
		me.Crouched = m.Posture == Crouch
		me.move = uint8(id)
		me.connected = false
		me.controls.forget()
		if !me.Airborne() {
			me.Vel.X = 0
		}
		return true
	}
	return false
}

func (f *Fighter) inPosture(p Posture) bool {
	switch {
	case f.Airborne():
		return p == Air
	case f.Held().Has(Down):
		return p == Crouch || p == Ground
	}
	return p == Stand || p == Ground
}

// steer walks, crouches or jumps.
func (s *State) steer(f *frame, seat kernel.Seat, in Input) {
	me := &s.Fighters[seat]
	body := &s.Table.Body
	var walk, leap fixed.Q32
	if in.Has(me.Facing.forward()) {
		walk, leap = body.WalkSpeed, body.Jump.X
	} else if in.Has(me.Facing.back()) {
		walk, leap = -body.BackSpeed, -body.Jump.X
	}
	me.Crouched = in.Has(Down)
	me.Vel = fixed.Vec2{}
	switch {
	case in.Has(Up):
		me.enter(Jumping)
		me.Vel = fixed.Vec2{X: me.Facing.along(leap), Y: body.Jump.Y}
		play(f, SoundJump, seat)
	case me.Crouched:
		me.enter(Crouching)
	case walk != 0:
		me.enter(Walking)
		me.Vel.X = me.Facing.along(walk)
	default:
		me.enter(Standing)
	}
}
