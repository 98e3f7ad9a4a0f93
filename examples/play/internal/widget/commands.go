package widget

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// A command moves the focus or edits a field, and repeats while its key is held.
type command uint8

const (
	none command = iota
	up
	down
	left
	right
	next
	pageUp
	pageDown
	toStart
	toEnd
	erase
)

type binding struct {
	command   command
	direction geom.Vec // of the stick, and of the focus
	keys      []controls.Key
}

var bindings = []binding{
	{up, geom.V(0, -1), []controls.Key{"ArrowUp", controls.PadUp}},
	{down, geom.V(0, 1), []controls.Key{"ArrowDown", controls.PadDown}},
	{left, geom.V(-1, 0), []controls.Key{"ArrowLeft", controls.PadLeft}},
	{right, geom.V(1, 0), []controls.Key{"ArrowRight", controls.PadRight}},
	{command: next, keys: []controls.Key{"Tab"}},
	{command: pageUp, keys: []controls.Key{"PageUp", controls.PadLB}},
	{command: pageDown, keys: []controls.Key{"PageDown", controls.PadRB}},
	{command: toStart, keys: []controls.Key{"Home"}},
	{command: toEnd, keys: []controls.Key{"End"}},
	{command: erase, keys: []controls.Key{"Backspace"}},
}

const (
	firstRepeat = 0.4 // seconds
	nextRepeat  = 0.05
	stickTilt   = 0.6
)

// repeater turns the devices into commands.
type repeater struct {
	held command
	wait float64 // seconds until the next repeat
}

// read returns the binding that acts in this frame, or the zero one.
func (r *repeater) read(f *controls.Frame) binding {
	stick, _ := f.Sticks()
	i := slices.IndexFunc(bindings, func(b binding) bool { return f.Hit(b.keys...) })
	hit := i >= 0
	if !hit {
		i = slices.IndexFunc(bindings, func(b binding) bool { return f.Holds(b.keys...) || stick.Dot(b.direction) > stickTilt })
	}
	if i < 0 {
		r.held = none
		return binding{}
	}
	b := bindings[i]
	r.wait -= f.Seconds
	switch {
	case hit || b.command != r.held:
		r.held = b.command
		r.wait = firstRepeat
	case r.wait <= 0:
		r.wait = nextRepeat
	default:
		return binding{}
	}
	return b
}
