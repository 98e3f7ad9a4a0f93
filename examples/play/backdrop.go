package main

import (
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/duelview"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// backdrop is an endless duel of two bots, behind the menu.
type backdrop struct {
	match *session.Session[duel.State, duel.Input]
	view  *duelview.View
}

func newBackdrop() (*backdrop, error) {
	b := &backdrop{}
	bots := [...]*duel.Bot{duel.NewBot(0, 1), duel.NewBot(1, 1)}
	var err error
	b.match, err = duelGame.session(session.Config[duel.State, duel.Input]{
		Match: duel.Options{Rematch: true}.Match(1),
		Input: func(seat kernel.Seat, _ kernel.Tick) duel.Input { return bots[seat].Input(b.match.State()) },
	})
	if err != nil {
		return nil, err
	}
	b.view = duelview.New(b.match, nil, new(sound.Mixer)) // no device reads this mixer, so the backdrop is silent
	return b, nil
}

func (b *backdrop) update(now time.Time, f *controls.Frame) error {
	b.view.Update(f)
	if err := b.match.Update(now); err != nil {
		return err
	}
	b.view.Observe(now)
	return nil
}
