package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/session"
)

func (t *tool) playCommand() *cobra.Command {
	f := playFlags{demoFlags: demoFlags{seconds: 10, seed: 1}}
	cmd := &cobra.Command{
		Use:   "play",
		Short: "Put a bot into a lobby's room, or into a dedicated server's match",
		Long: `Put a bot into a match, to try a server or to have an opponent.

With --lobby, the bot enters a room of that lobby, which 'serve' runs. The first
player to arrive creates the room and chooses the length and size of the match.
The match starts when the room is full. In the modes hosted and replica the
room's creator is also the server, unless --dedicated asks the lobby for one.

With --server, the bot takes a free seat on a server that 'host' runs.`,
		Example: "  isotick play --lobby ws://" + defaultListen + " --room FRIDAY\n  isotick play --server isotick-host://...",
		Args:    noArguments("server"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.play(cmd.Context(), f) },
	}
	f.declare(cmd, t.demoGames())
	return cmd
}

type playResult struct {
	Game    string             `json:"game"`
	Room    string             `json:"room"`
	Peer    peer.ID            `json:"peer"`
	Server  peer.ID            `json:"server,omitempty"`
	Seats   []kernel.Seat      `json:"seats"`
	Ticks   int64              `json:"ticks"`
	Hash    string             `json:"hash,omitempty"`
	Paths   map[peer.ID]string `json:"paths"`
	Dropped []peer.ID          `json:"dropped"` // those who were absent at the end
	Replay  string             `json:"replay,omitempty"`
	// Replica is for the client of a replicated match, which has no hash.
	Replica *clientResult `json:"replica,omitempty"`
}

// notePaths keeps the last path that was seen to each peer, because a peer that has finished closes its link.
func (r playResult) notePaths(conn *lobby.Connection, bot botPeer) {
	linked := []peer.ID{conn.Server}
	if conn.Server == peer.None || conn.Serves() {
		linked = slices.Concat(conn.Owners, bot.Owners())
	}
	for _, id := range linked {
		if id == r.Peer || id == peer.None {
			continue
		}
		if path := conn.Path(id); path != lobby.NoPath || r.Paths[id] == "" {
			r.Paths[id] = path.String()
		}
	}
}

func (r playResult) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s in room %s, as peer %d: %s, %s\n", r.Game, r.Room, r.Peer, ticksText(r.Ticks), endingText(r.Hash, r.Replica))
	for _, id := range slices.Sorted(maps.Keys(r.Paths)) {
		fmt.Fprintf(&b, "peer %d %s (path: %s)\n", id, r.verdict(id), r.Paths[id])
	}
	if r.Replay != "" {
		fmt.Fprintf(&b, "Replay: %s\n", r.Replay)
	}
	return b.String()
}

func (r playResult) verdict(id peer.ID) string {
	switch {
	case id == r.Server:
		return "was the server"
	case slices.Contains(r.Dropped, id):
		return "was dropped"
	case r.Server != peer.None:
		return "was a client"
	}
	return "agrees"
}

func (t *tool) play(ctx context.Context, f playFlags) error {
	if f.given("server") {
		return t.playOnServer(ctx, f)
	}
	plan, err := t.planPlay(f)
	if err != nil {
		return err
	}
	config, err := f.lobbyConfig(plan)
	if err != nil {
		return err
	}
	notes := newProgress(t.stderr, unknownTotal)
	config.OnProgress = func(p lobby.Progress) {
		if p.Stage == lobby.Searching {
			notes.note("searching for a quick match")
		}
		if p.Need > 0 && (p.Stage != lobby.Waiting || p.Have < p.Need) {
			notes.note(fmt.Sprintf("room %s: %v, %d of %d", p.Room, p.Stage, p.Have, p.Need))
		}
	}
	conn, err := f.enterRoom(ctx, config)
	if errors.Is(err, lobby.ErrVersion) {
		return withVersionAdvice(err, gamesNamed(t.demoGames(), plan.name))
	}
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // the match has its result by then
	res, err := t.playInRoom(ctx, f, plan, conn)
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
