// Package resync is what the players do when their hashes differ. The match stands still while they collect a capture of
// the first bad tick, from which each then decides alike whether there is a repair, and from whose state.
//
// Each player sends every other these messages on the bulk channel. Each begins with its kind, and the epoch as a uvarint,
// which counts the earlier resyncs.
//
//	BulkHashes     a capture with one side, which holds the player's hashes
//	BulkState      once those have shown the first bad tick:
//	                 u64     the checksum of its state after that tick, or 0
//	                 bytes   the first offer of that state, after its length
//	                 ...     a capture with the rest of its side
//	BulkWant, BulkOffer, BulkParts    package statediff's, which move only what differs
//	BulkFinished   the player has all that it needs, so a player through which it talks to the others can go too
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
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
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
	choosingState
	indexing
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
	swap       *swap         // nil until this peer has chosen its state
	lingering  *swap         // of the last resync, while a bystander may still fetch from it
	lingerEnd  time.Duration // on the clock of Pacer.Awake
}

// New returns a Resync that is idle.
func New(c Config) *Resync { return &Resync{Config: c} }

// Active reports whether a resync is under way.
func (r *Resync) Active() bool { return r.stage != idle }

// Open begins a resync for a first bad tick that is from one tick to another.
func (r *Resync) Open(from, last int64) {
	r.collector = NewCollector(r.Match, r.Port, r.MatchID, from, last)
	r.evidence = r.collector.Evidence
	r.laterState, r.swap = nil, nil
	r.stage = catchingUp
	r.openedAt = r.Pacer.Awake
	r.Pacer.Stalled = false
	r.Match.Game.Flush()
}

// Busy reports whether Tend has anything to do.
func (r *Resync) Busy() bool { return r.inbox.news || r.lingering != nil }

// Tend serves the bystanders of the last resync. It begins another if a player has reported a desync and none is under way.
func (r *Resync) Tend() {
	if r.lingering != nil {
		r.lingering.work()
		if !r.lingering.serving() || r.Pacer.Awake >= r.lingerEnd {
			r.lingering = nil
		}
	}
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
func (r *Resync) Reset() { r.inbox, r.lingering = inbox{}, nil }

// Lack notes in the capture that a part of it is missing.
func (r *Resync) Lack(format string, args ...any) { r.evidence.Lack(format, args...) }

// OwnState returns this peer's state after the first bad tick, if a resync is under way and has found it.
func (r *Resync) OwnState() []byte {
	if !r.Active() || len(r.evidence.Sides) == 0 {
		return nil
	}
	r.collector.CopyAll()
	if r.laterState != nil {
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
	case rerunning, choosingState, indexing:
		r.gather()
	case awaitingStates:
		r.swapStates()
	case idle, relaying:
	}
	if r.stage == relaying && len(r.awaited()) == 0 {
		return r.finish()
	}
	return nil
}

func (r *Resync) swapStates() {
	for _, e := range r.swap.exchanges {
		report := r.inbox.of(e.member)
		if report.state != nil && !e.reported {
			r.swap.takeReport(e, report.state)
		}
	}
	r.swap.work()
	if len(r.awaited()) == 0 && !r.swap.assembling() {
		r.sendFinished()
	}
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
		if e := r.swap.with(p.Member); e != nil {
			return e.awaits(report.finished), int64(r.stage) + int64(e.rounds())<<8
		}
	case relaying:
		awaited = !report.finished && r.Network.Needed()
	default:
	}
	return awaited, int64(r.stage)
}

// Allowance returns the most bytes that an honest player exchanges with this peer in the present stage: what this peer sends
// it, a report of up to twice the size of this peer's, and the parts that this peer lacks, up to twice its own state.
func (r *Resync) Allowance(p topology.Peer) int64 {
	const slack = 16 << 10
	allowance := 3*int64(r.sent) + slack
	e := r.swap.with(p.Member)
	if e == nil {
		return allowance
	}
	allowance += e.link.Bulk.Posted() - e.posted
	if e.receiver != nil {
		allowance += int64(min(e.receiver.Lacks(), 2*r.Match.Game.StateSize()))
	}
	return allowance
}

// Progress returns how many bytes of evidence have moved in the present stage, in both directions, and how many are known of.
func (r *Resync) Progress() status.Progress {
	progress := status.Progress{Phase: status.Resyncing}
	if r.stage != awaitingStates {
		return progress
	}
	for _, p := range r.Network.Peers() {
		if e := r.swap.with(p.Member); e != nil && p.Member.Trusted() && !p.Bystander {
			moved, size := r.swap.progress(e)
			progress.Received += moved
			progress.Size += size
		}
	}
	return progress
}

// MessageLimit returns the most bytes of one message. It leaves another peer's state room to be far larger than this one's.
func (r *Resync) MessageLimit() int { return 4*r.Match.Game.StateSize() + 32<<20 }

// Receive takes a member's message, and reports whether it was valid.
func (r *Resync) Receive(from *match.Member, message []byte) bool {
	in := wire.NewReader(message)
	kind, epoch := in.Byte(), in.Tick()
	if in.Err() != nil {
		return false
	}
	swap := r.swapOf(epoch)
	e := swap.with(from)
	switch kind {
	case packet.BulkWant, packet.BulkOffer, packet.BulkParts:
		if e == nil {
			return epoch <= r.Match.Epoch // It may be of a swap that this peer has finished.
		}
		return swap.receive(e, kind, in.Rest())
	case packet.BulkFinished:
		if e != nil {
			e.sender.Stop()
		}
	}
	return r.inbox.receive(from, kind, epoch-r.Match.Epoch, in.Rest())
}

// swapOf returns the swap of an epoch, or nil.
func (r *Resync) swapOf(epoch int64) *swap {
	for _, s := range [...]*swap{r.swap, r.lingering} {
		if s != nil && s.epoch == epoch {
			return s
		}
	}
	return nil
}
