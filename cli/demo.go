package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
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
	seconds         secondsFlag
	latency, jitter delayFlag
	loss            lossFlag
	seed            uint64
	mode            modeFlag
	players, units  countFlag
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

With --desync, peer 2 gets a bug. The demo captures the desync and bisects it,
and the exit code is 0 only if the report names that bug.`,
		Example: "  isotick demo --seconds 30 --latency 75ms --loss 10% --out replays",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.demo(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(&f.seconds, "seconds", "length of the match")
	flags.StringVar(&f.out, "out", ".", "`folder` for the replays and any capture, made if need be")
	flags.Var(&f.latency, "latency", "added to each packet, one way: the ping is twice this")
	flags.Var(&f.jitter, "jitter", "most that a packet's latency varies, up or down")
	flags.Var(&f.loss, "loss", "packets lost in each direction, as 5% or 0.05")
	flags.Var((*seedFlag)(&f.seed), "seed", "seeds the match, the bots and the losses")
	flags.StringVar(&f.game, "game", "", "`name` of the game to play, by default the first; this tool has "+gameNames(t.demoGames()))
	flags.Var(&f.mode, "mode", "rollback or lockstep; by default the game's own")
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

func (t *tool) pickDemo(name string) (Game, error) {
	games := t.demoGames()
	if len(games) == 0 {
		return nil, errors.New("no game in this tool has bots; give it some with WithDemo in package cli")
	}
	for _, g := range games {
		if name == "" || name == g.identity().name {
			return g, nil
		}
	}
	return nil, usageErrorf("--game %q has no demo here; choose from %s", name, gameNames(games))
}

// demoPlan is a demo, checked and ready to play.
type demoPlan struct {
	identity
	game    demoGame
	mode    Mode
	ask     DemoMatch
	match   kernel.Match
	matchID uint64
	late    bool // the match was running before this player came
	owners  []peer.ID
	link    lossy.Config
	bug     *planting // nil without --desync
}

func (t *tool) planDemo(f demoFlags) (demoPlan, error) {
	game, err := t.pickDemo(f.game)
	if err != nil {
		return demoPlan{}, err
	}
	p := demoPlan{
		identity: game.identity(),
		game:     game.demo(),
		link:     lossy.Config{Latency: time.Duration(f.latency), Jitter: time.Duration(f.jitter), Loss: float64(f.loss), Seed: f.seed},
	}
	mode, players, units := p.game.choices()
	p.mode = cmp.Or(Mode(f.mode), mode, Rollback)
	p.ask = DemoMatch{Seed: f.seed, Ticks: max(kernel.Tick(math.Round(float64(f.seconds)*float64(p.tickRate))), 1)}
	if p.ask.Players, err = f.players.within(players, "players", p.name); err != nil {
		return p, err
	}
	if p.ask.Units, err = f.units.within(units, "units", p.name); err != nil {
		return p, err
	}
	if p.match, err = p.game.match(p.ask); err != nil {
		return p, err
	}
	for seat := range p.match.Seats {
		p.owners = append(p.owners, peer.ID(seat+1))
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
	case p.mode != Rollback && p.mode != Lockstep:
		return fmt.Errorf("the Demo.Mode of %s is %q; make it cli.Rollback or cli.Lockstep", p.name, p.mode)
	case seats < 2 || seats > lockstep.MaxPeers:
		return fmt.Errorf("the demo of %s has %d seats; make Demo.Match give 2 to %d", p.name, seats, lockstep.MaxPeers)
	case p.mode == Rollback && seats > rollback.MaxPeers:
		return usageErrorf("rollback takes at most %d players, and this match has %d; use --mode lockstep", rollback.MaxPeers, seats)
	}
	return nil
}

func (t *tool) demo(ctx context.Context, f demoFlags) error {
	if f.out == "" {
		return usageErrorf("--out is empty; name a folder, or . for this one")
	}
	plan, err := t.planDemo(f)
	if err != nil {
		return err
	}
	files, err := createReplays(f.out, plan.name, plan.owners...)
	if err != nil {
		return err
	}

	bar := newProgress(t.stderr, int64(plan.ask.Ticks))
	bar.note(fmt.Sprintf("%s: %d bots in %s for %v s over QUIC on loopback, with %v ± %v and %v loss each way",
		plan.name, plan.match.Seats, plan.mode, &f.seconds, &f.latency, &f.jitter, &f.loss))
	if plan.bug != nil {
		bar.note(fmt.Sprintf("peer %d has a planted bug in %q, from tick %d on", buggyPeer, plan.bug.system, plan.bug.from))
	}
	res, err := playDemo(ctx, plan, files, bar)
	bar.clear()

	// After a fault in the game the replays are whole, and they are the evidence.
	_, panicked := errors.AsType[*session.PanicError](err)
	if err != nil && !panicked && !errors.Is(err, session.ErrDesync) {
		files.discard()
		return err
	}
	if closeErr := files.close(); closeErr != nil {
		files.discard()
		return errors.Join(err, fmt.Errorf("cannot finish the replays: %w", closeErr))
	}
	if parted, ok := errors.AsType[*session.DesyncError](err); ok && parted.Capture != nil {
		if plan.bug != nil {
			err = nil // it was asked for
		}
		err = errors.Join(err, t.investigate(ctx, parted.Capture, plan, &res))
	} else if err == nil && plan.bug != nil {
		err = fmt.Errorf("the planted bug changed nothing; play longer, and check that Step marks %q", plan.bug.system)
	}
	return errors.Join(err, t.print(res))
}
