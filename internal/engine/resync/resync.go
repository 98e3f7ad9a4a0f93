// Package resync is what the players do when their hashes differ. The match stands still while they collect a capture of
// the first bad tick, from which each then decides alike whether there is a repair, and from whose state.
//
// Each player sends every other two messages on the bulk channel, each a capture with one side. The first holds its hashes.
// Once those have shown the first bad tick, the second holds its state after that tick.
// A third says that the player has all that it needs, so that a player through which it talks to the others can go too.
//
//	byte      packet.BulkHashes, packet.BulkState or packet.BulkFinished
//	uvarint   the epoch, which counts the earlier resyncs
//	...       in the first two, the capture
package resync

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/netcode/link"
)

// Network is what a resync asks of the topology. The topology also gives the members that a resync awaits a deadline.
type Network interface {
	Peers() []topology.Peer
	Needed() bool
}

// Config is what a Resync is made from.
type Config struct {
	Network Network
	Match   *match.Match
	Pacer   *pacing.Pacer
	Port    *link.Port
	Status  *status.Log
	MatchID uint64
	// Timeout is the session's, and negative for never.
	Timeout time.Duration
	// CatchUp runs and confirms the ticks before end, as far as their records have come.
	CatchUp func(end int64)
}

// stage is how far a resync has come.
type stage uint8

const (
	idle       stage = iota
	catchingUp       // to the tick of the mismatch, so that this peer has a say on it
	awaitingHashes
	rerunning
	awaitingStates
	relaying // until the players that talk through this peer have finished
)

// Resync is one peer's part in the resyncs of a match.
type Resync struct {
	Config
	inbox     inbox
	stage     stage
	openedAt  time.Duration     // on the clock of Pacer.Awake
	sent      int               // the size of this peer's newest message
	collector *Collector        // nil while idle
	evidence  *capture.Contents // the collector's
	// laterState is this peer's newest confirmed state, which it sends if it has lost the one after the bad tick.
	laterState []byte
}

// New returns a Resync that is idle.
func New(c Config) *Resync { return &Resync{Config: c} }

// Active reports whether a resync is under way.
func (r *Resync) Active() bool { return r.stage != idle }

// Open begins a resync for a first bad tick that is from one tick to another.
func (r *Resync) Open(from, last int64) {
	r.collector = NewCollector(r.Match, r.Port, r.MatchID, from, last)
	r.evidence = r.collector.Evidence
	r.laterState = nil
	r.stage = catchingUp
	r.openedAt = r.Pacer.Awake
	r.Pacer.Stalled = false
	r.Match.Game.Flush()
}

// Reported reports whether hashes have come that OpenReported has not looked at.
func (r *Resync) Reported() bool { return r.inbox.news }

// OpenReported begins a resync if another player has reported a desync and none is under way.
func (r *Resync) OpenReported() {
	if !r.inbox.takeNews() || r.Active() {
		return
	}
	for _, p := range r.Network.Peers() {
		if hashes := r.inbox.of(p.Member).hashes; hashes != nil {
			r.Open(hashes.Tick, hashes.Last)
			return
		}
	}
}

// Reset forgets the players' reports, when this peer stops playing with them.
func (r *Resync) Reset() { r.inbox = inbox{} }

// Lack notes in the capture that a part of it is missing.
func (r *Resync) Lack(format string, args ...any) { r.evidence.Lack(format, args...) }

// OwnState returns this peer's state after the first bad tick, if a resync is under way and has found it.
func (r *Resync) OwnState() []byte {
	if !r.Active() || len(r.evidence.Sides) == 0 {
		return nil
	}
	return r.evidence.Sides[0].State
}

// Step does one Update's work. It returns the capture when the resync is over, and until then nil.
func (r *Resync) Step() *capture.Contents {
	switch r.stage {
	case catchingUp:
		r.CatchUp(r.evidence.Last + 1)
		caughtUp := r.Match.Confirmed() > r.evidence.Last || r.Match.Ended
		if caughtUp || r.Pacer.Awake-r.openedAt >= r.catchUpLimit() {
			r.sendHashes()
		}
	case awaitingHashes:
		if len(r.awaited()) == 0 {
			r.locate()
		}
	case rerunning:
		r.rerun()
	case awaitingStates:
		if len(r.awaited()) == 0 {
			r.sendFinished()
		}
	case idle, relaying:
	}
	if r.stage == relaying && len(r.awaited()) == 0 {
		return r.finish()
	}
	return nil
}

// catchUpLimit returns how long this peer waits for the records up to the mismatch. A player that has stopped before them
// will never send them, so the limit holds with the timeout off too. It is well within the others' deadline for this peer.
func (r *Resync) catchUpLimit() time.Duration {
	const most = 2500 * time.Millisecond
	if r.Timeout < 0 {
		return most
	}
	return min(r.Timeout/2, most)
}

// awaited returns the players that the present stage still needs something from.
func (r *Resync) awaited() []topology.Peer {
	return slices.DeleteFunc(r.Network.Peers(), func(p topology.Peer) bool {
		awaited, _ := r.Awaits(p)
		return !awaited
	})
}

// Awaits reports whether the resync waits for a player, and a number that grows with each stage.
func (r *Resync) Awaits(p topology.Peer) (awaited bool, stage int64) {
	if !p.Member.Trusted() || p.Bystander {
		return false, 0
	}
	report := r.inbox.of(p.Member)
	switch r.stage {
	case awaitingHashes:
		awaited = report.hashes == nil
	case awaitingStates:
		// This peer stays until the player has its state too, since the session may end with the resync.
		awaited = report.state == nil || p.Link.Bulk.Busy()
	case relaying:
		awaited = !report.finished && r.Network.Needed()
	case idle, catchingUp, rerunning:
	}
	return awaited, int64(r.stage)
}

// Allowance returns the most bytes that an honest player exchanges with this peer in the present stage: this peer's message,
// and one of up to twice that size. A peer that lacks its own state goes by the size of the live one.
func (r *Resync) Allowance() int64 {
	const slack = 16 << 10
	size := r.sent
	if r.stage == awaitingStates && len(r.evidence.Sides[0].State) == 0 {
		size += r.Match.Game.StateSize()
	}
	return 3*int64(size) + slack
}

// Progress returns how many bytes of evidence have moved in the present stage, in both directions, and how many are known of.
func (r *Resync) Progress() status.Progress {
	progress := status.Progress{Phase: status.Resyncing}
	if r.stage != awaitingStates {
		return progress
	}
	for _, p := range r.Network.Peers() {
		if !p.Member.Trusted() || p.Bystander {
			continue
		}
		got, size := p.Link.Bulk.Arriving()
		if state := r.inbox.of(p.Member).state; state != nil {
			got, size = len(state), len(state)
		} else if size == 0 {
			size = r.sent // The player's state is probably as large as this peer's.
		}
		unacknowledged := int(min(p.Link.Bulk.Posted()-p.Link.Bulk.Acked(), int64(r.sent)))
		progress.Received += got + r.sent - unacknowledged
		progress.Size += size + r.sent
	}
	return progress
}

// MessageLimit returns the most bytes of one message. It leaves another peer's state room to be far larger than this one's.
func (r *Resync) MessageLimit() int { return 4*r.Match.Game.StateSize() + 32<<20 }

// Receive takes a member's message, and reports whether it was valid.
func (r *Resync) Receive(from *match.Member, message []byte) bool {
	return r.inbox.receive(from, message, r.Match.Epoch)
}
