package brawl

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/physics"
)

const (
	halfWidth  = fixed.One * 35 / 100
	halfHeight = fixed.One * 65 / 100

	mass = 60 * fixed.One   // in kg; a crate has about 20
	push = 2000 * fixed.One // in newtons

	runSpeed  = 7 * fixed.One
	jumpSpeed = 14 * fixed.One
	fallSpeed = 18 * fixed.One
	// These are the most that the speed along X changes in a tick.
	groundGrip  = 60 * fixed.One / TickRate
	airGrip     = 28 * fixed.One / TickRate
	stunnedGrip = 5 * fixed.One / TickRate

	respawnTicks = TickRate
	shieldTicks  = 2 * TickRate
)

var spawns = [MaxSeats]fixed.Vec2{cm(-650, 500), cm(650, 500), cm(-150, 750), cm(150, 750)}

// Hurtbox returns where the fighter can be hit.
func (me *Fighter) Hurtbox() physics.Placed {
	return physics.Placed{Shape: physics.Box(halfWidth, halfHeight), Pos: me.Mover.Pos}
}

// play moves a fighter by one tick.
func (s *State) play(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	in := f.Inputs[seat]
	pressed := in &^ me.Held
	me.Held = in
	if !me.OnStage {
		return
	}

	me.Shield = max(me.Shield-1, 0)
	me.Stun = max(me.Stun-1, 0)
	me.Attack.advance()
	if me.Stun == 0 && me.Attack.Button == 0 {
		me.act(f, seat, pressed)
	}
	me.steer(in)

	wasGrounded := me.Mover.Grounded
	_ = me.Mover.Move(&s.World) // it refuses only settings that are out of range, and these are constants
	if me.Mover.Grounded && !wasGrounded {
		me.UsedAirJump, me.UsedUppercut = false, false
		kernel.Emit(f, Sound{SoundLand, seat})
	}
}

// act turns a fighter who is free to act, and begins a jump or an attack.
func (me *Fighter) act(f *frame, seat kernel.Seat, pressed Input) {
	if direction := me.Held.direction(); direction != 0 {
		me.Facing = direction
	}
	switch {
	case pressed.has(Uppercut) && !me.UsedUppercut:
		me.Attack = Attack{Button: Uppercut}
		me.UsedUppercut = true
		me.Mover.Vel.Y = jumpSpeed
	case pressed.has(Smash):
		me.Attack = Attack{Button: Smash}
	case pressed.has(Jab):
		me.Attack = Attack{Button: Jab}
	case pressed.has(Jump) && !me.UsedAirJump:
		me.UsedAirJump = !me.Mover.Grounded
		me.Mover.Vel.Y = jumpSpeed
		kernel.Emit(f, Sound{SoundJump, seat})
	}
	if me.Attack.Button != 0 {
		kernel.Emit(f, Sound{SoundSwing, seat})
	}
}

// steer sets the velocity that the mover is to try. Gravity is the game's to apply.
func (me *Fighter) steer(in Input) {
	wanted := runSpeed * fixed.Q32(in.direction())
	grip := airGrip
	switch {
	case me.Stun > 0:
		wanted, grip = 0, stunnedGrip
	case me.Mover.Grounded && me.Attack.Button != 0:
		wanted, grip = 0, groundGrip
	case me.Mover.Grounded:
		grip = groundGrip
	}
	vel := &me.Mover.Vel
	vel.X += (wanted - vel.X).Clamp(-grip, grip)
	vel.Y = max(vel.Y-gravity/TickRate, -fallSpeed)
	me.Mover.DropThrough = in.has(Drop) && me.Stun == 0
}

// referee takes a fighter off the stage, or puts one on it.
func (s *State) referee(f *frame, seat kernel.Seat) {
	me := &s.Fighters[seat]
	if me.Stocks == 0 {
		return
	}
	me.Wait = max(me.Wait-1, 0)
	me.Absent++
	if f.Present(seat) {
		me.Absent = 0
	}
	switch {
	case me.Absent >= GraceTicks:
		s.withdraw(me, 0)
	case me.OnStage && !BlastZone().Contains(me.Mover.Pos):
		kernel.Emit(f, Knockout{Seat: seat, At: me.Mover.Pos})
		s.withdraw(me, me.Stocks-1)
	case !me.OnStage && me.Wait == 0 && f.Present(seat):
		s.spawn(seat)
	}
}

func (s *State) withdraw(me *Fighter, stocksLeft int32) {
	s.World.Remove(me.Mover.Body)
	*me = Fighter{Stocks: stocksLeft, Absent: me.Absent, Held: me.Held, Wait: respawnTicks}
}

func (s *State) spawn(seat kernel.Seat) {
	me := &s.Fighters[seat]
	me.OnStage = true
	me.Shield = shieldTicks
	me.Facing = int8(-spawns[seat].X.Sign())
	me.Mover = physics.Mover{
		HalfWidth:  halfWidth,
		HalfHeight: halfHeight,
		Push:       push,
		Mass:       mass,
		Pos:        spawns[seat],
		Filter:     physics.Filter{Ignore: fighterLayer}, // fighters pass through each other
	}
	// Crates bounce off this body, which follows the mover.
	body := physics.Body{Kind: physics.Kinematic, Shape: physics.Box(halfWidth, halfHeight), Pos: me.Mover.Pos, Layer: fighterLayer}
	me.Mover.Body, _ = s.World.Add(body) // its size and its place are constants, and in range
}
