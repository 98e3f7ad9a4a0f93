package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type demoFlags struct {
	game, out       string
	version         versionFlag
	seconds         secondsFlag
	latency, jitter delayFlag
	loss            lossFlag
	seed            uint64
	mode            modeFlag
	network         networkKind
	players, units  countFlag
	keyframes       keyframesFlag
	desync          bool
}

func (t *tool) demoCommand() *cobra.Command {
	f := demoFlags{seconds: 10, latency: delayFlag(40 * time.Millisecond), jitter: delayFlag(5 * time.Millisecond), loss: 0.05, seed: 1}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a match between bots over QUIC on loopback",
		Long: `Play a match between bots, each on a QUIC endpoint of its own on
loopback, with added latency and loss. Each peer leaves a replay under a new
name. The exit code is 0 only if every peer ends on the same hash.

With --mode hosted, a server orders the inputs of up to 1,024 bots. The server
and the first two bots leave replays. A crowd plays on a virtual network,
unless --network says otherwise.

With --mode replica, the server sends each bot only what it may see, and only
the server leaves a replay. The exit code is 0 only if every bot gets the end
of the match, and no prediction panics.

With --desync, peer 2 gets a bug. The demo captures the desync and bisects it,
and the exit code is 0 only if the report names that bug.`,
		Example: "  isotick demo --seconds 30 --latency 75ms --loss 10% --out replays\n  isotick demo --mode hosted --players 200\n" +
			"  isotick demo --mode replica",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return t.demo(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(&f.seconds, "seconds", "length of the match")
	flags.StringVar(&f.out, "out", ".", "`folder` for the replays and any capture, made if need be")
	f.keyframes.declare(cmd)
	flags.Var(&f.latency, "latency", "added to each packet, one way: the ping is twice this")
	flags.Var(&f.jitter, "jitter", "most that a packet's latency varies, up or down")
	flags.Var(&f.loss, "loss", "packets lost in each direction, as 5% or 0.05")
	flags.Var((*seedFlag)(&f.seed), "seed", "seeds the match, the bots and the losses")
	flags.StringVar(&f.game, "game", "", "`name` of the game to play, by default the first that takes --players; this tool has "+gameNames(t.demoGames()))
	flags.Var(&f.version, "game-version", versionHelp)
	flags.Var(&f.mode, "mode", "rollback, lockstep, hosted or replica; by default the game's own")
	flags.Var(&f.network, "network", fmt.Sprintf("quic or virtual; by default quic for up to %d players", mostOverQUIC))
	flags.Var(&f.players, "players", "bots in the match, if the game lets you choose")
	flags.Var(&f.units, "units", "units in the whole match, if the game has any")
	flags.BoolVar(&f.desync, "desync", false, "plant a bug on peer 2, then capture and bisect the desync")
	return cmd
}

func (t *tool) demoGames() (games []Game) {
	for _, g := range t.games {
		if g.demo() != nil {
			games = append(games, g)
		}
	}
	return games
}

var errNoBots = errors.New("no game in this tool has bots; give it some with WithDemo in package cli")

// pickDemos returns the games with bots that --game and --game-version allow, of which the first is the default.
func (t *tool) pickDemos(name string, version versionFlag) ([]Game, error) {
	all := t.demoGames()
	if len(all) == 0 {
		return nil, errNoBots
	}
	named := gamesNamed(all, name)
	if len(named) == 0 {
		return nil, usageErrorf("--game %q has no demo here; choose from %s", name, gameNames(all))
	}
	games := version.filter(named)
	if len(games) == 0 {
		return nil, usageErrorf("--game-version %q has no demo here; choose from %s", version.text, gameTitles(named))
	}
	return games, nil
}

// demoFor returns the game that the flags name, or else the first that has the mode or takes so many players.
func (t *tool) demoFor(f demoFlags) (Game, error) {
	games, err := t.pickDemos(f.game, f.version)
	if err != nil {
		return nil, err
	}
	if f.game == "" && Mode(f.mode) == Replica {
		if i := slices.IndexFunc(games, Game.replicated); i >= 0 {
			return games[i], nil
		}
	}
	if f.game == "" && f.players.set {
		for _, g := range games {
			if seats := g.demo().seats(); seats.Min <= f.players.value && f.players.value <= seats.Max {
				return g, nil
			}
		}
		return largestDemo(games), nil
	}
	return games[0], nil
}

// largestDemo returns the game that takes the most players, whose limits are the ones to tell a user who asks for more.
func largestDemo(games []Game) Game {
	return slices.MaxFunc(games, func(a, b Game) int { return cmp.Compare(a.demo().seats().Max, b.demo().seats().Max) })
}

// demoPlan is a demo, checked and ready to play.
type demoPlan struct {
	identity
	game    demoGame
	mode    Mode
	ask     DemoMatch
	match   kernel.Match
	owners  []peer.ID
	names   []string // by seat, for the replays
	link    lossy.Config
	network networkKind
	bug     *plantedBug // nil without --desync
	// predicts is for the clients of a hosted match, which are otherwise in lockstep.
	predicts  bool
	keyframes time.Duration
}

// ask returns what the flags ask of a game's [Demo.Match]. playersFlag is the name under which the user gave the players.
func (f demoFlags) ask(game Game, playersFlag string) (ask DemoMatch, err error) {
	id := game.identity()
	_, players, units := game.demo().choices()
	ticks := math.Round(float64(f.seconds) * float64(id.tickRate))
	ask = DemoMatch{Seed: f.seed, Ticks: max(kernel.Tick(ticks), 1)}
	if players == (Range{}) && f.players.value == game.demo().seats().Default {
		f.players = countFlag{} // the game has no choice, and these are the players that it has
	}
	ask.Players, err = f.players.within(players, playersFlag, id.name)
	if err != nil {
		return ask, err
	}
	ask.Units, err = f.units.within(units, "units", id.name)
	return ask, err
}

func (t *tool) planDemo(f demoFlags) (demoPlan, error) {
	game, err := t.demoFor(f)
	if err != nil {
		return demoPlan{}, err
	}
	p := demoPlan{
		identity:  game.identity(),
		game:      game.demo(),
		keyframes: time.Duration(f.keyframes),
		link:      lossy.Config{Latency: time.Duration(f.latency), Jitter: time.Duration(f.jitter), Loss: float64(f.loss), Seed: f.seed},
	}
	mode, _, _ := p.game.choices()
	p.mode = cmp.Or(Mode(f.mode), mode, Rollback)
	p.predicts = mode != Lockstep
	if p.mode == Replica && !game.replicated() {
		return p, usageErrorf("%s has no rules for the mode replica; give it some with WithReplica in package cli", p.name)
	}
	p.ask, err = f.ask(game, "players")
	if err != nil {
		return p, err
	}
	p.match, err = p.game.match(p.ask)
	if err != nil {
		return p, err
	}
	p.network = cmp.Or(f.network, defaultNetwork(p.match.Seats))
	for seat := range p.match.Seats {
		p.owners = append(p.owners, peer.ID(seat+1))
		p.names = append(p.names, fmt.Sprint("bot ", seat))
	}
	if f.desync {
		if err := p.plant(); err != nil {
			return p, err
		}
	}
	return p, p.check()
}

func (p demoPlan) check() error {
	switch seats := p.match.Seats; {
	case !p.mode.valid():
		return fmt.Errorf("the Demo.Mode of %s is %q; make it cli.Rollback, cli.Lockstep, cli.Hosted or cli.Replica", p.name, p.mode)
	case seats < 2:
		return fmt.Errorf("the demo of %s has %d seats; make Demo.Match give 2 to %d, or more for a hosted match", p.name, seats, lockstep.MaxPeers)
	case !p.mode.hasServer() && seats > lockstep.MaxPeers:
		return usageErrorf("a match with no server takes at most %d players, and this one has %d; use --mode hosted", lockstep.MaxPeers, seats)
	case p.mode == Rollback && seats > rollback.MaxPeers:
		return usageErrorf("rollback takes at most %d players, and this match has %d; use --mode lockstep", rollback.MaxPeers, seats)
	}
	return nil
}

// manner says how the bots play, as part of a sentence.
func (p demoPlan) manner() string {
	switch {
	case p.mode == Replica:
		return "under a server that filters the state"
	case p.mode != Hosted:
		return "in " + string(p.mode)
	case p.predicts:
		return "under a server"
	}
	return "in lockstep under a server"
}

func (t *tool) demo(ctx context.Context, f demoFlags) error {
	if f.out == "" {
		return usageErrorf("--out is empty; name a folder, or . for this one")
	}
	plan, err := t.planDemo(f)
	if err != nil {
		return err
	}
	files, err := createReplays(f.out, plan.name, plan.recorders()...)
	if err != nil {
		return err
	}

	bar := newProgress(t.stderr, int64(plan.ask.Ticks))
	bar.note(fmt.Sprintf("%s: %d bots %s for %v s over %s, with %v ± %v and %v loss each way",
		plan.name, plan.match.Seats, plan.manner(), &f.seconds, plan.network.phrase(), &f.latency, &f.jitter, &f.loss))
	if plan.bug != nil {
		bar.note(fmt.Sprintf("peer %d has a planted bug in %q, from tick %d on", buggyPeer, plan.bug.system, plan.bug.from))
	}
	res, err := playDemo(ctx, plan, files, bar)
	bar.clear()

	// After a panic or a desync the replays are complete, and are kept for debugging.
	_, panicked := errors.AsType[*session.PanicError](err)
	panicked = panicked || errors.Is(err, errPredictionPanicked)
	if err != nil && !panicked && !errors.Is(err, session.ErrDesync) {
		files.discard()
		return err
	}
	if closeErr := files.close(); closeErr != nil {
		files.discard()
		return errors.Join(err, fmt.Errorf("cannot finish the replays: %w", closeErr))
	}
	if desynced, ok := errors.AsType[*session.DesyncError](err); ok && desynced.Capture != nil {
		if plan.bug != nil {
			err = nil // --desync asked for this desync
		}
		err = errors.Join(err, t.investigate(ctx, desynced.Capture, plan, &res))
	} else if err == nil && plan.bug != nil && plan.bug.capture != nil {
		err = t.investigate(ctx, plan.bug.capture, plan, &res)
	} else if err == nil && plan.bug != nil {
		err = fmt.Errorf("the planted bug changed nothing; play longer, and check that the game marks %q", plan.bug.system)
	}
	return errors.Join(err, t.print(res))
}
