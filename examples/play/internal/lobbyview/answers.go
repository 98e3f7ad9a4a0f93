package lobbyview

import (
	"fmt"

	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/rematch"
	"github.com/isotick/isotick/examples/play/internal/widget"
)

var answers = map[rematch.Answer]struct {
	label string
	color paint.Color
}{
	rematch.Undecided: {"Undecided", paint.Gold},
	rematch.Wants:     {"Wants a rematch", paint.Good},
	rematch.Left:      {"Has left", paint.Bad},
}

// Answers draws what each player has said to a rematch.
func Answers(c *paint.Canvas, l *widget.List, poll *rematch.Poll) {
	tally := fmt.Sprintf("%d for a rematch, %d undecided, %d gone", poll.Count(rematch.Wants), poll.Count(rematch.Undecided), poll.Count(rematch.Left))
	c.Fit(tally, above(l.Box), smallSize, paint.Left, paint.White)
	stripes(c, l)
	for row, box := range l.Rows() {
		player := poll.Players[row]
		answer := answers[player.Answer]
		c.Disc(box.At(0, 0.5).Off(22, 0), 6, answer.color)
		c.Fit(player.Name, part(box, 42, 400), textSize, paint.Left, paint.White)
		if player.Self {
			c.Fit("you", part(box, 460, 40), smallSize, paint.Left, paint.Muted)
		}
		c.Fit(answer.label, part(box, box.W-212, 200), textSize, paint.Right, answer.color)
	}
}
