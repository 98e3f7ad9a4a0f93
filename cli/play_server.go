package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// serverPlayResult is how a bot's part in a hosted match has ended.
type serverPlayResult struct {
	Game    string        `json:"game"`
	Peer    peer.ID       `json:"peer"`
	Server  peer.ID       `json:"server"` // at the end
	Seats   []kernel.Seat `json:"seats"`
	Ticks   int64         `json:"ticks"`
	Hash    string        `json:"hash,omitempty"`
	Replay  string        `json:"replay,omitempty"`
	Capture string        `json:"capture,omitempty"` // of its first desync
	// Replica is for a replicated match, whose client has no hash.
	Replica *clientResult `json:"replica,omitempty"`
}

func (r serverPlayResult) text() string {
	place := "a spectator"
	if len(r.Seats) > 0 {
		place = fmt.Sprint("seat ", r.Seats[0])
	}
	ending := endingText(r.Hash, r.Replica)
	text := fmt.Sprintf("%s under peer %d, as peer %d and %s: %s, %s\n", r.Game, r.Server, r.Peer, place, ticksText(r.Ticks), ending)
	if r.Replay != "" {
		text += "Replay: " + r.Replay + "\n"
	}
	if r.Capture != "" {
		text += "Capture: " + r.Capture + "\n"
	}
	return text
}

// endingOf returns a bot's final hash or, for the client of a replicated match, its figures.
func endingOf(self peer.ID, bot botPeer) (hash string, figures *clientResult) {
	if stats := bot.replicaStats(); stats != nil {
		return "", new(newClientResult(self, bot.Confirmed(), stats))
	}
	return hashText(bot.Hash()), nil
}

func endingText(hash string, figures *clientResult) string {
	if figures == nil {
		return "final hash " + hash
	}
	return fmt.Sprintf("%d snapshots of %d bytes in all, %d corrections", figures.Snapshots, figures.SnapshotBytes, figures.Corrections)
}

// clientSetup is what a [Game] needs to put a bot under a server.
type clientSetup struct {
	flags     playFlags
	transport peer.Transport
	sources   []peer.ID
	record    io.Writer
	options   hosted.Options
}

func (g GameOf[S, I]) joinHost(s clientSetup) (botPeer, error) {
	config := session.Config[S, I]{
		Transport: s.transport, Sources: s.sources, Record: s.record, KeyframeInterval: time.Duration(s.flags.keyframes),
		Timeout: s.flags.timeout, StartTimeout: loadingTimeout(s.flags.timeout),
	}
	if g.replicated() {
		options := replica.Options{Server: s.options.Server, Token: s.options.Token, AnySeat: s.options.AnySeat}
		return g.joinReplica(config, options, !s.flags.spectate, rand.Uint64())
	}
	return g.joinServer(config, s.options, !s.flags.spectate, nil, nil)
}

// planPlayOnServer checks all that it can before the bot takes a seat.
func (t *tool) planPlayOnServer(f playFlags) (quicnet.Ticket, demoPlan, error) {
	err := refuseWith(f.given, "server", "which has no room and sets the match up itself", roomFlags...)
	if err := cmp.Or(err, positive("timeout", f.timeout)); err != nil {
		return quicnet.Ticket{}, demoPlan{}, err
	}
	ticket, err := parseTicket("server", f.server, f.game)
	if err != nil {
		return ticket, demoPlan{}, err
	}
	if len(gamesNamed(t.demoGames(), ticket.Game)) == 0 {
		return ticket, demoPlan{}, fmt.Errorf("the ticket is for %q, and this tool has bots for %s", ticket.Game, gameNames(t.demoGames()))
	}
	games, err := t.pickDemos(ticket.Game, f.version)
	if err != nil {
		return ticket, demoPlan{}, err
	}
	game := games[0]
	if err := f.checkReplication(game); err != nil {
		return ticket, demoPlan{}, err
	}
	plan := demoPlan{identity: game.identity(), game: game.demo(), mode: Mode(f.mode)}
	if plan.mode == "" || plan.mode == Hosted {
		plan.mode, _, _ = plan.game.choices()
	}
	if f.out != "" {
		err = checkReplayFolder(f.out, plan.name)
	}
	return ticket, plan, cmp.Or(plan.game.checkBots(), err)
}

// checkReplication refuses the flags that do not suit the way in which a game is served.
func (f playFlags) checkReplication(game Game) error {
	name, mode := game.identity().name, Mode(f.mode)
	switch {
	case !game.replicated() && mode == Replica:
		return usageErrorf("%s has no rules for the mode replica; leave --mode out", name)
	case game.replicated() && mode != "" && mode != Replica:
		return usageErrorf("%s is replicated, and its clients have one way to play; leave --mode out", name)
	case game.replicated() && f.out != "":
		return usageErrorf("%s is replicated, so a client has no replay; give --out to the host command", name)
	}
	return nil
}

func (t *tool) playOnServer(ctx context.Context, f playFlags) error {
	ticket, plan, err := t.planPlayOnServer(f)
	if err != nil {
		return err
	}
	key, err := loadIdentity(f.identity)
	if err != nil {
		return err
	}
	dialing, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	endpoint, server, err := ticket.Dial(dialing, quicnet.Config{Identity: key})
	if err != nil {
		return fmt.Errorf("cannot join %v: %w", ticket, err)
	}
	defer func() { _ = endpoint.Close() }() // the match has its result by then

	setup := clientSetup{
		flags: f, transport: endpoint, sources: ticket.IDs(),
		options: hosted.Options{Server: server, Token: ticket.Token, AnySeat: !f.spectate, Lockstep: plan.mode == Lockstep},
	}
	res, err := t.playAsClient(ctx, plan, setup)
	if errors.Is(err, session.ErrMismatch) {
		return withVersionAdvice(err, gamesNamed(t.demoGames(), plan.name))
	}
	if err != nil {
		return err
	}
	return t.print(res)
}

func (t *tool) playAsClient(ctx context.Context, plan demoPlan, setup clientSetup) (res serverPlayResult, err error) {
	res = serverPlayResult{Game: plan.name, Peer: setup.transport.Self()}
	var files replayFiles
	if setup.flags.out != "" {
		files, err = createReplays(setup.flags.out, plan.name, res.Peer)
		if err != nil {
			return res, err
		}
		setup.record, res.Replay = files[0], files[0].Name()
	}
	bot, err := plan.game.joinHost(setup)
	if err != nil {
		files.discard()
		return res, err
	}
	_, err = playOnline(ctx, plan, bot, newProgress(t.stderr, unknownTotal), func() {})
	if !bot.Started() {
		_ = bot.Close() // it has recorded nothing
		files.discard()
		if errors.Is(err, session.ErrRemoved) {
			err = fmt.Errorf("%w; check that the ticket is the server's latest, and that the match has room", err)
		}
		return res, err
	}
	res.Server, res.Seats = bot.Server(), append([]kernel.Seat{}, bot.LocalSeats()...)
	res.Ticks = int64(bot.Confirmed())
	res.Hash, res.Replica = endingOf(res.Peer, bot)
	err = errors.Join(err, bot.Close(), files.close())
	if capture := bot.firstCapture(); capture != nil && res.Replay != "" {
		// The evidence is kept after Ctrl-C too.
		path, saveErr := t.saveCapture(context.WithoutCancel(ctx), capture, strings.TrimSuffix(res.Replay, ".replay"))
		res.Capture, err = path, errors.Join(err, saveErr)
	}
	return res, err
}
