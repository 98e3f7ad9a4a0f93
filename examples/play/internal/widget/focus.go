package widget

import (
	"math"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Focus remembers which widget gets the keys. That is the first, until the player moves it or if its widget has gone.
type Focus struct {
	id       string
	repeater repeater
}

// Give moves the focus to the widget with a name, or else with that label.
func (fo *Focus) Give(name string) { fo.id = name }

// On reports whether the focus was last on the widget with a name.
func (fo *Focus) On(name string) bool { return fo.id == name }

// Index returns the place of the focus among some widgets.
func (fo *Focus) Index(widgets []Widget) int {
	return max(slices.IndexFunc(widgets, func(w Widget) bool { return w.id() == fo.id }), 0)
}

// update gives one frame to the widgets, of which there is at least one.
func (fo *Focus) update(f *controls.Frame, widgets []Widget) {
	if clicked := fo.point(f, widgets); clicked {
		return
	}
	at := fo.Index(widgets)
	w := widgets[at]
	fo.id = w.id()
	if w.Field != nil {
		w.Field.add(f.Typed)
	}
	switch b := fo.repeater.read(f); {
	case f.Hit("Enter", "NumpadEnter", controls.PadA):
		activate(w, 1)
	case w.List != nil && w.List.move(b.command):
	case w.Field != nil && b.command == erase:
		w.Field.erase()
	case w.Turn != nil && b.direction.X != 0:
		w.Turn(int(b.direction.X))
	case b.command == next && f.Holds("Shift"):
		fo.id = widgets[(at+len(widgets)-1)%len(widgets)].id()
	case b.command == next:
		fo.id = widgets[(at+1)%len(widgets)].id()
	case b.direction != geom.Vec{}:
		fo.id = neighbor(widgets, w, b.direction).id()
	}
}

// point follows the mouse, and reports whether that has clicked on a widget.
func (fo *Focus) point(f *controls.Frame, widgets []Widget) (clicked bool) {
	click := f.Hit(controls.MouseLeft)
	// A nudge of the mouse must not take the keys from a player who types.
	focused := widgets[fo.Index(widgets)]
	typing := focused.Field != nil && *focused.Field.Text != ""
	for _, w := range widgets {
		pressable := w.Field == nil
		if w.List != nil {
			pressable = w.List.point(f)
		}
		if !w.Box.Has(f.Cursor) {
			continue
		}
		if click || f.Moved && !typing {
			fo.id = w.id()
		}
		if click && pressable {
			activate(w, turnOfClick(w, f.Cursor))
			return true
		}
	}
	return false
}

// Arrows returns where a choice has its two arrows. Its value is between them.
func (w Widget) Arrows() (back, forward geom.Rect) {
	const width = 28
	return geom.R(w.Box.At(0.5, 0).X, w.Box.Y, width, w.Box.H), geom.R(w.Box.X+w.Box.W-width, w.Box.Y, width, w.Box.H)
}

func turnOfClick(w Widget, cursor geom.Vec) int {
	if back, _ := w.Arrows(); back.Has(cursor) {
		return -1
	}
	return 1
}

func activate(w Widget, by int) {
	switch {
	case w.Turn != nil:
		w.Turn(by)
	case w.Press != nil:
		w.Press()
	}
}

// neighbor returns the nearest widget that lies wholly in a direction, or else from itself. One that is straight ahead is preferred.
func neighbor(widgets []Widget, from Widget, direction geom.Vec) Widget {
	const detourCost = 4
	best, least := from, math.Inf(1)
	for _, w := range widgets {
		apart := separation(from.Box, w.Box)
		ahead := apart.Dot(direction)
		cost := ahead + detourCost*math.Abs(apart.Dot(direction.Perp()))
		if ahead > 0 && cost < least {
			best, least = w, cost
		}
	}
	return best
}

// separation returns the gap from a to b along each axis, which is 0 where they overlap.
func separation(a, b geom.Rect) geom.Vec {
	along := func(a, aSize, b, bSize float64) float64 { return max(b-a-aSize, 0) - max(a-b-bSize, 0) }
	return geom.V(along(a.X, a.W, b.X, b.W), along(a.Y, a.H, b.Y, b.H))
}
