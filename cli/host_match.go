package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

// hostSession is a server's session, or a standby's, without its types.
type hostSession interface {
	Update(now time.Time) error
	Started() bool
	Ended() bool
	Done() bool
	Confirmed() kernel.Tick
	Hash() uint64
	Match() kernel.Match
	Notices() []session.Notice
	Stats() session.Stats
	Progress() session.Progress
	Owners() []peer.ID
	Server() peer.ID
	Release(id peer.ID) error
	Pause()
	Unpause()
	Snapshot() ([]byte, error)
	Close() error
	// status describes the state with the game's Demo.Status, if it has one.
	status() string
}

// hostSetup is what a [Game] needs to start a hostSession.
type hostSetup struct {
	flags     *hostFlags
	transport peer.Transport
	keys      keyList
	record    io.Writer
	options   hosted.ServerOptions

	// A worker has a room, in place of the transport and of all that follows.
	room *lobby.Connection

	// A standby has sources, which are the ticket's servers. The first server has the rest.
	sources []peer.ID
	match   kernel.Match
	matchID uint64
	resume  []byte
	owners  []peer.ID
}

func (g GameOf[S, I]) host(s hostSetup) (hostSession, error) {
	started, err := g.startHost(s)
	if err != nil {
		return nil, err
	}
	return g.listHost(started, s)
}

// startHost starts a server or a standby.
func (g GameOf[S, I]) startHost(s hostSetup) (*session.Session[S, I], error) {
	config := session.Config[S, I]{
		Transport:        s.transport,
		Record:           s.record,
		KeyframeInterval: time.Duration(s.flags.keyframes),
		Timeout:          s.flags.timeout,
		StartTimeout:     loadingTimeout(s.flags.timeout),
		MaxSpectators:    cmp.Or(s.flags.spectators, -1), // to the library, 0 means the default
		Clock:            time.Now,
	}
	if s.sources != nil {
		config.Sources = s.sources
	} else {
		config.Match, config.Resume, config.Owners = s.match, s.resume, s.owners
		config.MatchID = s.matchID
		config.MaxInput, config.Budget = s.flags.maxInput, s.flags.budget
	}
	if g.replicated() {
		config.Admit = s.flags.admitsToReplica
	}
	if s.room != nil {
		lobby.Configure(&config, s.room)
	}
	switch {
	case g.replicated():
		return g.hostReplicas(config, s)
	case s.sources != nil:
		return hosted.Join(g.rules, config, hosted.Options{Server: s.sources[0], AsServer: s.options})
	}
	return hosted.Serve(g.rules, config, s.options)
}

// loadingTimeout returns the Config.StartTimeout for a --timeout, a short one of which is no reason to hurry loading.
func loadingTimeout(timeout time.Duration) time.Duration {
	return 4 * min(max(timeout, session.DefaultTimeout), 24*time.Hour)
}

func (g GameOf[S, I]) begin(m kernel.Match, snapshot []byte) (kernel.Match, error) {
	if snapshot == nil {
		_, err := kernel.New(g.rules, m)
		return m, err
	}
	sim, err := kernel.Load(g.rules, snapshot)
	if err != nil {
		return m, err
	}
	if sim.Ended() {
		return m, fmt.Errorf("its match ended on tick %d, so there is nothing to resume", sim.Tick()-1)
	}
	return sim.Match(), nil
}

// newMatch returns the match that the flags describe, which the game has accepted.
func (f *hostFlags) newMatch(ctx context.Context, game Game) (kernel.Match, error) {
	if f.given("seconds") || f.given("units") {
		return f.demoMatch(game)
	}
	m := kernel.Match{Seats: 2, Seed: f.seed, Options: []byte(f.options)}
	switch {
	case f.players.set:
		m.Seats = f.players.value
	case game.demo() != nil:
		m.Seats = cmp.Or(game.demo().seats().Default, m.Seats)
	}
	var err error
	if f.optionsFile != "" {
		m.Options, err = readFile(ctx, f.optionsFile, "file of options", kernel.MaxOptionsSize)
		if err != nil {
			return m, err
		}
	}
	if _, err := game.begin(m, nil); err != nil {
		return m, usageErrorf("%w; check --seats, and --options or --options-file", err)
	}
	return m, nil
}

func (f *hostFlags) demoMatch(game Game) (kernel.Match, error) {
	if game.demo() == nil {
		return kernel.Match{}, usageErrorf("%s has no demo to turn --seconds and --units into options; use --options", game.identity().name)
	}
	asked := f.demoFlags
	asked.seconds = cmp.Or(asked.seconds, maxSeconds)
	ask, err := asked.ask(game, "seats")
	if err != nil {
		return kernel.Match{}, err
	}
	return game.demo().match(ask)
}
