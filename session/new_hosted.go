package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// maxHostedInput is the most that Config.MaxInput may be in a hosted match, where every client gets every input.
const maxHostedInput = 1 << 20

// NewServer is for packages hosted and replica. A game calls their Serve.
func NewServer[S, I any](g kernel.Game[S, I], c Config[S, I], p policy.Policy, o server.Options) (*Session[S, I], error) {
	sim, err := c.start(g)
	if err != nil {
		return nil, err
	}
	seatCount := sim.Match().Seats
	if len(c.Owners) == 0 {
		c.Owners = make([]peer.ID, seatCount)
	}
	self := c.fillDefaults(seatCount)
	if len(c.Claim) > 0 {
		return nil, errors.New("session: Config.Claim is for a client; give a server its own seats in Config.Owners")
	}
	if err := c.check(self, seatCount, p); err != nil {
		return nil, err
	}
	if err := server.CheckSuccessors(self, o.Successors); err != nil && p.Replicates {
		return nil, fmt.Errorf("replica: ServerOptions.Standbys: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("hosted: ServerOptions.Successors: %w", err)
	}
	c.Owners, _ = seating.Arrange(c.Owners, holdersOf(sim), c.Identify)
	terms, err := termsOf(g, &c, sim, p)
	if err != nil {
		return nil, err
	}
	s := new(Session[S, I])
	if err := s.openHosted(g, sim, &c, s.timelineConfig(&c, self, p, c.origin(g, sim))); err != nil {
		return nil, fmt.Errorf("session: %w", err)
	}
	o.MatchOptions = sim.Match().Options
	config := s.engineConfig(&c, self, p, terms)
	config.Holders = holdersOf(sim)
	config.Topology = func(e *engine.Engine) engine.Topology { return server.New(e, o) }
	s.engine = engine.New(config)
	return s, nil
}

func (c *Config[S, I]) checkHostedInput() error {
	if c.MaxInput < 1 || c.MaxInput > maxHostedInput {
		return fmt.Errorf("the limit Config.MaxInput is %d; in a hosted match it must be from 1 to %d", c.MaxInput, maxHostedInput)
	}
	return nil
}

func (s *Session[S, I]) openHosted(g kernel.Game[S, I], sim *kernel.Sim[S, I], c *Config[S, I], config timeline.Config[S, I]) error {
	if err := c.checkHostedInput(); err != nil {
		return err
	}
	if err := s.openTimeline(g, sim, c, config); err != nil {
		return err
	}
	if format, seatCount := s.timeline.Format(), sim.Match().Seats; !commands.Fits(format, seatCount) {
		return fmt.Errorf("%d seats with inputs of %d bytes are too much for one tick; shrink the input type", seatCount, len(format.Idle))
	}
	return nil
}

// clientStart is what a client's settings say before the server has answered.
type clientStart[S, I any] struct {
	self  peer.ID
	terms handshake.Terms
	// expected is the first simulation, or nil if the settings leave the match to the server.
	expected *kernel.Sim[S, I]
}

// beginClient checks a client's settings, and fills in the defaults.
func (c *Config[S, I]) beginClient(g kernel.Game[S, I], p policy.Policy, o client.Options) (start clientStart[S, I], err error) {
	if c.Transport == nil {
		return start, errors.New("session: Config.Transport is nil, and a client needs one to reach its server")
	}
	start.expected, err = c.expectedStart(g)
	if err != nil {
		return start, err
	}
	c.Owners = nil
	start.self = c.fillDefaults(0)
	if err := c.checkClient(start.self, p, o); err != nil {
		return start, err
	}
	start.terms, err = gameTerms(g, p)
	return start, err
}

// NewClient is for packages hosted and replica. A game calls the Join of the one, or the Standby of the other.
func NewClient[S, I any](g kernel.Game[S, I], c Config[S, I], p policy.Policy, o client.Options) (*Session[S, I], error) {
	start, err := c.beginClient(g, p, o)
	if err != nil {
		return nil, err
	}
	self, own := start.self, start.expected
	s := &Session[S, I]{blank: new(S)}
	if own != nil {
		s.blank = own.State()
	}
	control.In(&s.handle).Journal = new(events.Journal)
	o.Repairs, o.Persistent = c.Repairs, c.Reunite
	o.Open = func(terms handshake.Terms, matchID uint64, options []byte) (match.Game, uint64, error) {
		c.adoptTerms(terms, matchID)
		if len(c.Resume) > 0 {
			if err := checkSave(own.Match(), terms, s.Resumed()); err != nil {
				return nil, 0, err
			}
		}
		sim, err := startOf(g, &c, own, terms, options, p)
		if err != nil {
			return nil, 0, err
		}
		// The server's hash shows whether Init repeats itself, so Init need not run again in this frame.
		var origin *recorder.Origin
		if c.Record != nil && len(c.Resume) == 0 {
			origin = recorder.OriginIn(sim)
		}
		if err := s.openHosted(g, sim, &c, s.timelineConfig(&c, self, p, origin)); err != nil {
			return nil, 0, fmt.Errorf("has settings that this peer cannot use: %w", err)
		}
		s.engine.Config.Auditor = s.audit
		return s.timeline, sim.Hash(), nil
	}
	config := s.engineConfig(&c, self, p, start.terms)
	config.Topology = func(e *engine.Engine) engine.Topology { return client.New(e, o) }
	s.engine = engine.New(config)
	return s, nil
}

// checkSave returns an error unless the server goes on from a save of the same match as a client's. The tick may differ, since peers
// save at different moments. The error is the rest of a sentence that begins with the server.
func checkSave(saved kernel.Match, server handshake.Terms, serverResumed bool) error {
	const remedy = "a client's save is never used, so give the save to the server, or leave Config.Resume out here"
	isSameMatch := server.Seed == saved.Seed && server.Seats == uint64(saved.Seats) && server.Options == xxhash.Sum64(saved.Options)
	switch {
	case !serverResumed:
		return errors.New("began a new match, and this client has Config.Resume; " + remedy)
	case !isSameMatch:
		return errors.New("goes on from a save of another match than this client's Config.Resume; " + remedy)
	}
	return nil
}

// adoptTerms takes the settings that a server decides.
func (c *Config[S, I]) adoptTerms(terms handshake.Terms, matchID uint64) {
	c.MatchID = matchID
	c.MaxInput, c.Budget = int(min(terms.MaxInput, maxHostedInput+1)), int(min(terms.Budget, maxBudget))
}

// maxBudget is more than any link carries, and fits in an int.
const maxBudget = 1<<31 - 1

var errNoMatch = errors.New("there is no match yet")

// expectedStart returns the simulation that a client's settings begin with, or nil if they leave the match to the server.
// Either way it checks the game.
func (c *Config[S, I]) expectedStart(g kernel.Game[S, I]) (*kernel.Sim[S, I], error) {
	if c.Match.Seats != 0 || c.Match.Seed != 0 || len(c.Match.Options) > 0 || len(c.Resume) > 0 {
		return c.start(g)
	}
	if g.Init != nil {
		g.Init = func(*S, kernel.Match) error { return errNoMatch }
	}
	if _, err := kernel.New(g, kernel.Match{Seats: 1}); !errors.Is(err, errNoMatch) {
		return nil, err
	}
	return nil, nil
}

func (c *Config[S, I]) checkClient(self peer.ID, p policy.Policy, o client.Options) error {
	switch {
	case o.Server == peer.None || o.Server == self:
		return fmt.Errorf("%s: Options.Server is %d; it must be the ID of another peer, which calls Serve", p.Name, o.Server)
	case slices.ContainsFunc(c.Claim, func(s kernel.Seat) bool { return s < 0 || s >= kernel.SeatLimit }):
		return fmt.Errorf("session: Config.Claim is %v, and no match has such a seat", c.Claim)
	case c.Input == nil && (len(c.Claim) > 0 || o.AnySeat):
		return errors.New("session: Config.Input is nil; it must return the input of each local seat")
	}
	return c.checkOwn(self, p)
}

// startOf returns a client's first simulation of the server's match. own is what its settings expect, or nil. An error is the
// rest of a sentence that begins with the server.
func startOf[S, I any](g kernel.Game[S, I], c *Config[S, I], own *kernel.Sim[S, I], server handshake.Terms, options []byte,
	p policy.Policy,
) (sim *kernel.Sim[S, I], err error) {
	// Init is about to see settings from another machine.
	defer func() {
		if v := recover(); v != nil {
			sim, err = nil, fmt.Errorf("plays a match for which Init panics here: %v", v)
		}
	}()
	sim = own
	if sim == nil {
		m := kernel.Match{Seats: int(min(server.Seats, kernel.SeatLimit+1)), Seed: server.Seed, Options: options}
		sim, err = kernel.New(g, m)
		if err != nil {
			return nil, fmt.Errorf("plays a match that this peer cannot begin: %w", err)
		}
	}
	terms, err := termsOf(g, c, sim, p)
	if err != nil {
		return nil, err
	}
	if isReplica := p.Replicates && server == server.Public(); isReplica {
		terms = terms.Public()
	}
	// These are the server's alone to say. A first state that differs is replaced by a snapshot.
	terms.Owners, terms.Repairs, terms.Reunite = server.Owners, server.Repairs, server.Reunite
	terms.Budget, terms.Start, terms.First = server.Budget, server.Start, server.First
	if difference := terms.Differ(&server); difference != "" {
		return nil, errors.New(difference)
	}
	return sim, nil
}
