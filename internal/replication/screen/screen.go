// Package screen makes the state that a player on the server's own machine draws. It is to a publish.Viewer what package scene
// is to the packets: the viewer decides what is seen, and the screen writes that down. It only reads the server's state.
//
//	table.go   the records of one table, and their movement between two looks
//	pages.go   the Paged fields
//	handle.go  how a session leads to its screen
package screen

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

// Game is what a screen must know of a match.
type Game struct {
	// Source is the server's side.
	Source publish.Game
	// Publisher serves the clients. It is nil on a standby.
	Publisher *publish.Publisher
	// Drawn is the state that the screen writes. It has been cleared.
	Drawn    plan.Address
	Channels []scene.Channel // as Source.Feeds
}

// Screen is one seat's picture of a state in the same memory.
type Screen struct {
	// Seat is the player's, or layout.Nobody.
	Seat int
	// Journal is where the game reads its events.
	Journal events.Journal

	open   func() (Game, error)
	game   Game
	viewer *publish.Viewer // nil before the first frame
	tables []*table
	paged  []paged
	keys   uint64

	// The last look was before tick, and span ticks after the one before it. part is how much of that span has been drawn.
	tick, span int64
	part       float64
}

// New returns an empty screen. open is called for its first frame.
func New(seat int, open func() (Game, error)) *Screen { return &Screen{Seat: seat, open: open} }

// Frame is where the server stands after an Update.
type Frame struct {
	Tick  int64   // the next to run
	Alpha float64 // how much of that tick's time has passed
	// Still says that no ticks run, or that the state may have changed with no tick.
	Still bool
}

// Started reports whether there is something to draw.
func (s *Screen) Started() bool { return s.viewer != nil }

// State returns the drawn state of a screen that has started.
func (s *Screen) State() plan.Address { return s.game.Drawn }

// Moment returns the tick that the smooth fields show, with its fraction.
func (s *Screen) Moment() float64 { return float64(s.tick) - float64(s.span)*(1-s.part) }

// Forget drops the events and the changes of the last frame.
func (s *Screen) Forget() {
	s.Journal.Clear()
	for _, t := range s.tables {
		t.ForgetChanges()
	}
}

// Draw brings the state up to a frame. Its smooth fields are one tick behind at most, as between a session's Previous and State.
func (s *Screen) Draw(f Frame) error {
	if !s.Started() {
		if err := s.start(); err != nil {
			return err
		}
		s.tick, f.Still = f.Tick, true
	}
	if f.Still || f.Tick != s.tick {
		s.look(f.Tick)
		s.tick, s.span = f.Tick, max(f.Tick-s.tick, 0)
	}
	if f.Still {
		s.span = 0
	}
	s.part = 1
	if s.span > 0 {
		s.part = (float64(s.span-1) + f.Alpha) / float64(s.span)
	}
	for _, t := range s.tables {
		t.move(s.part)
	}
	return nil
}

func (s *Screen) start() error {
	g, err := s.open()
	if err != nil {
		return err
	}
	s.game, s.viewer = g, publish.NewViewer(g.Source, s.Seat, g.Publisher)
	for _, t := range g.Source.Layout.Tables {
		s.tables = append(s.tables, newTable(t, g.Drawn, &s.keys))
	}
	s.paged = make([]paged, len(g.Source.Layout.Paged))
	for i, p := range g.Source.Layout.Paged {
		s.paged[i] = paged{Paged: p, live: p.In(g.Source.State), drawn: p.In(g.Drawn)}
	}
	return nil
}

func (s *Screen) look(tick int64) {
	for _, t := range s.tables {
		t.arrive()
	}
	s.viewer.Look(tick, (*canvas)(s))
	for i := range s.paged {
		s.paged[i].refresh()
	}
}

// Changes returns those of the table of entities at an address in the drawn state, or nil.
func (s *Screen) Changes(at plan.Address) *scene.ChangeLog {
	if t := s.tableAt(at); t != nil {
		return &t.ChangeLog
	}
	return nil
}

// Key returns the key of an entity of the table at an address, or 0.
func (s *Screen) Key(at plan.Address, id kernel.Entity) uint64 {
	t := s.tableAt(at)
	if t == nil || id.Index() >= len(t.figures) {
		return 0
	}
	if f := t.figures[id.Index()]; f != nil && f.id == id {
		return f.key
	}
	return 0
}

func (s *Screen) tableAt(at plan.Address) *table {
	for _, t := range s.tables {
		if t.Kind == layout.Entities && t.drawn.At == at {
			return t
		}
	}
	return nil
}

// canvas is a screen as its viewer knows it.
type canvas Screen

func (c *canvas) Draw(table int, id kernel.Entity, values layout.Values, isPrivate bool) {
	c.tables[table].draw(id, values, isPrivate)
}

func (c *canvas) Erase(table int, id kernel.Entity, removed bool) { c.tables[table].erase(id, removed) }

func (c *canvas) Hear(event int, tick int64, values layout.Values) {
	c.game.Channels[event].Announce(tick, values)
}
