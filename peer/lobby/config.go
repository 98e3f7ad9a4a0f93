package lobby

import (
	"net/http"
	"time"

	"github.com/isotick/isotick/peer/quicnet"
)

// DefaultTimeout is [Config.Timeout] when that is 0.
const DefaultTimeout = 20 * time.Second

// Config says which room to enter, and as whom. Only Server and Game are needed.
type Config struct {
	Server string // ws://HOST:PORT or wss://HOST:PORT
	// Room is the code to enter. The first to arrive creates the room. With none, the server picks a new code.
	Room string
	// Quick takes the place of Room: the server finds the other players.
	Quick *Quick

	Game, Version string // as in kernel.Game; everyone in a room has the same
	Name          string // shown to the other members

	// Seats, 2 by default, and Options are used if this member creates the room.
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
