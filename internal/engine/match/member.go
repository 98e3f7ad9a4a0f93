package match

import (
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
)

// A peer holds at most MaxAhead ticks of a player's records beyond those that are confirmed, and runs at most MaxUnverified
// ticks beyond those that are verified. No honest player gets as far ahead, whatever the delays and windows.
const (
	MaxAhead      = 1024
	MaxUnverified = 1024
)

// Member is one stay of a player in the match, from its admission to its drop. A player that rejoins is a new member.
// A member is not a link: a spectator knows every member and talks to one source.
type Member struct {
	*roster.Stream
	Key       membership.Key
	Admission Admission
	// Reason says why the member is no longer trusted, and is 0 until then.
	Reason membership.Reason
	// Thinking says that the member's Config.Ready says no.
	Thinking bool
	// Reported says that the game has been told that the member is leaving.
	Reported bool
	// BrokeRules says that the game has been told that the member has tried what the match's rules forbid.
	BrokeRules bool
	// FalseAlarms counts the resyncs that its hashes have begun, and in which it then agreed with everyone.
	FalseAlarms int
	// Setbacks counts what the member's late inputs have cost this peer.
	Setbacks status.Setbacks
}

// Admission is what never changes about a member.
type Admission struct {
	Since  int64 // the tick after the one that admitted it
	Seats  seats.Set
	Fresh  seats.Set // those of Seats that it is new to
	Nonce  uint64    // of its session
	Window uint8     // the most ticks that it predicts
}

// Dropped reports whether the tick on which the member leaves has been agreed.
func (m *Member) Dropped() bool { return m.End != roster.Open }

// Trusted reports whether the member is neither suspected nor dropped.
func (m *Member) Trusted() bool { return m.Reason == 0 && !m.Dropped() }

// HoldsUp reports whether a peer that predicts at most window ticks needs another record from the member to run a tick.
func (m *Member) HoldsUp(tick int64, window int) bool {
	return !m.Dropped() && m.Log.End()+int64(window) <= tick
}
