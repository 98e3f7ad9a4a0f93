package duelview

import (
	"cmp"
	"slices"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
)

// BoxLooks gives each kind of box its name and its color.
var BoxLooks = [...]struct {
	Name  string
	Color paint.Color
}{
	duel.BoxPush:  {"Body", paint.White},
	duel.BoxHurt:  {"Hurt", paint.Good},
	duel.BoxHit:   {"Hit", paint.RGB(0xff2038)},
	duel.BoxThrow: {"Throw", paint.RGB(0x35d8ff)},
}

// DrawBoxes draws the boxes of the newest tick over the fight. They are not interpolated, so they are exactly those that the game has used.
func (v *View) DrawBoxes(c *paint.Canvas) {
	s := v.match.State()
	boxes := append(s.Boxes(0), s.Boxes(1)...)
	slices.SortStableFunc(boxes, func(a, b duel.Box) int { return cmp.Compare(a.Kind, b.Kind) })
	for _, box := range boxes {
		area := geom.Span(v.screen(geom.Of(box.Area.Min)), v.screen(geom.Of(box.Area.Max)))
		color := BoxLooks[box.Kind].Color
		switch {
		case box.Kind == duel.BoxPush:
			// The hurt box mostly has the same edges, so this line lies just outside them.
			c.Outline(area.Grow(2), 1.5, color)
		case box.Spent:
			c.Outline(area, 3, color)
		default:
			c.Rect(area, color.Fade(0.22))
			c.Outline(area, 3, color)
		}
	}
}
