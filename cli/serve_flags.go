package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/lobby/server"
)

const defaultListen = "127.0.0.1:7780"

// secretVariable holds the outside TURN servers' secret, which a flag would show to every user of the machine.
const secretVariable = "ISOTICK_TURN_SECRET"

type serveFlags struct {
	options              server.Options
	listen, cert, key    string
	public, ports, level string
	allow                []string
	noRelay              bool
	drain                time.Duration
	services             serviceFlags
	natsHosts            []string // what may be shown of --nats
	// given reports whether a flag was on the command line.
	given func(name string) bool
}

func (f *serveFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	o := &f.options
	d := server.DefaultLimits()
	f.given = flags.Changed
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", defaultListen, "`address` for WebSocket over TCP, and STUN and TURN over UDP; port 0 picks one")
	flags.StringVar(&f.public, "public-address", "", "`IP` at which players reach the relay, if this machine is behind NAT")
	flags.StringVar(&f.cert, "tls-cert", "", "PEM `file` with the certificate chain, for wss://")
	flags.StringVar(&f.key, "tls-key", "", "PEM `file` with the certificate's key")
	flags.BoolVar(&o.Proxied, "proxied", false, "take client addresses from the X-Forwarded-For of a proxy in front")
	flags.StringVar(&o.Relay.Listen, "relay-listen", "", "UDP `address` for STUN and TURN, if not that of --listen")
	flags.StringVar(&f.ports, "relay-ports", "", "UDP ports for the TURN relay, as `MIN-MAX`")
	flags.StringSliceVar(&f.allow, "relay-allow", nil, "private `network` that the relay may forward to, such as 10.1.0.0/16")
	flags.BoolVar(&f.noRelay, "no-relay", false, "turn off the built-in STUN and TURN")
	flags.BoolVar(&o.NoWebSocketRelay, "no-websocket-relay", false, "turn off the WebSocket relay, which is how players without UDP connect")
	flags.StringSliceVar(&o.AllowOrigins, "allow-origin", nil, "let in web pages from this `origin`, such as https://example.org; repeat it for more")
	flags.StringSliceVar(&o.ICEServers, "ice-server", nil, "stun: or turn: `URL` of another server for the players; TURN's shared secret is read from "+secretVariable)
	flags.StringToStringVar(&o.Versions, "game-version", nil, "accept only this version of a game, as `GAME=VERSION`")
	flags.DurationVar(&o.Countdown, "countdown", server.DefaultCountdown, "time from a full and ready room to its start")
	f.services.declare(cmd)
	f.declareNATS(cmd)
	flags.IntVar(&o.Limits.Connections, "max-connections", d.Connections, "most connections")
	flags.IntVar(&o.Limits.PerAddress, "max-per-address", d.PerAddress, "most open connections from one address, and most new ones from it in a minute")
	flags.IntVar(&o.Limits.Rooms, "max-rooms", d.Rooms, "most rooms")
	flags.IntVar(&o.Limits.Spectators, "max-spectators", d.Spectators, "most spectators in a room")
	flags.IntVar(&o.Limits.Rate, "max-rate", d.Rate, "most messages a second on a connection")
	flags.IntVar(&o.Limits.Allocations, "max-allocations", d.Allocations, "most TURN allocations, which are the relay ports that players hold")
	flags.IntVar(&o.Limits.AllocationsPerAddress, "max-allocations-per-address", 0,
		"most TURN allocations of one address (default an eighth of all, and at least 64)")
	flags.IntVar(&o.Limits.RelayRate, "max-relay-rate", d.RelayRate, "most bytes a second relayed for one member")
	flags.DurationVar(&o.Limits.Idle, "idle", d.Idle, "time after which an idle room expires")
	flags.DurationVar(&f.drain, "drain", 5*time.Second, "how long to wait for clients and relayed matches when the lobby is stopped")
	flags.StringVar(&f.level, "log-level", "info", "debug, info, warn or error")
}

// parse completes the options from the flags that are text.
func (f *serveFlags) parse() (level slog.Level, err error) {
	o := &f.options
	o.ICESecret = os.Getenv(secretVariable)
	o.Countdown = cmp.Or(o.Countdown, -1) // to the library, 0 means the default and a negative time means none
	if _, port, err := net.SplitHostPort(f.listen); err != nil || !isPort(port) {
		return 0, usageErrorf("--listen is %q; write HOST:PORT, such as %s", f.listen, defaultListen)
	}
	for _, url := range o.ICEServers {
		if strings.HasPrefix(url, "turn") && o.ICESecret == "" {
			return 0, usageErrorf("--ice-server %s needs credentials; put the secret that it shares in %s", url, secretVariable)
		}
	}
	level, err = parseLevel(f.level)
	if err != nil {
		return 0, err
	}
	if (f.cert == "") != (f.key == "") {
		return 0, usageErrorf("--tls-cert and --tls-key go together; give both")
	}
	return level, cmp.Or(checkLimits(o.Limits), f.parseRelay(), f.parseNATS())
}

func checkLimits(l server.Limits) error {
	if l.AllocationsPerAddress < 0 {
		return usageErrorf("--max-allocations-per-address must be above 0, or 0 for the default")
	}
	return cmp.Or(
		positive("max-connections", l.Connections),
		positive("max-per-address", l.PerAddress),
		positive("max-rooms", l.Rooms),
		positive("max-spectators", l.Spectators),
		positive("max-rate", l.Rate),
		positive("max-allocations", l.Allocations),
		positive("max-relay-rate", l.RelayRate),
		positive("idle", l.Idle),
	)
}

// positive refuses 0 too, which the library would take for its default.
func positive[N int | time.Duration](flag string, value N) error {
	if value <= 0 {
		return usageErrorf("--%s must be above 0", flag)
	}
	return nil
}

func (f *serveFlags) parseRelay() (err error) {
	relay := &f.options.Relay
	hasRelayFlags := relay.Listen != "" || f.public != "" || f.ports != "" || f.allow != nil
	if f.noRelay && hasRelayFlags {
		return usageErrorf("--no-relay leaves nothing for the relay's other flags to set; leave one out")
	}
	if f.public != "" {
		relay.Public, err = netip.ParseAddr(f.public)
		if err != nil {
			return usageErrorf("--public-address is %q; write an IP address without a port", f.public)
		}
	}
	if f.ports != "" {
		relay.MinPort, relay.MaxPort, err = parsePorts("relay-ports", f.ports)
		if err != nil {
			return err
		}
	}
	for _, text := range f.allow {
		network, err := netip.ParsePrefix(text)
		if err != nil {
			return usageErrorf("--relay-allow is %q; write a network such as 10.1.0.0/16", text)
		}
		relay.Allow = append(relay.Allow, network)
	}
	return nil
}

func parsePorts(flag, text string) (first, last uint16, err error) {
	low, high, _ := strings.Cut(text, "-")
	_, err = fmt.Sscanf(text, "%d-%d", &first, &last)
	if err != nil || !isPort(low) || !isPort(high) || first > last || first == 0 && last != 0 {
		return 0, 0, usageErrorf("--%s is %q; write a range such as 50000-59999, lowest first", flag, text)
	}
	return first, last, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}
