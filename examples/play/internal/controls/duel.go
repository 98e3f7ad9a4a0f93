package controls

import "github.com/isotick/isotick/examples/duel"

// Keymap lists a key for each bit of [duel.Input]: left, right, up, down, light, heavy, kick and throw.
type Keymap [8]Key

// The two halves of a keyboard.
var (
	LeftHand  = Keymap{"A", "D", "W", "S", "F", "G", "H", "T"}
	RightHand = Keymap{"ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "J", "K", "L", "I"}

	padMap = Keymap{PadLeft, PadRight, PadUp, PadDown, PadX, PadY, PadA, PadB}
)

func (m Keymap) read(b Buttons) (in duel.Input) {
	for bit, key := range m {
		if b.Down(key) {
			in |= 1 << bit
		}
	}
	return in
}

func (p Pad) duel() duel.Input {
	const tilt = 0.45
	in := padMap.read(p.Buttons)
	for bit, amount := range [...]float64{-p.Left.X, p.Left.X, -p.Left.Y, p.Left.Y} {
		if amount > tilt {
			in |= 1 << bit
		}
	}
	return in
}

// Duel returns what a player holds. A single player has every device. Two players each have half of the keyboard, and
// the first port goes to the second player, so that with one gamepad the first player has the keyboard alone.
// A third and a fourth player have the next two ports.
func (f *Frame) Duel(player, players int) duel.Input {
	var in duel.Input
	for i, keys := range [...]Keymap{LeftHand, RightHand} {
		if players == 1 || i == player {
			in |= keys.read(f.Buttons)
		}
	}
	for _, pad := range f.Pads {
		if players == 1 || (pad.Port+1)%players == player {
			in |= pad.duel()
		}
	}
	return in
}

// Latch carries input from frames to ticks. On a fast display a tap may begin and end between two ticks.
type Latch struct{ held, pressed duel.Input }

// Set takes what is held in this frame.
func (l *Latch) Set(held duel.Input) {
	l.pressed |= held &^ l.held
	l.held = held
}

// Take returns the input of a tick: what is held, and what was pressed since the last one.
func (l *Latch) Take() duel.Input {
	in := l.held | l.pressed
	l.pressed = 0
	return in
}
