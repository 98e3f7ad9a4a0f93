package replica

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/replication/screen"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// ServerOptions tune a server. Only Seed must be set.
type ServerOptions struct {
	// Seed replaces Config.Match.Seed, which a room tells to everyone. It never reaches a client. Take it from crypto/rand. A
	// server that has a Config.Resume needs none.
	Seed uint64
	// CommandBytes is how many bytes of commands one tick plays, for all seats together. 0 means hosted.DefaultCommandBytes.
	CommandBytes int
	// MaxLag is the furthest that a view is rewound. 0 means all that a kernel.History holds.
	MaxLag time.Duration
	// Standbys take over when the server goes, in this order. They call [Standby], and are the only peers that get inputs and
	// whole states. [session.Session.SetSuccessors] changes them in play.
	Standbys []peer.ID

	// Accept, ReleaseAfter and Sparse are as in hosted.ServerOptions.
	Accept       func(id peer.ID, token string) bool
	ReleaseAfter time.Duration
	Sparse       bool
}

func (o *ServerOptions) forEngine(name string) (server.Options, error) {
	engine := server.Options{CommandBytes: o.CommandBytes, Successors: slices.Clone(o.Standbys), Accept: o.Accept, ReleaseAfter: o.ReleaseAfter}
	if err := engine.Check(); err != nil {
		return engine, fmt.Errorf("replica: %s.%w", name, err)
	}
	if o.MaxLag < 0 {
		return engine, fmt.Errorf("replica: %s.MaxLag is %v; it must be positive, or 0 for all that a History holds", name, o.MaxLag)
	}
	engine.Replication = &server.Replication{MaxLag: o.MaxLag}
	return engine, nil
}

// Serve starts the server of a match. It is hosted.Serve with another output, and its session has the whole state. It plays the
// seats that Config.Owners gives to itself, or none. Any other peer may own one seat. A player on the server's machine draws
// what [Local] returns.
//
// A spectator is let in only if Config.Admit accepts it.
func Serve[S, I any](g kernel.Game[S, I], r Rules[S], c session.Config[S, I], o ServerOptions) (*session.Session[S, I], error) {
	rules, err := r.check(g.TickRate, reflect.TypeFor[I]())
	if err != nil {
		return nil, err
	}
	options, err := o.forEngine("ServerOptions")
	if err != nil {
		return nil, err
	}
	if o.Seed == 0 && len(c.Resume) == 0 {
		return nil, errors.New("replica: ServerOptions.Seed is 0, which is the seed that every client has; take one from crypto/rand")
	}
	if err := checkOwners(&c, o.Standbys); err != nil {
		return nil, err
	}
	c.Match.Seed = o.Seed
	p := rules.policy()
	p.Sparse = o.Sparse
	h := &host[S, I]{game: g, rules: rules}
	options.Replication.NewPublisher = h.newPublisher
	c.Input = h.guard(c.Input)
	h.session, err = session.NewServer(h.watch(g), c, p, options)
	if err != nil {
		return nil, err
	}
	screen.Of(h.session).Open = h.openScreen
	if err := checkConst(g, h.session); err != nil {
		return nil, err
	}
	return h.session, nil
}

func checkOwners[S, I any](c *session.Config[S, I], standbys []peer.ID) error {
	if c.Transport == nil {
		return nil
	}
	for seat, id := range c.Owners {
		switch {
		case id == peer.None || id == c.Transport.Self():
		case slices.Contains(c.Owners[:seat], id):
			return fmt.Errorf("replica: Config.Owners gives peer %d several seats, and a client has one view; give it one seat", id)
		case slices.Contains(standbys, id):
			return fmt.Errorf("replica: peer %d is a standby, which sees everything, and owns seat %d; give it no seat", id, seat)
		}
	}
	return nil
}

// checkConst refuses a game whose const data a client could not make, since its Init does not get the seed.
func checkConst[S, I any](g kernel.Game[S, I], s *session.Session[S, I]) error {
	public, err := newPublicSim(g, s)
	if err != nil {
		return err
	}
	stateType, _ := schema.For[S]() // The kernel has checked it.
	if stateType.ConstHash(public.State()) != stateType.ConstHash(s.State()) {
		return errors.New("replica: the const data depends on the seed, which no client gets; " +
			"make it from Match.Options, which is public, or keep it in saved fields")
	}
	return nil
}

// Standby starts a peer that follows the whole match, and serves it if the server goes. The server must name it in
// ServerOptions.Standbys. Of the config it needs only Transport, and Admit for after a takeover. It plays no seat.
func Standby[S, I any](g kernel.Game[S, I], r Rules[S], c session.Config[S, I], o Options) (*session.Session[S, I], error) {
	rules, err := r.check(g.TickRate, reflect.TypeFor[I]())
	if err != nil {
		return nil, err
	}
	asServer, err := o.AsServer.forEngine("Options.AsServer")
	if err != nil {
		return nil, err
	}
	if o.AnySeat || len(c.Claim) > 0 {
		return nil, errors.New("replica: a standby sees everything, and so plays no seat; leave out Options.AnySeat and Config.Claim")
	}
	c.Match, c.Resume, c.Input = kernel.Match{}, nil, nil
	p := rules.policy()
	p.Sparse = o.AsServer.Sparse
	h := &host[S, I]{game: g, rules: rules}
	asServer.Replication.NewPublisher = h.newPublisher
	h.session, err = session.NewClient(h.watch(g), c, p, client.Options{Server: o.Server, Lockstep: true, AsServer: asServer})
	if err != nil {
		return nil, err
	}
	screen.Of(h.session).Open = h.openScreen
	return h.session, nil
}

// host joins a session that serves, or may come to, to its publisher and its screen.
type host[S, I any] struct {
	game      kernel.Game[S, I]
	rules     *checked[S]
	session   *session.Session[S, I]
	publisher *publish.Publisher // nil until the session serves
	screen    *screen.Screen     // nil until Local is called
}

func (h *host[S, I]) newPublisher() *publish.Publisher {
	h.publisher = publish.New(h.published())
	return h.publisher
}

// published returns the session's match as a publisher reads it.
func (h *host[S, I]) published() publish.Game {
	state := h.session.State()
	g := publish.Game{
		Layout: h.rules.layout,
		State:  plan.AddressOf(state),
		Seats:  h.session.Match().Seats,
		Rate:   h.rules.Rate,
		Bytes:  h.rules.Bytes,
	}
	if see := h.rules.See; see != nil {
		g.See = func(v *publish.View) { see(state, (*View)(v)) }
	}
	for i, rule := range h.rules.Events {
		g.Feeds = append(g.Feeds, rule.newFeed(h.rules.events[i], h.session, state))
	}
	return g
}

// watch returns a game that lets the publisher see what Step adds to the live state, apart from what Decide does.
func (h *host[S, I]) watch(g kernel.Game[S, I]) kernel.Game[S, I] {
	step := g.Step
	if step == nil {
		return g
	}
	g.Step = func(state *S, f *kernel.Frame[I]) {
		if h.publisher != nil && state == h.session.State() {
			h.publisher.BeforeStep()
			defer h.publisher.AfterStep()
		}
		step(state, f)
	}
	return g
}
