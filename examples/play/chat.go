package main

import (
	"math"
	"strings"

	"github.com/isotick/isotick/examples/play/internal/chat"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/visit"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/peer/lobby"
)

const chatField = "Say"

var chatBox = geom.R(810, 130, 440, 412)

// composer is a line of chat that is being typed.
type composer struct {
	visit *visit.Visit
	draft string
}

func (c *composer) field(box geom.Rect) widget.Widget {
	field := widget.Field{Text: &c.draft, Limit: chat.MaxBytes, Hint: "type, and press Enter"}
	return widget.Text(chatField, field, c.send).At(box)
}

func (c *composer) send() {
	if text := strings.TrimSpace(c.draft); text != "" {
		c.visit.Ask(visit.Call((*lobby.Room).Say, text))
	}
	c.draft = ""
}

// chatPanel is the chat of a room, and the field beneath it.
type chatPanel struct {
	composer
	// scrolled is how many rows are out of view at the bottom.
	scrolled int
}

func newChatPanel(v *visit.Visit) chatPanel { return chatPanel{composer: composer{visit: v}} }

func (p *chatPanel) widget() widget.Widget {
	return p.field(geom.R(chatBox.X, chatBox.Y+chatBox.H+6, chatBox.W, 38))
}

// update scrolls the chat, and gives its field the focus when the player starts to type. It comes before the page's Update.
func (p *chatPanel) update(f *controls.Frame, page *widget.Page, lines []lobby.Line) {
	const step = 3
	if page.Dialog != nil {
		return
	}
	if strings.TrimSpace(f.Typed) != "" {
		page.Focus.Give(chatField)
		p.scrolled = 0
	}
	switch typing := page.Focus.On(chatField); {
	case f.Wheel != 0 && chatBox.Has(f.Cursor):
		p.scrolled += int(math.Copysign(step, f.Wheel))
	case typing && f.Hit("PageUp", controls.PadLB):
		p.scrolled += step
	case typing && f.Hit("PageDown", controls.PadRB):
		p.scrolled -= step
	default:
		return
	}
	p.scrolled = max(min(p.scrolled, len(p.rows(lines))-chatRows()), 0)
}

func chatRows() int { return int(chatBox.H / lobbyview.ChatRow) }

// rows returns the rows in view, and those beneath them.
func (p *chatPanel) rows(lines []lobby.Line) []chat.Row {
	return lobbyview.ChatLayout(chatBox).Last(lines, chatRows()+p.scrolled)
}

func (p *chatPanel) draw(c *paint.Canvas, lines []lobby.Line) {
	rows := p.rows(lines)
	lobbyview.Chat(c, chatBox, rows[:min(len(rows), chatRows())])
}
