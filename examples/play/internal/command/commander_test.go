package command

import (
	"testing"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

type table struct {
	*Commander
	s *skirmish.State
}

func newTable(t *testing.T, seat kernel.Seat) table {
	sim, err := kernel.New(skirmish.Game, skirmish.Options{}.Match(2, 1))
	if err != nil {
		t.Fatal(err)
	}
	return table{New(sim.State(), seat), sim.State()}
}

func (b table) tap(key controls.Key, at geom.Vec) {
	b.Update(&controls.Frame{Buttons: controls.Buttons{Pressed: []controls.Key{key}}, Cursor: at, Moved: true}, b.s)
}

func (b table) drag(from, to geom.Vec) {
	left := []controls.Key{controls.MouseLeft}
	b.Update(&controls.Frame{Buttons: controls.Buttons{Pressed: left, Held: left}, Cursor: from, Moved: true}, b.s)
	b.Update(&controls.Frame{Cursor: to, Moved: true}, b.s)
}

func (b table) minimap(p geom.Vec) geom.Vec {
	size := b.s.Terrain.Size().Float64()
	return Minimap.At(p.X/size, p.Y/size)
}

func (b table) gave(t *testing.T, verb skirmish.Verb, kind skirmish.Kind, units int) {
	t.Helper()
	in := b.Take()
	if len(in) != 1 {
		t.Errorf("got %+v, want one command", in)
		return
	}
	if c := in[0]; c.Verb != verb || c.Kind != kind || len(c.Units) != units {
		t.Errorf("got %+v, want verb %d and kind %v for %d units", in, verb, kind, units)
	}
}

func TestARightClickSuitsWhatItPointsAt(t *testing.T) {
	b := newTable(t, 0)
	b.drag(geom.V(1000, 580), geom.V(300, 50))
	b.tap(controls.MouseRight, b.Camera.Screen(geom.Of(b.s.Mines[0].Pos)))
	b.gave(t, skirmish.Gather, skirmish.None, 4)
	b.tap(controls.MouseRight, geom.V(1200, 100))
	b.gave(t, skirmish.AttackMove, skirmish.None, 4)
	b.tap(controls.MouseRight, b.minimap(geom.Of(b.s.Players[1].Home)))
	b.gave(t, skirmish.Attack, skirmish.None, 4)
	b.tap(controls.MouseRight, geom.V(600, 700))
	if in := b.Take(); len(in) != 0 {
		t.Errorf("a click on the panel gave %+v", in)
	}
}

func TestBuildingAndTraining(t *testing.T) {
	b := newTable(t, 0)
	b.drag(geom.V(300, 50), geom.V(1000, 580))
	b.tap("W", geom.V(300, 300))
	b.tap(controls.MouseLeft, Field.At(0.5, 0.5)) // on the base, where there is no room
	b.gave(t, skirmish.Build, skirmish.Barracks, 4)
	b.tap(controls.MouseLeft, geom.V(460, 300))
	b.gave(t, skirmish.Build, skirmish.Barracks, 4)
	if b.Placing != skirmish.None {
		t.Errorf("still placing %v after a click on open ground", b.Placing)
	}

	b.Selected = b.own(b.s, func(u *skirmish.Unit) bool { return u.Kind == skirmish.Base })
	b.tap(controls.MouseLeft, b.Card(b.s)[0].Rect.At(0.5, 0.5))
	b.gave(t, skirmish.Train, skirmish.Worker, 1)
}

func TestTheMinimapMovesTheCameraAndEnemiesCannotBeSelected(t *testing.T) {
	b := newTable(t, 0)
	enemy := geom.Of(b.s.Players[1].Home)
	b.tap(controls.MouseLeft, b.minimap(enemy))
	b.drag(geom.V(300, 50), geom.V(1000, 580))
	if b.Camera.Center.Sub(enemy).Len() > 0.01 || len(b.Selected) != 0 {
		t.Errorf("the camera is at %v, want %v; selected %v", b.Camera.Center, enemy, b.Selected)
	}
}

func TestAGamepadDragsABox(t *testing.T) {
	b := newTable(t, 0)
	a := []controls.Key{controls.PadA}
	for _, pad := range []controls.Pad{
		{Left: geom.V(-1, -1)},
		{Buttons: controls.Buttons{Pressed: a, Held: a}},
		{Buttons: controls.Buttons{Held: a}, Left: geom.V(1, 1)},
		{Left: geom.V(1, 1)},
	} {
		b.Update(&controls.Frame{Pads: []controls.Pad{pad}, Seconds: 0.25}, b.s)
	}
	if len(b.Selected) != 4 {
		t.Errorf("selected %v, want the four workers", b.Selected)
	}
}

func TestZoomKeepsThePointUnderTheMouse(t *testing.T) {
	b := newTable(t, skirmish.Nobody)
	mouse := geom.V(700, 250)
	before := b.Camera.World(mouse)
	zoom := b.Camera.Zoom
	b.Update(&controls.Frame{Cursor: mouse, Moved: true, Wheel: 3}, b.s)
	if after := b.Camera.World(mouse); after.Sub(before).Len() > 1e-9 || b.Camera.Zoom <= zoom {
		t.Errorf("%v became %v, at zoom %v", before, after, b.Camera.Zoom)
	}
}
