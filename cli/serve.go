package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby/server"
)

func (t *tool) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a lobby with rooms, quick match, STUN and TURN",
		Long: `Run a lobby, in which players find each other through rooms or quick match.
It includes STUN, with which they connect directly through NAT, and a TURN relay
for those who cannot. It prints its URL, and runs until it is interrupted.

The lobby runs no matches. For dedicated rooms, give it --worker-secret-file and
start workers with 'host --lobby'.`,
		Example: "  isotick serve\n  isotick serve --listen :7780 --tls-cert chain.pem --tls-key key.pem",
		Args:    noStrayURL,
		RunE:    func(cmd *cobra.Command, _ []string) error { return t.serve(cmd.Context(), &f) },
	}
	f.declare(cmd)
	return cmd
}

// noStrayURL is cobra.NoArgs that does not quote a URL of NATS, which may hold a password.
func noStrayURL(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && strings.Contains(args[0], "@") {
		return usageErrorf("serve takes only flags; the addresses of NATS go after --nats, with commas and no spaces between")
	}
	return cobra.NoArgs(cmd, args)
}

// checkOptions lets the library judge the options with no socket, which tells a wrong flag from a failure to start.
func checkOptions(options server.Options) error {
	options.Relay.Listen, options.NATS.URL = "", ""
	trial, err := server.New(options)
	if err != nil {
		return exitError{err, exitUsage}
	}
	return trial.Close()
}

// open starts the lobby and its relay, on one port number unless the relay has an address of its own.
func (f *serveFlags) open() (net.Listener, *server.Server, error) {
	for try := 0; ; try++ {
		listener, err := net.Listen("tcp", f.listen)
		if err != nil {
			return nil, nil, fmt.Errorf("%w; choose another address with --listen", err)
		}
		options := f.options
		if !f.noRelay {
			options.Relay.Listen = cmp.Or(options.Relay.Listen, listener.Addr().String())
		}
		if err := checkProxiedRelay(options, listener.Addr()); err != nil {
			_ = listener.Close()
			return nil, nil, err
		}
		lobby, err := server.New(options)
		if err == nil {
			return listener, lobby, nil
		}
		_ = listener.Close()
		socket, isSocket := errors.AsType[*net.OpError](err)
		relayFailed := isSocket && socket.Op == "listen"
		switch {
		case !relayFailed && f.natsHosts != nil:
			return nil, nil, fmt.Errorf("cannot join the other nodes through %s: %w", strings.Join(f.natsHosts, ", "), err)
		case !isSocket:
			return nil, nil, exitError{err, exitUsage}
		}
		// The port that the system picked for TCP may be taken for UDP.
		if !strings.HasSuffix(f.listen, ":0") || try == 10 {
			return nil, nil, fmt.Errorf("%w; choose another address with --relay-listen", err)
		}
	}
}

// checkProxiedRelay refuses to hand the players behind a proxy a loopback address for STUN and TURN.
func checkProxiedRelay(options server.Options, lobby net.Addr) error {
	if !options.Proxied || options.Relay.Listen == "" {
		return nil
	}
	public := options.Relay.Public
	followsLobby := isWildcard(options.Relay.Listen) && !public.IsValid() && isLoopback(lobby.String())
	if isLoopback(options.Relay.Listen) || public.IsLoopback() || followsLobby {
		return usageErrorf("with --proxied, players would be sent to a loopback address for STUN and TURN, which no proxy carries; " +
			"add --relay-listen :7780 and this machine's --public-address, or --no-relay")
	}
	return nil
}

func isLoopback(hostPort string) bool {
	addr, err := net.ResolveUDPAddr("udp", hostPort)
	return err == nil && addr.IP.IsLoopback()
}

func isWildcard(hostPort string) bool {
	host, _, err := net.SplitHostPort(hostPort)
	return err == nil && (host == "" || net.ParseIP(host).IsUnspecified())
}

// serveResult says where the server listens.
type serveResult struct {
	URL   string `json:"url"`
	Relay string `json:"relay,omitempty"`
}

func (r serveResult) text() string {
	if r.Relay == "" {
		return "listening on " + r.URL + "\n"
	}
	return "listening on " + r.URL + "\nSTUN and TURN on UDP " + r.Relay + "\n"
}

func (t *tool) serve(ctx context.Context, f *serveFlags) error {
	level, err := f.parse()
	if err != nil {
		return err
	}
	log := t.newLogger(level)
	if err := checkOptions(f.options); err != nil {
		return err
	}
	if err := f.connectServices(ctx, log); err != nil {
		return err
	}
	f.options.Logger = log

	scheme := "ws://"
	var secure *tls.Config
	if f.cert != "" {
		certificate, err := loadCertificate(f.cert, f.key)
		if err != nil {
			return fmt.Errorf("certificate %s with key %s: %w", f.cert, f.key, err)
		}
		scheme = "wss://"
		secure = &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	listener, lobby, err := f.open()
	if err != nil {
		return err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	if f.natsHosts != nil {
		log.Info("joined the other nodes", "nats", strings.Join(f.natsHosts, ","), "name", f.options.NATS.Name)
	}
	web := newWebServer(lobby, log)
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()

	where := serveResult{URL: scheme + listener.Addr().String()}
	if relay := lobby.RelayAddr(); relay.IsValid() {
		where.Relay = relay.String()
		if ip := relay.Addr(); f.public == "" && (ip.IsUnspecified() || ip.IsPrivate()) {
			log.Warn("players are sent to this machine's own address for STUN and TURN; behind NAT or a proxy, set --public-address")
		}
	}
	err = t.print(where)
	if err == nil {
		select {
		case err = <-failed:
		case <-ctx.Done():
		}
	}

	// HTTP stays up meanwhile, so that /healthz can say that the server is stopping.
	log.Info("stopping", "drain", f.drain)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), f.drain)
	defer cancel()
	return errors.Join(err, lobby.Shutdown(drain), web.Close())
}
