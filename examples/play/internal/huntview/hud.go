package huntview

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/kernel"
)

const (
	scoreRows   = 10
	newsLines   = 5
	newsSeconds = 5
)

// headline is one kill in the news.
type headline struct {
	hunt.Killed
	age float64
}

func (v *View) report(kill hunt.Killed) {
	v.news = append(v.news, headline{Killed: kill})
	v.news = v.news[max(len(v.news)-newsLines, 0):]
}

func (v *View) ageNews(seconds float64) {
	for i := range v.news {
		v.news[i].age += seconds
	}
	v.news = slices.DeleteFunc(v.news, func(h headline) bool { return h.age >= newsSeconds })
}

func (v *View) drawHUD(c *paint.Canvas, s *hunt.State) {
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Bad.Fade(0.22*v.pain))
	if s.Options.Ticks > 0 {
		c.Text(fmt.Sprintf("%d:%02d", s.SecondsLeft/60, s.SecondsLeft%60), geom.V(20, 36), 34, paint.Left, paint.White)
	}
	if s.Options.Kills > 0 {
		c.Text(fmt.Sprintf("First to %d kills", s.Options.Kills), geom.V(20, 74), 16, paint.Left, paint.Muted)
	}
	v.drawScores(c, s.Scores)
	v.drawNews(c)
	if me := s.HunterOf(v.seat); me != nil {
		v.drawGear(c, me)
	} else if v.seat == hunt.Nobody {
		c.Text("Following "+v.name(v.followed)+"\nN takes the next", geom.V(20, 610), 16, paint.Left, paint.Muted)
	}
}

// ranking returns the seats that are present, the best first.
func ranking(scores []hunt.Score) (seats []kernel.Seat) {
	for seat, score := range scores {
		if score.Present {
			seats = append(seats, kernel.Seat(seat))
		}
	}
	slices.SortStableFunc(seats, func(a, b kernel.Seat) int {
		return cmp.Or(cmp.Compare(scores[b].Kills, scores[a].Kills), cmp.Compare(scores[a].Deaths, scores[b].Deaths))
	})
	return seats
}

// drawScores lists the best, and the player wherever the player stands.
func (v *View) drawScores(c *paint.Canvas, scores []hunt.Score) {
	row := geom.R(1020, 12, 248, 24)
	drawRow := func(name, kills, deaths string, color paint.Color) {
		c.Rect(row, paint.Ink.Fade(0.7))
		c.Fit(name, geom.Span(row.At(0.04, 0), row.At(0.7, 1)), 14, paint.Left, color)
		c.Text(kills, row.At(0.76, 0.5), 14, paint.Right, color)
		c.Text(deaths, row.At(0.97, 0.5), 14, paint.Right, color)
		row.Y += row.H
	}
	seats := ranking(scores)
	drawRow(fmt.Sprint("Hunters: ", len(seats)), "kills", "died", paint.Muted)
	for place, seat := range seats {
		color := paint.White
		if seat == v.seat {
			color = paint.Gold
		} else if place >= scoreRows {
			continue
		}
		drawRow(fmt.Sprintf("%d. %s", place+1, v.name(seat)), fmt.Sprint(scores[seat].Kills), fmt.Sprint(scores[seat].Deaths), color)
	}
}

func (v *View) drawNews(c *paint.Canvas) {
	for i, h := range v.news {
		verb := "shot"
		if h.Weapon == hunt.Launcher {
			verb = "blew up"
		}
		color := paint.Muted
		if h.By == v.seat || h.Victim == v.seat {
			color = paint.Gold
		}
		text := fmt.Sprintf("%s %s %s", v.name(h.By), verb, v.name(h.Victim))
		c.Text(text, geom.V(1264, 340+22*float64(i)), 14, paint.Right, color.Fade(newsSeconds-h.age))
	}
}

// drawGear shows the fields that only this seat gets.
func (v *View) drawGear(c *paint.Canvas, me *hunt.Hunter) {
	health := float64(me.Health) / hunt.FullHealth
	bar := geom.R(20, 676, 230, 22)
	c.Bar(bar, health, paint.Bad.Mix(paint.Good, health))
	c.Text(fmt.Sprint(me.Health), bar.At(0.5, 0.5), 16, paint.Center, paint.White)
	for i := range uint8(hunt.MostRockets) {
		color := flame
		if i >= me.Rockets {
			color = paint.Muted.Fade(0.25)
		}
		drawRocketIcon(c, geom.V(28+20*float64(i), 654), color)
	}
	if me.Down {
		c.Text(fmt.Sprintf("Back in %.1f", float64(me.Respawn)/hunt.TickRate), middle.Off(0, -70), 30, paint.Center, paint.White)
		return
	}
	// The sight closes as the weapon reloads.
	radius := 7 + float64(me.Reload)/3
	c.Ring(v.cursor, radius, radius, 1.5, paint.Gold)
}
