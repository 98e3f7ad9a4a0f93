package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/isotick/isotick/examples/play/internal/controls"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/lobbyview"
	"github.com/isotick/isotick/examples/play/internal/paint"
	"github.com/isotick/isotick/examples/play/internal/rematch"
	"github.com/isotick/isotick/examples/play/internal/seating"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/peer/lobby"
)

const (
	// resultTime is how long the result stays on the screen. The session runs on meanwhile, so that the others reach the end too.
	resultTime = 3 * time.Second
	// chatTime is how long a line of chat stays over a match.
	chatTime = 10 * time.Second
)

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
	chat   []lobby.Line
	over   time.Duration // how long the result has been shown
}

// playRoomsMatch shows the match that a room has started.
func (a *app) playRoomsMatch(e entry, conn *lobby.Connection) {
	m := &roomMatch{app: a, entry: e}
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
	m.chat = slices.DeleteFunc(s.Chat, func(line lobby.Line) bool { return m.app.now.Sub(line.At) > chatTime })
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
		problem = words.Error(err)
	}
	m.app.show(newRematching(m.app, m.entry, m.poll, cmp.Or(result, "The match has stopped"), problem))
}

func (m *roomMatch) Draw(c *paint.Canvas) {
	const mostRows = 5
	c.SetTeams(m.colors)
	m.liveMatch.Draw(c)
	box := geom.R(12, 0, 300, 0)
	if rows := lobbyview.ChatLayout(box).Last(m.chat, mostRows); len(rows) > 0 {
		box.H = 8 + lobbyview.ChatRow*float64(len(rows))
		box.Y = 540 - box.H
		lobbyview.Chat(c, box, rows)
	}
}

// back keeps an early Escape from declining the rematch.
func (m *roomMatch) back() (handled bool) { return m.outcome() != "" }
