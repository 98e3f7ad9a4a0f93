// Package status is what the engine tells the game: notices, messages, progress, and the error that ends a session.
// Package session turns each into its public form.
package status

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Kind says what a Notice is about. Package session documents each kind.
type Kind uint8

// The kinds. Their values are public.
const (
	Started Kind = iota + 1
	LinkInterrupted
	LinkResumed
	PeerDropped
	RecordFailed
	Paused
	Unpaused
	SpeedChanged
	OverBudget
	PeerJoined
	Repaired
	PeerLeaving
	PeerArriving
	PeerReady
	Desynced
	ServerChanged
	SeatsReleased
	RuleBroken
	Substituted
)

// Notice is something that happened to the session.
type Notice struct {
	Kind   Kind
	Tick   int64
	Peer   peer.ID
	Seats  seats.Set
	Reason membership.Reason
	Speed  float64
	Err    error
}

// Message is what another peer's game has sent to this one.
type Message struct {
	From peer.ID
	Data []byte
}

// Log collects what one Update has to tell.
type Log struct {
	Notices  []Notice
	Messages []Message
	// Rejected counts the messages and orders that should not have come, since the session began.
	Rejected int64
	// OnFail optionally runs when the session gets its error.
	OnFail func()

	err error
}

// Clear forgets the notices and messages of the last Update.
func (l *Log) Clear() {
	l.Notices = l.Notices[:0]
	l.Messages = nil
}

// Notify adds a notice.
func (l *Log) Notify(n Notice) { l.Notices = append(l.Notices, n) }

// Fail ends the session. Only the first error is kept.
func (l *Log) Fail(err error) {
	if l.err != nil {
		return
	}
	l.err = err
	if l.OnFail != nil {
		l.OnFail()
	}
}

// Err returns the error that has ended the session, or nil.
func (l *Log) Err() error { return l.err }

// Phase is where a peer stands in the match.
type Phase uint8

// The phases. Their values are public.
const (
	Connecting Phase = iota + 1
	Loading
	CatchingUp
	Watching
	Playing
	Resyncing
)

// Progress is a phase and how far it has come.
type Progress struct {
	Phase          Phase
	Source         peer.ID
	Received, Size int
	Behind         int
}

// Cause says why a peer is awaited.
type Cause uint8

// The causes. Their values are public.
const (
	CauseLink Cause = iota + 1
	CauseCPU
	CausePlayer
	CauseVote
	CauseHash
	CauseResync
	LastCause = CauseResync
)

// Wait names a peer that holds up the match.
type Wait struct {
	Peer  peer.ID
	Cause Cause
	For   time.Duration
}

// Setbacks counts what late inputs have cost.
type Setbacks struct {
	Rollbacks      int64
	RollbackDepths []int64
	Stalls         int64
	StallTime      time.Duration
}

// AddRollback counts a rollback over so many ticks.
func (s *Setbacks) AddRollback(depth int64) {
	s.Rollbacks++
	for int64(len(s.RollbackDepths)) <= depth {
		s.RollbackDepths = append(s.RollbackDepths, 0)
	}
	s.RollbackDepths[depth]++
}

// AddStall counts time for which the match stood still. Only the first frame of a stall counts as a new one.
func (s *Setbacks) AddStall(first bool, lost time.Duration) {
	if first {
		s.Stalls++
	}
	s.StallTime += lost
}
