package lobbyview

import (
	"github.com/isotick/isotick/examples/play/internal/chat"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
)

// ChatRow is the height of a row of chat.
const ChatRow = 22

// ChatLayout returns the layout of the chat in a box.
func ChatLayout(box geom.Rect) chat.Layout {
	return chat.Layout{Width: box.W - 2*padding, Measure: func(text string) float64 { return paint.Width(text, smallSize) }}
}

// Chat draws rows of chat, with the last at the bottom of the box.
func Chat(c *paint.Canvas, box geom.Rect, rows []chat.Row) {
	c.Rect(box, paint.Panel.Fade(0.7))
	line := geom.R(box.X+padding, box.Y+box.H-4-ChatRow*float64(len(rows)), box.W-2*padding, ChatRow)
	for _, row := range rows {
		indent := paint.Width(row.Speaker, smallSize)
		c.Fit(row.Speaker, line, smallSize, paint.Left, paint.Gold)
		c.Fit(row.Text, part(line, indent, line.W-indent), smallSize, paint.Left, paint.White)
		line.Y += ChatRow
	}
}
