package replica

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/replication/screen"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/session"
)

// Local returns the client of the player who runs a server, given the session from [Serve] or [Standby] and one of its LocalSeats.
// The client's State, its events and its [Changes] hold only what the rules and the tags grant to that seat. A negative seat gives
// a spectator's view, which Rules.See must then expect. A session has at most one such client.
//
// Call the client's Update in place of the session's, and draw it as any client. Its values are not rounded, and are at most
// one tick old. Its Close closes the server. The session keeps the whole state, and is still what pauses, removes and saves.
//
// Config.Input is not called for the seat before [Client.Started], so it may read the client's State.
func Local[S, I any](server *session.Session[S, I], seat kernel.Seat) (*Client[S, I], error) {
	if server == nil || screen.Of(server).Open == nil {
		return nil, errors.New("replica: Local was not given the session of a replica's server; give it the one that Serve or Standby returns")
	}
	shown := layout.Nobody
	if seat >= 0 {
		shown = int(seat)
		if own := server.LocalSeats(); !slices.Contains(own, seat) {
			return nil, fmt.Errorf("replica: Local was given seat %d, and the server plays the seats %v; give one of those, or -1 to watch", seat, own)
		}
	}
	opened, isNew := screen.Of(server).Open(shown)
	if !isNew {
		return nil, errors.New("replica: Local was called twice for one session; keep the first client")
	}
	near := &local[S, I]{session: server, screen: opened, blank: new(S)}
	c := &Client[S, I]{session: server, picture: near}
	control.In(&c.handle).Journal = &near.screen.Journal
	return c, nil
}

// local is the picture of a client on the server's own machine.
type local[S, I any] struct {
	session *session.Session[S, I]
	screen  *screen.Screen
	blank   *S // the state until the screen has started
	// isFirstFrame says that the screen has started in the last Update.
	isFirstFrame bool
}

func (c *local[S, I]) update(now time.Time) error {
	s := c.session
	c.screen.Forget()
	c.isFirstFrame = false
	if err := s.Update(now); err != nil {
		return err
	}
	// As for any client, a seat has no view before its first tick, in which the game may set it up.
	if !c.started() && (!s.Started() || s.Tick() == 0 && c.screen.Seat != layout.Nobody) {
		return nil
	}
	c.isFirstFrame = !c.started()
	still := s.Paused() || s.Ended() || slices.ContainsFunc(s.Notices(), isReload)
	if err := c.screen.Draw(screen.Frame{Tick: int64(s.Tick()), Alpha: s.Alpha(), Still: still}); err != nil {
		return err
	}
	if onDraw := screen.Of(s).OnDraw; onDraw != nil {
		onDraw(c.screen.State())
	}
	return nil
}

// isReload reports whether a notice says that a standby has been given another state.
func isReload(n session.Notice) bool { return n.Kind == session.Started || n.Kind == session.Repaired }

func (c *local[S, I]) state() *S {
	if !c.started() {
		return c.blank
	}
	return plan.As[S](c.screen.State())
}

func (c *local[S, I]) started() bool { return c.screen.Started() }

func (c *local[S, I]) tick() kernel.Tick { return c.session.Tick() }

func (c *local[S, I]) confirmed() kernel.Tick { return c.session.Confirmed() }

func (c *local[S, I]) viewTick() float64 { return c.screen.Moment() }

func (c *local[S, I]) match() kernel.Match { return publicMatch(c.session) }

func (c *local[S, I]) seats() []kernel.Seat {
	if c.screen.Seat == layout.Nobody {
		return nil
	}
	return []kernel.Seat{kernel.Seat(c.screen.Seat)}
}

func (c *local[S, I]) speed() float64 { return c.session.Speed() }

// notices moves Started to the frame on which there is first something to draw.
func (c *local[S, I]) notices() []session.Notice {
	notices := c.session.Notices()
	if c.isFirstFrame || !c.started() {
		notices = slices.DeleteFunc(notices, func(n session.Notice) bool { return n.Kind == session.Started })
	}
	if c.isFirstFrame {
		notices = slices.Insert(notices, 0, session.Notice{Kind: session.Started, Tick: c.tick()})
	}
	return notices
}

func (c *local[S, I]) stats() Stats { return Stats{} }

func (c *local[S, I]) changes(at plan.Address) *scene.ChangeLog { return c.screen.Changes(at) }

func (c *local[S, I]) key(at plan.Address, id kernel.Entity) uint64 { return c.screen.Key(at, id) }

// publicMatch returns a session's match as a client knows it.
func publicMatch[S, I any](s *session.Session[S, I]) kernel.Match {
	m := s.Match()
	m.Seed = 0
	return m
}

// newPublicSim returns the simulation that a client of a session begins with, for the sake of its const data.
func newPublicSim[S, I any](g kernel.Game[S, I], s *session.Session[S, I]) (*kernel.Sim[S, I], error) {
	public, err := kernel.New(g, publicMatch(s))
	if err != nil {
		return nil, fmt.Errorf("replica: a client runs Init with seed 0, and that fails: %w", err)
	}
	return public, nil
}

func (h *host[S, I]) openScreen(seat int) (s *screen.Screen, isNew bool) {
	if h.screen != nil {
		return h.screen, false
	}
	h.screen = screen.New(seat, h.onScreen)
	return h.screen, true
}

// onScreen returns the session's match as a screen reads it.
func (h *host[S, I]) onScreen() (screen.Game, error) {
	public, err := newPublicSim(h.game, h.session)
	if err != nil {
		return screen.Game{}, err
	}
	g := screen.Game{Source: h.published(), Publisher: h.publisher, Drawn: plan.AddressOf(public.State())}
	h.rules.layout.Clear(g.Drawn)
	g.Channels = h.rules.newChannels(&h.screen.Journal, nil, g.Source.Seats)
	return g, nil
}

// guard returns an input function that gives the zero input for the seat of a screen which has no state to read yet.
func (h *host[S, I]) guard(input func(kernel.Seat, kernel.Tick) I) func(kernel.Seat, kernel.Tick) I {
	if input == nil {
		return nil
	}
	return func(seat kernel.Seat, t kernel.Tick) (in I) {
		if h.screen != nil && !h.screen.Started() && int(seat) == h.screen.Seat {
			return in
		}
		return input(seat, t)
	}
}
