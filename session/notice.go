package session

import (
	"fmt"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// NoticeKind says what a [Notice] is about. Later releases may add kinds.
type NoticeKind uint8

// The kinds of notice.
const (
	Started         NoticeKind = iota + 1 // this peer has the match as it stands before Tick; a spectator that must skip gets it again
	LinkInterrupted                       // Peer has stopped answering
	LinkResumed                           // Peer answers again
	PeerDropped                           // Peer's Seats are absent from Tick on, for Reason
	RecordFailed                          // the recording has stopped with Err; the match goes on
	Paused                                // Peer has paused the match before Tick
	Unpaused                              // Peer has ended the pause; peer.None if a rollback has ended the match
	SpeedChanged                          // Peer has set Speed, from Tick on
	OverBudget                            // the input of Seats on Tick was past Config.Budget, and was not played
	PeerJoined                            // Peer, which may be this one, plays Seats from Tick on
	Repaired                              // after a desync on Tick, the match goes on from the state of Peer
)

// DropReason says why a peer was dropped.
type DropReason uint8

// The reasons.
const (
	TimedOut  = DropReason(membership.Silent)    // it was out of touch for Config.Timeout
	Left      = DropReason(membership.Left)      // it closed its session
	Restarted = DropReason(membership.Restarted) // a new session spoke under its ID
	Removed   = DropReason(membership.Removed)   // a game removed it
	Parted    = DropReason(membership.Parted)    // it plays on without us, having timed us out
	TooSlow   = DropReason(membership.Slow)      // it could not keep up
)

// String returns the reason in words.
func (r DropReason) String() string {
	switch r {
	case TimedOut:
		return "timed out"
	case Left:
		return "left"
	case Restarted:
		return "restarted"
	case Removed:
		return "was removed"
	case TooSlow:
		return "could not keep up"
	case Parted:
		return "went on alone"
	}
	return fmt.Sprintf("DropReason(%d)", uint8(r))
}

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
			return "the match has ended before the pause"
		}
		return fmt.Sprintf("peer %d has unpaused the match", n.Peer)
	case SpeedChanged:
		return fmt.Sprintf("peer %d has set the speed to %v from tick %d", n.Peer, n.Speed, n.Tick)
	case OverBudget:
		return fmt.Sprintf("the input of seat %v on tick %d is past the budget, and was not played", n.Seats, n.Tick)
	case PeerJoined:
		return fmt.Sprintf("peer %d plays seats %v from tick %d", n.Peer, n.Seats, n.Tick)
	case Repaired:
		return fmt.Sprintf("after a desync on tick %d, the match goes on from the state of peer %d", n.Tick, n.Peer)
	case RecordFailed:
		return fmt.Sprintf("the recording has stopped: %v", n.Err)
	}
	return fmt.Sprintf("Notice(%d)", n.Kind)
}
