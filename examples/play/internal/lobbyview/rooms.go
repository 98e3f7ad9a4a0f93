package lobbyview

import (
	"fmt"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/roster"
	"github.com/isotick/isotick/examples/play/internal/widget"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

// The columns of the list of rooms.
func roomColumns(row geom.Rect) (title, owner, seats, status geom.Rect) {
	return part(row, 40, 350), part(row, 400, 160), part(row, 560, 100), part(row, 684, 156)
}

// Rooms draws the list of rooms or, if that is empty, a sentence that says why.
func Rooms(c *paint.Canvas, l *widget.List, rooms []lobby.Summary, whyEmpty string) {
	title, owner, seats, status := roomColumns(above(l.Box))
	c.Fit("Room", title, smallSize, paint.Left, paint.Muted)
	c.Fit("Owner", owner, smallSize, paint.Left, paint.Muted)
	c.Fit("Seats", seats, smallSize, paint.Right, paint.Muted)
	c.Fit("Status", status, smallSize, paint.Left, paint.Muted)
	stripes(c, l)
	if len(rooms) == 0 {
		c.Fit(whyEmpty, l.Box.Grow(-padding), textSize, paint.Center, paint.Muted)
	}
	for row, box := range l.Rows() {
		drawRoom(c, box, &rooms[row])
	}
}

func drawRoom(c *paint.Canvas, box geom.Rect, room *lobby.Summary) {
	const longest = 64
	color := paint.White
	if room.Vacancies == 0 {
		color = paint.Muted
	}
	if room.Locked {
		drawLock(c, box.At(0, 0.5).Off(20, 0))
	}
	title, owner, seats, status := roomColumns(box)
	c.Fit(words.RoomTitle(roster.OneLine(room.Title, longest), room.Code), title, textSize, paint.Left, color)
	c.Fit(roster.OneLine(room.Owner, longest), owner, smallSize, paint.Left, color)
	c.Fit(fmt.Sprintf("%d / %d", room.Taken, room.Seats), seats, textSize, paint.Right, color)
	switch {
	case room.Running && room.Vacancies > 0:
		c.Fit("Running, open", status, smallSize, paint.Left, paint.Gold)
	case room.Running:
		c.Fit("Running", status, smallSize, paint.Left, paint.Muted)
	case room.Vacancies > 0:
		c.Fit("Waiting", status, smallSize, paint.Left, paint.Good)
	default:
		c.Fit("Waiting, full", status, smallSize, paint.Left, paint.Muted)
	}
}

func drawLock(c *paint.Canvas, at geom.Vec) {
	c.Ring(at.Off(0, -4), 4.5, 5.5, 2, paint.Gold)
	c.Rect(geom.R(at.X-7, at.Y-2, 14, 11), paint.Gold)
	c.Disc(at.Off(0, 3), 1.5, paint.Ink)
}
