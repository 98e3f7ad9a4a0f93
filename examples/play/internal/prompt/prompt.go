// Package prompt asks the player a question that has a few answers.
package prompt

import (
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Answer is the label of a button.
type Answer string

// Prompt is a question with a row of buttons. The first answer is the harmless one: it has the focus at first, and Escape gives it.
type Prompt struct {
	Title, Note string
	Answers     []Answer
	Focus       int
}

// Button returns the place of an answer on the screen.
func (p *Prompt) Button(i int) geom.Rect {
	const width, pitch = 220, 236
	middle := geom.Width/2 + pitch*(float64(i)-float64(len(p.Answers)-1)/2)
	return geom.R(middle-width/2, 396, width, 48)
}

// Update reads the devices, and reports whether the player has answered.
func (p *Prompt) Update(f *controls.Frame) (_ Answer, answered bool) {
	if f.Hit("Escape", controls.PadBack, controls.PadB) {
		return p.Answers[0], true
	}
	if f.Hit("ArrowRight", "ArrowDown", controls.PadRight, controls.PadDown) {
		p.Focus = min(p.Focus+1, len(p.Answers)-1)
	}
	if f.Hit("ArrowLeft", "ArrowUp", controls.PadLeft, controls.PadUp) {
		p.Focus = max(p.Focus-1, 0)
	}
	answered = f.Hit("Enter", "NumpadEnter", controls.PadA, controls.PadStart)
	click := f.Hit(controls.MouseLeft)
	for i := range p.Answers {
		if p.Button(i).Has(f.Cursor) && (f.Moved || click) {
			p.Focus = i
			answered = answered || click
		}
	}
	return p.Answers[p.Focus], answered
}
