package session

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/peer"
)

// Cause says why a peer is awaited. Later releases may add causes.
type Cause uint8

// The causes.
const (
	CauseLink   = Cause(status.CauseLink)   // its inputs are late or lost on the way, or it has fallen silent
	CauseCPU    = Cause(status.CauseCPU)    // it says that its ticks take longer to run than to play
	CausePlayer = Cause(status.CausePlayer) // its Config.Ready says no
	CauseVote   = Cause(status.CauseVote)   // it has yet to agree on the tick on which a leaver is dropped
	CauseHash   = Cause(status.CauseHash)   // it has yet to say whether its state agrees
	CauseResync = Cause(status.CauseResync) // its evidence of a desync has yet to come, or ours to reach it
)

// String returns the cause in a word.
func (c Cause) String() string {
	switch c {
	case CauseLink:
		return "link"
	case CauseCPU:
		return "CPU"
	case CausePlayer:
		return "player"
	case CauseVote:
		return "vote"
	case CauseHash:
		return "hash"
	case CauseResync:
		return "resync"
	}
	return fmt.Sprintf("Cause(%d)", uint8(c))
}

// Wait names a peer that holds up the match. It may be this one.
type Wait struct {
	Peer  peer.ID
	Cause Cause
	For   time.Duration // how long the match has stood still, or with CauseCPU how long the peer has been too slow
}

// Waiting returns who holds up the match: those that it stands still for, and those who are too slow for its speed.
// A spectator gets what its source knows. It is empty when all is well, in a pause, and once the session is Done.
func (s *Session[S, I]) Waiting() []Wait {
	var waits []Wait
	for _, w := range s.engine.Topology.Waiting() {
		waits = append(waits, Wait{Peer: w.Peer, Cause: Cause(w.Cause), For: w.For})
	}
	return waits
}
