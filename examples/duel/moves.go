package duel

import "github.com/isotick/isotick/fixed"

// MoveTable is the frame data that both fighters share. It is read only.
type MoveTable struct {
	Body  Body
	Moves []Move // when an input fits several, the first wins
}

// Body is a fighter's size and movement.
type Body struct {
	Health                      int32
	Width, Height, CrouchHeight fixed.Q32
	WalkSpeed, BackSpeed        fixed.Q32
	Jump                        fixed.Vec2 // the velocity of a forward jump
	Gravity, Friction           fixed.Q32
	FlooredTicks                int32
}

// Move is one attack. Times are in ticks. Boxes are drawn for a fighter who stands at the origin, facing right.
type Move struct {
	Name    string
	Button  Input
	Posture Posture
	Motion  string // directions before the button, as on a keypad: "236" is down, down-forward, forward

	Startup, Active, Recovery int32
	Invulnerable              int32      // for this many ticks from the start
	Cancels                   bool       // on contact, a special move may cut it short
	Special                   bool       // it may cut short a move that Cancels
	Lunge                     fixed.Vec2 // the attacker's velocity from the first active tick
	ProjectileSpeed           fixed.Q32  // if not 0, Hit flies off on the first active tick

	Hit  fixed.Box
	Limb fixed.Box // can be hit from the first active tick, which is how a miss is punished

	Guard                       Guard
	Damage, Chip                int32 // Chip is the damage when blocked
	HitStun, BlockStun, HitStop int32
	Push                        fixed.Vec2 // the defender's velocity; upward knocks down
}

// Ticks returns the length of the whole move.
func (m *Move) Ticks() int32 { return m.Startup + m.Active + m.Recovery }

// ActiveOn reports whether the move strikes on the given [Fighter.Frame].
func (m *Move) ActiveOn(frame int32) bool { return m.Startup <= frame && frame < m.Startup+m.Active }

// Posture is the position from which a move can start.
type Posture string

// The postures.
const (
	Stand  Posture = "stand"
	Crouch Posture = "crouch"
	Ground Posture = "ground" // standing or crouching; the move itself is done standing
	Air    Posture = "air"
)

// Guard says how a move is blocked.
type Guard string

// The guards.
const (
	Mid  Guard = "mid"  // standing or crouching
	Low  Guard = "low"  // crouching only
	High Guard = "high" // standing only
	Grab Guard = "grab" // not at all, but it misses a fighter who is airborne or stunned
)
