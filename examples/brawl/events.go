package brawl

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Sound is an event: something to hear from a seat's fighter.
type Sound struct {
	Kind SoundKind
	Seat kernel.Seat
}

// SoundKind says which sound to play.
type SoundKind uint8

// The sounds.
const (
	SoundJump SoundKind = iota
	SoundLand
	SoundSwing
	SoundCrate // the fighter has struck one
)

// Hit is an event: an attack or a crate has hurt a fighter. Its position is loose, so that a hit which a rollback moves shows once.
type Hit struct {
	Victim, By kernel.Seat
	Damage     int32
	At         fixed.Vec2 `isotick:"loose"`
}

// Knockout is an event: a fighter has left the blast zone.
type Knockout struct {
	Seat kernel.Seat
	At   fixed.Vec2 `isotick:"loose"`
}
