package main

import (
	"strings"
	"time"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/words"
)

const escapeLeaves = "Escape or Back leaves."

func (a *app) drawResult(c *paint.Canvas, result string) {
	note := "Enter or Start leads to the menu."
	if a.visit != nil {
		note = "In a moment you can ask for a rematch."
	}
	c.Banner(strings.ToUpper(result), note)
}

// drawPause shows a pause that this player can end. Online, the story says who began it.
func drawPause(c *paint.Canvas, story string) {
	c.Banner("PAUSED", strings.TrimSpace(story+"\nP or Start goes on. "+escapeLeaves))
}

func drawServerPause(c *paint.Canvas) {
	c.Banner("WAITING", "The server has paused the match, or is waiting for more players.\n"+escapeLeaves)
}

// drawGrace counts down to a forfeit. While the match runs on, the count keeps out of the player's way.
func drawGrace(c *paint.Canvas, opponent string, left time.Duration, paused bool) {
	note := words.Grace(opponent, left)
	if paused {
		c.Banner(strings.ToUpper("Waiting for "+opponent), note)
		return
	}
	drawAlert(c, 88, note, paint.Gold)
}

const alertHeight = 40

// drawAlert draws one sentence in the middle of the screen's width.
func drawAlert(c *paint.Canvas, top float64, text string, color paint.Color) {
	c.Caption(text, geom.V(geom.Width/2, top+alertHeight/2), 22, color)
}
