package duel

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	heavyDamage     = 80 // a hit of this much has the heavy sound
	knockoutHitStop = 30
	// Each hit of a combo does a tenth less than the one before, down to this many tenths.
	leastTenths = 3
	// An airborne or knocked-out fighter is thrown upward at least this fast.
	leastLaunch = 8 * fixed.One
)

// strike is a move meeting a fighter. The zero value is a miss.
type strike struct {
	move    *Move
	facing  Facing // the way it pushes
	at      fixed.Vec2
	blocked bool
}

// fight finds every strike before it applies any, so that two moves that land together trade.
func (s *State) fight(f *frame) {
	if s.Phase != Fighting {
		return
	}
	var blows, shots [Seats]strike // by attacker
	for seat := range kernel.Seat(Seats) {
		if box := s.HitBox(seat); !box.Empty() {
			blows[seat] = s.aim(box, s.Move(seat), s.Fighters[seat].Facing, opponent(seat))
		}
		if p := &s.Projectiles[seat]; p.Active {
			shots[seat] = s.aim(s.ProjectileBox(seat), &s.Table.Moves[p.move], p.Facing, opponent(seat))
		}
	}
	for seat := range kernel.Seat(Seats) {
		if blows[seat].move != nil {
			s.connect(seat, blows[seat].move)
		}
	}
	for seat := range kernel.Seat(Seats) {
		if shots[seat].move != nil {
			s.Projectiles[seat] = Projectile{}
			s.suffer(f, opponent(seat), shots[seat])
		}
		if blows[seat].move != nil {
			s.suffer(f, opponent(seat), blows[seat])
		}
	}
}

// aim returns what a hit box would do to the target.
func (s *State) aim(hit fixed.Box, m *Move, facing Facing, target kernel.Seat) strike {
	them := &s.Fighters[target]
	body, limb := s.HurtBoxes(target)
	contact := hit.Intersect(body)
	if m.Guard == Grab {
		if them.Airborne() || them.Stance == Blocking || them.Stance == Reeling {
			return strike{}
		}
	} else if contact.Empty() {
		contact = hit.Intersect(limb)
	}
	if contact.Empty() {
		return strike{}
	}
	return strike{move: m, facing: facing, at: contact.Center(), blocked: them.blocks(m.Guard)}
}

func (f *Fighter) blocks(guard Guard) bool {
	canBlock := f.free() || f.Stance == Blocking
	if !canBlock || !f.Held().Has(f.Facing.back()) {
		return false
	}
	if f.Held().Has(Down) {
		return guard == Mid || guard == Low
	}
	return guard == Mid || guard == High
}

// connect applies the effects of a hit or a block to the attacker.
func (s *State) connect(seat kernel.Seat, m *Move) {
	me, them := &s.Fighters[seat], &s.Fighters[opponent(seat)]
	me.connected = true
	// A cornered fighter cannot slide away, so the attacker does. Otherwise jabs there would never end.
	cornered := me.Facing.along(them.Pos.X) >= s.wall()-s.Table.Body.Width.Mul(fixed.Half)
	if cornered && !me.Airborne() {
		me.Vel.X = -me.Facing.along(m.Push.X)
	}
}

// suffer applies a strike to the defender.
func (s *State) suffer(f *frame, seat kernel.Seat, hit strike) {
	me := &s.Fighters[seat]
	m := hit.move
	airborne := me.Airborne()
	me.Frame = 0
	me.Vel = fixed.Vec2{X: hit.facing.along(m.Push.X)}
	s.HitStop = max(s.HitStop, m.HitStop)

	sound, spark := SoundBlock, SparkBlock
	damage := m.Chip
	if hit.blocked {
		me.Stance = Blocking
		me.Stun = m.BlockStun
		me.Crouched = me.Held().Has(Down)
	} else {
		sound, spark = SoundHit, SparkHit
		damage = m.Damage * max(10-me.Combo, leastTenths) / 10
		if m.Damage >= heavyDamage {
			sound = SoundHeavyHit
		}
		me.Stance = Reeling
		me.Stun = m.HitStun
		me.Combo++
	}
	me.Health = max(me.Health-damage, 0)

	switch {
	case me.Health == 0:
		s.HitStop = max(s.HitStop, knockoutHitStop)
		me.launch(max(m.Push.Y, leastLaunch))
	case airborne:
		me.launch(max(m.Push.Y, leastLaunch))
	case !hit.blocked && m.Push.Y > 0:
		me.launch(m.Push.Y)
	}
	play(f, sound, seat)
	kernel.Emit(f, Spark{spark, hit.at})
}

func (f *Fighter) launch(speed fixed.Q32) {
	f.Stance = Falling
	f.Crouched = false
	f.Vel.Y = speed
}
