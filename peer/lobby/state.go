package lobby

import (
	"maps"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// Member is a player or a spectator.
type Member struct {
	ID          peer.ID
	Name        string
	Fingerprint quicnet.Fingerprint
	Spectator   bool
	Seat        kernel.Seat // of a player; the first, if it has several
	Ready       bool
	Online      bool // connected to the server; its links may work without that

	Data string
	// Account and Rating come from the server's hook, so no client can forge them.
	Account string
	Rating  int
	// Ping is the round trip to the member, and for this member to the lobby. Unless Measured, it is by way of the lobby.
	Ping     time.Duration
	Measured bool
	// InMatch says that it has yet to leave the last match that started. One that has left it and is still here wants a rematch.
	InMatch bool
	// Left says that it has closed the room during a match.
	Left bool
}

// SeatKind says what a seat is for while nobody holds it.
type SeatKind uint8

// The kinds of seat.
const (
	Free   = SeatKind(protocol.Free)   // the room waits for a player
	Open   = SeatKind(protocol.Open)   // the match starts without one, and a latecomer may take it
	Bot    = SeatKind(protocol.Bot)    // the owner's session plays it, so the owner's Config.Input is asked for it
	Closed = SeatKind(protocol.Closed) // nobody plays it
)

// Seat is one place of a room or a match.
type Seat struct {
	Holder peer.ID  // or peer.None
	Kind   SeatKind // if there is none
	// These are the holder's.
	Name, Data, Account string
	Rating              int
	// Wanted says that the holder of the seat WantedBy waits for a [Room.Swap] with this one.
	Wanted   bool
	WantedBy kernel.Seat
}

// Line is a line of chat.
type Line struct {
	From       peer.ID
	Name, Text string
	At         time.Time // when it came here
}

// State is what a lobby screen shows.
type State struct {
	Stage    Stage
	Code     string
	Self     peer.ID
	Owner    peer.ID // who may set the options and the seats
	Seats    int
	Options  []byte
	Members  []Member
	StartsAt time.Time // while Counting
	// Err is why the server is out of reach, or else the request that it last refused, until the room next changes.
	Err error
	// Out says that the member is out of the room for good, as after a kick. Err then says why.
	Out bool

	Lineup    []Seat
	Chat      []Line // the last 100 since this member came, oldest first
	Netcode   Netcode
	Dedicated bool
	Region    string
	Listing   Listing
	Quick     bool // the server chose the players, and the owner may set only the options
	Locked    bool // it has a password
	Bans      []quicnet.Fingerprint
}

// State returns a copy of the room's state. It is cheap enough to call for each frame.
func (r *Room) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	room := &r.room
	s := State{
		Stage: r.stage(), Code: r.welcome.Room, Self: r.welcome.Self, Owner: room.Owner, Seats: room.Seats,
		Options: slices.Clone(room.Options), Err: r.lastErr, Out: r.ended != nil,
		Lineup: seatsOf(room.Lineup()), Chat: slices.Clone(r.chat),
		Netcode: Netcode(room.Netcode), Dedicated: room.Dedicated, Region: room.Region,
		Listing: Listing(room.Listing), Quick: room.Quick, Locked: room.Locked,
	}
	s.Listing.Tags = maps.Clone(s.Listing.Tags)
	if s.Stage == Counting {
		s.StartsAt = r.startsAt
	}
	for _, key := range room.Bans {
		s.Bans = append(s.Bans, quicnet.Fingerprint(key))
	}
	self := r.self()
	for i := range room.Members {
		m := &room.Members[i]
		if m.Peer == protocol.WorkerID {
			continue
		}
		s.Members = append(s.Members, r.describe(m, self))
		if swap := m.Swap; swap.From != swap.To && 0 <= swap.To && swap.To < len(s.Lineup) {
			s.Lineup[swap.To].Wanted, s.Lineup[swap.To].WantedBy = true, kernel.Seat(swap.From)
		}
	}
	return s
}

func (r *Room) describe(m, self *protocol.Member) Member {
	shown := Member{
		ID: m.Peer, Name: m.Name, Fingerprint: quicnet.Fingerprint(m.Fingerprint), Ready: m.Ready, Online: m.Online,
		Spectator: !m.Plays(), Seat: kernel.Seat(max(m.Seat, 0)),
		Data: string(m.Data), Account: m.Account.ID, Rating: int(m.Account.Rating),
		Ping: time.Duration(m.RoundTrip) * time.Millisecond, InMatch: m.Match != 0 && !m.Left, Left: m.Left,
	}
	if self == nil || m == self {
		return shown
	}
	shown.Ping += time.Duration(self.RoundTrip) * time.Millisecond
	if r.links != nil {
		if status, _ := r.links.endpoint.Status(m.Peer); status.State == quicnet.Up {
			shown.Ping, shown.Measured = status.RoundTrip, true
		}
	}
	return shown
}

func seatsOf(places []protocol.Place) []Seat {
	seats := make([]Seat, len(places))
	for i, p := range places {
		seats[i] = Seat{Holder: p.Peer, Kind: SeatKind(p.Kind), Name: p.Name, Data: string(p.Data), Account: p.Account.ID, Rating: int(p.Account.Rating)}
	}
	return seats
}

func (r *Room) stage() Stage {
	self := r.self()
	awaitsRematch := self != nil && self.Match == 0
	switch {
	case r.connected:
		return Connected
	case r.started || r.room.Phase == protocol.Running && !awaitsRematch: // the start follows at once
		return Connecting
	case r.room.Phase == protocol.Countdown:
		return Counting
	case r.room.Code == "" && r.config.Quick != nil:
		return Searching
	case r.room.Code == "":
		return Dialing
	}
	return Waiting
}

// progress is for the stages before Connecting.
func (r *Room) progress() Progress {
	p := Progress{Stage: r.stage(), Room: r.welcome.Room, Need: r.room.Seats}
	for _, m := range r.room.Members {
		if m.Match == 0 {
			p.Have += len(m.Seats)
		}
	}
	for _, place := range r.room.Lineup() {
		if place.Kind != protocol.Free {
			p.Need--
		}
	}
	return p
}

func (r *Room) report(p Progress) {
	last := r.reported.Swap(&p)
	isNew := last == nil || *last != p
	if isNew && r.config.OnProgress != nil {
		r.config.OnProgress(p)
	}
}
