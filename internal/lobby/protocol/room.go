package protocol

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/peer"
)

// Phase is how far a room has come.
type Phase string

// The phases.
const (
	Waiting   Phase = "waiting"
	Countdown Phase = "countdown" // the room is full and ready; an unready or a departure goes back to Waiting
	Running   Phase = "running"   // some player is in a match; those who have left it wait for the next
)

// Netcode is how a room's match is played. With none, the room does not know.
type Netcode string

// The kinds of netcode, each named after its package.
const (
	Rollback Netcode = "rollback"
	Lockstep Netcode = "lockstep"
	Hosted   Netcode = "hosted"
	Replica  Netcode = "replica"
)

// MaxSeats returns the most seats that a room of this netcode may have, or 0 if there is no such netcode.
func (n Netcode) MaxSeats() int {
	switch n {
	case "":
		return 32
	case Rollback:
		return 8
	case Lockstep:
		return 16
	case Hosted, Replica:
		return MaxSeats
	}
	return 0
}

// CheckPlayers refuses more seats for one member than the netcode can play.
func (n Netcode) CheckPlayers(players int) *Error {
	if n == Replica && players > 1 {
		return Fatalf(NotAllowed, "a member of a %s room has one seat, since it is sent what one seat may see", n)
	}
	return nil
}

// HasServer reports whether the members link to one server, and not to each other.
func (n Netcode) HasServer() bool { return n == Hosted || n == Replica }

// Setup is what never changes about a room.
type Setup struct {
	Netcode   Netcode `json:"netcode,omitempty"`
	Dedicated bool    `json:"dedicated,omitempty"` // a worker serves the match, and not the owner
	Region    string  `json:"region,omitempty"`
}

// Listing is how a room shows in the list.
type Listing struct {
	Public bool              `json:"public,omitempty"`
	Title  string            `json:"title,omitempty"`
	Tags   map[string]string `json:"tags,omitempty"`
}

// SeatKind says what a seat is for while nobody holds it.
type SeatKind uint8

// The kinds of seat.
const (
	Free   SeatKind = iota // the room waits for a player
	Open                   // the match starts without one, and a latecomer may take it
	Bot                    // the owner's machine plays it
	Closed                 // nobody plays it
)

// Settings is the part of a room's state that seldom changes. Its slices and maps are replaced, and never written to.
type Settings struct {
	Seats   int    `json:"seats"`
	Options []byte `json:"options,omitempty"`

	Kinds []SeatKind `json:"kinds,omitempty"` // by seat; a server of level 1 sends none
	Setup
	Listing Listing                `json:"listing,omitzero"`
	Quick   bool                   `json:"quick,omitempty"`
	Locked  bool                   `json:"locked,omitempty"` // it has a password
	Bans    []identity.Fingerprint `json:"bans,omitempty"`
}

func (s *Settings) equal(o *Settings) bool {
	sameListing := s.Listing.Public == o.Listing.Public && s.Listing.Title == o.Listing.Title && maps.Equal(s.Listing.Tags, o.Listing.Tags)
	sameSeats := s.Seats == o.Seats && slices.Equal(s.Kinds, o.Kinds)
	sameAccess := s.Locked == o.Locked && slices.Equal(s.Bans, o.Bans)
	return sameListing && sameSeats && sameAccess && bytes.Equal(s.Options, o.Options) && s.Setup == o.Setup && s.Quick == o.Quick
}

// Head is the part of a room's state that each update repeats.
type Head struct {
	Phase    Phase   `json:"phase"`
	Owner    peer.ID `json:"owner"`
	StartsIn int64   `json:"startsIn,omitempty"`        // milliseconds left of the countdown
	MatchID  uint64  `json:"matchId,omitempty,string"`  // of the running match
	Previous uint64  `json:"previous,omitempty,string"` // the last match that has ended
}

// Room is a room's whole state. After the start it announces who arrives, returns and goes.
type Room struct {
	Code string `json:"code"`
	Head
	Settings
	Members []Member `json:"members"` // in order of arrival
}

// Spectating is the seat of a member who has none.
const Spectating = -1

// WorkerID is the peer ID of a dedicated server.
const WorkerID peer.ID = math.MaxUint16

// Member is a player, a spectator or a dedicated server. Its slices are replaced, and never written to.
type Member struct {
	Standing
	Seats []int  `json:"seats,omitempty"` // in the order of its local players; a server of level 1 sends only Seat
	Data  []byte `json:"data,omitempty"`
}

// Standing is all of a member that can be compared with ==.
type Standing struct {
	Peer        peer.ID              `json:"peer"`
	Fingerprint identity.Fingerprint `json:"fingerprint"`
	Name        string               `json:"name,omitempty"`
	Seat        int                  `json:"seat"` // the first of Seats
	Ready       bool                 `json:"ready,omitempty"`
	// Online is false for a member who has no connection to the lobby. Its links may be fine.
	Online bool `json:"online"`
	// Left says that such a member said goodbye, and so is not on its way back.
	Left bool `json:"left,omitempty"`
	// Generation grows with every join in the room. A member with a new one has lost its links and starts ICE afresh.
	Generation uint32 `json:"generation"`

	// Match is the one that the member is in, which may be over for the others, or 0 while it waits for one.
	Match   uint64  `json:"match,omitempty,string"`
	Account Account `json:"account,omitzero"`
	// RoundTrip is between the member and the server, in milliseconds.
	RoundTrip int32 `json:"roundTrip,omitempty"`
	Early     bool  `json:"early,omitempty"`
	Browser   bool  `json:"browser,omitempty"`
	// Swap is one that the member has asked for and waits for, if its two seats differ.
	Swap Swap `json:"swap,omitzero"`
	// Address is where a dedicated server listens.
	Address string `json:"address,omitempty"`
}

// Account is what the server's hook has said of a member.
type Account struct {
	ID     string `json:"id,omitempty"`
	Rating int32  `json:"rating,omitempty"`
}

// Plays reports whether the member has a seat.
func (m *Member) Plays() bool { return m.Seat != Spectating }

// Watches reports whether the member is a spectator.
func (m *Member) Watches() bool { return !m.Plays() && m.Peer != WorkerID }

func (m *Member) equal(o *Member) bool {
	return m.Standing == o.Standing && slices.Equal(m.Seats, o.Seats) && bytes.Equal(m.Data, o.Data)
}

// Member returns the member with an ID, or nil.
func (r *Room) Member(id peer.ID) *Member {
	for i := range r.Members {
		if r.Members[i].Peer == id {
			return &r.Members[i]
		}
	}
	return nil
}

// Place is one seat of a room, or of a match as it was at the start.
type Place struct {
	Kind    SeatKind `json:"kind,omitempty"`
	Peer    peer.ID  `json:"peer,omitempty"` // its holder, or None
	Name    string   `json:"name,omitempty"`
	Data    []byte   `json:"data,omitempty"`
	Account Account  `json:"account,omitzero"`
}

// Lineup returns who holds each seat now.
func (r *Room) Lineup() []Place {
	places := make([]Place, r.Seats)
	for seat := range min(len(r.Kinds), r.Seats) {
		places[seat].Kind = r.Kinds[seat]
	}
	for _, m := range r.Members {
		for _, seat := range m.Seats {
			if 0 <= seat && seat < len(places) {
				places[seat] = Place{Peer: m.Peer, Name: m.Name, Data: m.Data, Account: m.Account}
			}
		}
	}
	return places
}

// ForLevel1 returns the room as a client of the first release is to see it, which knows one phase for all members. To one that
// is in the match, those who wait for the next have left. To one that waits, the match is over.
func (r *Room) ForLevel1(inMatch bool) *Room {
	old := &Room{Code: r.Code, Head: r.Head, Settings: Settings{Seats: r.Seats, Options: r.Options}}
	old.MatchID, old.Previous = 0, 0
	if !inMatch && r.Phase == Running {
		old.Phase = Waiting
	}
	for _, m := range r.Members {
		shown := Standing{
			Peer: m.Peer, Fingerprint: m.Fingerprint, Name: m.Name, Seat: m.Seat,
			Ready: m.Ready, Online: m.Online, Left: m.Left, Generation: m.Generation,
		}
		switch {
		case inMatch && m.Match != r.MatchID:
			shown.Online, shown.Left = false, true
		case !inMatch && m.Match != 0:
			shown.Ready = false
		}
		old.Members = append(old.Members, Member{Standing: shown})
	}
	return old
}
