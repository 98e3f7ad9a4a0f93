package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/quicnet"
)

func (t *tool) hostCommand() *cobra.Command {
	var f hostFlags
	cmd := &cobra.Command{
		Use:   "host",
		Short: "Run the dedicated server of a hosted or replicated match",
		Long: `Run the dedicated server of one hosted match, until the match ends or the
server is interrupted. It prints one line, the ticket, which play --server and
a game's client take. The log goes to stderr.

Anyone who can reach the server may take a free seat, unless --token-file or
--keys says otherwise.

A game that has replica rules is replicated: each client gets only what it may
see, and the seed is the server's secret.

With --lobby it is a worker: it serves the matches of the lobby's dedicated
rooms, any number at once, and sends each result and replay back.`,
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
		Ticket: h.ticketText, Game: plan.game.identity().name, Fingerprint: plan.identity.Fingerprint(),
		Listen: h.transport.Addr().String(), HTTP: "http://" + listener.Addr().String(),
	}
	if h.replay != nil {
		where.Replay = h.replay[0].Name()
	}
	log.Info("hosting", "game", where.Game, "peer", plan.self, "listen", where.Listen, "http", where.HTTP, "replay", where.Replay)
	if plan.ticket.Token == "" && plan.allowed == nil && !isLoopback(where.Listen) {
		log.Warn("anyone who can reach this port may take a seat; to prevent that, use --token-file or --keys")
	}
	err = t.print(where)
	if err == nil {
		err = h.run(ctx)
	}
	return errors.Join(err, h.stop(err == nil))
}
