// Package protocol holds the messages between a lobby's server and its clients.
//
// Each WebSocket text message is one JSON object with exactly one field, a [Request] or an [Event]:
//
//	client                      server
//	          <- challenge      at once
//	join ->                     once; a refusal is a fatal error
//	          <- welcome        when seated, which in a quick match may take long
//	          <- room           the whole state, after the welcome
//	          <- update         then each change
//	ready, options, ... ->
//	chat ->   <- chat
//	          <- start          when the countdown ends, or after welcome in a running match
//	signal -> <- signal         between members of a running match, or two that measure their ping
//	refresh ->
//	          <- ice            new credentials
//	          <- error          at any time; the server closes after a fatal one
//
// The server pings, so a client must keep reading. Closing the socket leaves a room that has not started. In a running
// match the seat stays bound to its key, and a join with that key returns to it. A normal closure (status 1000) says
// that the member is done: when all players are, the code is free for the next match.
//
// In place of a join, a connection may ask for the list of rooms, or offer a worker:
//
//	list ->   <- rooms          and the server closes
//	worker -> <- job            the offer is repeated with each change of the load; the worker joins the job's room as its server
//
// A binary message is a packet for another member, or a browser's ping; see [AppendPacket].
//
// Each side states its [Level]. A client of level 1 gets a whole room in place of each update, of which a burst may arrive as its
// last state, and is sent no chat.
package protocol

import (
	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/peer"
)

// Protocol is the version of these messages.
const Protocol = 1

// Level says which of the additions to this version a side knows. The first release states none, which counts as 1.
const Level = 2

// Subprotocol is what a browser names when it opens its WebSocket. A page cannot read an HTTP status, so a server that refuses the
// origin of such a client opens the socket all the same, and says why in a fatal error.
const Subprotocol = "isotick"

// Request is a message from a client. Exactly one field is set.
type Request struct {
	Join    *Join     `json:"join,omitempty"`
	Ready   *bool     `json:"ready,omitempty"`
	Options *[]byte   `json:"options,omitempty"` // from the owner; it clears the other players' ready flags
	Signal  *Signal   `json:"signal,omitempty"`
	Refresh *struct{} `json:"refresh,omitempty"` // asks for new relay credentials

	Chat *string `json:"chat,omitempty"`
	Data *[]byte `json:"data,omitempty"` // the member's own
	Sit  *[]int  `json:"sit,omitempty"`  // the seats that it takes in place of its own; with none it watches
	Swap *Swap   `json:"swap,omitempty"`

	// These are the owner's.
	Mark     *Mark                 `json:"mark,omitempty"`
	Resize   *int                  `json:"resize,omitempty"`
	Begin    *struct{}             `json:"begin,omitempty"` // with the players who are there
	Kick     *Kick                 `json:"kick,omitempty"`
	Unban    *identity.Fingerprint `json:"unban,omitempty"`
	Password *string               `json:"password,omitempty"`
	Listing  *Listing              `json:"listing,omitempty"`

	// Abort is from a room's dedicated server, which says why it cannot go on.
	Abort *string `json:"abort,omitempty"`

	// These take the place of Join.
	List   *Filter `json:"list,omitempty"`
	Worker *Worker `json:"worker,omitempty"`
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
	Update    *Update    `json:"update,omitempty"`
	Chat      *Chat      `json:"chat,omitempty"`
	Rooms     *Page      `json:"rooms,omitempty"`
	Job       *Job       `json:"job,omitempty"`
}

// Swap exchanges what is in two seats. A member other than the owner must hold From, and waits for the holder of To to ask the same.
type Swap struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Mark says what a seat that nobody holds is for.
type Mark struct {
	Seat int      `json:"seat"`
	Kind SeatKind `json:"kind"`
}

// Kick removes a member. With Ban the key, which need not be a member's, and its account stay out.
type Kick struct {
	Key identity.Fingerprint `json:"key"`
	Ban bool                 `json:"ban,omitempty"`
}

// Chat is a line of text from a member, to all.
type Chat struct {
	From peer.ID `json:"from"`
	Name string  `json:"name,omitempty"`
	Text string  `json:"text"`
}

// Challenge opens a connection.
type Challenge struct {
	Protocol int    `json:"protocol"`
	Nonce    []byte `json:"nonce"`
	Rate     int    `json:"rate,omitempty"` // the messages a second that the server takes, of which eight seconds' worth may come at once
	Level    int    `json:"level,omitempty"`
	// Durable says that rooms outlive this server's process, so a member may also come back before the start.
	Durable bool `json:"durable,omitempty"`
	// Tunnel says that the server passes packets between the members of a match.
	Tunnel bool `json:"tunnel,omitempty"`
}

// Join asks for a place. With neither Room nor Quick it creates a room under a new code.
type Join struct {
	Protocol int    `json:"protocol"`
	Proof    []byte `json:"proof"` // identity.Key.Sign of the challenge's nonce
	Game     string `json:"game"`
	Version  string `json:"version"`
	Name     string `json:"name,omitempty"`
	Level    int    `json:"level,omitempty"`
	Ticket   string `json:"ticket,omitempty"` // from the player's platform

	Room      string `json:"room,omitempty"`     // the first player to name a code creates the room; case is ignored
	Existing  bool   `json:"existing,omitempty"` // never create the room, as for a spectator
	Quick     *Quick `json:"quick,omitempty"`
	Spectator bool   `json:"spectator,omitempty"`
	Ready     bool   `json:"ready,omitempty"`

	Data     []byte `json:"data,omitempty"`
	Players  int    `json:"players,omitempty"`  // how many seats the member takes; none means one
	Password string `json:"password,omitempty"` // it also locks a room that this join creates
	// Early says that the member looks for paths before the start, to measure its ping.
	Early bool `json:"early,omitempty"`
	// Browser says that the member has no UDP sockets, so that a path to it is a WebRTC data channel.
	Browser bool `json:"browser,omitempty"`

	// After is the ID of a match that is over for this member, who waits in the room for the next.
	After uint64 `json:"after,omitempty,string"`
	// Entry is drawn for each entry into a room, and repeated when the join is. It tells a repeat from a restart.
	Entry uint64 `json:"entry,omitempty,string"`
	// Return says that the member has only lost its connection, and keeps all that it had. Match is the one that it is in, or 0.
	Return bool   `json:"return,omitempty"`
	Match  uint64 `json:"match,omitempty,string"`
	// Serve is from a worker that has taken the room's job.
	Serve *Serve `json:"serve,omitempty"`

	// These apply to a room that this join creates. No seats means DefaultSeats.
	Seats   int    `json:"seats,omitempty"`
	Options []byte `json:"options,omitempty"`
	Setup
	Listing Listing `json:"listing,omitzero"`
}

// CanLinkTo reports whether the senders of two joins can have a path. A client of the first release has no way to a browser.
func (j *Join) CanLinkTo(other *Join) bool {
	return (!j.Browser || other.Level >= Level) && (!other.Browser || j.Level >= Level)
}

// Quick asks for any opponents with the same game, version, mode, setup and number of seats, and a rating near this one.
type Quick struct {
	Mode   string `json:"mode,omitempty"`
	Rating int32  `json:"rating,omitempty"`
	// MaxPing is the longest round trip to an opponent by way of the server, in milliseconds, or 0 for any.
	MaxPing int32 `json:"maxPing,omitempty"`
}

// Welcome tells a client who it is. In a running match a key keeps its peer ID.
type Welcome struct {
	Room       string  `json:"room"`
	Self       peer.ID `json:"self"`
	Generation uint32  `json:"generation"`
}

// Start holds a match's settings. It precedes every signal of the match, as the room that lists a generation precedes its signals.
type Start struct {
	MatchID uint64    `json:"matchId,string"`
	Seed    uint64    `json:"seed,string"`
	Options []byte    `json:"options,omitempty"`
	Owners  []peer.ID `json:"owners"`            // by seat, on the first tick
	Members []Member  `json:"members,omitempty"` // only at level 1
	Late    bool      `json:"late,omitempty"`    // the match was running before this client joined
	ICE     ICE       `json:"ice"`

	// Lineup is only for a client that joins after the start. Any other has just been sent the room that it is made from.
	Lineup []Place `json:"lineup,omitempty"`
	// Server is the member that serves a hosted or replicated match.
	Server peer.ID `json:"server,omitempty"`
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
	// Certificate is the SHA-256 of the sender's DTLS certificate, in a pair with a browser.
	Certificate []byte `json:"certificate,omitempty"`
}
