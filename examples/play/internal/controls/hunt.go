package controls

import (
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Hunter carries a hunt player's input from frames to ticks. On a fast display a click may begin and end between two ticks.
type Hunter struct {
	held          hunt.Input
	rifle, rocket bool // pressed since the last tick
	padAims       bool // the right stick has moved more lately than the mouse
}

// Set takes what is held in this frame. The hunter is drawn at a point of the screen, and aims from there at the cursor.
func (h *Hunter) Set(f *Frame, drawnAt geom.Vec) {
	move, aim := f.Sticks()
	h.held.X = axis(f.Holds("A", "ArrowLeft", PadLeft), f.Holds("D", "ArrowRight", PadRight), move.X)
	h.held.Y = axis(f.Holds("W", "ArrowUp", PadUp), f.Holds("S", "ArrowDown", PadDown), move.Y)

	stickTilted := aim != geom.Vec{}
	h.padAims = stickTilted || h.padAims && !f.Moved
	if !h.padAims {
		aim = f.Cursor.Sub(drawnAt)
	}
	if aim != (geom.Vec{}) {
		// Fixed rounds to sixteenths, so a long vector keeps the direction.
		h.held.Aim = hunt.AimAlong(aim.Unit().Mul(1 << 12).Fixed())
	}

	h.held.Rifle = f.Holds(MouseLeft, PadRB)
	h.rifle = h.rifle || f.Hit(MouseLeft, PadRB)
	h.rocket = h.rocket || f.Hit(MouseRight, "Space", PadLB)
}

func axis(less, more bool, stick float64) (value int8) {
	const tilt = 0.35
	if less || stick < -tilt {
		value--
	}
	if more || stick > tilt {
		value++
	}
	return value
}

// Take returns the input of a tick. A press gives one rocket, however long it is held.
func (h *Hunter) Take() hunt.Input {
	in := h.held
	in.Rifle = in.Rifle || h.rifle
	in.Rocket = h.rocket
	h.rifle, h.rocket = false, false
	return in
}
