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
	Started         NoticeKind = iota + 1 // the handshake is over, and Tick is the first tick
	LinkInterrupted                       // Peer has stopped answering
	LinkResumed                           // Peer answers again
	PeerDropped                           // Peer's Seats are absent from Tick on, for Reason
	RecordFailed                          // the recording has stopped with Err; the match goes on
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
	case RecordFailed:
		return fmt.Sprintf("the recording has stopped: %v", n.Err)
	}
	return fmt.Sprintf("Notice(%d)", n.Kind)
}
