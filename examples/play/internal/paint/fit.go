package paint

import (
	"image"

	"github.com/hajimehoshi/ebiten/v2"
	"github.com/hajimehoshi/ebiten/v2/text/v2"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

const ellipsis = "…"

// advances holds the width of each letter that has been measured, in text of size 1. Only the goroutine that draws uses it.
var advances = map[rune]float64{}

// Width returns how wide a line is. It adds up the letters, which is fast enough to break a chat into rows on each frame.
func Width(s string, size float64) (width float64) {
	const exactAt = 100
	for _, letter := range s {
		advance, known := advances[letter]
		if !known {
			advance, _ = text.Measure(string(letter), &text.GoTextFace{Source: font(), Size: exactAt}, 0)
			advance /= exactAt
			advances[letter] = advance
		}
		width += advance * size
	}
	return width
}

// Head returns a line, or as much of its start as fits a width with an ellipsis.
func Head(s string, size, width float64) string {
	if Width(s, size) <= width {
		return s
	}
	width -= Width(ellipsis, size)
	for i, letter := range s {
		width -= Width(string(letter), size)
		if width < 0 {
			return s[:i] + ellipsis
		}
	}
	return s
}

// Tail is Head for the end of a line.
func Tail(s string, size, width float64) string {
	excess := Width(s, size) - width
	if excess <= 0 {
		return s
	}
	excess += Width(ellipsis, size)
	for i, letter := range s {
		if excess <= 0 {
			return ellipsis + s[i:]
		}
		excess -= Width(string(letter), size)
	}
	return ellipsis
}

// Fit draws one line in a box, cut short if need be. Nothing is drawn outside the box, whatever marks are piled on the letters.
func (c *Canvas) Fit(s string, box geom.Rect, size float64, align Align, k Color) {
	const (
		rounding = 0.01
		shadow   = 2
	)
	c.Flush()
	screen := c.screen
	from, to := box.Grow(shadow).At(0, 0).Mul(c.scale), box.Grow(shadow).At(1, 1).Mul(c.scale)
	c.screen = screen.SubImage(image.Rect(int(from.X), int(from.Y), int(to.X), int(to.Y))).(*ebiten.Image)
	across := map[Align]float64{Left: 0, Center: 0.5, Right: 1}[align]
	c.Text(Head(s, size, box.W+rounding), box.At(across, 0.5), size, align, k)
	c.screen = screen
}
