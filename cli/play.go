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
}

func (t *tool) playCommand() *cobra.Command {
	f := playFlags{demoFlags: demoFlags{seconds: 10, seed: 1}}
	cmd := &cobra.Command{
		Use:   "play",
		Short: "Play a bot in a room of a lobby server",
		Long: `Play a bot in a room. The first to arrive creates the room and chooses the
length and size of the match, which starts when the room is full.`,
		Example: "  isotick play --lobby ws://" + defaultListen + " --room FRIDAY",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.play(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.lobby, "lobby", "", "`URL` of the server, as ws://HOST:PORT or wss://HOST:PORT")
	flags.StringVar(&f.room, "room", "", "`code` of the room; without it the server makes one")
	flags.StringVar(&f.game, "game", "", "`name` of the game to play, by default the first; this tool has "+gameNames(t.demoGames()))
	flags.BoolVar(&f.relayOnly, "relay-only", false, "use the relay even where there is a direct path")
	flags.Var(&f.seconds, "seconds", "length of the match")
	flags.Var(&f.players, "players", "seats in the room, if the game lets you choose (default 2)")
	flags.Var(&f.units, "units", "units in the whole match, if the game has any")
	flags.Var(&f.mode, "mode", "rollback or lockstep, the same for all; by default the game's own")
	flags.StringVar(&f.name, "name", "bot", "shown to the other players")
	flags.StringVar(&f.identity, "identity", "", "key `file`, made if need be; with the same one a restarted player gets its seat back")
	flags.BoolVar(&f.spectate, "spectate", false, "watch a match instead")
	flags.StringVar(&f.out, "out", "", "`folder` for a replay; without it none is kept")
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

// notePaths keeps the last path that was seen to each peer, since one that is done takes its own away.
func (r playResult) notePaths(conn *lobby.Connection) {
	for _, id := range conn.Owners {
		if path := conn.Path(id); id != r.Peer && (path != lobby.NoPath || r.Paths[id] == "") {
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
	game, err := t.pickDemo(f.game)
	if err != nil {
		return demoPlan{}, lobby.Config{}, err
	}
	if _, players, _ := game.demo().choices(); !f.players.set && players.Min <= 2 && players.Max >= 2 {
		f.players = countFlag{2, true}
	}
	plan, err := t.planDemo(f.demoFlags)
	c := lobby.Config{
		Server: f.lobby, Room: f.room, Game: plan.name, Version: plan.version, Name: f.name,
		Seats: plan.match.Seats, Options: plan.match.Options, Spectate: f.spectate, RelayOnly: f.relayOnly,
	}
	if err == nil && f.out != "" { // now, because a player who fails in the room leaves the others waiting
		err = checkReplayFolder(f.out, plan.name)
	}
	if err == nil && f.identity != "" {
		c.Identity, err = quicnet.LoadOrCreateIdentity(f.identity)
	}
	return plan, c, err
}

func (t *tool) play(ctx context.Context, f playFlags) error {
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
	plan.match, plan.matchID, plan.owners, plan.late = conn.Match, conn.MatchID, conn.Owners, conn.Late
	res := playResult{Game: plan.name, Room: conn.Room.State().Code, Peer: conn.Transport.Self(), Paths: map[peer.ID]string{}}

	var files replayFiles
	var record io.Writer
	var err error
	if out != "" {
		if files, err = createReplays(out, plan.name, res.Peer); err != nil {
			return res, err
		}
		record, res.Replay = files[0], files[0].Name()
	}
	bot, err := plan.game.join(plan, conn.Transport, record)
	if err != nil {
		files.discard()
		return res, err
	}
	res.Dropped, err = playOnline(ctx, plan, bot, bar, func() { res.notePaths(conn) })
	res.Ticks, res.Hash = int64(bot.Confirmed()), hashText(bot.Hash())
	return res, errors.Join(err, bot.Close(), files.close())
}

// playOnline is one peer's game loop. It plays on through what would end a demo, and returns who was absent at the end.
func playOnline(ctx context.Context, plan demoPlan, bot botPeer, bar *progress, each func()) ([]peer.ID, error) {
	dropped, frames := []peer.ID{}, plan.frames()
	defer frames.Stop()
	for each(); !bot.Done(); each() {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-frames.C:
		}
		if err := bot.Update(time.Now()); err != nil {
			return nil, err
		}
		for _, n := range bot.Notices() {
			switch bar.note(n.String()); n.Kind {
			case session.PeerDropped:
				dropped = append(dropped, n.Peer)
			case session.PeerJoined:
				dropped = slices.DeleteFunc(dropped, func(id peer.ID) bool { return id == n.Peer })
			}
		}
		// A bot waits out a person's pause, unless all the others have left in it.
		if bot.Paused() && !slices.ContainsFunc(bot.Stats().Peers, func(p session.PeerStats) bool { return !p.Dropped }) {
			bot.Unpause()
		}
		if bot.Confirmed() > 0 {
			bar.update(int64(bot.Confirmed()), func() string { return liveStatus(bot, plan.mode) })
		}
	}
	return dropped, nil
}
