package paint

import (
	"bytes"
	"strings"
	"sync"

	"github.com/hajimehoshi/ebiten/v2/text/v2"
	"golang.org/x/image/font/gofont/gobold"

	"github.com/isotick/isotick/examples/play/internal/geom"
)

// Align says which point of a text is at its position.
type Align = text.Align

// The alignments.
const (
	Left   = text.AlignStart
	Center = text.AlignCenter
	Right  = text.AlignEnd
)

var font = sync.OnceValue(func() *text.GoTextFaceSource {
	source, err := text.NewGoTextFaceSource(bytes.NewReader(gobold.TTF))
	if err != nil {
		panic(err) // the font is compiled in
	}
	return source
})

// Text draws lines of text with a shadow, centered on at from top to bottom.
func (c *Canvas) Text(s string, at geom.Vec, size float64, align Align, k Color) {
	c.Flush()
	face := &text.GoTextFace{Source: font(), Size: size * c.scale}
	draw := func(at geom.Vec, k Color) {
		var o text.DrawOptions
		o.PrimaryAlign = align
		o.SecondaryAlign = text.AlignCenter
		o.LineSpacing = 1.4 * face.Size
		o.GeoM.Translate(at.X*c.scale, at.Y*c.scale)
		o.ColorScale.Scale(k.R*k.A, k.G*k.A, k.B*k.A, k.A)
		text.Draw(c.screen, s, face, &o)
	}
	draw(at.Off(size/18, size/14), Ink.Fade(0.8*float64(k.A)))
	draw(at, k)
}

// Caption draws one line on a dark plate that fits it.
func (c *Canvas) Caption(s string, middle geom.Vec, size float64, k Color) {
	width, _ := text.Measure(s, &text.GoTextFace{Source: font(), Size: size}, 0)
	half := geom.V(width/2+size, 0.85*size)
	c.Rect(geom.Span(middle.Sub(half), middle.Add(half)), Ink.Fade(0.85))
	c.Text(s, middle, size, Center, k)
}

// Banner draws a band across the screen, with a title and a note beneath. The band grows with a note of more than two lines.
func (c *Canvas) Banner(title, note string) {
	const lineHeight = 27
	note = Wrap(note, 110)
	extra := lineHeight * float64(max(strings.Count(note, "\n")-1, 0))
	c.Rect(geom.R(0, 250, geom.Width, 170+extra), Ink.Fade(0.8))
	c.Text(title, geom.V(geom.Width/2, 305), 54, Center, Gold)
	c.Text(note, geom.V(geom.Width/2, 375+extra/2), 19, Center, White)
}

// Wrap breaks s into lines of about width letters.
func Wrap(s string, width int) string {
	var out strings.Builder
	line := 0
	for word := range strings.SplitAfterSeq(s, " ") {
		line += len(word)
		if line > width {
			out.WriteByte('\n')
			line = len(word)
		}
		out.WriteString(word)
		if end := strings.LastIndexByte(word, '\n'); end >= 0 {
			line = len(word) - end - 1
		}
	}
	return out.String()
}
