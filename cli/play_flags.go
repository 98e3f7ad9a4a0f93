package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

// failoverTimeout is the default of --timeout in a lobby of several nodes. It outlasts the move of a relayed pair to another node.
const failoverTimeout = 15 * time.Second

type playFlags struct {
	demoFlags
	server, identity string
	spectate         bool
	timeout          time.Duration

	// The member.
	lobbies                      []string
	room, name, password, ticket string
	quick                        string
	maxPing                      time.Duration
	localPlayers                 int
	relayOnly                    bool

	// The room that it creates.
	dedicated, public   bool
	region, title       string
	tags                []string
	botSeats, openSeats int

	// given reports whether a flag was on the command line.
	given func(name string) bool
}

// roomFlags are the flags that mean something only in a lobby.
var roomFlags = []string{
	"lobby", "room", "relay-only", "name", "seconds", "players", "units", "password", "ticket", "quick", "max-ping", "local-players",
	"dedicated", "public", "region", "title", "tag", "bot-seats", "open-seats",
}

func (f *playFlags) declare(cmd *cobra.Command, games []Game) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.given = flags.Changed
	flags.StringVar(&f.server, "server", "", "join the server that printed this `ticket`, in place of a lobby")
	flags.StringArrayVar(&f.lobbies, "lobby", nil, "`URL` of the lobby, as ws://HOST:PORT or wss://HOST:PORT; repeat it for several nodes")
	flags.StringVar(&f.room, "room", "", "`code` of the room; without it the lobby makes a room with a new code")
	flags.StringVar(&f.quick, "quick", "", "in place of --room: be matched with others who ask for the same `kind` of match, such as casual")
	flags.DurationVar(&f.maxPing, "max-ping", 0, "with --quick: longest round trip to an opponent")
	flags.StringVar(&f.password, "password", "", "`text` that opens a locked room, or locks a new one")
	flags.StringVar(&f.ticket, "ticket", "", "`text` that proves your account to a lobby that has --auth-hook; a host's ticket goes to --server")
	flags.StringVar(&f.game, "game", "", "`name` of the game to play, by default the first; this tool has "+gameNames(games))
	flags.Var(&f.version, "game-version", versionHelp)
	flags.BoolVar(&f.relayOnly, "relay-only", false, "use the relay even where there is a direct path")
	flags.Var(&f.seconds, "seconds", "length of the match")
	flags.Var(&f.players, "players", "seats in the room, if the game lets you choose (default 2)")
	flags.Var(&f.units, "units", "units in the whole match, if the game has any")
	flags.Var(&f.mode, "mode", "rollback, lockstep, hosted or replica; by default the room's mode, or else the game's")
	flags.BoolVar(&f.dedicated, "dedicated", false, "ask the lobby for a dedicated server, which 'host --lobby' provides")
	flags.StringVar(&f.region, "region", "", "use only the dedicated servers and quick-match opponents of the region with this `name`")
	flags.BoolVar(&f.public, "public", false, "show a new room in the list that 'rooms' prints")
	flags.StringVar(&f.title, "title", "", "with --public: the room's title, as `text`")
	flags.StringArrayVar(&f.tags, "tag", nil, "with --public: a `NAME=VALUE` by which the room can be found; may be repeated")
	flags.IntVar(&f.localPlayers, "local-players", 1, "seats that this process takes, with a bot in each")
	flags.IntVar(&f.botSeats, "bot-seats", 0, "seats of a new room to fill with more bots, which this process runs")
	flags.IntVar(&f.openSeats, "open-seats", 0, "seats of a new room that are left open for latecomers")
	flags.StringVar(&f.name, "name", "bot", "the name that the other players see")
	flags.StringVar(&f.identity, "identity", "", "`file` with the bot's key, made if missing; keep it to get the seat back after a restart")
	flags.BoolVar(&f.spectate, "spectate", false, "watch the match, and take no seat")
	flags.StringVar(&f.out, "out", "", "`folder` for a replay; without it none is kept")
	f.keyframes.declare(cmd)
	flags.DurationVar(&f.timeout, "timeout", session.DefaultTimeout,
		"time after which a silent peer or server is given up; "+failoverTimeout.String()+" with several --lobby")
}

// checkRoom checks the flags of a bot in a lobby against each other.
func (f playFlags) checkRoom() error {
	switch mode := Mode(f.mode); {
	case isHostTicket(f.ticket):
		return usageErrorf("--ticket has the ticket of a hosted match, and is for that of an account; give this one to --server")
	case f.given("quick") && f.quick == "":
		return usageErrorf("--quick is empty; name the kind of match, such as casual")
	case f.dedicated && mode != "" && !mode.hasServer():
		return usageErrorf("--mode %s has no server to be --dedicated; leave one out", mode)
	}
	return cmp.Or(
		checkLobbies(f.lobbies),
		refuseWithout(f.given, "public", "title", "tag"),
		refuseWithout(f.given, "quick", "max-ping"),
		refuseWith(f.given, "quick", "for which the server makes the room", "room", "password", "public", "spectate", "bot-seats", "open-seats"),
		refuseWith(f.given, "spectate", "which takes no seat and creates no room", "local-players", "bot-seats", "open-seats", "public"),
		refuseWith(f.given, "dedicated", "whose players dial the server's own port", "relay-only"),
		positive("timeout", f.timeout),
		positive("local-players", f.localPlayers),
		notNegative("bot-seats", f.botSeats),
		notNegative("open-seats", f.openSeats),
	)
}

// roomMode returns the mode of a room that this bot creates, or "" for the game's own. Only a flag puts a room under a server.
func (f playFlags) roomMode(game Game) Mode {
	own, _, _ := game.demo().choices()
	switch {
	case f.mode != "":
		return Mode(f.mode)
	case f.dedicated:
		return Mode(offerOf(game).Netcode)
	case own.hasServer():
		return Lockstep
	}
	return ""
}

// planPlay checks all that it can before the bot joins, because a player who fails in the room leaves the others waiting.
func (t *tool) planPlay(f playFlags) (demoPlan, error) {
	if err := f.checkRoom(); err != nil {
		return demoPlan{}, err
	}
	games, err := t.pickDemos(f.game, f.version)
	if err != nil {
		return demoPlan{}, err
	}
	game := games[0]
	f.game = game.identity().name // or the choice would follow --players, which only the room's creator need give
	f.mode = modeFlag(f.roomMode(game))
	_, players, _ := game.demo().choices()
	allowsTwo := players.Min <= 2 && players.Max >= 2
	if !f.players.set && allowsTwo {
		f.players = countFlag{2, true}
	}
	plan, err := t.planDemo(f.demoFlags)
	if err != nil {
		return plan, err
	}
	if err := f.checkSeats(plan); err != nil || f.out == "" {
		return plan, err
	}
	if plan.mode == Replica && f.dedicated {
		return plan, usageErrorf("the client of a replicated match has no replay, and the worker's goes to the lobby; leave --out out")
	}
	return plan, checkReplayFolder(f.out, plan.name)
}

func (f playFlags) checkSeats(plan demoPlan) error {
	setAside := f.botSeats + f.openSeats
	switch wanted := f.localPlayers + setAside; {
	case setAside > 0 && wanted > plan.match.Seats:
		return usageErrorf("--local-players, --bot-seats and --open-seats come to %d, and the room has %d seats; raise --players",
			wanted, plan.match.Seats)
	case plan.mode == Replica && f.dedicated && f.localPlayers+f.botSeats > 1:
		return usageErrorf("the client of a replicated match has one seat; leave --local-players and --bot-seats out")
	}
	return nil
}

// lobbyConfig returns how the bot enters its room.
func (f playFlags) lobbyConfig(plan demoPlan) (c lobby.Config, err error) {
	c = lobby.Config{
		Servers: f.lobbies, Room: f.room, Password: f.password, Game: plan.name, Version: plan.version, Name: f.name,
		Spectate: f.spectate, RelayOnly: f.relayOnly,
		Seats: plan.match.Seats, Options: plan.match.Options, Dedicated: f.dedicated, Region: f.region,
		Listing: lobby.Listing{Public: f.public, Title: f.title},
	}
	// A bot that names no netcode can enter a room of any, and then follows it.
	if f.mode != "" || f.dedicated || f.public || f.quick != "" {
		c.Netcode = lobby.Netcode(plan.mode)
	}
	if f.localPlayers > 1 {
		c.LocalPlayers = f.localPlayers
	}
	if f.quick != "" {
		c.Quick = &lobby.Quick{Mode: f.quick, MaxPing: f.maxPing}
	}
	if f.ticket != "" {
		c.Ticket = func(context.Context) (string, error) { return f.ticket, nil }
	}
	c.Listing.Tags, err = parseTags(f.tags)
	if err == nil && f.identity != "" {
		c.Identity, err = quicnet.LoadOrCreateIdentity(f.identity)
	}
	return c, err
}

// roomTimeout returns the session's timeout in a room.
func (f playFlags) roomTimeout() time.Duration {
	if len(f.lobbies) > 1 && !f.given("timeout") {
		return failoverTimeout
	}
	return f.timeout
}
