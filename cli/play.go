package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

type playFlags struct {
	demoFlags
	lobby, room, name, identity string
	relayOnly, spectate         bool
	server                      string
	timeout                     time.Duration
	// given reports whether a flag was on the command line.
	given func(name string) bool
}

func (t *tool) playCommand() *cobra.Command {
	f := playFlags{demoFlags: demoFlags{seconds: 10, seed: 1}}
	cmd := &cobra.Command{
		Use:   "play",
		Short: "Play a bot in a room of a lobby server, or in a hosted match",
		Long: `Play a bot in a room. The first to arrive creates the room and chooses the
length and size of the match, which starts when the room is full.

With --server, the bot takes a free seat in the match of a host command.`,
		Example: "  isotick play --lobby ws://" + defaultListen + " --room FRIDAY\n  isotick play --server isotick-host://...",
		Args:    noArguments("server"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.play(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.given = flags.Changed
	flags.StringVar(&f.server, "server", "", "`ticket` that a host command has printed, in place of a lobby")
	flags.StringVar(&f.lobby, "lobby", "", "`URL` of the server, as ws://HOST:PORT or wss://HOST:PORT")
	flags.StringVar(&f.room, "room", "", "`code` of the room; without it the server makes one")
	flags.StringVar(&f.game, "game", "", "`name` of the game to play, by default the first; this tool has "+gameNames(t.demoGames()))
	flags.BoolVar(&f.relayOnly, "relay-only", false, "use the relay even where there is a direct path")
	flags.Var(&f.seconds, "seconds", "length of the match")
	flags.Var(&f.players, "players", "seats in the room, if the game lets you choose (default 2)")
	flags.Var(&f.units, "units", "units in the whole match, if the game has any")
	flags.Var(&f.mode, "mode", "rollback or lockstep, the same for all in a room; by default the game's own")
	flags.StringVar(&f.name, "name", "bot", "shown to the other players")
	flags.StringVar(&f.identity, "identity", "", "key `file`, made if need be; with the same one a restarted player gets its seat back")
	flags.BoolVar(&f.spectate, "spectate", false, "watch a match instead")
	flags.StringVar(&f.out, "out", "", "`folder` for a replay; without it none is kept")
	f.keyframes.declare(cmd)
	flags.DurationVar(&f.timeout, "timeout", session.DefaultTimeout, "with --server: time after which a silent server is given up")
	return cmd
}

type playResult struct {
	Game    string             `json:"game"`
	Room    string             `json:"room"`
	Peer    peer.ID            `json:"peer"`
	Ticks   int64              `json:"ticks"`
	Hash    string             `json:"hash"`
	Paths   map[peer.ID]string `json:"paths"`
	Dropped []peer.ID          `json:"dropped"` // those who were absent at the end
	Replay  string             `json:"replay,omitempty"`
}

// notePaths keeps the last path that was seen to each peer, because a peer that has finished closes its link.
func (r playResult) notePaths(conn *lobby.Connection) {
	for _, id := range conn.Owners {
		path := conn.Path(id)
		informative := path != lobby.NoPath || r.Paths[id] == ""
		if id != r.Peer && informative {
			r.Paths[id] = path.String()
		}
	}
}

func (r playResult) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s in room %s, as peer %d: %s, final hash %s\n", r.Game, r.Room, r.Peer, ticksText(r.Ticks), r.Hash)
	for _, id := range slices.Sorted(maps.Keys(r.Paths)) {
		verdict := "agrees"
		if slices.Contains(r.Dropped, id) {
			verdict = "was dropped"
		}
		fmt.Fprintf(&b, "peer %d %s (path: %s)\n", id, verdict, r.Paths[id])
	}
	if r.Replay != "" {
		fmt.Fprintf(&b, "Replay: %s\n", r.Replay)
	}
	return b.String()
}

func (t *tool) planPlay(f playFlags) (demoPlan, lobby.Config, error) {
	if f.lobby == "" {
		return demoPlan{}, lobby.Config{}, usageErrorf("--lobby is missing; start a server with the serve command, and give its ws:// address")
	}
	// The lobby's own error would quote the address, and with it a ticket's token.
	if strings.Contains(strings.ToLower(f.lobby), "isotick-host:") {
		return demoPlan{}, lobby.Config{}, usageErrorf("--lobby has the ticket of a hosted match; give that to --server")
	}
	if f.given("timeout") {
		return demoPlan{}, lobby.Config{}, usageErrorf("--timeout is for --server; leave it out in a room")
	}
	game, err := t.pickDemo(f.game)
	if err != nil {
		return demoPlan{}, lobby.Config{}, err
	}
	f.game = game.identity().name // or the choice would follow --players, which only the room's creator need give
	mode, players, _ := game.demo().choices()
	if Mode(f.mode).hasServer() {
		return demoPlan{}, lobby.Config{}, usageErrorf("a room has no server for --mode %s; run the host command, and use --server", f.mode)
	}
	if f.mode == "" && mode.hasServer() {
		f.mode = modeFlag(Lockstep)
	}
	allowsTwo := players.Min <= 2 && players.Max >= 2
	if !f.players.set && allowsTwo {
		f.players = countFlag{2, true}
	}
	plan, err := t.planDemo(f.demoFlags)
	c := lobby.Config{
		Server: f.lobby, Room: f.room, Game: plan.name, Version: plan.version, Name: f.name,
		Seats: plan.match.Seats, Options: plan.match.Options, Spectate: f.spectate, RelayOnly: f.relayOnly,
	}
	// Check the folder before joining, because a player who fails in the room leaves the others waiting.
	if err == nil && f.out != "" {
		err = checkReplayFolder(f.out, plan.name)
	}
	if err == nil && f.identity != "" {
		c.Identity, err = quicnet.LoadOrCreateIdentity(f.identity)
	}
	return plan, c, err
}

func (t *tool) play(ctx context.Context, f playFlags) error {
	if f.given("server") {
		return t.playOnServer(ctx, f)
	}
	plan, config, err := t.planPlay(f)
	if err != nil {
		return err
	}
	notes := newProgress(t.stderr, unknownTotal)
	config.OnProgress = func(p lobby.Progress) {
		if p.Need > 0 && (p.Stage != lobby.Waiting || p.Have < p.Need) {
			notes.note(fmt.Sprintf("room %s: %v, %d of %d", p.Room, p.Stage, p.Have, p.Need))
		}
	}
	conn, err := lobby.Join(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // the match has its result by then
	res, err := t.playInRoom(ctx, plan, conn, f.out)
	if err != nil {
		return err
	}
	return t.print(res)
}

// ticksIn returns the length of a room's match, which is known only if its creator asked for the same as the plan.
func (p demoPlan) ticksIn(room kernel.Match) int64 {
	if !bytes.Equal(room.Options, p.match.Options) {
		return unknownTotal
	}
	return int64(p.ask.Ticks)
}

func (t *tool) playInRoom(ctx context.Context, plan demoPlan, conn *lobby.Connection, out string) (playResult, error) {
	bar := newProgress(t.stderr, plan.ticksIn(conn.Match))
	defer bar.clear()
	plan.match = conn.Match
	plan.matchID = conn.MatchID
	plan.owners = conn.Owners
	plan.names = playerNames(conn.Room.State().Members, conn.Match.Seats)
	plan.late = conn.Late
	res := playResult{Game: plan.name, Room: conn.Room.State().Code, Peer: conn.Transport.Self(), Paths: map[peer.ID]string{}}

	var files replayFiles
	var record io.Writer
	var err error
	if out != "" {
		files, err = createReplays(out, plan.name, res.Peer)
		if err != nil {
			return res, err
		}
		record = files[0]
		res.Replay = files[0].Name()
	}
	bot, err := plan.game.join(plan, conn.Transport, record)
	if err != nil {
		files.discard()
		return res, err
	}
	res.Dropped, err = playOnline(ctx, plan, bot, bar, func() { res.notePaths(conn) })
	res.Ticks = int64(bot.Confirmed())
	res.Hash = hashText(bot.Hash())
	return res, errors.Join(err, bot.Close(), files.close())
}

// playerNames returns the names of a room's players, by seat.
func playerNames(members []lobby.Member, seats int) []string {
	names := make([]string, seats)
	for _, m := range members {
		if !m.Spectator && int(m.Seat) < seats {
			names[m.Seat] = m.Name
		}
	}
	return names
}

// playOnline is one peer's game loop. It plays on through what would end a demo, and returns who was absent at the end.
// It calls observe once at the start and after each frame.
func playOnline(ctx context.Context, plan demoPlan, bot botPeer, bar *progress, observe func()) ([]peer.ID, error) {
	dropped := []peer.ID{}
	frames := plan.frames()
	defer frames.Stop()
	observe()
	for !bot.Done() {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-frames.C:
		}
		if err := bot.Update(time.Now()); err != nil {
			return nil, err
		}
		for _, n := range bot.Notices() {
			bar.note(n.String())
			switch n.Kind {
			case session.PeerDropped:
				dropped = append(dropped, n.Peer)
			case session.PeerJoined:
				dropped = slices.DeleteFunc(dropped, func(id peer.ID) bool { return id == n.Peer })
			}
		}
		// A bot waits for a person's pause to end, unless every other peer has left meanwhile.
		if bot.Paused() && isAlone(bot) {
			bot.Unpause()
		}
		if bot.Confirmed() > 0 {
			bar.update(int64(bot.Confirmed()), func() string { return liveStatus(bot, plan.mode) })
		}
		observe()
	}
	return dropped, nil
}

func isAlone(bot botPeer) bool {
	return !slices.ContainsFunc(bot.Stats().Peers, func(p session.PeerStats) bool { return !p.Dropped })
}
