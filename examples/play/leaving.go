package main

import (
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/prompt"
)

// A stake is what the player stands to lose by leaving a scene.
type stake struct {
	warning string
	// clock is nil online, where the match goes on while the player decides.
	clock pausable
	// save is nil if the match cannot be saved. It reports whether it has been.
	save func() bool
}

// The warnings that several scenes share.
const (
	endsHere   = "The match ends here."
	endsForAll = "The match runs on this computer, so it ends for everyone."
	goesOn     = "The match goes on without you."
)

type pausable interface {
	Paused() bool
	Pause()
	Unpause()
}

// A running scene may have a match that the player would not want to leave by mistake.
type running interface {
	stake() (s stake, atStake bool)
}

func stakeOf(s scene) (_ stake, atStake bool) {
	if r, ok := s.(running); ok {
		return r.stake()
	}
	return stake{}, false
}

// leaving is the question whether the player really wants to leave a match.
type leaving struct {
	prompt.Prompt
	stake       stake
	quits       bool // the player is closing the window, and not going to the menu
	pausedForIt bool
}

const (
	stay         prompt.Answer = "Keep playing"
	leave        prompt.Answer = "Leave"
	saveAndLeave prompt.Answer = "Save and leave"
)

func askToLeave(s stake, quits bool) *leaving {
	l := &leaving{stake: s, quits: quits}
	l.Prompt = prompt.Prompt{Title: "LEAVE THE MATCH?", Note: s.warning, Answers: []prompt.Answer{stay, leave}}
	if quits {
		l.Title = "LEAVE THE MATCH AND QUIT?"
	}
	if s.save != nil {
		l.Answers = []prompt.Answer{stay, saveAndLeave, leave}
	}
	if s.clock != nil && !s.clock.Paused() {
		s.clock.Pause()
		l.pausedForIt = true
	}
	return l
}

// update reports whether the player has answered, and if so whether the answer is to leave. One whose game cannot be saved stays.
func (l *leaving) update(f *controls.Frame) (leaves, answered bool) {
	answer, answered := l.Update(f)
	if !answered {
		return false, false
	}
	leaves = answer == leave
	if answer == saveAndLeave {
		leaves = l.stake.save()
	}
	if !leaves && l.pausedForIt {
		l.stake.clock.Unpause()
	}
	return leaves, true
}

func (l *leaving) draw(c *paint.Canvas) {
	c.Rect(geom.R(0, 0, geom.Width, geom.Height), paint.Ink.Fade(0.45))
	c.Rect(geom.R(0, 250, geom.Width, 218), paint.Ink.Fade(0.92))
	c.Text(l.Title, geom.V(geom.Width/2, 300), 48, paint.Center, paint.Gold)
	c.Text(l.Note, geom.V(geom.Width/2, 358), 19, paint.Center, paint.White)
	for i, answer := range l.Answers {
		button := l.Button(i)
		color := paint.White
		c.Rect(button, paint.Panel)
		if i == l.Focus {
			color = paint.Gold
			c.Outline(button, 3, color)
		}
		c.Text(string(answer), button.At(0.5, 0.5), 22, paint.Center, color)
	}
}
