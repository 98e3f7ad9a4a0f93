package main

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/peer/lobby"
)

// An offer is how a game is played in a room.
type offer struct {
	netcode lobby.Netcode
	sizes   []int // the numbers of seats to choose from
	// absences says that the game's rules let a match begin with empty seats.
	absences bool
	// lateNote is what a latecomer should know, if anything.
	lateNote string
}

var skirmishLateNote = fmt.Sprintf("An army with no player is out after %d s.", skirmish.GraceTicks/skirmish.TickRate)

var brawlLateNote = fmt.Sprintf("A fighter with no player is out after %d s.", brawl.GraceTicks/brawl.TickRate)

var brawlSizes = []int{2, 3, 4}

var crowdSizes = []int{2, 3, 4, 8, 16, 32, 64, 100, 200}

// roomGames are the names of the games, in the order of the screens.
var roomGames = []string{duel.Game.Name, skirmish.Game.Name, turf.Game.Name, hunt.Game.Name, brawl.Game.Name}

var offers = map[string]offer{
	duel.Game.Name:     {netcode: lobby.Rollback, sizes: []int{duel.Seats}},
	skirmish.Game.Name: {netcode: lobby.Lockstep, sizes: []int{2, 3, 4, 6, 8, 16}, absences: true, lateNote: skirmishLateNote},
	turf.Game.Name:     {netcode: lobby.Hosted, sizes: crowdSizes, absences: true},
	hunt.Game.Name:     {netcode: lobby.Replica, sizes: crowdSizes, absences: true},
	brawl.Game.Name:    {netcode: lobby.Rollback, sizes: brawlSizes, absences: true, lateNote: brawlLateNote},
}

// lengths are what a match under a server may last.
var lengths = []time.Duration{30 * time.Second, time.Minute, 3 * time.Minute, 5 * time.Minute, 10 * time.Minute}

func (o offer) hasServer() bool { return o.netcode == lobby.Hosted || o.netcode == lobby.Replica }

// rules allows no bots under a dedicated replica. They would be the owner's, and a replica's client plays only one seat.
func (o offer) rules(dedicated bool) seating.Rules {
	return seating.Rules{Bots: !dedicated || o.netcode != lobby.Replica, Absences: o.absences}
}

// roomConfig returns what every entry into a room of this game has in common, and the match that the settings ask for.
func (g *game[S, I]) roomConfig(a *app) lobby.Config {
	s := a.settings
	wanted := g.match(s, a.seed()) // the room picks the match's own seed
	return lobby.Config{
		Server: s.Lobby, Name: s.Name, RelayOnly: s.RelayOnly, Identity: a.identity,
		Game: g.rules.Name, Version: g.rules.Version, Netcode: offers[g.rules.Name].netcode,
		Seats: wanted.Seats, Options: wanted.Options,
	}
}

func (g *game[S, I]) version() string { return g.rules.Version }
