package main

import (
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/brawlview"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

var brawlGame = &game[brawl.State, brawl.Input]{
	rules: brawl.Game,
	match: func(s setup.Settings, seed uint64) kernel.Match { return brawl.Options{}.Match(s.Seats, seed) },
	session: func(c session.Config[brawl.State, brawl.Input]) (*session.Session[brawl.State, brawl.Input], error) {
		if c.Transport == nil {
			return rollback.New(brawl.Game, c, rollback.Options{})
		}
		return rollback.New(brawl.Game, c, rollback.Options{Delay: 1, AutoDelay: true})
	},
	newBot: func(seat kernel.Seat, seed uint64) func(*brawl.State) brawl.Input {
		return brawl.NewBot(seat, seed).Input
	},
	newPlayer: func(m view.Match[brawl.State], people []kernel.Seat, names []string, speaker effects.Speaker) player[brawl.Input] {
		return &brawlPlayer{View: brawlview.New(m, names, speaker), people: people}
	},
	winner: (*brawl.State).Leader,
}

type brawlPlayer struct {
	*brawlview.View
	people  []kernel.Seat
	latches [brawl.MaxSeats]controls.Latch
}

func (p *brawlPlayer) Update(f *controls.Frame) {
	for i, seat := range p.people {
		p.latches[seat].Set(f.Duel(i, len(p.people)))
	}
	p.View.Update(f)
}

func (p *brawlPlayer) Input(seat kernel.Seat) brawl.Input {
	return controls.Brawl(p.latches[seat].Take())
}
