// Package lobbyview draws the screens of the lobby. It only reads. Whatever another user has written goes through Canvas.Fit.
package lobbyview

import (
	"strings"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/widget"
)

const (
	textSize  = 19
	smallSize = 16
	padding   = 12
)

// Background covers the screen, and draws its heading and the line beneath that.
func Background(c *paint.Canvas, title, subtitle string) {
	c.Gradient(geom.R(0, 0, geom.Width, geom.Height), paint.Ink.Mix(paint.Panel, 0.4), paint.Ink)
	c.Fit(title, geom.R(30, 18, 760, 48), 36, paint.Left, paint.Gold)
	c.Fit(subtitle, geom.R(30, 66, 760, 24), smallSize, paint.Left, paint.Muted)
}

// Footer draws a sentence at the foot of the screen.
func Footer(c *paint.Canvas, sentence string, color paint.Color) {
	c.Fit(sentence, geom.R(30, 676, geom.Width-60, 32), textSize, paint.Left, color)
}

// Page draws a screen's widgets, and the dialog in front of them. The rows of its lists must have been drawn already.
func Page(c *paint.Canvas, p *widget.Page, widgets []widget.Widget) {
	d := p.Dialog
	if d == nil {
		drawWidgets(c, widgets, p.Focus.Index(widgets))
		return
	}
	drawWidgets(c, widgets, -1)
	box := d.Box()
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Ink.Fade(0.7))
	c.Rect(box, paint.Ink)
	c.Outline(box, 2, paint.Muted.Fade(0.5))
	c.Fit(d.Title, geom.R(box.X+24, box.Y+14, box.W-48, 40), 28, paint.Left, paint.Gold)
	for i, line := range strings.Split(paint.Wrap(d.Note, 68), "\n") {
		c.Fit(line, geom.R(box.X+24, box.Y+56+22*float64(i), box.W-48, 22), smallSize, paint.Left, paint.White)
	}
	rows := d.Widgets()
	drawWidgets(c, rows, d.Focus.Index(rows))
}

func drawWidgets(c *paint.Canvas, widgets []widget.Widget, focus int) {
	for i, w := range widgets {
		if w.List != nil {
			drawList(c, w.List, i == focus)
		} else {
			drawControl(c, w, i == focus)
		}
	}
}

func drawControl(c *paint.Canvas, w widget.Widget, focused bool) {
	color := paint.White
	c.Rect(w.Box, paint.Panel.Mix(paint.Muted, 0.08))
	if focused {
		color = paint.Gold
		c.Outline(w.Box, 2, color)
	}
	inner := part(w.Box, padding, w.Box.W-2*padding)
	switch {
	case w.Field != nil:
		drawField(c, w, color, focused)
	case w.Turn != nil:
		back, forward := w.Arrows()
		c.Fit(w.Label, part(inner, 0, back.X-inner.X), textSize, paint.Left, color)
		c.Fit("‹", back, textSize, paint.Center, color)
		c.Fit(w.Value, geom.Span(back.At(1, 0), forward.At(0, 1)), textSize, paint.Center, color)
		c.Fit("›", forward, textSize, paint.Center, color)
	default:
		c.Fit(w.Label, inner, textSize, paint.Center, color)
	}
}

func drawField(c *paint.Canvas, w widget.Widget, color paint.Color, focused bool) {
	labelWidth := max(paint.Width(w.Label, textSize)+2*padding, 0.22*w.Box.W)
	c.Fit(w.Label, part(w.Box, padding, labelWidth), textSize, paint.Left, color)
	well := part(w.Box, labelWidth, w.Box.W-labelWidth).Grow(-4)
	c.Rect(well, paint.Ink)
	line := part(well, 8, well.W-16)
	text := w.Field.Shown()
	if text == "" {
		c.Fit(w.Field.Hint, part(line, 4, line.W-4), smallSize, paint.Left, paint.Muted.Fade(0.7))
	}
	text = paint.Tail(text, textSize, line.W)
	c.Fit(text, line, textSize, paint.Left, paint.White)
	if focused {
		c.Rect(geom.R(line.X+paint.Width(text, textSize), line.Y+5, 2, line.H-10), paint.Gold)
	}
}

func drawList(c *paint.Canvas, l *widget.List, focused bool) {
	if thumb, needed := l.Thumb(); needed {
		c.Rect(thumb.Grow(-3), paint.Muted)
	}
	for row, box := range l.Rows() {
		if focused && row == l.Cursor() {
			c.Outline(box, 2, paint.Gold)
		}
	}
	if focused {
		c.Outline(l.Box.Grow(2), 1, paint.Gold.Fade(0.4))
	}
}

// stripes draws the ground of a list.
func stripes(c *paint.Canvas, l *widget.List) {
	c.Rect(l.Box, paint.Panel.Fade(0.6))
	for row, box := range l.Rows() {
		if row%2 == 0 {
			c.Rect(box, paint.Panel)
		}
	}
}

// part returns a column of a box.
func part(box geom.Rect, from, width float64) geom.Rect {
	return geom.R(box.X+from, box.Y, width, box.H)
}

// above returns the line over a box.
func above(box geom.Rect) geom.Rect { return geom.R(box.X, box.Y-28, box.W, 24) }
