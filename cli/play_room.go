package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// enterRoom returns once the room's match has started.
func (f playFlags) enterRoom(ctx context.Context, config lobby.Config) (*lobby.Connection, error) {
	kinds := slices.Concat(slices.Repeat([]lobby.SeatKind{lobby.Bot}, f.botSeats), slices.Repeat([]lobby.SeatKind{lobby.Open}, f.openSeats))
	if len(kinds) == 0 {
		return lobby.Join(ctx, config)
	}
	room, err := lobby.Enter(ctx, config)
	if err != nil {
		return nil, err
	}
	var conn *lobby.Connection
	err = setSeatsAside(ctx, room, kinds)
	if err == nil {
		conn, err = room.Wait(ctx)
	}
	if err != nil {
		_ = room.Close() // err is the failure to report
	}
	return conn, err
}

// setSeatsAside gives the room's last seats these kinds, and says that the owner is ready. A player who returns to its running
// match has nothing to set.
func setSeatsAside(ctx context.Context, room *lobby.Room, kinds []lobby.SeatKind) error {
	state := room.State()
	first := state.Seats - len(kinds)
	switch {
	case state.Stage >= lobby.Connecting:
		return nil
	case state.Owner != state.Self || first < 1:
		return fmt.Errorf("room %s was there already, and --bot-seats and --open-seats are for a new one", state.Code)
	}
	for i, kind := range kinds {
		if err := room.SetSeat(ctx, kernel.Seat(first+i), kind); err != nil {
			return err
		}
	}
	return room.SetReady(ctx, true)
}

// roomSetup is what a [Game] needs to put bots into a room's match.
type roomSetup struct {
	plan    demoPlan
	room    *lobby.Connection
	record  io.Writer
	timeout time.Duration
	plays   bool
}

// joinRoom starts a member's session, with a bot in each seat that the room gives it.
func (g GameOf[S, I]) joinRoom(s roomSetup) (botPeer, error) {
	config := session.Config[S, I]{
		Record: s.record, KeyframeInterval: s.plan.keyframes, Timeout: s.timeout, StartTimeout: loadingTimeout(s.timeout), Clock: time.Now,
	}
	lobby.Configure(&config, s.room)
	names := seatNames(s.room)
	switch mode := s.plan.mode; {
	case mode == Replica && !g.replicated():
		return nil, fmt.Errorf("the room plays in replica, and this tool has no replica rules for %s", g.rules.Name)
	case !mode.hasServer():
		return g.joinPeers(config, mode, names, nil)
	case s.room.Serves():
		return g.serveRoom(config, mode, names)
	case mode == Replica:
		return g.joinReplica(config, replica.Options{Server: s.room.Server}, s.plays, rand.Uint64())
	}
	return g.joinServer(config, hosted.Options{Server: s.room.Server, Lockstep: !s.plan.predicts}, s.plays, names, nil)
}

// serveRoom starts the server of a room on its owner's machine, who plays too.
func (g GameOf[S, I]) serveRoom(config session.Config[S, I], mode Mode, names []string) (botPeer, error) {
	var s *session.Session[S, I]
	g.seatBot(&config, func() *S { return s.State() }, func() uint64 { return config.Match.Seed })
	config.MaxInput, config.Budget = defaultHostMaxInput, defaultHostBudget
	var err error
	if mode == Replica {
		s, err = replica.Serve(g.rules, *g.replication, config, replica.ServerOptions{Seed: secretSeed()})
	} else {
		s, err = hosted.Serve(g.rules, config, hosted.ServerOptions{})
	}
	if err != nil {
		return nil, err
	}
	return g.newBotSession(s, names)
}

// seatNames returns, by seat, the names of the players who began a room's match and of the latecomers who are there now.
func seatNames(room *lobby.Connection) []string {
	names := make([]string, room.Match.Seats)
	for _, lineup := range [][]lobby.Seat{room.Lineup, room.Room.State().Lineup} {
		for i, seat := range lineup[:min(len(lineup), len(names))] {
			switch {
			case seat.Holder != peer.None:
				names[i] = seat.Name
			case seat.Kind == lobby.Bot:
				names[i] = fmt.Sprint("bot ", i)
			}
		}
	}
	return names
}

func (t *tool) playInRoom(ctx context.Context, f playFlags, plan demoPlan, conn *lobby.Connection) (res playResult, err error) {
	bar := newProgress(t.stderr, plan.ticksIn(conn.Match))
	defer bar.clear()
	state := conn.Room.State()
	if state.Netcode != "" {
		plan.mode = Mode(state.Netcode)
	}
	if plan.mode.hasServer() && conn.Server == peer.None {
		return res, fmt.Errorf("room %s has no server; leave --mode and --dedicated out, or use another code", state.Code)
	}
	res = playResult{Game: plan.name, Room: state.Code, Peer: conn.Transport.Self(), Server: conn.Server, Paths: map[peer.ID]string{}}
	setup := roomSetup{plan: plan, room: conn, timeout: f.roomTimeout(), plays: !f.spectate}

	var files replayFiles
	switch {
	case f.out == "":
	case plan.mode == Replica && !conn.Serves():
		bar.note("the client of a replicated match has no replay, so none is kept")
	default:
		files, err = createReplays(f.out, plan.name, res.Peer)
		if err != nil {
			return res, err
		}
		setup.record, res.Replay = files[0], files[0].Name()
	}
	bot, err := plan.game.joinRoom(setup)
	if err != nil {
		files.discard()
		return res, err
	}
	res.Dropped, err = playOnline(ctx, plan, bot, bar, func() { res.notePaths(conn, bot) })
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, conn.Room.State().Err) // The room knows of a kick, or of the server's failure.
	}
	res.Seats = append([]kernel.Seat{}, bot.LocalSeats()...)
	res.Ticks = int64(bot.Confirmed())
	res.Hash, res.Replica = endingOf(res.Peer, bot)
	return res, errors.Join(err, bot.Close(), files.close())
}
