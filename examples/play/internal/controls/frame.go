// Package controls describes what the player is doing with keyboard, mouse and gamepads, as plain values.
package controls

import (
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Key is a key under Ebitengine's name for it, such as "A" or "ArrowLeft", or a button of the mouse or a gamepad.
type Key string

// The buttons of the mouse, and of a gamepad in the standard layout.
const (
	MouseLeft   Key = "MouseLeft"
	MouseRight  Key = "MouseRight"
	MouseMiddle Key = "MouseMiddle"

	PadLeft  Key = "PadLeft"
	PadRight Key = "PadRight"
	PadUp    Key = "PadUp"
	PadDown  Key = "PadDown"
	PadA     Key = "PadA"
	PadB     Key = "PadB"
	PadX     Key = "PadX"
	PadY     Key = "PadY"
	PadLB    Key = "PadLB"
	PadRB    Key = "PadRB"
	PadLT    Key = "PadLT"
	PadStart Key = "PadStart"
	PadBack  Key = "PadBack"
)

// Label returns what is printed on the key or the button.
func (k Key) Label() string { return strings.TrimPrefix(strings.TrimPrefix(string(k), "Pad"), "Digit") }

// Buttons is the state of one device.
type Buttons struct{ Held, Pressed []Key }

// Down reports whether any of the keys is held, or was tapped within this frame.
func (b Buttons) Down(keys ...Key) bool { return anyOf(b.Held, keys) || anyOf(b.Pressed, keys) }

func anyOf(set, keys []Key) bool {
	return slices.ContainsFunc(keys, func(k Key) bool { return slices.Contains(set, k) })
}

// Pad is a gamepad. Its sticks go from -1 to 1, with y pointing down.
type Pad struct {
	Device
	Port int // from [Ports.Assign]
	Buttons
	Left, Right geom.Vec
}

// Frame is every device during one drawn frame.
type Frame struct {
	Buttons // keyboard and mouse
	Pads    []Pad
	Cursor  geom.Vec
	Moved   bool // the cursor
	Wheel   float64
	Typed   string
	Seconds float64 // since the last frame

	Unplugged bool // a gamepad, since the last frame
	Closing   bool // the player wants to close the window
}

// Idle returns the frame with nothing held or pressed, for a scene that must go on behind a question.
func (f *Frame) Idle() *Frame { return &Frame{Cursor: f.Cursor, Seconds: f.Seconds} }

// Elapsed returns the time since the last frame.
func (f *Frame) Elapsed() time.Duration { return time.Duration(f.Seconds * float64(time.Second)) }

// Hit reports whether any of the keys went down in this frame, on any device.
func (f *Frame) Hit(keys ...Key) bool {
	return anyOf(f.Pressed, keys) || slices.ContainsFunc(f.Pads, func(p Pad) bool { return anyOf(p.Pressed, keys) })
}

// Holds reports whether any of the keys is held, on any device.
func (f *Frame) Holds(keys ...Key) bool {
	return anyOf(f.Held, keys) || slices.ContainsFunc(f.Pads, func(p Pad) bool { return anyOf(p.Held, keys) })
}

// Sticks returns the sum of the left sticks and of the right ones, without those at rest.
func (f *Frame) Sticks() (left, right geom.Vec) {
	const deadZone = 0.2
	for _, p := range f.Pads {
		if p.Left.Len() > deadZone {
			left = left.Add(p.Left)
		}
		if p.Right.Len() > deadZone {
			right = right.Add(p.Right)
		}
	}
	return left, right
}
