package duel

import (
	"fmt"
	"slices"
	"strings"
)

// Input is the set of directions and buttons that a player holds during one tick.
type Input uint8

// The directions, as seen on the screen, and the buttons.
const (
	Left Input = 1 << iota
	Right
	Up
	Down
	Light
	Heavy
	Kick
	Throw

	buttons = Light | Heavy | Kick | Throw
)

var inputNames = [...]string{"left", "right", "up", "down", "light", "heavy", "kick", "throw"}

// Has reports whether everything in want is held.
func (in Input) Has(want Input) bool { return in&want == want }

// String names what is held, such as "down+kick", or returns "none".
func (in Input) String() string {
	if in == 0 {
		return "none"
	}
	var held []string
	for bit, name := range inputNames {
		if in.Has(1 << bit) {
			held = append(held, name)
		}
	}
	return strings.Join(held, "+")
}

// MarshalText returns what [Input.String] returns.
func (in Input) MarshalText() ([]byte, error) { return []byte(in.String()), nil }

// UnmarshalText reads what [Input.String] returns, in any letter case.
func (in *Input) UnmarshalText(text []byte) error {
	var held Input
	for name := range strings.SplitSeq(strings.ToLower(string(text)), "+") {
		name = strings.TrimSpace(name)
		if bit := slices.Index(inputNames[:], name); bit >= 0 {
			held |= 1 << bit
		} else if name != "none" {
			return fmt.Errorf("%q is no input; use none, %s", name, strings.Join(inputNames[:], ", "))
		}
	}
	*in = held
	return nil
}

// sanitize cancels opposite directions, which a keyboard can hold and a stick cannot. Left with right would block
// both ways at once.
func sanitize(in Input) Input {
	if in.Has(Left | Right) {
		in &^= Left | Right
	}
	if in.Has(Up | Down) {
		in &^= Up | Down
	}
	return in
}

// numpad returns the direction as fighting games write it: the digits of a keypad, with 6 forward and 2 down.
func (in Input) numpad(facing Facing) byte {
	digit := byte('5')
	if in.Has(facing.forward()) {
		digit++
	} else if in.Has(facing.back()) {
		digit--
	}
	if in.Has(Up) {
		digit += 3
	} else if in.Has(Down) {
		digit -= 3
	}
	return digit
}

const (
	motionTicks = 16 // a motion must fit in this many ticks
	bufferTicks = 5  // a press this early still starts a move, so that links need no single-tick timing
)

// controls turns held inputs into presses and motions.
type controls struct {
	history  [motionTicks]Input // newest first
	pressed  Input              // buttons that wait for the fighter to be free
	motions  uint32             // by move: whether its motion led up to that press
	patience uint8              // ticks until the press is forgotten
}

func (c *controls) held() Input { return c.history[0] }

// read takes this tick's input. Motions are matched when the button is pressed, because hit-stop may outlast the history.
func (c *controls) read(in Input, facing Facing, table *MoveTable) {
	pressed := in &^ c.held() & buttons
	copy(c.history[1:], c.history[:])
	c.history[0] = in
	if pressed == 0 {
		return
	}
	c.pressed = pressed
	c.motions = 0
	c.patience = bufferTicks
	for id := range table.Moves {
		if c.traced(table.Moves[id].Motion, facing) {
			c.motions |= 1 << id
		}
	}
}

// traced reports whether the motion's directions came in order, with anything between them.
func (c *controls) traced(motion string, facing Facing) bool {
	left := len(motion)
	for _, in := range &c.history {
		if left > 0 && in.numpad(facing) == motion[left-1] {
			left--
		}
	}
	return left == 0
}

func (c *controls) asksFor(id int, m *Move) bool {
	return c.pressed.Has(m.Button) && c.motions>>id&1 != 0
}

func (c *controls) age() {
	if c.patience <= 1 {
		c.forget()
		return
	}
	c.patience--
}

func (c *controls) forget() {
	c.pressed = 0
	c.motions = 0
	c.patience = 0
}
