package skirmish

import "github.com/isotick/isotick/kernel"

// Events name units instead of exact places, so that a small correction in rollback does not play them twice.

// Struck is a blow or a shot.
type Struck struct {
	By, Target kernel.Entity
	Kind       Kind // of the attacker
}

// Died is the end of a unit. It has left the table, so the event says what it was, and where in whole units.
type Died struct {
	Unit kernel.Entity
	Seat kernel.Seat
	Kind Kind
	X, Y int16 `isotick:"loose"`
}

// Finished is a unit that has been trained, or a building that is complete.
type Finished struct {
	Unit kernel.Entity
	Seat kernel.Seat
	Kind Kind
}

// Defeated is a seat going out of the match.
type Defeated struct{ Seat kernel.Seat }

// Refused is a command that did nothing.
type Refused struct {
	Seat kernel.Seat
	Verb Verb
	Why  Refusal
}

// Refusal is the reason for a [Refused], in words for the player.
type Refusal string

// The reasons.
const (
	accepted  Refusal = ""
	NoGold    Refusal = "not enough gold"
	NoRoom    Refusal = "something is in the way"
	NoUnits   Refusal = "no selected unit can do that"
	NoTarget  Refusal = "no such target"
	AtLimit   Refusal = "too many units"
	TooMany   Refusal = "too many commands at once"
	NoCommand Refusal = "no such command"
)
