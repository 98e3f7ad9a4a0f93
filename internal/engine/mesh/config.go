package mesh

import (
	"time"

	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

// Config is what a Mesh is made from.
type Config struct {
	Host   Host
	Resync Resync
	Match  *match.Match
	Pacer  *pacing.Pacer
	Port   *link.Port
	Status *status.Log
	Policy policy.Policy

	// Timeout and StartTimeout are those of the session, and negative for never.
	Timeout, StartTimeout time.Duration
	// Sources are further peers that may know whether the match is running.
	Sources []peer.ID
}

// Host is what a mesh may ask of the peer that it serves.
type Host interface {
	// Connected says that the handshake is over.
	Connected()
	// OtherOrigin passes on the hello of a player that has a saved game which this peer lacks, or the other way round, or that waits
	// for one.
	OtherOrigin(from peer.ID, h *handshake.Hello)
	// SaveHops is as in a hello. It is not 0 while this peer has yet to get the saved game that the match begins from.
	SaveHops() uint8
	// FoundLate passes on a player's word that the match is running without this session.
	FoundLate(from peer.ID, h *handshake.Hello)
	// Verified returns the first tick that is not verified, by the players or by the feed that a new player came in on.
	Verified() int64
	// AwaitsFirstTick reports whether this peer has been admitted and has yet to play. It cannot go on alone then.
	AwaitsFirstTick() bool
	// Stranded says that such a peer has lost the players, and why.
	Stranded(err error)
	// BrokeRules says that a member has tried what the match's rules forbid.
	BrokeRules(member *match.Member)
	// Arriving passes on another member's word of a joiner.
	Arriving(a arrival.Announcement)
}

// Resync is what a mesh may ask of package resync.
type Resync interface {
	Active() bool
	// Receive takes a member's message on the bulk channel, and reports whether it was valid.
	Receive(from *match.Member, message []byte) bool
	// MessageLimit returns the most bytes that such a message may have.
	MessageLimit() int
	// Awaits reports whether the resync waits for a member, and a number that grows with each stage.
	Awaits(p topology.Peer) (awaited bool, stage int64)
	// Allowance returns the most bytes that an honest member exchanges with this peer in one stage.
	Allowance(p topology.Peer) int64
}

// Outcome says what became of a message.
type Outcome uint8

// The outcomes.
const (
	Accepted Outcome = iota
	Rejected         // it is a member's, and should not have come
	Unknown          // it is no member's, so it may be a subscriber's
)

// Mismatch says that a member's hashes differ. The first bad tick is from From to Last.
type Mismatch struct {
	Member     *match.Member
	From, Last int64
}
