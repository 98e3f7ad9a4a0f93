// Package command turns what a player of skirmish does into a selection, a camera and commands. Only the commands
// reach the match.
package command

import (
	"slices"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/kernel"
)

var (
	primary   = []controls.Key{controls.MouseLeft, controls.PadA}
	secondary = []controls.Key{controls.MouseRight, controls.PadB}
)

// Commander is one player's side of the screen.
type Commander struct {
	Seat     kernel.Seat // skirmish.Nobody only looks around
	Camera   Camera
	Pointer  geom.Vec
	ByPad    bool // a stick moved the pointer last
	Selected []kernel.Entity
	Placing  skirmish.Kind // the building that the next click founds
	Dragging bool
	Anchor   geom.Vec // on the map, where the drag began
	// The last order's place is marked at once, which hides the input delay.
	Mark    geom.Vec
	MarkAge float64

	scrolling bool // on the minimap
	queue     skirmish.Input
}

// New returns a commander who looks at the seat's home.
func New(s *skirmish.State, seat kernel.Seat) *Commander {
	c := &Commander{Seat: seat, Camera: Camera{Zoom: 24}, Pointer: Field.At(0.5, 0.5), MarkAge: 1}
	c.goHome(s)
	return c
}

func (c *Commander) goHome(s *skirmish.State) {
	c.Camera.Center = geom.Of(s.Players[max(c.Seat, 0)].Home)
}

// Take returns the commands for one tick. Each is returned once.
func (c *Commander) Take() skirmish.Input {
	n := min(len(c.queue), skirmish.MaxCommands)
	in := c.queue[:n:n]
	c.queue = c.queue[n:]
	return in
}

// Update handles one frame.
func (c *Commander) Update(f *controls.Frame, s *skirmish.State) {
	c.MarkAge += f.Seconds
	c.look(f, s)
	if c.Seat == skirmish.Nobody {
		return
	}
	c.Selected = slices.DeleteFunc(c.Selected, func(id kernel.Entity) bool { return s.Units.Get(id) == nil })
	c.useCard(f, s)

	at := c.Camera.World(c.Pointer)
	onMap := Field.Has(c.Pointer)
	if Minimap.Has(c.Pointer) {
		at = onMinimap(c.Pointer, s.Terrain.Size().Float64())
		onMap = true
	}
	switch {
	case f.Hit("S", controls.PadDown):
		c.give(skirmish.Command{Verb: skirmish.Stop})
	case f.Hit("A", controls.PadLB):
		c.Selected = c.own(s, func(u *skirmish.Unit) bool { return u.Kind.IsFighter() })
	case f.Hit(secondary...) && c.Placing != skirmish.None:
		c.Placing = skirmish.None
	case f.Hit(secondary...) && onMap:
		c.order(s, at, f.Down("ControlLeft", "ControlRight"))
	case !f.Hit(primary...) || !onMap || c.scrolling:
	case c.Placing != skirmish.None:
		c.give(skirmish.Command{Verb: skirmish.Build, Kind: c.Placing, Pos: at.Fixed()})
		if s.CanBuild(at.Fixed()) { // otherwise the refusal says why, and the next click tries again
			c.Placing = skirmish.None
		}
	default:
		c.Dragging = true
		c.Anchor = at
	}
	if c.Dragging && !f.Holds(primary...) {
		c.Dragging = false
		c.choose(s, geom.Span(c.Anchor, c.Camera.World(c.Pointer)), f.Down("ShiftLeft", "ShiftRight"))
	}
}

func (c *Commander) look(f *controls.Frame, s *skirmish.State) {
	const padSpeed = 700
	size := s.Terrain.Size().Float64()
	before := c.Pointer
	if stick, _ := f.Sticks(); stick != (geom.Vec{}) {
		p := c.Pointer.Add(stick.Mul(padSpeed * f.Seconds))
		c.Pointer = geom.V(geom.Clamp(p.X, 0, geom.Width), geom.Clamp(p.Y, 0, geom.Height))
		c.ByPad = true
	} else if f.Moved {
		c.Pointer = f.Cursor
		c.ByPad = false
	}
	if f.Holds(controls.MouseMiddle) {
		c.Camera.Center = c.Camera.Center.Add(before.Sub(c.Pointer).Mul(1 / c.Camera.Zoom))
	}
	if f.Hit("H", controls.PadUp) {
		c.goHome(s)
	}
	c.scrolling = c.scrolling && f.Holds(primary...)
	if f.Hit(primary...) {
		c.scrolling = Minimap.Has(c.Pointer)
	}
	if c.scrolling {
		c.Camera.Center = onMinimap(c.Pointer, size)
	}
	c.Camera.pan(f, c.Pointer, size)
}

func (c *Commander) own(s *skirmish.State, suits func(*skirmish.Unit) bool) (ids []kernel.Entity) {
	for id, u := range s.Units.All() {
		if u.Owner() == c.Seat && suits(u) {
			ids = append(ids, id)
		}
	}
	return ids
}

// choose selects what a box touches. Buildings count only if it touches nothing that walks.
func (c *Commander) choose(s *skirmish.State, box geom.Rect, add bool) {
	touched := func(u *skirmish.Unit) bool { return box.Grow(u.Kind.Stats().Radius.Float64()).Has(geom.Of(u.Pos)) }
	ids := c.own(s, func(u *skirmish.Unit) bool { return !u.Kind.IsBuilding() && touched(u) })
	if ids == nil {
		ids = c.own(s, touched)
	}
	if add {
		ids = append(ids, c.Selected...)
		slices.Sort(ids)
	}
	c.Selected = slices.Compact(ids)
}

// order gives the command that suits what is at a point.
func (c *Commander) order(s *skirmish.State, at geom.Vec, ignoreEnemies bool) {
	if len(c.Selected) == 0 {
		return
	}
	pos := at.Fixed()
	id := s.UnitAt(pos)
	target := s.Units.Get(id)
	workers := slices.ContainsFunc(c.Selected, func(id kernel.Entity) bool { return s.Units.Get(id).Kind == skirmish.Worker })
	switch {
	case ignoreEnemies:
		c.give(skirmish.Command{Verb: skirmish.Move, Pos: pos})
	case target != nil && target.Owner() != c.Seat:
		c.give(skirmish.Command{Verb: skirmish.Attack, Target: id})
	case workers && target != nil && target.Order == skirmish.Unfinished:
		c.give(skirmish.Command{Verb: skirmish.Assist, Target: id})
	case workers && s.MineAt(pos):
		c.give(skirmish.Command{Verb: skirmish.Gather, Pos: pos})
	default:
		c.give(skirmish.Command{Verb: skirmish.AttackMove, Pos: pos})
	}
	c.Mark = at
	c.MarkAge = 0
}

func (c *Commander) give(command skirmish.Command) {
	// Larger selections go in parts, so that a tick's commands stay within the session's limit on an input.
	const part = 200
	for units := range slices.Chunk(c.Selected, part) {
		command.Units = slices.Clone(units)
		c.queue = append(c.queue, command)
		if command.Verb == skirmish.Train || command.Verb == skirmish.Build {
			return // these cost gold each time
		}
	}
}
