// Package widget holds buttons, choices, text fields and lists that answer to keyboard, mouse and gamepad. A screen makes its widgets
// anew for each frame, and a [Page] remembers which of them has the focus. Nothing here draws.
package widget

import (
	"cmp"
	"slices"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Widget is one thing on a screen that can have the focus.
type Widget struct {
	Label string
	// Name tells the widget from the others on its page. It is needed only if the label changes.
	Name string
	Box  geom.Rect
	// Press is called for Enter, A or a click. A click on a field only gives it the focus.
	Press func()

	// A choice has a Value and a Turn.
	Value string
	Turn  func(by int)
	Field *Field
	List  *List
}

// Button returns a widget that is only pressed.
func Button(label string, press func()) Widget { return Widget{Label: label, Press: press} }

// Choice returns a widget that turns a value through some others.
func Choice[T comparable](label, shown string, value *T, among ...T) Widget {
	return Widget{Label: label, Value: shown, Turn: func(by int) { *value = Next(*value, by, among) }}
}

// Switch returns a choice between no and yes.
func Switch(label string, on *bool) Widget {
	shown := "no"
	if *on {
		shown = "yes"
	}
	return Choice(label, shown, on, false, true)
}

// Text returns a text field. submit may be nil.
func Text(label string, field Field, submit func()) Widget {
	return Widget{Label: label, Field: &field, Press: submit}
}

// Next returns the value that comes one before or after another, in a circle. One that is not among them counts as the first.
func Next[T comparable](value T, by int, among []T) T {
	current := max(slices.Index(among, value), 0)
	return among[(current+by+len(among))%len(among)]
}

// Named returns the widget with a name.
func (w Widget) Named(name string) Widget {
	w.Name = name
	return w
}

// At returns the widget in a box.
func (w Widget) At(box geom.Rect) Widget {
	w.Box = box
	return w
}

func (w Widget) id() string { return cmp.Or(w.Name, w.Label) }

// gap is the space between two widgets of a column.
const gap = 6

// Column puts the first widget into a box, and each of the others beneath the last.
func Column(first geom.Rect, widgets ...Widget) []Widget {
	for i := range widgets {
		widgets[i].Box = first
		first.Y += first.H + gap
	}
	return widgets
}
