package session

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// NoticeKind says what a [Notice] is about. Later releases may add kinds.
type NoticeKind uint8

// The kinds of notice.
const (
	Started         = NoticeKind(status.Started)         // the first state that this peer has is the one before Tick; a spectator that must skip gets it again
	LinkInterrupted = NoticeKind(status.LinkInterrupted) // Peer has stopped answering
	LinkResumed     = NoticeKind(status.LinkResumed)     // Peer answers again
	PeerDropped     = NoticeKind(status.PeerDropped)     // Peer's Seats are absent from Tick on, for Reason
	RecordFailed    = NoticeKind(status.RecordFailed)    // the recording has stopped with Err; the match goes on
	Paused          = NoticeKind(status.Paused)          // Peer has paused the match before Tick
	Unpaused        = NoticeKind(status.Unpaused)        // Peer has ended the pause; peer.None if its time has run out, or a rollback has ended the match
	SpeedChanged    = NoticeKind(status.SpeedChanged)    // Peer has set Speed, from Tick on
	OverBudget      = NoticeKind(status.OverBudget)      // the input of Seats on Tick was not played: it was past a limit; under a server, Err has the cause
	PeerJoined      = NoticeKind(status.PeerJoined)      // Peer, which may be this one, plays Seats from Tick on
	Repaired        = NoticeKind(status.Repaired)        // after a desync on Tick, the match goes on from the state of Peer
	Desynced        = NoticeKind(status.Desynced)        // a peer that has gone differed on Tick; on a server, the client Peer did, and is reloaded
	ServerChanged   = NoticeKind(status.ServerChanged)   // Peer, which may be this one, is the server from Tick on
	SeatsReleased   = NoticeKind(status.SeatsReleased)   // the server has freed Peer's Seats for others to take
	RuleBroken      = NoticeKind(status.RuleBroken)      // Peer has tried what Config.Rules forbids, as only a modified program does
	Substituted     = NoticeKind(status.Substituted)     // Peer begins in Seats of a saved game that are not known to have been its own

	// Drops and admissions take ticks. These kinds come at once while no ticks run: in a pause, a resync or a player's move.
	// A player that has TimedOut in a pause is not dropped if it answers again in time, which gives PeerReady.
	// PeerLeaving also comes after the last tick, for a player that has gone before its last state was found to agree.
	PeerLeaving  = NoticeKind(status.PeerLeaving)  // Peer is gone for Reason; if it played, PeerDropped follows once ticks run
	PeerArriving = NoticeKind(status.PeerArriving) // Peer is loading the match, to play Seats
	PeerReady    = NoticeKind(status.PeerReady)    // Peer has caught up, and is admitted soon after ticks run again
)

// DropReason says why a peer was dropped.
type DropReason uint8

// The reasons.
const (
	TimedOut  = DropReason(membership.Silent)    // it was out of touch, or held the match up, for Config.Timeout
	Left      = DropReason(membership.Left)      // it closed its session
	Restarted = DropReason(membership.Restarted) // a new session spoke under its ID
	Removed   = DropReason(membership.Removed)   // a game removed it
	Parted    = DropReason(membership.Parted)    // it plays on without us, having timed us out
	TooSlow   = DropReason(membership.Slow)      // it could not keep up
)

// String returns the reason in words.
func (r DropReason) String() string { return membership.Reason(r).String() }

// Notice is something that happened to the session, as opposed to in the game. Its kind says which fields are set.
type Notice struct {
	Kind   NoticeKind
	Tick   kernel.Tick
	Peer   peer.ID
	Seats  []kernel.Seat
	Reason DropReason
	Speed  float64
	Err    error
}

// Notices returns what happened to the session in the last Update.
func (s *Session[S, I]) Notices() []Notice {
	var notices []Notice
	for _, n := range s.engine.Status.Notices {
		notices = append(notices, Notice{
			Kind:   NoticeKind(n.Kind),
			Tick:   kernel.Tick(n.Tick),
			Peer:   n.Peer,
			Seats:  seats.List[kernel.Seat](n.Seats),
			Reason: DropReason(n.Reason),
			Speed:  n.Speed,
			Err:    n.Err,
		})
	}
	return notices
}

// errPastLimit is why a mesh does not play an input.
var errPastLimit = errors.New("it was past Config.Budget or Config.MaxInput")

// String returns a sentence for a log.
func (n Notice) String() string {
	switch n.Kind {
	case Started:
		return fmt.Sprintf("the match starts on tick %d", n.Tick)
	case LinkInterrupted:
		return fmt.Sprintf("the link to peer %d is interrupted", n.Peer)
	case LinkResumed:
		return fmt.Sprintf("the link to peer %d works again", n.Peer)
	case PeerDropped:
		return fmt.Sprintf("peer %d %v, and is absent from tick %d", n.Peer, n.Reason, n.Tick)
	case Paused:
		return fmt.Sprintf("peer %d has paused the match before tick %d", n.Peer, n.Tick)
	case Unpaused:
		if n.Peer == peer.None {
			return "the pause is over"
		}
		return fmt.Sprintf("peer %d has unpaused the match", n.Peer)
	case SpeedChanged:
		return fmt.Sprintf("peer %d has set the speed to %v from tick %d", n.Peer, n.Speed, n.Tick)
	case OverBudget:
		seat := strings.Trim(fmt.Sprint(n.Seats), "[]")
		return fmt.Sprintf("the input of seat %s on tick %d was not played: %v", seat, n.Tick, cmp.Or(n.Err, errPastLimit))
	case PeerJoined:
		return fmt.Sprintf("peer %d plays seats %v from tick %d", n.Peer, n.Seats, n.Tick)
	case Repaired:
		return fmt.Sprintf("after a desync on tick %d, the match goes on from the state of peer %d", n.Tick, n.Peer)
	case ServerChanged:
		return fmt.Sprintf("peer %d is the server from tick %d", n.Peer, n.Tick)
	case SeatsReleased:
		return fmt.Sprintf("the seats %v of peer %d are free", n.Seats, n.Peer)
	case RuleBroken:
		return fmt.Sprintf("peer %d has tried what the rules of the match forbid", n.Peer)
	case Substituted:
		return fmt.Sprintf("peer %d takes seats %v, which were another player's in the saved game", n.Peer, n.Seats)
	case Desynced:
		if n.Peer != peer.None {
			return fmt.Sprintf("peer %d differed on tick %d, and is reloaded", n.Peer, n.Tick)
		}
		return fmt.Sprintf("a peer that has gone differed on tick %d", n.Tick)
	case PeerLeaving:
		return fmt.Sprintf("peer %d %v", n.Peer, n.Reason)
	case PeerArriving:
		return fmt.Sprintf("peer %d is loading the match, to play seats %v", n.Peer, n.Seats)
	case PeerReady:
		return fmt.Sprintf("peer %d is ready to play seats %v", n.Peer, n.Seats)
	case RecordFailed:
		return fmt.Sprintf("the recording has stopped: %v", n.Err)
	}
	return fmt.Sprintf("Notice(%d)", n.Kind)
}
