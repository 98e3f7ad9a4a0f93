package lobby

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pion/transport/v5"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer/quicnet"
)

// DefaultTimeout is [Config.Timeout] when that is 0.
const DefaultTimeout = 20 * time.Second

// Config says which room to enter, and as whom. Only Server and Game are needed.
type Config struct {
	Server string // ws://HOST:PORT or wss://HOST:PORT
	// Room is the code to enter. The first to arrive creates the room. With none, the server picks a new code.
	// A code is up to 32 ASCII letters, digits, - and _, in any case.
	Room string
	// Existing makes a code that names no room an error, so that a mistyped one does not leave the player waiting alone.
	Existing bool
	// Quick takes the place of Room: the server finds the other players.
	Quick *Quick

	Game, Version string // as in kernel.Game; everyone in a room has the same
	Name          string // shown to the other members; like those two, up to 64 bytes

	// Seats, 2 by default, and Options are used if this member creates the room. Each seat is a peer, of which
	// rollback takes 8 and lockstep 16.
	Seats   int
	Options []byte

	// Identity holds the seat. Keep it to return to a running match. Zero: a new one.
	Identity quicnet.Identity
	// Spectate enters an existing room without taking a seat.
	Spectate bool
	// RelayOnly uses no direct path, and so hides this machine's address from the other members.
	RelayOnly bool

	// Timeout bounds reaching the server, and then reaching the peers. Only the context bounds the wait for players.
	Timeout time.Duration
	// HTTPClient optionally dials the server, for a private certificate authority or a proxy.
	HTTPClient *http.Client
	// OnProgress is optionally called with each step, on the goroutine that calls Join, Enter or Room.Wait.
	OnProgress func(Progress)

	after   uint64        // the ID of the match of which this is the rematch
	network transport.Net // a virtual one, in tests
}

// complete checks what the server does not, and fills in the defaults.
func (c Config) complete() (Config, error) {
	switch {
	case !isWebSocketURL(c.Server):
		return c, fmt.Errorf("lobby: the server's address is %.100q; write it as ws://HOST:PORT or wss://HOST:PORT", withoutSecrets(c.Server))
	case c.Game == "":
		return c, errors.New("lobby: Config.Game is empty; give the game's name")
	case c.Timeout < 0:
		return c, fmt.Errorf("lobby: Config.Timeout is %v; use a positive time, or 0 for the default", c.Timeout)
	case c.Quick != nil && (c.Quick.Rating < math.MinInt32 || c.Quick.Rating > math.MaxInt32):
		return c, fmt.Errorf("lobby: Quick.Rating is %d; use one that fits in 32 bits", c.Quick.Rating)
	}
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	if c.Identity == (quicnet.Identity{}) {
		c.Identity = quicnet.NewIdentity()
	}
	return c, nil
}

func isWebSocketURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	return (u.Scheme == "ws" || u.Scheme == "wss") && u.Hostname() != ""
}

func (c Config) join(ready bool) protocol.Request {
	join := &protocol.Join{
		Protocol: protocol.Protocol, Game: c.Game, Version: c.Version, Name: c.Name, Room: strings.TrimSpace(c.Room),
		Spectator: c.Spectate, Existing: c.Existing, Ready: ready && !c.Spectate, Seats: c.Seats, Options: c.Options, After: c.after,
	}
	if c.Quick != nil {
		join.Quick = &protocol.Quick{Mode: c.Quick.Mode, Rating: int32(c.Quick.Rating)}
	}
	return protocol.Request{Join: join}
}

// loopback reports whether the server is on this machine's loopback, where the match then stays.
func (c Config) loopback() bool {
	u, err := url.Parse(c.Server)
	if err != nil || c.network != nil {
		return false
	}
	host := "." + strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	ip := net.ParseIP(u.Hostname())
	return strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// Quick asks for a match with players of the same game, version, mode and number of seats.
type Quick struct {
	Mode   string
	Rating int // the range that is accepted widens as the player waits
}

// Stage is a step on the way to a match.
type Stage uint8

// The stages, in order.
const (
	Dialing    Stage = iota // reaching the server
	Searching               // in the queue for a quick match
	Waiting                 // in the room, until it is full and everyone is ready
	Counting                // the countdown runs
	Connecting              // finding paths to the peers
	Connected
)

var stageNames = [...]string{"dialing", "searching", "waiting", "counting down", "connecting", "connected"}

// String returns the stage in lower case.
func (s Stage) String() string {
	if int(s) >= len(stageNames) {
		return "unknown"
	}
	return stageNames[s]
}

// Progress is how far a member has come.
type Progress struct {
	Stage Stage
	Room  string // the code, once it is known
	// Have of Need players are in the room or, from Connecting on, peers are linked.
	Have, Need int
}

// String describes the progress, as in "waiting in room K7QD, 1 of 2".
func (p Progress) String() string {
	if p.Room == "" || p.Stage == Dialing {
		return p.Stage.String()
	}
	return fmt.Sprintf("%v in room %s, %d of %d", p.Stage, p.Room, p.Have, p.Need)
}
