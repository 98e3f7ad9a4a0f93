package lobbyview

import (
	"fmt"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/peer/lobby"
)

// Seats draws the seats and the spectators of a room. It draws only the rows in view, so its cost does not grow with the room.
func Seats(c *paint.Canvas, l *widget.List, t *seating.Table) {
	tally := fmt.Sprintf("%d of %d seats taken, %d ready", t.Taken, t.Seats, t.Ready)
	if t.Bots > 0 {
		tally += fmt.Sprintf(", %d for bots", t.Bots)
	}
	if t.Spectators > 0 {
		tally += fmt.Sprintf(", %d watching", t.Spectators)
	}
	if _, scrolls := l.Thumb(); scrolls && t.Own.Plays() {
		tally += fmt.Sprintf(". Yours is seat %d.", t.Own.Seat+1)
	}
	c.Fit(tally, above(l.Box), smallSize, paint.Left, paint.White)
	c.Fit("Ping (~ estimated)", part(above(l.Box), 0, l.Box.W-24), smallSize, paint.Right, paint.Muted)
	stripes(c, l)
	for i, box := range l.Rows() {
		row := t.Rows[i]
		if row.Self {
			c.Rect(box, paint.Gold.Fade(0.1))
		}
		if row.Plays() {
			c.Fit(fmt.Sprint(row.Seat+1), part(box, 0, 40), smallSize, paint.Right, paint.Muted)
		}
		if row.Member == nil {
			drawVacancy(c, box, row)
		} else {
			drawMember(c, box, row)
		}
	}
}

func drawVacancy(c *paint.Canvas, box geom.Rect, row seating.Row) {
	color := paint.Muted.Fade(0.7)
	if row.Kind == lobby.Bot {
		color = paint.White
		drawSwatch(c, box, row.Color)
	}
	c.Fit(seating.KindNames[row.Kind], part(box, 82, 300), smallSize, paint.Left, color)
}

func drawMember(c *paint.Canvas, box geom.Rect, row seating.Row) {
	if row.Plays() {
		drawSwatch(c, box, row.Color)
	}
	// The marks have columns of their own, so that no name can imitate them.
	c.Fit(row.Name, part(box, 82, 250), textSize, paint.Left, paint.White)
	if row.Owner {
		drawCrown(c, box.At(0, 0.5).Off(352, 0))
	}
	if row.Wants != seating.NoSeat {
		c.Fit(fmt.Sprint("wants seat ", row.Wants+1), part(box, 416, 124), smallSize, paint.Left, paint.Gold)
	}
	if row.Self {
		c.Fit("you", part(box, 372, 40), smallSize, paint.Left, paint.Muted)
	} else {
		c.Fit(ping(row.Member), part(box, box.W-90, 80), smallSize, paint.Right, paint.Muted)
	}
	flag, color := standing(row)
	c.Fit(flag, part(box, 546, 110), smallSize, paint.Left, color)
}

func standing(row seating.Row) (string, paint.Color) {
	switch m := row.Member; {
	case m.Left:
		return "Has left", paint.Bad
	case !m.Online:
		return "Away", paint.Bad
	case m.Spectator:
		return "Watching", paint.Muted
	case m.InMatch:
		return "In the match", paint.Gold
	case m.Ready:
		return "READY", paint.Good
	}
	return "Not ready", paint.Muted
}

func ping(m *lobby.Member) string {
	text := fmt.Sprint(max(m.Ping.Milliseconds(), 1), " ms")
	if m.Measured {
		return text
	}
	return "~" + text
}

func drawSwatch(c *paint.Canvas, row geom.Rect, color seating.Color) {
	c.Disc(row.At(0, 0.5).Off(62, 0), 10, paint.Palette(int(color)))
}

func drawCrown(c *paint.Canvas, at geom.Vec) {
	for _, tip := range []geom.Vec{{X: -11, Y: -7}, {X: 0, Y: -9}, {X: 11, Y: -7}} {
		c.Poly(paint.Gold, at.Off(-8, 7), at.Add(tip), at.Off(8, 7))
	}
}

// Code draws the code of a room, for its members to pass on.
func Code(c *paint.Canvas, room lobby.State) {
	box := geom.R(geom.Width-470, 18, 440, 48)
	code := paint.Head(room.Code, 36, box.W-90)
	left := box.W - paint.Width(code, 36)
	c.Fit(code, box, 36, paint.Right, paint.White)
	c.Fit("code", part(box, left-60, 48), smallSize, paint.Right, paint.Muted)
	if room.Locked {
		drawLock(c, box.At(0, 0.5).Off(left-68, 0))
	}
}

// Link draws a room's link beneath its code.
func Link(c *paint.Canvas, link string) {
	c.Fit(link, geom.R(geom.Width-470, 66, 440, 24), smallSize, paint.Right, paint.Gold)
}

// Countdown draws a line in large letters over the chat.
func Countdown(c *paint.Canvas, text string) {
	box := geom.R(geom.Width-470, 72, 440, 44)
	c.Rect(box, paint.Good.Fade(0.2))
	c.Fit(text, box, 26, paint.Center, paint.Good)
}
