package main

import (
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/rematch"
	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

// resultTime is how long the result stays on the screen. The session runs on meanwhile, so that the others reach the end too.
const resultTime = 3 * time.Second

// A liveMatch is the scene of a match that has a result at its end.
type liveMatch interface {
	scene
	running
	// outcome returns "" while the match runs.
	outcome() string
}

// roomMatch is a match that the room outlives. It adds the members' colors and chat, and leads to the rematch.
type roomMatch struct {
	liveMatch
	app    *app
	entry  entry
	colors []int
	poll   rematch.Poll
	chat   matchChat
	over   time.Duration // how long the result has been shown
}

// playRoomsMatch shows the match that a room has started.
func (a *app) playRoomsMatch(e entry, conn *lobby.Connection) {
	m := &roomMatch{app: a, entry: e}
	m.chat.visit = a.visit
	for _, color := range seating.Colors(conn.Lineup) {
		m.colors = append(m.colors, int(color))
	}
	state := conn.Room.State()
	m.poll.Observe(state)
	if m.poll.Played() {
		a.seatIn = state.Code
	}
	var err error
	m.liveMatch, err = games[e.config.Game].connect(a, roomLink{Connection: conn, kept: true}, nil)
	if err != nil {
		m.stop(err)
		return
	}
	a.show(m)
}

func (m *roomMatch) Update(f *controls.Frame) error {
	s := m.app.visit.Status()
	if s.Ended != nil {
		m.app.endedVisit(s.Ended)
		return nil
	}
	m.poll.Observe(s.State)
	f = m.chat.update(f, s.Chat, m.app.now)
	if m.outcome() != "" {
		m.over += f.Elapsed()
	}
	err := m.liveMatch.Update(f)
	if err != nil || m.over >= resultTime {
		m.stop(err)
	}
	return nil
}

// stop leads to the rematch, also after a match that has failed.
func (m *roomMatch) stop(err error) {
	logError(err)
	var result, problem string
	if m.liveMatch != nil {
		result = m.outcome()
	}
	if result == "" {
		result, problem = "The match has stopped", words.Error(err)
	}
	m.app.seatIn = ""
	m.app.show(newRematching(m.app, m.entry, m.poll, result, problem))
}

func (m *roomMatch) Draw(c *paint.Canvas) {
	c.SetTeams(m.colors)
	m.liveMatch.Draw(c)
	if !m.poll.Played() {
		c.Caption("You are watching. Enter opens the chat.", geom.V(geom.Width/2, geom.Height-18), 15, paint.Muted)
	}
	m.chat.draw(c)
}

// back also keeps an Escape at the result from declining the rematch.
func (m *roomMatch) back() (handled bool) { return m.chat.stopTyping() || m.outcome() != "" }
