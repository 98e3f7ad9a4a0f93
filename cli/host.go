package cli

import (
	"context"
	"errors"
	"fmt"
	"net"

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
see, and the seed is the server's secret.`,
		Example: "  isotick host --seats 2 --wait-for 2\n" +
			"  isotick host --listen :7790 --public-address game.example --identity host.key --token-file token",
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
	plan, err := t.planHost(ctx, f)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", f.httpAddress())
	if err != nil {
		return fmt.Errorf("cannot serve health and metrics: %w; choose another address with --http, or another port with --listen", err)
	}
	defer func() { _ = listener.Close() }() // the HTTP server may have closed it already
	log := t.newLogger(level)
	h, err := t.openHost(plan, log)
	if err != nil {
		return err
	}
	web := newWebServer(h.monitor, log)
	defer func() { _ = web.Close() }()      // the match has its result by then
	go func() { _ = web.Serve(listener) }() // a monitor sees for itself if this ends early, and the match should go on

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
