package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"time"

	"github.com/pion/stun/v4"
)

// Options configures a server. The zero value is a lobby with the default limits and the WebSocket relay, and no STUN or TURN.
type Options struct {
	// Relay configures the built-in STUN and TURN server.
	Relay Relay
	// NoWebSocketRelay turns off the last resort of members who have no other path: packets through their lobby connections.
	NoWebSocketRelay bool
	// AllowOrigins lists the web pages that may connect, besides those that the lobby's own host and port serve. An origin is written
	// as "https://example.org" or "http://localhost:8080". "https://*.example.org" stands for its subdomains, and "*" for every page.
	AllowOrigins []string
	// ICEServers are outside servers for the members to use, such as "stun:host:3478" and "turn:host:3478".
	ICEServers []string
	// ICESecret is shared with the outside TURN servers. In coturn it is static-auth-secret.
	ICESecret string
	// CredentialTTL is for how long TURN credentials can open an allocation. 0 means 10 minutes.
	CredentialTTL time.Duration
	// Countdown runs from when a room is full and ready to its start. 0 means 3 seconds, negative none.
	Countdown time.Duration
	// Versions optionally gives, by game, the only version that may join.
	Versions map[string]string
	// RatingRange is how far apart ratings may be in a quick match at first. 0 means 100.
	RatingRange int
	// RatingGrowth is how much that range widens with each second of waiting. 0 means 20.
	RatingGrowth int
	// Proxied takes a client's address from the last entry of X-Forwarded-For. Set it only behind a proxy that adds one.
	// The relay must then not be on loopback, and needs a public address if the proxy is on this machine.
	Proxied bool
	Limits  Limits
	// Authenticate optionally checks the platform's ticket of each player and spectator, and says whose it is. An error refuses the
	// client. It runs on many goroutines at once, and its context ends after five seconds. A member who has only lost its
	// connection is not asked again.
	Authenticate func(ctx context.Context, login Login) (Account, error)
	// WorkerSecret lets workers register, to serve the rooms that want a dedicated server. With none, no worker can.
	WorkerSecret string
	// OnResult optionally gets each worker's result, and its replay to read during the call. After an error the worker tries again,
	// so one match may come more than once. It runs on many goroutines at once.
	OnResult func(ctx context.Context, result Result, replay io.Reader) error
	// NATS optionally makes this server one node of several.
	NATS NATS
	// Logger is optional.
	Logger *slog.Logger
}

// NATS says how the nodes of one lobby find each other. All should have the same options, apart from their addresses.
type NATS struct {
	// URL is that of a NATS server with JetStream, or of several with commas between. Empty keeps everything in this process.
	URL string
	// Name keeps lobbies apart that share one NATS. It has letters, digits, - and _. Empty means "isotick".
	Name string
	// Credentials is an optional .creds file, and CA an optional PEM file of the authority that signed the servers' certificates.
	Credentials, CA string
}

// Relay configures STUN and TURN over UDP.
type Relay struct {
	// Listen is HOST:PORT, and port 0 picks one. Empty turns the relay off.
	Listen string
	// Public is the address at which players reach this machine. By default it is that of Listen or, if that is a
	// wildcard, the one to which each player's WebSocket came.
	Public netip.Addr
	// MinPort and MaxPort optionally bound the ports of allocations, for a firewall.
	MinPort, MaxPort uint16
	// Allow lists networks to forward to although they are not public.
	Allow []netip.Prefix
	// ListenPacket optionally opens the sockets in place of net.ListenPacket, as on a virtual network.
	ListenPacket func(network, address string) (net.PacketConn, error)
}

// Limits bounds what clients can take. A field that is 0 has its value in [DefaultLimits].
type Limits struct {
	Connections int
	Rooms       int
	Spectators  int // in one room
	// PerAddress bounds the connections from one IPv4 address or IPv6 /64, and its new ones in a minute. Loopback is exempt.
	PerAddress int
	// Rate is the messages, pings and pongs a second on one connection. Eight seconds' worth may come at once.
	// Replies to what other members do are not counted.
	Rate int
	// Idle is how long a room waits for its start with nothing happening, and a player for a quick match.
	Idle time.Duration
	// Deserted is how long a running match's room is kept with nobody connected and nothing relayed.
	Deserted time.Duration

	// Allocations is for the built-in relay. A member who sends through the WebSocket relay counts as one.
	Allocations int
	// AllocationsPerMember grows by two for each spectator in the member's room.
	AllocationsPerMember int
	RelayRate            int // bytes a second for one member, both ways and both relays together
	// AllocationsPerAddress bounds those of the members at one IPv4 address or IPv6 /64. An IPv6 /48 gets twice as many,
	// and loopback is exempt. 0 means an eighth of Allocations or of the relay's ports, whichever is less, but at least 64.
	AllocationsPerAddress int
}

// DefaultLimits returns the limits of a server that sets none.
func DefaultLimits() Limits {
	return Limits{
		Connections: 10000, Rooms: 5000, Spectators: 16, PerAddress: 120, Rate: 50,
		Idle: 30 * time.Minute, Deserted: 5 * time.Minute,
		Allocations: 8000, AllocationsPerMember: 64, RelayRate: 2 << 20,
	}
}

// DefaultCountdown is the countdown of a server that sets none.
const DefaultCountdown = 3 * time.Second

const (
	// maxSpectators keeps a room's state within protocol.MaxEvent.
	maxSpectators = 256
	minSecret     = 16
)

var natsName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func fill[T int | time.Duration](value *T, name string, otherwise T) error {
	if *value < 0 {
		return fmt.Errorf("server: %s is %v; give a positive value, or 0 for %v", name, *value, otherwise)
	}
	*value = cmp.Or(*value, otherwise)
	return nil
}

// addressShare is the default of Limits.AllocationsPerAddress. With the default limits it is 1,000, which is enough for
// the 120 connections of one NAT to play in rooms of eight.
func (o *Options) addressShare() int {
	capacity := o.Limits.Allocations
	if o.Relay.MaxPort != 0 {
		capacity = min(capacity, int(o.Relay.MaxPort)-int(o.Relay.MinPort)+1)
	}
	return max(capacity/8, DefaultLimits().AllocationsPerMember)
}

// complete checks the options and fills in the defaults.
func (o *Options) complete() error {
	l, d := &o.Limits, DefaultLimits()
	o.Countdown = cmp.Or(o.Countdown, DefaultCountdown)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.ICEServers = slices.Clone(o.ICEServers)
	errs := []error{
		fill(&o.CredentialTTL, "CredentialTTL", 10*time.Minute),
		fill(&o.RatingRange, "RatingRange", 100),
		fill(&o.RatingGrowth, "RatingGrowth", 20),
		fill(&l.Connections, "Limits.Connections", d.Connections),
		fill(&l.Rooms, "Limits.Rooms", d.Rooms),
		fill(&l.Spectators, "Limits.Spectators", d.Spectators),
		fill(&l.PerAddress, "Limits.PerAddress", d.PerAddress),
		fill(&l.Rate, "Limits.Rate", d.Rate),
		fill(&l.Idle, "Limits.Idle", d.Idle),
		fill(&l.Deserted, "Limits.Deserted", d.Deserted),
		fill(&l.Allocations, "Limits.Allocations", d.Allocations),
		fill(&l.AllocationsPerMember, "Limits.AllocationsPerMember", d.AllocationsPerMember),
		fill(&l.RelayRate, "Limits.RelayRate", d.RelayRate),
	}
	errs = append(errs, fill(&l.AllocationsPerAddress, "Limits.AllocationsPerAddress", o.addressShare()))
	o.NATS.Name = cmp.Or(o.NATS.Name, "isotick")
	if !natsName.MatchString(o.NATS.Name) {
		errs = append(errs, fmt.Errorf("server: the lobby's name in NATS is %.40q; use up to 64 letters, digits, - and _", o.NATS.Name))
	}
	if o.WorkerSecret != "" && len(o.WorkerSecret) < minSecret {
		errs = append(errs, fmt.Errorf("server: the workers' secret has %d bytes, which could be guessed; use at least %d", len(o.WorkerSecret), minSecret))
	}
	if l.Spectators > maxSpectators {
		errs = append(errs, fmt.Errorf("server: a room can hold up to %d spectators, not %d", maxSpectators, l.Spectators))
	}
	if r := o.Relay; r.MinPort > r.MaxPort || r.MinPort == 0 && r.MaxPort != 0 {
		errs = append(errs, fmt.Errorf("server: the relay's ports %d-%d are not a range; give both ends, lowest first", r.MinPort, r.MaxPort))
	}
	for _, url := range o.ICEServers {
		if _, err := stun.ParseURI(url); err != nil {
			errs = append(errs, fmt.Errorf("server: ICE server %q: %w; write stun:HOST:PORT or turn:HOST:PORT", url, err))
		} else if isTURN(url) && o.ICESecret == "" {
			errs = append(errs, fmt.Errorf("server: ICE server %q needs credentials; give the secret that it shares", url))
		}
	}
	return errors.Join(errs...)
}
