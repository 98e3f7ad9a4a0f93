package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

const (
	defaultHostListen = "127.0.0.1:7790"

	// Every client gets every input, so a stranger's inputs are kept far below what a session allows by default.
	defaultHostMaxInput = 4 << 10
	defaultHostBudget   = 4 << 10
)

type hostFlags struct {
	// The match. Of demoFlags, it uses game, version, seed, seconds, players, units, out and keyframes.
	demoFlags
	games                []string // a worker serves them all, and the server of one match the last
	options, optionsFile string
	resume, save         string
	saveEvery            time.Duration
	force                bool

	// The network.
	listen, public, http, identity string
	successors                     []string
	standby                        string
	maxConnections, maxPerAddress  int

	// The players.
	tokenFile, keysFile            string
	waitFor, spectators            int
	timeout, releaseAfter, maxLag  time.Duration
	maxInput, budget, commandBytes int

	worker workerFlags
	level  string
	// given reports whether a flag was on the command line.
	given func(name string) bool
}

func (f *hostFlags) declare(cmd *cobra.Command, games []Game) {
	flags := cmd.Flags()
	f.given = flags.Changed
	flags.SortFlags = false
	flags.StringArrayVar(&f.games, "game", nil,
		"`name` of the game, by default the first; may be repeated for a worker; this tool has "+gameNames(games))
	flags.Var(&f.version, "game-version", versionHelp)
	flags.Var(&f.players, "seats", "seats in the match, and so the most players (default as in the demo, or 2)")
	flags.Var((*seedFlag)(&f.seed), "seed", "seed of the match (default a random one); a replicated game draws a secret one")
	flags.StringVar(&f.options, "options", "", "`text` for the game's Match.Options")
	flags.StringVar(&f.optionsFile, "options-file", "", "`file` whose bytes are the game's Match.Options")
	flags.Var(&f.seconds, "seconds", "for a game with a demo, in place of --options: the length of the match")
	flags.Var(&f.units, "units", "for a game with a demo, in place of --options: the units in the whole match")
	flags.IntVar(&f.waitFor, "wait-for", 1, "start the match once this many players have loaded it")

	flags.StringVar(&f.listen, "listen", defaultHostListen, "UDP `address` for the players; port 0 picks one")
	flags.StringVar(&f.public, "public-address", "", "the `HOST[:PORT]` that players dial, if it differs from --listen or --bind, as behind NAT")
	flags.StringVar(&f.http, "http", "", "TCP `address` for /healthz and /metrics (default 127.0.0.1 and the port of --listen)")
	flags.StringVar(&f.identity, "identity", "", "`file` with the server's key, made if missing; keep it so that the ticket stays valid after a restart")
	flags.StringVar(&f.tokenFile, "token-file", "", "put the secret in this `file` into the ticket, and admit only players who have it; made if missing")
	flags.StringVar(&f.keysFile, "keys", "", "admit only the keys whose fingerprints are in this `file`, one to a line")
	flags.IntVar(&f.spectators, "spectators", session.DefaultMaxSpectators, "most spectators; a replicated game has none unless this is given")
	flags.IntVar(&f.maxConnections, "max-connections", 2048, "most clients that are connected, including those that are not in the match")
	flags.IntVar(&f.maxPerAddress, "max-per-address", 64, "most connected clients from one address, except loopback")
	flags.DurationVar(&f.timeout, "timeout", session.DefaultTimeout, "time after which a silent peer is dropped")
	flags.DurationVar(&f.releaseAfter, "release-after", time.Minute, "time after which an absent player's seat is freed; with 0 it never is")
	flags.IntVar(&f.maxInput, "max-input", defaultHostMaxInput, "most bytes in one input")
	flags.IntVar(&f.budget, "budget", defaultHostBudget, "most bytes a second in one seat's inputs")
	flags.IntVar(&f.commandBytes, "command-bytes", hosted.DefaultCommandBytes, "most bytes of commands in one tick, for all seats together")
	flags.DurationVar(&f.maxLag, "max-lag", 0, "for a replicated game: most lag that lag compensation makes up for (default 31 ticks)")

	flags.StringVar(&f.out, "out", "", "`folder` for a replay; without it none is kept")
	f.keyframes.declare(cmd)
	flags.StringVar(&f.resume, "resume", "", "continue the match that is saved in this `file`, with the game and version that saved it")
	flags.StringVar(&f.save, "save", "", "`file` to save the match in when the server stops")
	flags.DurationVar(&f.saveEvery, "save-every", 0, "with --save: also save at this interval during play")
	flags.BoolVar(&f.force, "force", false, "let --save overwrite a file other than that of --resume")
	flags.StringArrayVar(&f.successors, "successor", nil, "let the standby at `FINGERPRINT@HOST:PORT` take over; the key command prints its fingerprint; may be repeated")
	flags.StringVar(&f.standby, "standby", "", "be a standby for the server that printed this `ticket`; needs --identity")
	f.worker.declare(cmd)
	flags.StringVar(&f.level, "log-level", "info", "debug, info, warn or error")
}

// noArguments refuses arguments without quoting them, because a stray one is probably a ticket, which may hold a token.
func noArguments(ticketFlag string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usageErrorf("%s takes only flags; a ticket goes after --%s, in quotes if it has line breaks", cmd.Name(), ticketFlag)
		}
		return nil
	}
}

// refuseWith returns an error if any of the others is given along with a flag.
func refuseWith(given func(string) bool, flag, why string, others ...string) error {
	if i := slices.IndexFunc(others, given); i >= 0 && given(flag) {
		return usageErrorf("--%s does not go with --%s, %s; leave one out", others[i], flag, why)
	}
	return nil
}

// refuseWithout returns an error if any of the others is given without the flag that they belong to.
func refuseWithout(given func(string) bool, flag string, others ...string) error {
	if i := slices.IndexFunc(others, given); i >= 0 && !given(flag) {
		return usageErrorf("--%s goes with --%s; add that, or leave it out", others[i], flag)
	}
	return nil
}

// parse checks the flags against each other, and fills in the defaults that depend on others.
func (f *hostFlags) parse() (level slog.Level, err error) {
	if err := f.checkRole(); err != nil {
		return 0, err
	}
	if len(f.games) > 0 {
		f.game = f.games[len(f.games)-1]
	}
	if !f.given("seed") {
		f.seed = rand.Uint64()
	}
	_, port, err := net.SplitHostPort(f.listen)
	if err != nil || !isPort(port) {
		return 0, usageErrorf("--listen is %q; write HOST:PORT, such as %s", f.listen, defaultHostListen)
	}
	if _, port, err := net.SplitHostPort(f.http); f.http != "" && (err != nil || !isPort(port)) {
		return 0, usageErrorf("--http is %q; write HOST:PORT, such as %s", f.http, defaultHostListen)
	}
	if isWildcard(f.listen) && f.public == "" && !f.given("standby") {
		return 0, usageErrorf("--listen %s is every interface, and the ticket needs one address; add --public-address", f.listen)
	}
	if f.saveEvery != 0 && f.save == "" {
		return 0, usageErrorf("--save-every needs a file; add --save")
	}
	level, err = parseLevel(f.level)
	return level, cmp.Or(err, f.checkConflicts(), f.checkLimits())
}

func (f *hostFlags) checkConflicts() error {
	match := []string{"seats", "seed", "options", "options-file", "seconds", "units"}
	servers := []string{"resume", "wait-for", "public-address", "token-file", "successor", "max-input", "budget", "command-bytes"}
	return cmp.Or(
		refuseWith(f.given, "standby", "whose match and ticket come from the server", slices.Concat(match, servers)...),
		refuseWith(f.given, "resume", "whose file holds the match's settings", match...),
		refuseWith(f.given, "options", "which gives all the options", "options-file", "seconds", "units"),
		refuseWith(f.given, "options-file", "which gives all the options", "seconds", "units"),
	)
}

func (f *hostFlags) checkLimits() error {
	return cmp.Or(
		positive("max-connections", f.maxConnections),
		positive("max-per-address", f.maxPerAddress),
		positive("timeout", f.timeout),
		positive("max-input", f.maxInput),
		positive("budget", f.budget),
		positive("command-bytes", f.commandBytes),
		notNegative("wait-for", f.waitFor),
		notNegative("spectators", f.spectators),
		notNegative("release-after", f.releaseAfter),
		notNegative("max-lag", f.maxLag),
		notNegative("save-every", f.saveEvery),
	)
}

func notNegative[N int | time.Duration](flag string, value N) error {
	if value < 0 {
		return usageErrorf("--%s must be 0 or more", flag)
	}
	return nil
}

// listenForMonitor opens the port of health and metrics. They are for the operator, so they stay on loopback by default.
func (f *hostFlags) listenForMonitor() (net.Listener, error) {
	_, port, _ := net.SplitHostPort(f.listen)
	listener, err := net.Listen("tcp", cmp.Or(f.http, net.JoinHostPort("127.0.0.1", port)))
	if err == nil {
		return listener, nil
	}
	remedy := "choose another address with --http"
	if !f.given("lobby") {
		remedy += ", or another port with --listen"
	}
	return nil, fmt.Errorf("cannot serve health and metrics: %w; %s", err, remedy)
}

// publicAddress returns the address for the ticket of a server that listens on bound.
func (f *hostFlags) publicAddress(bound net.Addr) string {
	if f.public == "" {
		return bound.String()
	}
	if _, _, err := net.SplitHostPort(f.public); err == nil {
		return f.public
	}
	_, port, _ := net.SplitHostPort(bound.String())
	return net.JoinHostPort(strings.Trim(f.public, "[]"), port)
}

// parseSuccessors numbers the successors after the first server.
func (f *hostFlags) parseSuccessors() ([]quicnet.Server, error) {
	var successors []quicnet.Server
	for i, text := range f.successors {
		key, address, found := strings.Cut(strings.TrimSpace(text), "@")
		fingerprint, err := quicnet.ParseFingerprint(key)
		if !found || err != nil {
			return nil, usageErrorf("--successor number %d is not FINGERPRINT@HOST:PORT; the key command prints a standby's fingerprint", i+1)
		}
		successors = append(successors, quicnet.Server{ID: firstServer + peer.ID(i+1), Fingerprint: fingerprint, Address: address})
	}
	return successors, nil
}
