package controls

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/duel"
)

func TestGamepadsKeepTheirPorts(t *testing.T) {
	type step struct {
		plugged   []Device
		ports     []int
		unplugged bool
	}
	stick, pad, twin := Device{0, "stick"}, Device{1, "pad"}, Device{0, "pad"}
	for name, story := range map[string][]step{
		"the first is unplugged, and returns under another number": {
			{[]Device{stick, pad}, []int{0, 1}, false},
			{[]Device{pad}, []int{1}, true},
			{[]Device{pad}, []int{1}, false},
			{[]Device{pad, {2, "stick"}}, []int{1, 0}, false},
		},
		"both are unplugged, and return in the other order": {
			{[]Device{stick, pad}, []int{0, 1}, false},
			{nil, nil, true},
			{[]Device{twin}, []int{1}, false},
			{[]Device{twin, {1, "stick"}}, []int{1, 0}, false},
		},
		"one of two alike is unplugged": {
			{[]Device{twin, pad}, []int{0, 1}, false},
			{[]Device{pad}, []int{1}, true},
			{[]Device{twin, pad}, []int{0, 1}, false},
		},
		"a spare takes the number and the port of a broken one": {
			{[]Device{stick, pad}, []int{0, 1}, false},
			{[]Device{{0, "spare"}, pad}, []int{0, 1}, true},
		},
		"a stranger comes in the same frame as one that returns": {
			{[]Device{stick}, []int{0}, false},
			{nil, nil, true},
			{[]Device{{0, "spare"}, {1, "stick"}}, []int{1, 0}, false},
		},
	} {
		var ports Ports
		for i, s := range story {
			var f Frame
			for _, d := range s.plugged {
				f.Pads = append(f.Pads, Pad{Device: d})
			}
			ports.Assign(&f)
			var got []int
			for _, p := range f.Pads {
				got = append(got, p.Port)
			}
			if !slices.Equal(got, s.ports) || f.Unplugged != s.unplugged {
				t.Errorf("%s, step %d: ports %v, unplugged %v; want %v, %v", name, i, got, f.Unplugged, s.ports, s.unplugged)
			}
		}
	}
}

func TestAFighterKeepsItsGamepadWhenTheOtherIsUnplugged(t *testing.T) {
	var ports Ports
	other := Pad{Device: Device{ID: 0}}
	kicking := Pad{Device: Device{ID: 1}, Buttons: Buttons{Held: []Key{PadA}}}
	for _, pads := range [][]Pad{{other, kicking}, {kicking}} {
		f := Frame{Pads: pads}
		ports.Assign(&f)
		if first, second := f.Duel(0, 2), f.Duel(1, 2); first != duel.Kick || second != 0 {
			t.Errorf("with %d gamepads, the players hold %v and %v", len(pads), first, second)
		}
	}
}
