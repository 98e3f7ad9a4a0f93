package lobby

import (
	"net"
	"slices"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// Path is how packets get to a peer.
type Path uint8

// The paths.
const (
	NoPath Path = iota // none was found yet, or it has gone silent
	Direct
	Relay     // through a TURN server
	WebSocket // through both members' connections to the lobby, as the last resort
)

// String returns "none", "direct", "relay" or "websocket".
func (p Path) String() string {
	switch p {
	case Direct:
		return "direct"
	case Relay:
		return "relay"
	case WebSocket:
		return "websocket"
	}
	return "none"
}

// Connection is a match that has started. [Configure] puts it into a session's config.
type Connection struct {
	Transport peer.Transport // takes in returning players and spectators by itself
	Match     kernel.Match
	MatchID   uint64
	Owners    []peer.ID
	Late      bool // the match was running before this member came
	// Claim holds the seats of a latecomer, who is not in Owners.
	Claim []kernel.Seat
	// Netcode is the room's, which its creator chose.
	Netcode Netcode
	// Server is who serves a hosted or replicated match, which may be this member, and otherwise peer.None.
	Server peer.ID
	// Lineup is the seats as they were at the start. It is the same on every member, so Match.Options may be made from it.
	Lineup []Seat

	Room *Room // for the code, and the members' names
}

// Path returns the path to a peer.
func (c *Connection) Path(id peer.ID) Path {
	status, _ := c.Status(id)
	if _, dialedDirectly := status.Addr.(*net.UDPAddr); dialedDirectly && status.State == quicnet.Up {
		return Direct
	}
	return publicPaths[c.Room.links.mesh.Path(id)]
}

var publicPaths = [...]Path{ice.NoPath: NoPath, ice.Direct: Direct, ice.Relayed: Relay, ice.Tunneled: WebSocket}

// Status returns the state of the link to a peer, or false if it is no member.
func (c *Connection) Status(id peer.ID) (quicnet.Status, bool) {
	return c.Room.links.endpoint.Status(id)
}

// Close is [Room.Close]. Close the session first, so that its goodbye gets out.
func (c *Connection) Close() error { return c.Room.Close() }

func (r *Room) connection() *Connection {
	r.mu.Lock()
	defer r.mu.Unlock()
	start := &r.start
	c := &Connection{
		Transport: r.links, MatchID: start.MatchID, Owners: slices.Clone(start.Owners), Late: start.Late,
		Match:   kernel.Match{Seats: len(start.Owners), Seed: start.Seed, Options: slices.Clone(start.Options)},
		Netcode: Netcode(r.room.Netcode), Server: start.Server, Lineup: seatsOf(start.Lineup), Room: r,
	}
	if self := r.self(); self != nil && !slices.Contains(start.Owners, self.Peer) {
		for _, seat := range self.Seats {
			c.Claim = append(c.Claim, kernel.Seat(seat))
		}
	}
	return c
}

// Serves reports whether this member is to call hosted.Serve or replica.Serve.
func (c *Connection) Serves() bool { return c.Server == c.Transport.Self() }
