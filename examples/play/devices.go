package main

import (
	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/inpututil"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

var mouseButtons = map[ebiten.MouseButton]controls.Key{
	ebiten.MouseButtonLeft:   controls.MouseLeft,
	ebiten.MouseButtonRight:  controls.MouseRight,
	ebiten.MouseButtonMiddle: controls.MouseMiddle,
}

var padButtons = map[ebiten.StandardGamepadButton]controls.Key{
	ebiten.StandardGamepadButtonLeftLeft:        controls.PadLeft,
	ebiten.StandardGamepadButtonLeftRight:       controls.PadRight,
	ebiten.StandardGamepadButtonLeftTop:         controls.PadUp,
	ebiten.StandardGamepadButtonLeftBottom:      controls.PadDown,
	ebiten.StandardGamepadButtonRightBottom:     controls.PadA,
	ebiten.StandardGamepadButtonRightRight:      controls.PadB,
	ebiten.StandardGamepadButtonRightLeft:       controls.PadX,
	ebiten.StandardGamepadButtonRightTop:        controls.PadY,
	ebiten.StandardGamepadButtonFrontTopLeft:    controls.PadLB,
	ebiten.StandardGamepadButtonFrontTopRight:   controls.PadRB,
	ebiten.StandardGamepadButtonFrontBottomLeft: controls.PadLT,
	ebiten.StandardGamepadButtonCenterRight:     controls.PadStart,
	ebiten.StandardGamepadButtonCenterLeft:      controls.PadBack,
}

// devices reads Ebitengine's input into plain values.
type devices struct {
	cursor geom.Vec
	ports  controls.Ports
}

func (d *devices) poll(scale float64) *controls.Frame {
	x, y := ebiten.CursorPosition()
	f := &controls.Frame{
		Cursor:  geom.V(float64(x), float64(y)).Mul(1 / scale),
		Closing: ebiten.IsWindowBeingClosed(),
		Typed:   string(ebiten.AppendInputChars(nil)),
	}
	f.Moved = f.Cursor != d.cursor
	d.cursor = f.Cursor
	_, f.Wheel = ebiten.Wheel()
	for key := range ebiten.KeyMax + 1 {
		note(&f.Buttons, controls.Key(key.String()), ebiten.IsKeyPressed(key), inpututil.IsKeyJustPressed(key))
	}
	for button, key := range mouseButtons {
		note(&f.Buttons, key, ebiten.IsMouseButtonPressed(button), inpututil.IsMouseButtonJustPressed(button))
	}
	for _, id := range ebiten.AppendGamepadIDs(nil) {
		if ebiten.IsStandardGamepadLayoutAvailable(id) {
			f.Pads = append(f.Pads, readPad(id))
		}
	}
	d.ports.Assign(f)
	return f
}

func readPad(id ebiten.GamepadID) controls.Pad {
	stick := func(x, y ebiten.StandardGamepadAxis) geom.Vec {
		return geom.V(ebiten.StandardGamepadAxisValue(id, x), ebiten.StandardGamepadAxisValue(id, y))
	}
	pad := controls.Pad{
		Device: controls.Device{ID: int(id), Model: ebiten.GamepadSDLID(id)},
		Left:   stick(ebiten.StandardGamepadAxisLeftStickHorizontal, ebiten.StandardGamepadAxisLeftStickVertical),
		Right:  stick(ebiten.StandardGamepadAxisRightStickHorizontal, ebiten.StandardGamepadAxisRightStickVertical),
	}
	for button, key := range padButtons {
		note(&pad.Buttons, key, ebiten.IsStandardGamepadButtonPressed(id, button), inpututil.IsStandardGamepadButtonJustPressed(id, button))
	}
	return pad
}

func note(b *controls.Buttons, key controls.Key, held, pressed bool) {
	if held {
		b.Held = append(b.Held, key)
	}
	if pressed {
		b.Pressed = append(b.Pressed, key)
	}
}
