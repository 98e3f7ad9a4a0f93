package training

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/controls"
)

// A command is one thing that the player can ask for. One table drives the keys and their legend.
type command struct {
	key, button controls.Key
	// chord says that the button counts only with the left trigger held, since a gamepad has few buttons to spare.
	chord bool
	name  string
	state func(t *Training) string // nil if the command has none
	run   func(t *Training) error
}

var commands = []command{
	{key: "P", button: controls.PadStart, name: "Pause", run: (*Training).togglePause},
	{key: "Space", button: controls.PadRB, name: "Next frame", run: (*Training).advance},
	{key: "Digit1", button: controls.PadRB, chord: true, name: "Speed", run: (*Training).nextSpeed,
		state: func(t *Training) string { return fmt.Sprintf("%.0f%%", 100*t.match.Speed()) }},
	{key: "Digit2", button: controls.PadX, chord: true, name: "Boxes", run: (*Training).toggleBoxes,
		state: func(t *Training) string { return onOrOff(t.boxes) }},
	{key: "Digit3", button: controls.PadY, chord: true, name: "Dummy", run: (*Training).nextDummy,
		state: func(t *Training) string { return string(t.dummy) }},
	{key: "Digit4", button: controls.PadB, chord: true, name: "Refill", run: (*Training).toggleRefill,
		state: func(t *Training) string { return onOrOff(t.refilling) }},
	{key: "Digit5", button: controls.PadA, chord: true, name: "Swap sides", run: (*Training).swapSides},
	{key: "Digit6", button: controls.PadLB, chord: true, name: "Save", run: (*Training).save},
	{key: "Digit7", button: controls.PadLB, name: "Load", run: (*Training).loadSaved},
	{key: "R", button: controls.PadStart, chord: true, name: "Reset", run: (*Training).reset},
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (c command) given(f *controls.Frame) bool {
	onPad := func(p controls.Pad) bool { return slices.Contains(p.Pressed, c.button) && chording(p) == c.chord }
	return f.Hit(c.key) || slices.ContainsFunc(f.Pads, onPad)
}

func chording(p controls.Pad) bool { return p.Down(controls.PadLT) }

// withoutChords returns the frame without the gamepads that are giving commands, so that those do not strike as well.
func withoutChords(f *controls.Frame) *controls.Frame {
	rest := *f
	rest.Pads = slices.DeleteFunc(slices.Clone(f.Pads), chording)
	return &rest
}

// Hint is one entry of the legend.
type Hint struct{ Key, Button, Text string }

// Legend describes each command, with the state of what it changes.
func (t *Training) Legend() []Hint {
	hints := make([]Hint, len(commands))
	for i, c := range commands {
		hint := Hint{Key: c.key.Label(), Button: c.button.Label(), Text: c.name}
		if c.chord {
			hint.Button = controls.PadLT.Label() + "+" + hint.Button
		}
		if c.state != nil {
			hint.Text += ": " + c.state(t)
		}
		hints[i] = hint
	}
	return hints
}
