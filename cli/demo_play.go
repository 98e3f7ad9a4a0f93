package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// demoGame is the part of a [Game] that bots can play.
type demoGame interface {
	choices() (mode Mode, players, units Range)
	// seats returns how many seats a match can have, even if the game offers no choice.
	seats() Range
	match(DemoMatch) (kernel.Match, error)
	bugSystem() (system string, ok bool)
	join(plan demoPlan, transport peer.Transport, record io.Writer) (botPeer, error)
	joinHost(clientSetup) (botPeer, error)
	joinRoom(roomSetup) (botPeer, error)
	checkBots() error
}

// botPeer is a session without its types, played by a bot.
type botPeer interface {
	Update(now time.Time) error
	Confirmed() kernel.Tick
	Started() bool
	Done() bool
	LocalSeats() []kernel.Seat
	Owners() []peer.ID
	Server() peer.ID
	Paused() bool
	Unpause()
	Hash() uint64
	Notices() []session.Notice
	Stats() session.Stats
	Close() error
	status() string
	// firstCapture returns the evidence of a hosted client's first desync, or nil.
	firstCapture() *desync.Capture
	// replicaStats returns nil unless this is the client of a replicated match.
	replicaStats() *replica.Stats
}

type botSession[S, I any] struct {
	*session.Session[S, I]
	describe func(*S) string
	desynced *desync.Capture
}

// newBotSession begins the listing of a session's replay, with some names by seat.
func (g GameOf[S, I]) newBotSession(s *session.Session[S, I], names []string) (botSession[S, I], error) {
	return botSession[S, I]{Session: s, describe: g.setup.Status}, beginListing(s, names)
}

// Close gives the replay its result.
func (b botSession[S, I]) Close() error { return closeWithResult(b.Session, b.describe) }

func (b botSession[S, I]) firstCapture() *desync.Capture { return b.desynced }

func (b botSession[S, I]) replicaStats() *replica.Stats { return nil }

func (b botSession[S, I]) status() string {
	if b.describe == nil || !b.Started() {
		return ""
	}
	return b.describe(b.State())
}

func (g GameOf[S, I]) choices() (mode Mode, players, units Range) {
	mode = g.setup.Mode
	if mode == "" && g.replicated() {
		mode = Replica
	}
	return mode, g.setup.Players, g.setup.Units
}

func (g GameOf[S, I]) seats() Range {
	if g.setup.Players != (Range{}) || g.setup.Match == nil {
		return g.setup.Players
	}
	only := g.setup.Match(DemoMatch{Ticks: 1, Units: g.setup.Units.Default}).Seats
	return Range{Min: only, Default: only, Max: only}
}

func (g GameOf[S, I]) checkBots() error {
	if g.setup.Match == nil || g.setup.Bot == nil {
		return fmt.Errorf("the demo of %s needs both Demo.Match and Demo.Bot", g.rules.Name)
	}
	return nil
}

func (g GameOf[S, I]) match(ask DemoMatch) (kernel.Match, error) {
	if err := g.checkBots(); err != nil {
		return kernel.Match{}, err
	}
	m := g.setup.Match(ask)
	_, err := kernel.New(g.rules, m) // refuse a bad game before making any file or socket
	return m, err
}

// join starts the session of one peer, which owns one seat or none.
func (g GameOf[S, I]) join(plan demoPlan, transport peer.Transport, record io.Writer) (botPeer, error) {
	switch plan.mode {
	case Hosted:
		return g.joinHostedDemo(plan, transport, record)
	case Replica:
		return g.joinReplicaDemo(plan, transport, record)
	}
	config := session.Config[S, I]{
		Match: plan.match, Owners: plan.owners, Transport: transport, Record: record, KeyframeInterval: plan.keyframes, Clock: time.Now,
	}
	return g.joinPeers(config, plan.mode, plan.names, plan.bug)
}

// joinPeers starts a session with no server, and a bot in each of its seats.
func (g GameOf[S, I]) joinPeers(config session.Config[S, I], mode Mode, names []string, bug *plantedBug) (botPeer, error) {
	var s *session.Session[S, I]
	config.Rules = g.setup.Rules
	config.Input = g.botInputs(func() *S { return s.State() }, func() uint64 { return config.Match.Seed })
	rules := g.rulesOf(config.Transport.Self(), bug)
	var err error
	if mode == Lockstep {
		s, err = lockstep.New(rules, config, lockstep.Options{})
	} else {
		s, err = rollback.New(rules, config, rollback.Options{Delay: 1, AutoDelay: true})
	}
	if err != nil {
		return nil, err
	}
	return g.newBotSession(s, names)
}

// botInputs returns a Config.Input that makes a bot for each seat when that is first asked for.
func (g GameOf[S, I]) botInputs(state func() *S, seed func() uint64) func(kernel.Seat, kernel.Tick) I {
	bots := map[kernel.Seat]func(*S) I{}
	return func(seat kernel.Seat, _ kernel.Tick) I {
		if bots[seat] == nil {
			bots[seat] = g.setup.Bot(seat, seed())
		}
		return bots[seat](state())
	}
}

// playDemo connects the peers, plays the match and closes the sessions, which completes the replays.
func playDemo(ctx context.Context, plan demoPlan, files replayFiles, bar *progress) (demoResult, error) {
	network, err := plan.connect(ctx)
	if err != nil {
		return demoResult{}, err
	}
	defer network.close()

	records := make([]io.Writer, plan.peers())
	replays := make([]string, plan.peers())
	for i, id := range plan.recorders() {
		records[id-1], replays[id-1] = files[i], files[i].Name()
	}
	peers := make([]botPeer, plan.peers())
	for i := range peers {
		peers[i], err = plan.game.join(plan, network.transport(peer.ID(i+1)), records[i])
		if err != nil {
			return demoResult{}, err
		}
	}
	err = runPeers(ctx, plan, peers, network, bar)
	res := newDemoResult(plan, peers, network, replays)
	if err == nil {
		err = res.check()
	}
	res.Agree = err == nil
	if res.Agree {
		res.Hash = res.finalHash()
	}
	for i, p := range peers {
		if closeErr := p.Close(); closeErr != nil {
			return res, fmt.Errorf("cannot write %s: %w", replays[i], closeErr)
		}
	}
	return res, err
}

// frames paces a bot's game loop.
func (p demoPlan) frames() *time.Ticker {
	return time.NewTicker(time.Second / time.Duration(max(p.tickRate, 60)))
}

// runPeers is every peer's game loop. One goroutine serves them all, since a session never blocks.
func runPeers(ctx context.Context, plan demoPlan, peers []botPeer, network demoNetwork, bar *progress) error {
	frames := plan.frames()
	defer frames.Stop()
	clock := newDemoClock(time.Now(), plan.tickRate)
	shown := peers[0]
	if plan.mode.hasServer() {
		shown = peers[plan.server()-1]
	}
	for slices.ContainsFunc(peers, func(p botPeer) bool { return !p.Done() }) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-frames.C:
		}
		before := clock.now
		now := clock.frame(time.Now())
		network.pass(now.Sub(before))
		for i, p := range peers {
			id := peer.ID(i + 1)
			updateErr := p.Update(now)
			noticeErr := checkNotices(p, plan, id, bar)
			if err := cmp.Or(updateErr, noticeErr, checkReloads(p)); err != nil {
				return fmt.Errorf("peer %d: %w", id, err)
			}
		}
		bar.update(int64(shown.Confirmed()), func() string { return liveStatus(shown, plan.mode) })
	}
	if speed := clock.speed(); speed < 0.9 {
		bar.note(fmt.Sprintf("this machine runs all %d peers, and kept %.0f%% of the game's speed", len(peers), 100*speed))
	}
	return nil
}

// checkNotices prints a peer's notices, and returns an error for what a game could play through but a demo cannot.
func checkNotices(p botPeer, plan demoPlan, self peer.ID, bar *progress) error {
	for _, n := range p.Notices() {
		switch n.Kind {
		case session.LinkInterrupted, session.LinkResumed:
			// A server's many links would fill the screen. The summary has their stalls.
			if !plan.mode.hasServer() {
				bar.note(fmt.Sprintf("peer %d: %v", self, n))
			}
		case session.Desynced, session.Repaired:
			bar.note(fmt.Sprintf("peer %d: %v", self, n))
		case session.PeerDropped:
			return errors.New(n.String() + "; lower --loss or --latency")
		case session.RecordFailed:
			return fmt.Errorf("cannot write its replay: %w", n.Err)
		}
	}
	if p.Confirmed() > plan.ask.Ticks {
		return fmt.Errorf("%s did not end within %d ticks; make Demo.Match set a limit at which Step calls Frame.End",
			plan.name, plan.ask.Ticks)
	}
	return nil
}

func liveStatus(p botPeer, mode Mode) string {
	stats := p.Stats()
	line := fmt.Sprintf("tick %d, %d rollbacks", p.Confirmed(), stats.Rollbacks)
	if mode == Lockstep {
		line = fmt.Sprintf("tick %d, delay %d", p.Confirmed(), stats.Delay)
	}
	if replicated := p.replicaStats(); replicated != nil {
		line = fmt.Sprintf("tick %d, %d corrections", p.Confirmed(), replicated.Corrections)
	}
	if stats.Server != nil {
		line = serverStatus(p.Confirmed(), stats.Server)
	}
	if status := p.status(); status != "" {
		line += ", " + status
	}
	return line
}
