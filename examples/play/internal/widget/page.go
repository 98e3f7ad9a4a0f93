package widget

import (
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Back is the label of the button that closes a dialog.
const Back = "Back"

// Page is the focus of a screen, and the dialog that may be open in front of it.
type Page struct {
	Focus  Focus
	Dialog *Dialog // nil unless one is open
}

// Update gives one frame to the dialog, or else to the screen's widgets.
func (p *Page) Update(f *controls.Frame, widgets []Widget) {
	switch {
	case p.Dialog == nil && f.Hit(controls.PadB):
		// A gamepad has no Tab with which to get out of a long list.
		p.Focus.Give(widgets[0].id())
	case p.Dialog == nil:
		p.Focus.update(f, widgets)
	case f.Hit(controls.PadB):
		p.Dismiss()
	default:
		p.Dialog.Focus.update(f, p.Dialog.Widgets())
	}
}

// Open shows a dialog in place of any other. Its rows are asked for on each frame, and get a last one that closes it.
func (p *Page) Open(title, note string, rows func() []Widget) {
	p.Dialog = &Dialog{Title: title, Note: note, rows: func() []Widget {
		return append(rows(), Button(Back, func() { p.Dismiss() }))
	}}
	p.Dialog.top = (geom.Height - p.Dialog.height()) / 2
}

// Dismiss closes the dialog, and reports whether one was open.
func (p *Page) Dismiss() bool {
	wasOpen := p.Dialog != nil
	p.Dialog = nil
	return wasOpen
}

// Dialog is a column of widgets in the middle of the screen, under a title and a note.
type Dialog struct {
	Title, Note string
	Focus       Focus
	rows        func() []Widget
	// top is fixed at the opening, so that a row stays under the mouse while those beneath it come and go.
	top float64
}

const (
	dialogWidth  = 620
	dialogMargin = 24
	dialogHead   = 108
	dialogRow    = 40
)

// Box returns the place of the whole dialog.
func (d *Dialog) Box() geom.Rect {
	return geom.R((geom.Width-dialogWidth)/2, min(d.top, geom.Height-d.height()), dialogWidth, d.height())
}

func (d *Dialog) height() float64 {
	return dialogHead + float64(len(d.rows()))*(dialogRow+gap) + dialogMargin - gap
}

// Widgets returns the rows in their places.
func (d *Dialog) Widgets() []Widget {
	box := d.Box()
	return Column(geom.R(box.X+dialogMargin, box.Y+dialogHead, box.W-2*dialogMargin, dialogRow), d.rows()...)
}
