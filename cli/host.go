package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

func (t *tool) hostCommand() *cobra.Command {
	var f hostFlags
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Run the dedicated server of a hosted or replicated match",
		Long: `Run the dedicated server of one match, until the match ends or the server is
interrupted. It prints one line, the ticket, which is all that a player needs
to join: give it to 'play --server' or to your game's client. The log goes to
stderr.

Anyone who can reach the server may take a free seat, unless --token-file or
--keys restricts that.

If the game was given to this tool with WithReplica, each client gets only what
it may see. Otherwise each client gets every input and runs the whole match.

A standby is a second server that follows the match, and takes over if the first
one stops. Name it with --successor on the first, and start it with --standby.

With --lobby the server is a worker: it serves the lobby's dedicated rooms, many
at once, and sends each result and replay to the lobby. A worker serves every
game and version of this tool, unless --game or --game-version limits that.`,
		Example: "  isotick host --seats 2 --wait-for 2\n" +
			"  isotick host --listen :7790 --public-address game.example --identity host.key --token-file token\n" +
			"  isotick host --lobby ws://" + defaultListen + " --worker-secret-file workers.secret",
		Args: noArguments("standby"),
		RunE: func(cmd *cobra.Command, _ []string) error { return t.host(cmd.Context(), &f) },
	}
	f.declare(cmd, t.games)
	return cmd
}

// hostResult says how to reach a host.
type hostResult struct {
	Ticket      string              `json:"ticket"`
	Game        string              `json:"game"`
	Version     string              `json:"version"`
	Listen      string              `json:"listen"`
	HTTP        string              `json:"http"`
	Fingerprint quicnet.Fingerprint `json:"fingerprint"`
	Replay      string              `json:"replay,omitempty"`
}

func (r hostResult) text() string { return r.Ticket + "\n" }

func (t *tool) host(ctx context.Context, f *hostFlags) error {
	level, err := f.parse()
	if err != nil {
		return err
	}
	log := t.newLogger(level)
	if f.given("lobby") {
		return t.work(ctx, f, log)
	}
	plan, err := t.planHost(ctx, f)
	if err != nil {
		return err
	}
	listener, err := f.listenForMonitor()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // the HTTP server may have closed it already
	h, err := t.openHost(plan, log)
	if err != nil {
		return err
	}
	defer serveMonitor(listener, h.monitor, log)()

	where := hostResult{
		Ticket: h.ticketText, Game: plan.game.identity().name, Version: plan.game.identity().version,
		Fingerprint: plan.identity.Fingerprint(), Listen: h.transport.Addr().String(), HTTP: "http://" + listener.Addr().String(),
	}
	if h.replay != nil {
		where.Replay = h.replay[0].Name()
	}
	log.Info("hosting", "game", where.Game, "version", where.Version, "peer", plan.self,
		"listen", where.Listen, "http", where.HTTP, "replay", where.Replay)
	if plan.ticket.Token == "" && plan.allowed == nil && !isLoopback(where.Listen) {
		log.Warn("anyone who can reach this port may take a seat; to prevent that, use --token-file or --keys")
	}
	err = t.print(where)
	if err == nil {
		err = h.run(ctx)
	}
	if plan.standby && errors.Is(err, session.ErrMismatch) {
		err = withVersionAdvice(err, t.versionsOf(where.Game))
	}
	return errors.Join(err, h.stop(err == nil))
}
