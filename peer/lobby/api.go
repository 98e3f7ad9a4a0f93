package lobby

import (
	"context"
	"errors"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// Why a member did not get to its match. Test with [errors.Is].
var (
	ErrVersion  = errors.New("another game or version")
	ErrFull     = errors.New("the room is full")
	ErrStranger = errors.New("this key holds no seat")
	ErrNoRoom   = errors.New("no such room")
	ErrRefused  = errors.New("refused")
	ErrServer   = errors.New("no connection to the server")
	ErrNoPath   = errors.New("no path")
	ErrClosed   = errors.New("lobby: the room is closed")
)

// Path is how packets get to a peer.
type Path uint8

// The paths.
const (
	NoPath Path = iota
	Direct
	Relay
)

// String returns "none", "direct" or "relay".
func (p Path) String() string { return [...]string{"none", "direct", "relay"}[p] }

// Member is a player or a spectator.
type Member struct {
	ID          peer.ID
	Name        string
	Fingerprint quicnet.Fingerprint
	Spectator   bool
	Seat        kernel.Seat // of a player
	Ready       bool
	Online      bool // connected to the server
}

// State is what a lobby screen shows.
type State struct {
	Stage    Stage
	Code     string
	Self     peer.ID
	Owner    peer.ID // who may set the options
	Seats    int
	Options  []byte
	Members  []Member
	StartsAt time.Time // while Counting
	Err      error     // why the server is out of reach
}

// Room is a member's place in a room.
type Room struct{}

// Connection is a started match: its first four fields go into session.Config.
type Connection struct {
	Transport peer.Transport
	Match     kernel.Match
	MatchID   uint64
	Owners    []peer.ID

	Room *Room
}

// Join enters a room, says that it is ready, and waits for the match and its links.
func Join(ctx context.Context, config Config) (*Connection, error) {
	_, err := Enter(ctx, config)
	return nil, err
}

// Enter returns once the server has taken the member.
func Enter(context.Context, Config) (*Room, error) { return nil, errors.ErrUnsupported }

// State never blocks.
func (r *Room) State() State { return State{} }

// SetReady says whether the player is ready.
func (r *Room) SetReady(context.Context, bool) error { return ErrClosed }

// SetOptions is for the owner.
func (r *Room) SetOptions(context.Context, []byte) error { return ErrClosed }

// Wait returns once the match has started and its links are up.
func (r *Room) Wait(context.Context) (*Connection, error) { return nil, ErrClosed }

// Close leaves the room.
func (r *Room) Close() error { return nil }

// Path returns the path to a peer.
func (c *Connection) Path(peer.ID) Path { return NoPath }

// Status returns the state of the link to a peer.
func (c *Connection) Status(peer.ID) (quicnet.Status, bool) { return quicnet.Status{}, false }

// Close ends the links and leaves the room.
func (c *Connection) Close() error { return nil }
