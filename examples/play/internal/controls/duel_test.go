package controls

import (
	"testing"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

func TestDevicesAreDealtToPlayers(t *testing.T) {
	held := func(keys ...Key) Buttons { return Buttons{Held: keys} }
	for name, c := range map[string]struct {
		frame                Frame
		alone, first, second duel.Input
	}{
		"halves of a keyboard": {Frame{Buttons: held("D", "F", "ArrowDown", "L")},
			duel.Right | duel.Light | duel.Down | duel.Kick, duel.Right | duel.Light, duel.Down | duel.Kick},
		"a tap within a frame": {Frame{Buttons: Buttons{Pressed: []Key{"T"}}}, duel.Throw, duel.Throw, 0},
		"one gamepad":          {Frame{Pads: []Pad{{Left: geom.V(-0.7, 0.7)}}}, duel.Left | duel.Down, 0, duel.Left | duel.Down},
		"a stick at rest":      {Frame{Pads: []Pad{{Left: geom.V(0.2, -0.2)}}}, 0, 0, 0},
		"two gamepads":         {Frame{Pads: []Pad{{Buttons: held(PadY)}, {Port: 1, Buttons: held(PadUp)}}}, duel.Heavy | duel.Up, duel.Up, duel.Heavy},
	} {
		got := [...]duel.Input{c.frame.Duel(0, 1), c.frame.Duel(0, 2), c.frame.Duel(1, 2)}
		if want := [...]duel.Input{c.alone, c.first, c.second}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestLatchKeepsATapForOneTick(t *testing.T) {
	var l Latch
	l.Set(duel.Right | duel.Light)
	l.Set(duel.Right)
	if first, second := l.Take(), l.Take(); first != duel.Right|duel.Light || second != duel.Right {
		t.Errorf("the ticks got %v and %v", first, second)
	}
	l.Set(duel.Right)
	l.Set(0)
	if got := l.Take(); got != 0 {
		t.Errorf("a release came late: %v", got)
	}
}
