package main

import (
	"slices"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/peer/lobby"
)

var matchChatField = geom.R(12, 500, 300, 38)

// matchChat shows the latest chat over a match, and a field from one press of Enter to the next.
type matchChat struct {
	composer
	page   widget.Page
	typing bool
	recent []lobby.Line
}

// update returns what is left of the frame for the match, which is nothing while the player types.
func (m *matchChat) update(f *controls.Frame, lines []lobby.Line, now time.Time) *controls.Frame {
	const shownFor = 10 * time.Second
	m.recent = slices.DeleteFunc(lines, func(line lobby.Line) bool { return !m.typing && now.Sub(line.At) > shownFor })
	if m.typing {
		m.page.Update(f, m.widgets())
		return f.Idle()
	}
	m.typing = f.Hit("Enter", "NumpadEnter")
	return f
}

func (m *matchChat) widgets() []widget.Widget {
	field := m.field(matchChatField)
	field.Press = func() {
		m.send()
		m.typing = false
	}
	return []widget.Widget{field}
}

// stopTyping reports whether the field was open.
func (m *matchChat) stopTyping() bool {
	was := m.typing
	m.typing = false
	return was
}

func (m *matchChat) draw(c *paint.Canvas) {
	const mostRows = 5
	box := matchChatField
	if rows := lobbyview.ChatLayout(box).Last(m.recent, mostRows); len(rows) > 0 {
		box.H = 8 + lobbyview.ChatRow*float64(len(rows))
		box.Y -= box.H + 4
		lobbyview.Chat(c, box, rows)
	}
	if m.typing {
		lobbyview.Page(c, &m.page, m.widgets())
	}
}
