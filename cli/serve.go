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
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby/server"
)

// secretVariable holds the outside TURN servers' secret, which a flag would show to every user of the machine.
const secretVariable = "ISOTICK_TURN_SECRET"

type serveFlags struct {
	options              server.Options
	listen, cert, key    string
	public, ports, level string
	allow                []string
	noRelay              bool
	drain                time.Duration
}

func (t *tool) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a lobby with rooms, quick match, STUN and TURN",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return t.serve(cmd.Context(), &f) },
	}
	flags, o, d := cmd.Flags(), &f.options, server.DefaultLimits()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7780", "`address` for WebSocket over TCP, and STUN and TURN over UDP; port 0 picks one")
	flags.StringVar(&f.public, "public-address", "", "`IP` at which players reach the relay, if this machine is behind NAT")
	flags.StringVar(&f.cert, "tls-cert", "", "PEM `file` with the certificate chain, for wss://")
	flags.StringVar(&f.key, "tls-key", "", "PEM `file` with the certificate's key")
	flags.BoolVar(&o.Proxied, "proxied", false, "take client addresses from the X-Forwarded-For of a proxy in front")
	flags.StringVar(&o.Relay.Listen, "relay-listen", "", "UDP `address` for STUN and TURN, if not that of --listen")
	flags.StringVar(&f.ports, "relay-ports", "", "UDP ports for allocations, as `MIN-MAX`")
	flags.StringSliceVar(&f.allow, "relay-allow", nil, "private `network` that the relay may forward to, such as 10.1.0.0/16")
	flags.BoolVar(&f.noRelay, "no-relay", false, "turn off the built-in STUN and TURN")
	flags.StringSliceVar(&o.ICEServers, "ice-server", nil, "outside stun: or turn: `URL`; TURN's shared secret is read from "+secretVariable)
	flags.StringToStringVar(&o.Versions, "game-version", nil, "accept only this version of a game, as `GAME=VERSION`")
	flags.DurationVar(&o.Countdown, "countdown", server.DefaultCountdown, "time from a full and ready room to its start")
	flags.IntVar(&o.Limits.Connections, "max-connections", d.Connections, "most connections")
	flags.IntVar(&o.Limits.PerAddress, "max-per-address", d.PerAddress, "most connections from one address, at once and in a minute")
	flags.IntVar(&o.Limits.Rooms, "max-rooms", d.Rooms, "most rooms")
	flags.IntVar(&o.Limits.Spectators, "max-spectators", d.Spectators, "most spectators in a room")
	flags.IntVar(&o.Limits.Rate, "max-rate", d.Rate, "most messages a second on a connection")
	flags.IntVar(&o.Limits.Allocations, "max-allocations", d.Allocations, "most TURN allocations")
	flags.IntVar(&o.Limits.RelayRate, "max-relay-rate", d.RelayRate, "most bytes a second relayed for one member")
	flags.DurationVar(&o.Limits.Idle, "idle", d.Idle, "time after which an idle room expires")
	flags.DurationVar(&f.drain, "drain", 5*time.Second, "most time that a stop waits for clients and relayed matches")
	flags.StringVar(&f.level, "log-level", "info", "debug, info, warn or error")
	return cmd
}

// parse completes the options from the flags that are text.
func (f *serveFlags) parse() (level slog.Level, err error) {
	o := &f.options
	o.ICESecret, o.Countdown = os.Getenv(secretVariable), cmp.Or(o.Countdown, -1)
	if _, port, err := net.SplitHostPort(f.listen); err != nil || !isPort(port) {
		return 0, usageErrorf("--listen is %q; write HOST:PORT, such as 127.0.0.1:7780", f.listen)
	}
	l := o.Limits
	for flag, value := range map[string]int64{
		"max-connections": int64(l.Connections), "max-per-address": int64(l.PerAddress), "max-rooms": int64(l.Rooms),
		"max-spectators": int64(l.Spectators), "max-rate": int64(l.Rate), "max-allocations": int64(l.Allocations),
		"max-relay-rate": int64(l.RelayRate), "idle": int64(l.Idle),
	} {
		if value <= 0 { // the library would take 0 for its default
			return 0, usageErrorf("--%s must be above 0", flag)
		}
	}
	for _, url := range o.ICEServers {
		if strings.HasPrefix(url, "turn") && o.ICESecret == "" {
			return 0, usageErrorf("--ice-server %s needs credentials; put the secret that it shares in %s", url, secretVariable)
		}
	}
	if level.UnmarshalText([]byte(f.level)) != nil {
		return 0, usageErrorf("--log-level is %q; write debug, info, warn or error", f.level)
	}
	if (f.cert == "") != (f.key == "") {
		return 0, usageErrorf("--tls-cert and --tls-key go together; give both")
	}
	if f.noRelay && (o.Relay.Listen != "" || f.public != "" || f.ports != "" || f.allow != nil) {
		return 0, usageErrorf("--no-relay leaves nothing for the relay's other flags to set; leave one out")
	}
	if f.public != "" {
		if o.Relay.Public, err = netip.ParseAddr(f.public); err != nil {
			return 0, usageErrorf("--public-address is %q; write an IP address without a port", f.public)
		}
	}
	if f.ports != "" {
		low, high, _ := strings.Cut(f.ports, "-")
		if _, err := fmt.Sscanf(f.ports, "%d-%d", &o.Relay.MinPort, &o.Relay.MaxPort); err != nil || !isPort(low) || !isPort(high) {
			return 0, usageErrorf("--relay-ports is %q; write a range such as 50000-59999", f.ports)
		}
	}
	for _, text := range f.allow {
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return 0, usageErrorf("--relay-allow is %q; write a network such as 10.1.0.0/16", text)
		}
		o.Relay.Allow = append(o.Relay.Allow, network)
	}
	return level, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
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
