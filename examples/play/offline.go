package main

import (
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// playOffline shows a match on this machine, against bots or for two.
func (g *game[S, I]) playOffline(a *app) error {
	m := &match[S, I]{app: a, game: g, bots: map[kernel.Seat]func(*S) I{}}
	config := session.Config[S, I]{Match: g.match(a.settings, a.seed()), Input: m.input}
	saved, err := g.savedGame(a.settings)
	if err != nil {
		return err
	}
	var own kernel.Seat
	if saved != nil {
		config.Match = saved.Match
		config.Resume = saved.Snapshot
		own = saved.Seat
	}
	for seat := range kernel.Seat(config.Match.Seats) {
		if seat != own && a.settings.Mode == setup.Bot {
			m.bots[seat] = g.newBot(seat, config.Match.Seed)
			m.roster.Bots = append(m.roster.Bots, seat)
		}
	}
	if err := m.open(config, g.session); err != nil {
		return err
	}
	m.takeSeats()
	return nil
}
