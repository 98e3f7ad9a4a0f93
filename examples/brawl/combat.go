package brawl

import (
	"slices"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

const (
	maxDamage = 999
	// A crate hurts for flightTicks after it was struck, if it meets a fighter at crateHurtSpeed or more.
	flightTicks    = TickRate
	crateHurtSpeed = 5 * fixed.One
	// crateTumble is the spin of a crate that has been struck.
	crateTumble = 6 * fixed.One
)

// A blow is what a hit does. Its velocities are for an attacker who faces right.
type blow struct {
	damage int32
	launch fixed.Vec2 // of a fighter with no damage
	growth fixed.Vec2 // is added to launch for each 100 of damage
}

// A move is a kind of attack, for a fighter who faces right.
type move struct {
	blow
	hitbox             physics.Shape
	from, until, ticks int32 // the hitbox is out from one tick until another, and the move lasts for ticks
	crateLaunch        fixed.Vec2
}

var (
	jab = move{
		blow:   blow{damage: 5, launch: cm(300, 400), growth: cm(400, 200)},
		hitbox: physics.Capsule(cm(30, 10), cm(95, 10), fixed.One/4),
		from:   3, until: 7, ticks: 15,
		crateLaunch: cm(800, 500),
	}
	smash = move{
		blow:   blow{damage: 15, launch: cm(600, 600), growth: cm(1200, 600)},
		hitbox: physics.Capsule(cm(50, 0), cm(115, 0), fixed.One*45/100),
		from:   13, until: 18, ticks: 38,
		crateLaunch: cm(1800, 700),
	}
	uppercut = move{
		blow:   blow{damage: 9, launch: cm(150, 1300), growth: cm(200, 1100)},
		hitbox: physics.Capsule(cm(45, 20), cm(25, 100), fixed.One*35/100),
		from:   2, until: 12, ticks: 30,
		crateLaunch: cm(300, 1900),
	}
	crateBlow = blow{damage: 12, launch: cm(500, 700), growth: cm(800, 500)}
)

// Attack is what a fighter is in the middle of. The zero value is none.
type Attack struct {
	Button Input // Jab, Smash or Uppercut
	Tick   int32
	// Struck holds the bodies that the attack has hit, so that it hits each only once.
	Struck []kernel.Entity
}

func (a *Attack) move() *move {
	switch a.Button {
	case Smash:
		return &smash
	case Uppercut:
		return &uppercut
	}
	return &jab
}

// WindingUp reports whether the attack's hitbox is still to come.
func (a *Attack) WindingUp() bool { return a.Button != 0 && a.Tick < a.move().from }

func (a *Attack) advance() {
	if a.Button == 0 {
		return
	}
	a.Tick++
	if a.Tick >= a.move().ticks {
		*a = Attack{}
	}
}

// connect notes that the attack touches a body, and reports whether that is the first time.
func (a *Attack) connect(body kernel.Entity) bool {
	if slices.Contains(a.Struck, body) {
		return false
	}
	a.Struck = append(a.Struck, body)
	return true
}

// Hitbox returns where the fighter's attack hits, if it does on this tick.
func (me *Fighter) Hitbox() (physics.Placed, bool) {
	m := me.Attack.move()
	if me.Attack.Button == 0 || me.Attack.Tick < m.from || me.Attack.Tick >= m.until {
		return physics.Placed{}, false
	}
	shape := m.hitbox
	if me.Facing < 0 {
		shape = shape.MirrorX()
	}
	return physics.Placed{Shape: shape, Pos: me.Mover.Pos}, true
}

func (me *Fighter) vulnerable() bool { return me.OnStage && me.Shield == 0 }

// facing mirrors a velocity for a direction of -1.
func facing(v fixed.Vec2, direction int8) fixed.Vec2 {
	return fixed.Vec2{X: v.X * fixed.Q32(direction), Y: v.Y}
}

func (s *State) landAttacks(f *frame) {
	for seat := range s.seats() {
		if hitbox, out := s.Fighters[seat].Hitbox(); out {
			s.strikeFighters(f, seat, hitbox)
			s.strikeCrates(f, seat, hitbox)
		}
	}
}

func (s *State) strikeFighters(f *frame, seat kernel.Seat, hitbox physics.Placed) {
	me := &s.Fighters[seat]
	for victim := range s.seats() {
		other := &s.Fighters[victim]
		if victim == seat || !other.vulnerable() {
			continue
		}
		contact, touches := hitbox.Collide(other.Hurtbox())
		if touches && me.Attack.connect(other.Mover.Body) {
			b := me.Attack.move().blow
			other.suffer(b, me.Facing)
			kernel.Emit(f, Hit{Victim: victim, By: seat, Damage: b.damage, At: contact.Points[0].Pos})
		}
	}
}

func (s *State) strikeCrates(f *frame, seat kernel.Seat, hitbox physics.Placed) {
	me := &s.Fighters[seat]
	for _, body := range s.World.Overlapping(hitbox, physics.Filter{Ignore: fighterLayer}, nil) {
		crate := s.crateOf(body)
		if crate == nil || !me.Attack.connect(body) {
			continue
		}
		s.World.SetVel(body, facing(me.Attack.move().crateLaunch, me.Facing))
		s.World.SetSpin(body, -crateTumble*fixed.Q32(me.Facing))
		crate.Flight, crate.Thrower = flightTicks, seat
		kernel.Emit(f, Sound{SoundCrate, seat})
	}
}

// landCrates hurts the fighters whom a flying crate has met in this tick's step of the world.
func (s *State) landCrates(f *frame) {
	for _, e := range s.World.Events() {
		for i := range s.Crates {
			crate := &s.Crates[i]
			touch, involved := e.SeenFrom(crate.Body)
			if involved && crate.Flight > 0 && touch.Began && touch.Speed >= crateHurtSpeed {
				s.landCrate(f, crate, touch)
			}
		}
	}
}

func (s *State) landCrate(f *frame, crate *Crate, touch physics.Event) {
	for victim := range s.seats() {
		me := &s.Fighters[victim]
		if me.Mover.Body == touch.B && me.vulnerable() && victim != crate.Thrower {
			away := (me.Mover.Pos.X - s.World.Pos(crate.Body).X).Sign()
			me.suffer(crateBlow, int8(away))
			crate.Flight = 0
			kernel.Emit(f, Hit{Victim: victim, By: crate.Thrower, Damage: crateBlow.damage, At: touch.Point})
		}
	}
}

// interruptAttacks ends the attacks of those who were hit. It comes last, so that two fighters who strike on one tick both hit.
func (s *State) interruptAttacks() {
	for seat := range s.Fighters {
		if me := &s.Fighters[seat]; me.Stun > 0 {
			me.Attack = Attack{}
		}
	}
}

// crateOf returns the crate that a body is, or nil.
func (s *State) crateOf(body kernel.Entity) *Crate {
	for i := range s.Crates {
		if s.Crates[i].Body == body {
			return &s.Crates[i]
		}
	}
	return nil
}

// suffer adds a blow's damage, and launches the fighter. The stun lasts longer the faster that is.
func (me *Fighter) suffer(b blow, direction int8) {
	me.Damage = min(me.Damage+b.damage, maxDamage)
	launch := b.launch.Add(b.growth.Scale(fixed.FromRatio(int(me.Damage), 100)))
	me.Mover.Vel = facing(launch, direction)
	me.Stun = int32(2 * launch.Len().Int())
	me.UsedAirJump, me.UsedUppercut = false, false
}
