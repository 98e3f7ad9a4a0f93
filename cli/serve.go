package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby/server"
)

func (t *tool) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a lobby with rooms, quick match, STUN and TURN",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return t.serve(cmd.Context(), &f) },
	}
	f.declare(cmd)
	return cmd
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
		lobby, err := server.New(options)
		if err == nil {
			return listener, lobby, nil
		}
		_ = listener.Close()
		if _, network := errors.AsType[*net.OpError](err); !network {
			return nil, nil, exitError{err, exitUsage}
		}
		// The port that the system picked for TCP may be taken for UDP.
		if !strings.HasSuffix(f.listen, ":0") || try == 10 {
			return nil, nil, fmt.Errorf("%w; choose another address with --relay-listen", err)
		}
	}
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
	var handler slog.Handler = slog.NewTextHandler(t.stderr, &slog.HandlerOptions{Level: level})
	if t.json {
		handler = slog.NewJSONHandler(t.stderr, &slog.HandlerOptions{Level: level})
	}
	log := slog.New(handler)
	f.options.Logger = log

	scheme, secure := "ws://", (*tls.Config)(nil)
	if f.cert != "" {
		certificate, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return fmt.Errorf("certificate %s with key %s: %w", f.cert, f.key, err)
		}
		scheme, secure = "wss://", &tls.Config{Certificates: []tls.Certificate{certificate}}
	}
	listener, lobby, err := f.open()
	if err != nil {
		return err
	}
	if secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	web := &http.Server{
		Handler: lobby, ErrorLog: slog.NewLogLogger(handler, slog.LevelDebug), MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, // an upgrade lifts both
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()

	where := serveResult{URL: scheme + listener.Addr().String()}
	if relay := lobby.RelayAddr(); relay.IsValid() {
		where.Relay = relay.String()
		if ip := relay.Addr(); f.public == "" && (ip.IsUnspecified() || ip.IsPrivate()) {
			log.Warn("players are sent to this machine's own address for STUN and TURN; behind NAT or a proxy, set --public-address")
		}
	}
	if err = t.print(where); err == nil {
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
