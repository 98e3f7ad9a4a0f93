// Package room decides who is in a lobby's room, who sits where, who owns it, and when its matches start.
//
// A [Room] is a pure state machine. Requests and the time go in, and each call returns the [Event] values that the server
// must carry out, in order. A room has no goroutine, lock, clock, socket or randomness, and knows members only by peer ID,
// so the same calls always give the same events.
//
//	         every seat is ready             Advance at the Deadline, and
//	Waiting ---------------------> Countdown -----------------------------> Running
//	   ^    <---------------------           a worker joins if one is needed   |
//	   |    a player leaves or is no longer ready                              |
//	   +------------ each player has asked for a rematch, or has gone ---------+
//
// A member either waits for a match or is in one. One that waits is removed when it disconnects, unless it may be on its way back.
// In a match, a player's seat
// stays bound to the player's key. [Closed] ends a room in any phase.
package room

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Config is what a room is opened with.
type Config struct {
	Code          string
	Game, Version string
	Setup         protocol.Setup
	Quick         bool // the server chose the players, and nobody else knows the code

	// The owner may change these.
	Seats    int
	Options  []byte
	Listing  protocol.Listing
	Password string `json:"-"`

	// The server draws these. MatchID and Seed are the first match's, and the members learn them at its start. Secret gives those
	// of the later matches, and salts the password.
	MatchID, Seed uint64
	Secret        string

	Countdown     time.Duration // negative: none
	MaxSpectators int
	Idle          time.Duration // how long the room waits for its start with nothing happening
	Deserted      time.Duration // how long a running match is kept with nobody online and nothing relayed
	// Durable says that the room outlives its server, so a member that waits may come back too.
	Durable bool
}

// Room is the state of one room. It is not safe for concurrent use. A call that returns an error has changed nothing.
type Room struct {
	state
	events []Event // of the call in progress
	closed bool
}

// state is all that another server needs to take a room over. Its fields are exported for JSON.
type state struct {
	Opened   Config
	Settings protocol.Settings
	Password []byte // its hash, or nil
	// BannedAccounts goes with Settings.Bans, and is empty where the key had none.
	BannedAccounts []string
	// Departed holds the latest members with an account who have gone, so that a ban that comes too late still covers it.
	Departed []departure

	Members []*member // in order of arrival
	// Owner is who acts as the owner. Founder is who was that at the last start, and gets the room back for the rematch.
	Owner, Founder peer.ID
	Generation     uint32  // of the latest join
	LastID         peer.ID // the latest that was counted out to a spectator or a latecomer

	Phase    protocol.Phase
	StartsAt time.Time // during the countdown
	// Enough is how many held seats the owner will start with, or 0 if every free seat must be taken.
	Enough int
	// Seeking says that the countdown is over, and the room waits for a worker. Round counts how often it has.
	Seeking bool
	Round   int64

	Match    *match // nil unless one is running
	Played   int    // how many have started
	Previous uint64 // the ID of the last that has ended
	ActiveAt time.Time
}

// New returns an empty room.
func New(config Config, now time.Time) *Room {
	r := &Room{state: state{Opened: config, Phase: protocol.Waiting, ActiveAt: now}}
	r.Settings = protocol.Settings{
		Seats: config.Seats, Kinds: make([]protocol.SeatKind, config.Seats), Options: config.Options,
		Setup: config.Setup, Listing: config.Listing, Quick: config.Quick,
	}
	r.lock(config.Password)
	r.Opened.Password, r.Opened.Options, r.Opened.Listing = "", nil, protocol.Listing{}
	return r
}

// Config returns what the room was opened with, less what the owner may change.
func (r *Room) Config() Config { return r.Opened }

// Save returns the room's state.
func (r *Room) Save() []byte {
	data, _ := json.Marshal(&r.state) // no field can fail
	return data
}

var errDamaged = errors.New("room: the saved state does not fit together")

// Restore returns a room that another server has saved. Every member is offline, and has a while to come back.
func Restore(saved []byte, now time.Time) (*Room, error) {
	r := new(Room)
	if err := json.Unmarshal(saved, &r.state); err != nil {
		return nil, err
	}
	if !r.fitsTogether() {
		return nil, errDamaged
	}
	// The last server may have given out numbers that it had yet to save.
	r.Generation += 1 << 16
	r.LastID += 64
	r.Round += 1 << 16
	r.stopCountdown()
	r.ActiveAt = now
	for _, m := range r.Members {
		m.Online, m.OfflineAt = false, now
	}
	if r.running() {
		r.Match.OverAt = time.Time{}
	}
	return r, nil
}

// fitsTogether checks what the room's code takes for granted, since a store can hold anything.
func (r *Room) fitsTogether() bool {
	s := &r.Settings
	if s.Netcode.CheckSeats(s.Seats) != nil || len(s.Kinds) != s.Seats || len(r.BannedAccounts) != len(s.Bans) {
		return false
	}
	if r.running() != (r.Phase == protocol.Running) || r.running() && len(r.Match.Taken) != s.Seats {
		return false
	}
	for _, m := range r.Members {
		if m == nil || r.byPeer(m.Peer) != m || m.Plays() != (len(m.Seats) > 0) || r.checkSeats(m.Seats...) != nil {
			return false
		}
	}
	return true
}

// Deadline returns when [Room.Advance] must next be called, or the zero time if the room waits for no time.
func (r *Room) Deadline() time.Time {
	if r.Phase != protocol.Countdown || r.Seeking {
		return time.Time{}
	}
	return r.StartsAt
}

// Advance starts the match if the countdown has ended. A call at any other time does nothing.
func (r *Room) Advance(now time.Time) []Event {
	if deadline := r.Deadline(); !deadline.IsZero() && !now.Before(deadline) {
		r.launch(now)
	}
	return r.takeEvents()
}

// Expire frees the places that have been held for long enough, and closes the room if it has been idle or deserted for too long.
// The server calls it at intervals, and says whether the relay has carried packets for a member since the last call.
func (r *Room) Expire(now time.Time, relayed bool) []Event {
	if r.closed {
		return nil
	}
	if released := r.releaseOverdue(now); released {
		r.afterRemoval(now)
		return r.takeEvents()
	}
	if r.running() && (relayed || r.has(isOnline)) {
		r.ActiveAt = now
		return nil
	}
	quiet, c := now.Sub(r.ActiveAt), &r.Opened
	switch {
	case r.Phase == protocol.Waiting && quiet >= c.Idle:
		r.close(protocol.Fatalf(protocol.Expired, "room %s expired after %v with nothing happening; make a new one", c.Code, c.Idle))
	case r.running() && quiet >= c.Deserted:
		r.close(protocol.Fatalf(protocol.Expired, "room %s expired after %v with nobody connected and nothing relayed", c.Code, c.Deserted))
	}
	return r.takeEvents()
}

func (r *Room) running() bool { return r.Match != nil }

// changed draws the consequences of any change for the match, the owner and the countdown, and tells the members.
func (r *Room) changed(now time.Time) {
	r.ActiveAt = now
	if r.running() {
		r.followMatch(now)
	}
	if r.Played > 0 && r.unfillable() {
		r.abandon()
		return
	}
	r.chooseOwner()
	ready := !r.running() && r.readyToStart()
	switch {
	case r.Phase == protocol.Waiting && ready:
		r.Phase = protocol.Countdown
		r.StartsAt = now.Add(max(r.Opened.Countdown, 0))
		if r.Opened.Countdown < 0 {
			r.launch(now)
			return
		}
	case !ready:
		r.stopCountdown()
	}
	r.announce(now)
}

func (r *Room) stopCountdown() {
	if r.Phase == protocol.Countdown {
		r.Phase, r.Seeking = protocol.Waiting, false
	}
}

// readyToStart reports whether every player is there and ready, and the room waits for no more.
func (r *Room) readyToStart() bool {
	held := 0
	for _, m := range r.Members {
		if m.Plays() && (!m.Ready || !m.Online) {
			return false
		}
		held += len(m.Seats)
	}
	filled := len(r.vacant(protocol.Free)) == 0 || r.Enough > 0 && held >= r.Enough
	return held > 0 && filled
}

// chooseOwner leaves the room to its owner for as long as that holds a seat and has not said goodbye. It then goes to the online
// player who came first, until its founder is back.
func (r *Room) chooseOwner() {
	for _, id := range []peer.ID{r.Founder, r.Owner} {
		if m := r.byPeer(id); m != nil && isRemainingPlayer(m) {
			r.Owner = id
			return
		}
	}
	if next := r.find(isOnlinePlayer); next != nil {
		r.Owner = next.Peer
	}
}

// View returns the room as its members see it.
func (r *Room) View(now time.Time) protocol.Room {
	head := protocol.Head{Phase: r.Phase, Owner: r.Owner, Previous: r.Previous}
	view := protocol.Room{Code: r.Opened.Code, Head: head, Settings: r.Settings, Members: r.roster()}
	switch {
	case r.running():
		view.MatchID = r.Match.ID
	case r.Phase == protocol.Countdown:
		view.StartsIn = max(0, r.StartsAt.Sub(now).Milliseconds())
	}
	return view
}

func (r *Room) announce(now time.Time) { r.emit(Changed{State: r.View(now)}) }

// Public reports whether the room is in the list of a game. A match is not while nobody could link to a newcomer.
func (r *Room) Public(game string) bool {
	if !r.Settings.Listing.Public || r.Opened.Game != game {
		return false
	}
	return !r.running() || r.has(func(m *member) bool { return m.Online && !m.Watches() })
}

// Summary returns the room as the list shows it.
func (r *Room) Summary() protocol.Summary {
	s := protocol.Summary{
		Code: r.Opened.Code, Version: r.Opened.Version, Setup: r.Settings.Setup, Listing: r.Settings.Listing, Seats: r.Settings.Seats,
		Vacancies: len(r.seatsForNewcomer()), Spectators: r.count(isSpectator), Locked: r.Settings.Locked, Running: r.running(),
	}
	for _, m := range r.Members {
		s.Taken += len(m.Seats)
		if m.Peer == r.Owner {
			s.Owner = m.Name
		}
	}
	return s
}

func (r *Room) close(reason *protocol.Error) {
	r.closed = true
	r.stopCountdown() // A timer that has already fired must not start a closed room.
	for _, m := range r.Members {
		r.disconnect(m, reason)
	}
	r.emit(Closed{Reason: reason})
}
