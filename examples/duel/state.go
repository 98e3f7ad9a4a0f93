package duel

import (
	"fmt"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

const (
	// Seats is the number of fighters.
	Seats = 2
	// TickRate is the number of ticks in a second.
	TickRate = 60
	// StageEdge is the distance from the middle of the stage to each wall.
	StageEdge = 480 * fixed.One
	// Nobody is the winner of a draw, and of what is not decided yet.
	Nobody kernel.Seat = -1
)

// State is the whole game.
type State struct {
	Table   *MoveTable `isotick:"const"`
	Options Options    // with the defaults filled in

	Fighters    [Seats]Fighter
	Projectiles [Seats]Projectile // by owner, who may have one in flight

	Phase      Phase
	PhaseTicks int32       // ticks since the phase began
	Round      int32       // from 1
	Timer      int32       // ticks left in the round
	HitStop    int32       // ticks for which a hit still freezes the action
	Winner     kernel.Seat // of the round during RoundOver, and of the match during MatchOver
}

// Phase is the part of a round that is being played.
type Phase uint8

// The phases, in order.
const (
	Ready Phase = iota // the fighters wait for the call
	Fighting
	RoundOver
	MatchOver
)

// Stance is what a fighter is doing.
type Stance uint8

// The stances.
const (
	Standing Stance = iota
	Walking
	Crouching
	Jumping
	Attacking
	Blocking // stunned by a blocked attack
	Reeling  // stunned by a hit
	Falling  // knocked into the air, and safe from further hits
	Floored  // lying down, and safe; for good if Health is 0
	Cheering
)

// Facing is the sign of the direction in which a fighter looks.
type Facing int8

// The facings.
const (
	FacingLeft  Facing = -1
	FacingRight Facing = 1
)

// along turns a forward distance or speed into one along the x axis, and back.
func (f Facing) along(x fixed.Q32) fixed.Q32 {
	if f == FacingLeft {
		return -x
	}
	return x
}

func (f Facing) forward() Input {
	if f == FacingLeft {
		return Left
	}
	return Right
}

func (f Facing) back() Input { return (-f).forward() }

// place puts a box of the move table, which is drawn facing right from the origin, on the stage.
func (f Facing) place(b fixed.Box, at fixed.Vec2) fixed.Box {
	if f == FacingLeft {
		b = b.MirrorX()
	}
	return b.Translate(at)
}

// Fighter is one player's character.
type Fighter struct {
	Pos, Vel fixed.Vec2 // Pos is between the feet
	Facing   Facing
	Stance   Stance
	Crouched bool  // also while attacking, blocking or reeling
	Frame    int32 // ticks since the stance or the move began
	Stun     int32 // the Frame on which Blocking, Reeling or Floored ends

	Health int32
	Combo  int32 // hits taken without a chance to act
	Rounds int32 // won in this bout
	Bouts  int32 // won in this match, which has several only with Options.Rematch

	move      uint8 // an index, since the table is not part of a snapshot
	connected bool  // the move has hit or been blocked, which it does once
	controls  controls
}

// Airborne reports whether f is off the floor, or leaving it.
func (f *Fighter) Airborne() bool { return f.Pos.Y > 0 || f.Vel.Y > 0 }

// Held returns what the player held on the last tick, for an input display.
func (f *Fighter) Held() Input { return f.controls.held() }

// Projectile is a fireball. The zero value is none.
type Projectile struct {
	Active bool
	Pos    fixed.Vec2 // on the floor beneath it, or wherever its owner's feet were
	Facing Facing
	move   uint8
}

func opponent(seat kernel.Seat) kernel.Seat { return 1 - seat }

// SecondsLeft returns the round's timer as a clock shows it.
func (s *State) SecondsLeft() int { return int(s.Timer+TickRate-1) / TickRate }

// Score describes the match in a few words, such as "round 2, health 640:910".
func (s *State) Score() string {
	return fmt.Sprintf("round %d, health %d:%d", s.Round, s.Fighters[0].Health, s.Fighters[1].Health)
}

// Move returns the move that the seat's fighter is doing, or nil. [Fighter.Frame] says how far along it is.
func (s *State) Move(seat kernel.Seat) *Move {
	if f := &s.Fighters[seat]; f.Stance == Attacking {
		return &s.Table.Moves[f.move]
	}
	return nil
}

// BodyBox returns the space that the fighter takes up, which the other cannot enter.
func (s *State) BodyBox(seat kernel.Seat) fixed.Box {
	f := &s.Fighters[seat]
	body := &s.Table.Body
	height := body.Height
	if f.Crouched || f.Airborne() || f.Stance == Floored {
		height = body.CrouchHeight
	}
	half := body.Width.Mul(fixed.Half)
	return fixed.Box{Min: fixed.Vec2{X: -half}, Max: fixed.Vec2{X: half, Y: height}}.Translate(f.Pos)
}

// HurtBoxes returns where the fighter can be hit: the body, and the limb that a move sticks out. Either may be empty.
func (s *State) HurtBoxes(seat kernel.Seat) (body, limb fixed.Box) {
	f := &s.Fighters[seat]
	m := s.Move(seat)
	knockedDown := f.Stance == Falling || f.Stance == Floored
	invulnerable := m != nil && f.Frame < m.Invulnerable
	if knockedDown || invulnerable {
		return body, limb
	}
	if m != nil && f.Frame >= m.Startup {
		limb = f.Facing.place(m.Limb, f.Pos)
	}
	return s.BodyBox(seat), limb
}

// HitBox returns where the fighter's move strikes on this tick. It is empty on most.
func (s *State) HitBox(seat kernel.Seat) fixed.Box {
	f := &s.Fighters[seat]
	m := s.Move(seat)
	melee := m != nil && m.ProjectileSpeed == 0
	if !melee || f.connected || !m.ActiveOn(f.Frame) {
		return fixed.Box{}
	}
	return f.Facing.place(m.Hit, f.Pos)
}

// ProjectileBox returns where the seat's projectile strikes. It is empty if there is none.
func (s *State) ProjectileBox(seat kernel.Seat) fixed.Box {
	p := &s.Projectiles[seat]
	if !p.Active {
		return fixed.Box{}
	}
	return p.Facing.place(s.Table.Moves[p.move].Hit, p.Pos)
}
