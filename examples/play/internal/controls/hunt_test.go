package controls

import (
	"testing"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

var middle = geom.V(640, 360)

func TestAClickBetweenTwoTicksFiresOnce(t *testing.T) {
	var h Hunter
	h.Set(&Frame{Cursor: middle, Buttons: Buttons{Pressed: []Key{MouseLeft, MouseRight}}}, middle)
	h.Set(&Frame{Cursor: middle, Buttons: Buttons{Held: []Key{MouseRight, "W", "D"}}}, middle)
	if in := h.Take(); in != (hunt.Input{X: 1, Y: -1, Rifle: true, Rocket: true}) {
		t.Errorf("the first tick has %+v", in)
	}
	if in := h.Take(); in != (hunt.Input{X: 1, Y: -1}) {
		t.Errorf("the second tick has %+v", in)
	}
}

func TestTheDeviceThatMovedLastAims(t *testing.T) {
	const down, up = 1 << 14, -1 << 14
	below := middle.Off(0, 3)
	var h Hunter
	for i, step := range []struct {
		frame Frame
		want  int16
	}{
		{Frame{Cursor: below}, down},
		{Frame{Cursor: below, Pads: []Pad{{Right: geom.V(0, -1)}}}, up},
		{Frame{Cursor: below}, up},
		{Frame{Cursor: below, Moved: true}, down},
	} {
		h.Set(&step.frame, middle)
		if aim := h.Take().Aim; aim != step.want {
			t.Errorf("in frame %d the aim is %d, want %d", i, aim, step.want)
		}
	}
}
