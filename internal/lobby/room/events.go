package room

import (
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Event is something that a room has decided, and that the server must carry out. It is one of the types below.
type Event interface{ isEvent() }

// Joined says that the connection which asked to join now speaks for Welcome.Self, and must be told so.
type Joined struct{ Welcome protocol.Welcome }

// Disconnected says that a member's connection no longer speaks for the member. If there is a Reason, the connection
// must be refused with it.
type Disconnected struct {
	Peer   peer.ID
	Reason *protocol.Error
}

// Removed says that a member, who is offline by now, has lost its place. If it was Kicked, the others must end their links to it.
// It loses its right to the relay at once, or if it MayPlayOn, with the room's next start.
type Removed struct {
	Peer              peer.ID
	Kicked, MayPlayOn bool
}

// Changed holds the room's new state, for every member who is online.
type Changed struct{ State protocol.Room }

// Admitted holds the match's settings for one member. The server fills in Start.ICE, and for a client of level 1 Start.Members.
type Admitted struct {
	Peer  peer.ID
	Start protocol.Start
}

// Started says that the match has begun. It follows the Admitted events of those who were in the room.
type Started struct{ MatchID uint64 }

// Said holds a line of chat, for every member who is online.
type Said struct{ Chat protocol.Chat }

// Failed holds an error that is not fatal, for every member who is online.
type Failed struct{ Reason *protocol.Error }

// WorkerWanted says that the server must offer a job to the workers, until one joins or it calls [Room.FoundNoWorker].
type WorkerWanted struct{ Job protocol.Job }

// Forwarded holds a signal for the member Signal.To, who is online.
type Forwarded struct{ Signal protocol.Signal }

// CredentialsDue says that a member must be sent new relay credentials.
type CredentialsDue struct{ Peer peer.ID }

// Closed is a room's last event. Every member is offline by now, and has lost its place. There is no Reason if the
// players ended the match themselves.
type Closed struct{ Reason *protocol.Error }

func (Joined) isEvent()         {}
func (Disconnected) isEvent()   {}
func (Removed) isEvent()        {}
func (Changed) isEvent()        {}
func (Admitted) isEvent()       {}
func (Started) isEvent()        {}
func (Said) isEvent()           {}
func (Failed) isEvent()         {}
func (WorkerWanted) isEvent()   {}
func (Forwarded) isEvent()      {}
func (CredentialsDue) isEvent() {}
func (Closed) isEvent()         {}

func (r *Room) emit(event Event) { r.events = append(r.events, event) }

// takeEvents ends a call.
func (r *Room) takeEvents() []Event {
	events := r.events
	r.events = nil
	return events
}
