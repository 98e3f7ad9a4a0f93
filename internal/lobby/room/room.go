// Package room decides who is in a lobby's room, who owns it, and when its match starts.
//
// A [Room] is a pure state machine. Requests and the time go in, and each call returns the [Event] values that the server
// must carry out, in order. A room has no goroutine, lock, clock, socket or randomness, and knows members only by peer ID,
// so the same calls always give the same events.
//
//	         every seat is ready             Advance at the Deadline
//	Waiting ---------------------> Countdown -----------------------> Running
//	        <---------------------
//	        a player leaves or is no longer ready
//
// Before the start a member who disconnects is removed. After it, a player's seat stays bound to the player's key.
// [Closed] ends a room in any phase.
package room

import (
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Config is what a room is opened with.
type Config struct {
	Code          string
	Game, Version string
	Seats         int
	Options       []byte // until the owner sets others
	Quick         bool   // the server chose the players, and nobody else knows the code

	// MatchID and Seed are drawn by the server. The members learn them at the start.
	MatchID, Seed uint64

	Countdown     time.Duration // negative: none
	MaxSpectators int
	Idle          time.Duration // how long the room waits for its start with nothing happening
	Deserted      time.Duration // how long a running match is kept with nobody online and nothing relayed
}

// Room is the state of one room. It is not safe for concurrent use. A call that returns an error has changed nothing.
type Room struct {
	config  Config
	options []byte

	members       []*protocol.Member // in order of arrival
	owner         peer.ID
	generation    uint32  // of the latest join
	lastSpectator peer.ID // the latest ID that a spectator was given

	phase    protocol.Phase
	startsAt time.Time // during the countdown
	activeAt time.Time // the latest sign of life

	events []Event // of the call in progress
}

// New returns an empty room.
func New(config Config, now time.Time) *Room {
	return &Room{config: config, options: config.Options, phase: protocol.Waiting, activeAt: now}
}

// Config returns what the room was opened with.
func (r *Room) Config() Config { return r.config }

// Deadline returns when [Room.Advance] must next be called, or the zero time if the room waits for no time.
func (r *Room) Deadline() time.Time {
	if r.phase != protocol.Countdown {
		return time.Time{}
	}
	return r.startsAt
}

// Advance starts the match if the countdown has ended. A call at any other time does nothing.
func (r *Room) Advance(now time.Time) []Event {
	if r.phase == protocol.Countdown && !now.Before(r.startsAt) {
		r.start(now)
	}
	return r.takeEvents()
}

// Expire closes the room if it has been idle or deserted for too long. The server calls it at intervals, and says
// whether the relay has carried packets for a member since the last call.
func (r *Room) Expire(now time.Time, relayed bool) []Event {
	if r.running() && (relayed || r.has(isOnline)) {
		r.activeAt = now
		return nil
	}
	quiet := now.Sub(r.activeAt)
	switch {
	case r.phase == protocol.Waiting && quiet >= r.config.Idle:
		r.close(protocol.Fatalf(protocol.Expired,
			"room %s expired after %v with nothing happening; make a new one", r.config.Code, r.config.Idle))
	case r.running() && quiet >= r.config.Deserted:
		r.close(protocol.Fatalf(protocol.Expired,
			"room %s expired after %v with nobody connected and nothing relayed", r.config.Code, r.config.Deserted))
	}
	return r.takeEvents()
}

func (r *Room) running() bool { return r.phase == protocol.Running }

// changed draws the consequences of any change for the owner and the countdown, and tells the members.
func (r *Room) changed(now time.Time) {
	r.activeAt = now
	r.replaceAbsentOwner()
	allReady := r.count(isReady) == r.config.Seats
	switch {
	case r.phase == protocol.Waiting && allReady && r.config.Countdown < 0:
		r.start(now)
		return
	case r.phase == protocol.Waiting && allReady:
		r.phase = protocol.Countdown
		r.startsAt = now.Add(r.config.Countdown)
	case r.phase == protocol.Countdown && !allReady:
		r.phase = protocol.Waiting
	}
	r.announce(now)
}

// replaceAbsentOwner gives the room to the online player who came first, unless its owner is online.
func (r *Room) replaceAbsentOwner() {
	if owner := r.byPeer(r.owner); owner != nil && owner.Online {
		return
	}
	if next := r.find(isOnlinePlayer); next != nil {
		r.owner = next.Peer
	}
}

func (r *Room) announce(now time.Time) {
	state := protocol.Room{
		Code: r.config.Code, Phase: r.phase, Owner: r.owner, Seats: r.config.Seats, Options: r.options, Members: r.roster(),
	}
	if r.phase == protocol.Countdown {
		state.StartsIn = max(0, r.startsAt.Sub(now).Milliseconds())
	}
	r.emit(Changed{State: state})
}

func (r *Room) start(now time.Time) {
	r.phase = protocol.Running
	r.activeAt = now
	r.announce(now)
	for _, m := range r.members {
		r.admit(m, false)
	}
	r.emit(Started{})
}

// admit gives a member the settings of the running match.
func (r *Room) admit(to *protocol.Member, late bool) {
	owners := make([]peer.ID, r.config.Seats)
	for _, m := range r.members {
		if isPlayer(m) {
			owners[m.Seat] = m.Peer
		}
	}
	r.emit(Admitted{Peer: to.Peer, Start: protocol.Start{
		MatchID: r.config.MatchID, Seed: r.config.Seed, Options: r.options, Owners: owners, Members: r.roster(), Late: late,
	}})
}

func (r *Room) close(reason *protocol.Error) {
	if r.phase == protocol.Countdown {
		r.phase = protocol.Waiting // A timer that has already fired must not start a closed room.
	}
	for _, m := range r.members {
		r.disconnect(m, reason)
	}
	r.emit(Closed{Reason: reason})
}
