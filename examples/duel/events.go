package duel

import (
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// Sound is an event: something to hear. It holds no position, so that it stays equal to itself, and is not played
// again, when a rollback moves the fighters a little.
type Sound struct {
	Kind SoundKind
	Seat kernel.Seat // whose it is, or Nobody for the announcer
}

// SoundKind says which sound to play.
type SoundKind uint8

// The sounds.
const (
	SoundFight SoundKind = iota
	SoundJump
	SoundLand
	SoundSwing
	SoundFireball
	SoundHit
	SoundHeavyHit
	SoundBlock
	SoundClash
	SoundFall
	SoundKnockout
	SoundTimeUp
)

// Spark is an event: a flash where two things met. Its position is loose, so that a hit which a rollback moves flashes once.
type Spark struct {
	Kind SparkKind
	At   fixed.Vec2 `isotick:"loose"`
}

// SparkKind says which flash to draw.
type SparkKind uint8

// The sparks.
const (
	SparkHit SparkKind = iota
	SparkBlock
	SparkClash // two projectiles
)

// RoundEnded is an event. A scoreboard should take it only once it is confirmed.
type RoundEnded struct {
	Round    int32
	Winner   kernel.Seat // Nobody for a draw, which counts for both
	Knockout bool        // otherwise time ran out
}

// frame is what the step function receives.
type frame = kernel.Frame[Input]

func play(f *frame, kind SoundKind, seat kernel.Seat) { kernel.Emit(f, Sound{kind, seat}) }
