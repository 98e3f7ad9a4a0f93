// Package protocol holds the messages between a lobby's server and its clients.
//
// Each WebSocket text message is one JSON object with exactly one field, a [Request] or an [Event]:
//
//	client                      server
//	          <- challenge      at once
//	join ->                     once; a refusal is a fatal error
//	          <- welcome        when seated, which in a quick match may take long
//	          <- room           then on every change; a burst of changes may arrive as its last state
//	ready, options ->
//	          <- start          when the countdown ends, or after welcome in a running match
//	signal -> <- signal         between members of a running match
//	refresh ->
//	          <- ice            new credentials
//	          <- error          at any time; the server closes after a fatal one
//
// The server pings, so a client must keep reading. Closing the socket leaves a room that has not started. In a running
// match the seat stays bound to its key, and a join with that key returns to it. A normal closure (status 1000) says
// that the member is done: when all players are, the code is free for the next match.
package protocol

import (
	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/peer"
)

// Protocol is the version of these messages.
const Protocol = 1

// Request is a message from a client. Exactly one field is set.
type Request struct {
	Join    *Join     `json:"join,omitempty"`
	Ready   *bool     `json:"ready,omitempty"`
	Options *[]byte   `json:"options,omitempty"` // from the owner; it clears the other players' ready flags
	Signal  *Signal   `json:"signal,omitempty"`
	Refresh *struct{} `json:"refresh,omitempty"` // asks for new relay credentials
}

// Event is a message from the server. Exactly one field is set.
type Event struct {
	Challenge *Challenge `json:"challenge,omitempty"`
	Welcome   *Welcome   `json:"welcome,omitempty"`
	Room      *Room      `json:"room,omitempty"`
	Start     *Start     `json:"start,omitempty"`
	Signal    *Signal    `json:"signal,omitempty"`
	ICE       *ICE       `json:"ice,omitempty"`
	Error     *Error     `json:"error,omitempty"`
}

// Challenge opens a connection.
type Challenge struct {
	Protocol int    `json:"protocol"`
	Nonce    []byte `json:"nonce"`
	Rate     int    `json:"rate,omitempty"` // the messages a second that the server takes, of which eight seconds' worth may come at once
}

// Join asks for a place. With neither Room nor Quick it creates a room under a new code.
type Join struct {
	Protocol int    `json:"protocol"`
	Proof    []byte `json:"proof"` // identity.Key.Sign of the challenge's nonce
	Game     string `json:"game"`
	Version  string `json:"version"`
	Name     string `json:"name,omitempty"`

	Room      string `json:"room,omitempty"`     // the first player to name a code creates the room; case is ignored
	Existing  bool   `json:"existing,omitempty"` // never create the room, as for a spectator
	Quick     *Quick `json:"quick,omitempty"`
	Spectator bool   `json:"spectator,omitempty"`
	Ready     bool   `json:"ready,omitempty"`

	// After is the ID of a match that is over. If the room still holds it, a player of it gets a new room under the code.
	After uint64 `json:"after,omitempty,string"`

	// Seats and Options apply to a room that this join creates. No seats means DefaultSeats.
	Seats   int    `json:"seats,omitempty"`
	Options []byte `json:"options,omitempty"`
}

// Quick asks for any opponents with the same game, version, mode and number of seats, and a rating near this one.
type Quick struct {
	Mode   string `json:"mode,omitempty"`
	Rating int32  `json:"rating,omitempty"`
}

// Welcome tells a client who it is. In a running match a key keeps its peer ID.
type Welcome struct {
	Room       string  `json:"room"`
	Self       peer.ID `json:"self"`
	Generation uint32  `json:"generation"`
}

// Phase is how far a room has come.
type Phase string

// The phases.
const (
	Waiting   Phase = "waiting"
	Countdown Phase = "countdown" // the room is full and ready; an unready or a departure goes back to Waiting
	Running   Phase = "running"
)

// Room is a room's whole state. After the start it announces who arrives, returns and goes.
type Room struct {
	Code     string   `json:"code"`
	Phase    Phase    `json:"phase"`
	Owner    peer.ID  `json:"owner"`
	Seats    int      `json:"seats"`
	Options  []byte   `json:"options,omitempty"`
	StartsIn int64    `json:"startsIn,omitempty"` // milliseconds left of the countdown
	Members  []Member `json:"members"`
}

// Spectating is the seat of a member who has none.
const Spectating = -1

// Member is a player or a spectator.
type Member struct {
	Peer        peer.ID              `json:"peer"`
	Fingerprint identity.Fingerprint `json:"fingerprint"`
	Name        string               `json:"name,omitempty"`
	Seat        int                  `json:"seat"`
	Ready       bool                 `json:"ready,omitempty"`
	// Online is false for a member of a running match who has no connection to the lobby. Its links may be fine.
	Online bool `json:"online"`
	// Left says that such a member said goodbye, and so is not on its way back.
	Left bool `json:"left,omitempty"`
	// Generation grows with every join in the room. A member with a new one has lost its links and starts ICE afresh.
	Generation uint32 `json:"generation"`
}

// Start holds a match's settings. It precedes every signal, as the room that lists a generation precedes its signals.
type Start struct {
	MatchID uint64    `json:"matchId,string"`
	Seed    uint64    `json:"seed,string"`
	Options []byte    `json:"options,omitempty"`
	Owners  []peer.ID `json:"owners"` // by seat
	Members []Member  `json:"members"`
	Late    bool      `json:"late,omitempty"` // the match was running before this client joined
	ICE     ICE       `json:"ice"`
}

// ICE lists the STUN and TURN servers for one member.
type ICE struct {
	Servers []ICEServer `json:"servers,omitempty"`
	// TTL is for how many seconds the credentials can open an allocation. Ask for new ones before gathering later.
	TTL int64 `json:"ttl,omitempty"`
}

// ICEServer is a URL such as "stun:host:port" or "turn:host:port?transport=udp", with credentials if it needs them.
type ICEServer struct {
	URL      string `json:"url"`
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
}

// Signal is one step of ICE between two members. The server fills in From and FromGeneration, and drops a signal whose
// receiver is offline or no longer has ToGeneration.
type Signal struct {
	From           peer.ID `json:"from,omitempty"`
	FromGeneration uint32  `json:"fromGeneration,omitempty"`
	To             peer.ID `json:"to"`
	ToGeneration   uint32  `json:"toGeneration"`
	// Attempt is the clients' own count of ICE restarts between these two generations.
	Attempt    uint32   `json:"attempt,omitempty"`
	Ufrag      string   `json:"ufrag,omitempty"`
	Password   string   `json:"password,omitempty"`
	Candidates []string `json:"candidates,omitempty"`
}
