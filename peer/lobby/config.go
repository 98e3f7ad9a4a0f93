package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pion/transport/v5"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer/quicnet"
)

// DefaultTimeout is [Config.Timeout] when that is 0.
const DefaultTimeout = 20 * time.Second

// Config says which room to enter, and as whom. Only Server and Game are needed.
type Config struct {
	Server string // ws://HOST:PORT or wss://HOST:PORT
	// Servers are further nodes of the same lobby, which are tried when one does not answer.
	Servers []string
	// Room is the code to enter. The first to arrive creates the room. With none, the server picks a new code.
	// A code is up to 32 ASCII letters, digits, - and _, in any case.
	Room string
	// Existing makes a code that names no room an error, so that a mistyped one does not leave the player waiting alone.
	Existing bool
	// Quick takes the place of Room: the server finds the other players.
	Quick *Quick
	// Password opens a room that has one, and locks one that this member creates.
	Password string

	Game, Version string // as in kernel.Game; everyone in a room has the same
	Name          string // shown to the other members; like those two, up to 64 bytes
	// Data is the game's own word on this member, such as its character, team and colour. It has up to 256 bytes of any kind.
	Data string
	// LocalPlayers is how many play at this machine, each in a seat: 1 by default, and at most 8.
	LocalPlayers int

	// These are used if this member creates the room. Seats is 2 by default, and at most what the Netcode plays.
	Seats   int
	Options []byte
	Netcode Netcode
	// Dedicated has one of the lobby's workers serve a hosted or replicated match. Otherwise the room's owner serves it.
	Dedicated bool
	// Region is a name of the game's choosing. It shows in the list, keeps quick matches apart, and picks the workers.
	Region  string
	Listing Listing

	// Identity holds the seat. Keep it to return to a running match. Zero: a new one, or for a player in a browser the tab's own,
	// which outlasts a reload.
	Identity quicnet.Identity
	// Ticket optionally gives the proof of the player's account on a platform, for the server's hook. It has up to 8 KiB. It is
	// called for each entry into a room, and not when a lost connection is made again.
	Ticket func(ctx context.Context) (string, error)
	// Spectate enters an existing room without taking a seat.
	Spectate bool
	// RelayOnly uses no direct path, and so hides this machine's address from the other members.
	RelayOnly bool
	// MeasurePing links to the other players who set it as soon as they are in the room, so that [Member.Ping] is measured and not
	// estimated. Without RelayOnly, they then learn this machine's address before the start.
	MeasurePing bool

	// Timeout bounds reaching the server, and then reaching the peers. Only the context bounds the wait for players.
	Timeout time.Duration
	// HTTPClient is an optional *http.Client that dials the server, for a private certificate authority or a proxy. A browser does
	// not use it.
	HTTPClient httpClient
	// OnProgress is optionally called with each step, on the goroutine that calls Join, Enter or Room.Wait.
	OnProgress func(Progress)

	after   uint64        // the ID of the match of which this is the rematch
	held    int           // how many seats players had in that match
	secret  string        // a worker's
	serving *serving      // set if this member is a worker's server
	network transport.Net // a virtual one, in tests
}

// Netcode is the package that plays a room's match. A room that is not told takes up to 32 seats, and links every player to every other.
type Netcode string

// The kinds of netcode. Under the last two, the members link only to the match's server.
const (
	Rollback = Netcode(protocol.Rollback) // up to 8 seats
	Lockstep = Netcode(protocol.Lockstep) // up to 16
	Hosted   = Netcode(protocol.Hosted)   // up to 200
	Replica  = Netcode(protocol.Replica)  // up to 200
)

// Listing is how a room shows in [List].
type Listing struct {
	Public bool
	Title  string            // up to 64 bytes
	Tags   map[string]string // up to 8, such as the map or the mode, with as many bytes in a name and in a value
}

// Quick asks for a match with players of the same game, version, mode, netcode, region and number of seats.
type Quick struct {
	Mode string
	// Rating is where the search begins, which widens as the player waits. A server that checks tickets uses its own.
	Rating int
	// MaxPing optionally limits the round trip to each opponent, as it would be by way of the lobby. A direct path is seldom longer.
	// With a dedicated server it limits the round trip to the lobby.
	MaxPing time.Duration
}

// complete checks what the server does not, and fills in the defaults.
func (c Config) complete() (Config, error) {
	c.Servers = slices.Clone(c.Servers)
	if c.Server == "" && len(c.Servers) > 0 {
		c.Server, c.Servers = c.Servers[0], c.Servers[1:]
	}
	for _, address := range c.nodes() {
		if !isWebSocketURL(address) {
			return c, fmt.Errorf("lobby: the server's address is %.100q; write it as ws://HOST:PORT or wss://HOST:PORT", withoutSecrets(address))
		}
	}
	switch {
	case c.Game == "":
		return c, errors.New("lobby: Config.Game is empty; give the game's name")
	case c.Timeout < 0:
		return c, fmt.Errorf("lobby: Config.Timeout is %v; use a positive time, or 0 for the default", c.Timeout)
	case c.Quick != nil && (c.Quick.Rating < math.MinInt32 || c.Quick.Rating > math.MaxInt32):
		return c, fmt.Errorf("lobby: Quick.Rating is %d; use one that fits in 32 bits", c.Quick.Rating)
	case c.Quick != nil && c.Quick.MaxPing != 0 && (c.Quick.MaxPing < time.Millisecond || c.Quick.MaxPing > time.Minute):
		return c, fmt.Errorf("lobby: Quick.MaxPing is %v; use from a millisecond to a minute, or 0 for no limit", c.Quick.MaxPing)
	}
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	if c.Identity == (quicnet.Identity{}) {
		c.Identity = defaultIdentity(c)
	}
	return c, nil
}

// nodes returns the addresses of the lobby.
func (c Config) nodes() []string { return append([]string{c.Server}, c.Servers...) }

func isWebSocketURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return (u.Scheme == "ws" || u.Scheme == "wss") && u.Hostname() != ""
}

func (c Config) join(ready bool) protocol.Join {
	join := protocol.Join{
		Protocol: protocol.Protocol, Level: protocol.Level, Game: c.Game, Version: c.Version, Name: c.Name,
		Room: strings.TrimSpace(c.Room), Existing: c.Existing, Password: c.Password, After: c.after,
		Spectator: c.Spectate, Ready: ready && !c.Spectate, Data: []byte(c.Data), Players: c.LocalPlayers, Early: c.MeasurePing,
		Browser: ice.InBrowser,
		Seats:   c.Seats, Options: c.Options, Listing: protocol.Listing(c.Listing),
		Setup: protocol.Setup{Netcode: protocol.Netcode(c.Netcode), Dedicated: c.Dedicated, Region: c.Region},
	}
	if c.Quick != nil {
		join.Quick = &protocol.Quick{Mode: c.Quick.Mode, Rating: int32(c.Quick.Rating), MaxPing: int32(c.Quick.MaxPing.Milliseconds())}
	}
	if c.serving != nil {
		join.Serve = &c.serving.answer
	}
	return join
}

// loopback reports whether the server is on this machine's loopback, where the match then stays. A worker goes by its own address,
// since it may share the lobby's machine and still serve the world.
func (c Config) loopback() bool {
	if c.serving != nil {
		return c.serving.loopback
	}
	u, err := url.Parse(c.Server)
	if err != nil || c.network != nil {
		return false
	}
	host := "." + strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	ip := net.ParseIP(u.Hostname())
	return strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}
