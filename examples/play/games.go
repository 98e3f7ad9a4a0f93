package main

import (
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/duel/online"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/duelview"
	"github.com/isotick/isotick/examples/play/internal/effects"
	"github.com/isotick/isotick/examples/play/internal/forfeit"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/saves"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/skirmishview"
	"github.com/isotick/isotick/examples/play/internal/training"
	"github.com/isotick/isotick/examples/play/internal/turfview"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/view"
)

// A picture draws a game from a view.Match, which may be live or a replay.
type picture interface {
	// Update reads the devices, before the match's Update.
	Update(f *controls.Frame)
	// Observe takes the events and the movement of the match's last Update.
	Observe(now time.Time)
	Draw(c *paint.Canvas)
}

// A player is a picture that also gives the inputs of the people at this machine.
type player[I any] interface {
	picture
	Input(seat kernel.Seat) I
}

// game is all that the scenes need to know about one game.
type game[S, I any] struct {
	rules     kernel.Game[S, I]
	match     func(s setup.Settings, seed uint64) kernel.Match
	session   func(c session.Config[S, I]) (*session.Session[S, I], error)
	newBot    func(seat kernel.Seat, seed uint64) func(*S) I
	newPlayer func(m view.Match[S], people []kernel.Seat, names []string, speaker effects.Speaker) player[I]
	winner    func(*S) kernel.Seat // negative for a draw
	lockstep  bool                 // under a server it predicts nothing
	savable   bool

	// newReferee is nil if a match in a room cannot be forfeited, and takeOver if a replay cannot be played on.
	newReferee func(s *session.Session[S, I], seat kernel.Seat) forfeit.Referee
	takeOver   func(p *replays.Player[S, I]) (*training.Training, error)
}

// playable is a game whose types no longer matter.
type playable interface {
	playOffline(a *app) error
	playInRoom(a *app) error
	roomConfig(a *app) lobby.Config
	version() string
	connect(a *app, link roomLink, saved *saves.Game) (liveMatch, error)
	playHosted(a *app, link *serverLink) error
	watch(a *app, r *replays.Replay, file io.Closer) error
}

var games = map[string]playable{
	duel.Game.Name: duelGame, skirmish.Game.Name: skirmishGame, turf.Game.Name: turfGame, hunt.Game.Name: huntGame,
	brawl.Game.Name: brawlGame,
}

func gameNames() string { return strings.Join(slices.Sorted(maps.Keys(games)), ", ") }

var duelGame = &game[duel.State, duel.Input]{
	rules: duel.Game,
	match: func(_ setup.Settings, seed uint64) kernel.Match { return duel.Options{}.Match(seed) },
	session: func(c session.Config[duel.State, duel.Input]) (*session.Session[duel.State, duel.Input], error) {
		if c.Transport == nil {
			return rollback.New(duel.Game, c, rollback.Options{})
		}
		c.Rules = online.Rules
		return rollback.New(duel.Game, c, rollback.Options{Delay: 1, AutoDelay: true})
	},
	newBot: func(seat kernel.Seat, seed uint64) func(*duel.State) duel.Input { return duel.NewBot(seat, seed).Input },
	newPlayer: func(m view.Match[duel.State], people []kernel.Seat, names []string, speaker effects.Speaker) player[duel.Input] {
		return &duelPlayer{View: duelview.New(m, names, speaker), people: people}
	},
	winner: func(s *duel.State) kernel.Seat { return s.Winner },
	newReferee: func(s *session.Session[duel.State, duel.Input], seat kernel.Seat) forfeit.Referee {
		return forfeit.NewDuel(s, seat)
	},
	takeOver: func(p *replays.Player[duel.State, duel.Input]) (*training.Training, error) {
		snapshot, err := p.Snapshot()
		if err != nil {
			return nil, err
		}
		return training.TakeOver(snapshot, p)
	},
}

type duelPlayer struct {
	*duelview.View
	people  []kernel.Seat
	latches [duel.Seats]controls.Latch
}

func (p *duelPlayer) Update(f *controls.Frame) {
	for i, seat := range p.people {
		p.latches[seat].Set(f.Duel(i, len(p.people)))
	}
	p.View.Update(f)
}

func (p *duelPlayer) Input(seat kernel.Seat) duel.Input { return p.latches[seat].Take() }

var skirmishGame = &game[skirmish.State, skirmish.Input]{
	rules:    skirmish.Game,
	lockstep: true,
	savable:  true,
	match: func(s setup.Settings, seed uint64) kernel.Match {
		return skirmish.Options{Units: s.Units}.Match(s.Seats, seed)
	},
	session: func(c session.Config[skirmish.State, skirmish.Input]) (*session.Session[skirmish.State, skirmish.Input], error) {
		return lockstep.New(skirmish.Game, c, lockstep.Options{})
	},
	newBot: func(seat kernel.Seat, seed uint64) func(*skirmish.State) skirmish.Input {
		bot := skirmish.NewBot(seed + uint64(seat))
		return func(s *skirmish.State) skirmish.Input { return bot.Input(s, seat) }
	},
	newPlayer: func(m view.Match[skirmish.State], people []kernel.Seat, names []string, speaker effects.Speaker) player[skirmish.Input] {
		seat := skirmish.Nobody
		if len(people) > 0 {
			seat = people[0]
		}
		return skirmishPlayer{skirmishview.New(m, seat, names, speaker)}
	},
	winner: func(s *skirmish.State) kernel.Seat { return s.Winner },
	newReferee: func(s *session.Session[skirmish.State, skirmish.Input], seat kernel.Seat) forfeit.Referee {
		return forfeit.NewSkirmish(s.State, seat)
	},
}

type skirmishPlayer struct{ *skirmishview.View }

func (p skirmishPlayer) Input(kernel.Seat) skirmish.Input { return p.Take() }

// turfGame is only played under a server, so it has no session of its own.
var turfGame = &game[turf.State, turf.Input]{
	rules: turf.Game,
	match: func(s setup.Settings, seed uint64) kernel.Match {
		return turf.Options{Ticks: kernel.Tick(s.Length.Seconds() * turf.TickRate)}.Match(s.Seats, seed)
	},
	newBot: func(seat kernel.Seat, seed uint64) func(*turf.State) turf.Input { return turf.NewBot(seat, seed).Input },
	newPlayer: func(m view.Match[turf.State], people []kernel.Seat, names []string, _ effects.Speaker) player[turf.Input] {
		seat := turf.Nobody
		if len(people) > 0 {
			seat = people[0]
		}
		return &turfPlayer{View: turfview.New(m, seat, names)}
	},
	winner: (*turf.State).Leader,
}

type turfPlayer struct {
	*turfview.View
	latch     controls.Latch
	splashing bool
}

func (p *turfPlayer) Update(f *controls.Frame) { p.latch.Set(f.Duel(0, 1)) }

// Input gives one command for each press, and not one for each tick on which the key is held.
func (p *turfPlayer) Input(kernel.Seat) turf.Input {
	in := controls.Turf(p.latch.Take())
	held := in.Splash
	in.Splash = held && !p.splashing
	p.splashing = held
	return in
}
