// Package star is the topology in which a server orders the inputs. The server's clock defines the tick, it never waits and
// never rolls back, and what it has played is the truth. Clients run the whole simulation on its log.
//
//	server     the server's side, an engine.Topology
//	client     a client's side, another; a successor turns from this into that
//	ledger     the log's entries, and what they add up to
//	commands   a player's inputs, on their way to be played
//	protocol   the messages
//
// This package is what both sides share: a peer's copy of the log.
package star

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// KeptLog is how many bytes of the log every peer keeps, for the clients that come to it after an outage or a takeover.
	KeptLog = 256 << 10
	// interruptAfter is how long, beyond the round trip, a link may be silent before the game is told.
	interruptAfter = 400 * time.Millisecond
	// commandsKeptFor is how long a settled command is kept, for a successor whose log lacks it.
	commandsKeptFor = 30 * time.Second
)

// Log is one peer's copy of the server's log, and its own inputs that are yet to be in it.
type Log struct {
	*engine.Engine
	// Ledger is nil until a client has loaded the match.
	Ledger  *ledger.Ledger
	Stream  broadcast.Stream // the entries, each after its length as a uvarint
	Lineage protocol.Lineage
	// Outbox is nil while this peer has no seats.
	Outbox *commands.Outbox
}

// Adopt makes a ledger this peer's.
func (l *Log) Adopt(adopted *ledger.Ledger) {
	l.Ledger = adopted
	l.Match.Owners = adopted.Owners
}

// MakeOutbox gives this peer a closed outbox for some seats.
func (l *Log) MakeOutbox(player commands.Player, owned seats.Set) {
	l.Outbox = commands.NewOutbox(player, l.reportUnplayed, owned, l.Ledger)
}

func (l *Log) reportUnplayed(seat int, tick int64, cause error) {
	l.Status.Notify(status.Notice{Kind: status.OverBudget, Tick: tick, Peer: l.Port.Self, Seats: seats.Of(seat), Err: cause})
}

// NextEntry returns the entry at an offset, and the offset after it. The entry is nil if it has not wholly come.
func (l *Log) NextEntry(offset, end int64) (entry []byte, after int64, valid bool) {
	rest := l.Stream.Bytes(broadcast.Range{From: offset, End: end})
	size, prefix := binary.Uvarint(rest)
	switch {
	case prefix == 0:
		return nil, offset, true
	case prefix < 0 || size == 0 || size > ledger.MaxEntry:
		return nil, offset, false
	case prefix+int(size) > len(rest):
		return nil, offset, true
	}
	return rest[prefix:][:size], offset + int64(prefix) + int64(size), true
}

// Apply carries out an entry that is no tick, and tells the game of it.
func (l *Log) Apply(e *ledger.Entry) error {
	if l.Ledger.Begun {
		l.report(e)
	}
	if err := l.Ledger.Apply(e); err != nil {
		return err
	}
	tempo := &l.Match.Tempo
	switch e.Kind {
	case ledger.Begin:
		if l.Match.Game != nil { // A replica has none, and starts with its first core.
			l.Begin(false)
		}
		l.reportLateOwners()
	case ledger.Tempo:
		tempo.Apply(l.Ledger.Tick-1, l.Ledger.Server, l.Port.Self, e.Order)
	case ledger.Unpause:
		tempo.AskUnpause(l.Ledger.Server)
	default:
	}
	return nil
}

func (l *Log) report(e *ledger.Entry) {
	notice := status.Notice{Tick: l.Ledger.Tick, Peer: e.Peer}
	switch e.Kind {
	case ledger.Join:
		notice.Kind, notice.Seats = status.PeerJoined, e.Seats
	case ledger.Drop:
		notice.Kind, notice.Seats, notice.Reason = status.PeerDropped, l.Ledger.SeatsOf(e.Peer), e.Reason
	case ledger.Release:
		notice.Kind, notice.Seats = status.SeatsReleased, l.Ledger.SeatsOf(e.Peer)
	case ledger.Takeover:
		notice.Kind = status.ServerChanged
	default:
		return
	}
	l.Status.Notify(notice)
}

// reportLateOwners tells the game of the owners that the match begins without.
func (l *Log) reportLateOwners() {
	for _, id := range match.Players(l.Ledger.Owners) {
		if !l.Ledger.Plays(id) {
			absent := l.Ledger.SeatsOf(id)
			l.Status.Notify(status.Notice{Kind: status.PeerDropped, Tick: l.Ledger.Tick, Peer: id, Seats: absent, Reason: membership.Silent})
		}
	}
}

// TrimTicks frees the hashes, rows and local inputs that neither a rollback nor a capture can need.
func (l *Log) TrimTicks() {
	m := l.Match
	oldest := m.Game.Oldest() - resync.LeadUp
	m.History.Trim(oldest)
	m.Game.Log().Trim(oldest)
	if l.Outbox != nil {
		l.TrimInputs(l.Ledger.Tick)
	}
}

// TrimInputs frees the outbox's inputs before a tick that the server has played.
func (l *Log) TrimInputs(tick int64) { l.Outbox.Trim(tick, tick-l.Pacer.TicksIn(commandsKeptFor)) }

// Successors returns who takes over, in order.
func (l *Log) Successors() []peer.ID {
	if l.Ledger == nil {
		return nil
	}
	return slices.Clone(l.Ledger.Successors)
}

func (l *Log) isSuccessor(id peer.ID) bool {
	return l.Ledger != nil && slices.Contains(l.Ledger.Successors, id)
}

// Decide reports that no tick is settled but by the server.
func (l *Log) Decide(int64) bool { return false }

// Flush does nothing: all that a star sends is sent at once.
func (l *Log) Flush() {}

// Unpaused does nothing: a star's timers run on in a pause.
func (l *Log) Unpaused() {}

// SendUnlinked sends a message that was begun in the port's buffer, to a peer to which there may be no link.
func (l *Log) SendUnlinked(to peer.ID, lane peer.Lane, message []byte) {
	// What the transport refuses is sent again, or asked for again.
	_ = l.Port.Transport.Send(to, lane, protocol.Key.Seal(message))
}

// SendAnswer fills in who this session is, and answers the session of a peer that has a nonce.
func (l *Log) SendAnswer(to peer.ID, lane peer.Lane, nonce uint64, answer protocol.Answer) {
	answer.Hello = handshake.Hello{Nonce: l.Port.Nonce, Echo: nonce, Terms: l.Port.Terms, Resumed: l.Port.Resumed}
	answer.MatchID = l.Config.MatchID
	if l.Config.Policy.Replicates && !l.isSuccessor(to) {
		answer.Hello.Terms, answer.End = l.Port.Terms.Public(), 0
	}
	l.SendUnlinked(to, lane, answer.Append(l.Port.Begin(packet.KindAnswer)))
}

// PassSilence adds the present frame to a link's silence. However slow the caller, one frame does not use up the timeout,
// since the answer may be waiting to be read.
func (l *Log) PassSilence(watch *link.Watch) {
	elapsed := l.Pacer.AwakeStep
	if l.Config.Timeout > 0 {
		elapsed = min(elapsed, l.Config.Timeout/2)
	}
	watch.Pass(elapsed)
}

// ReportInterruption tells the game when a link falls silent or answers again, given whether it was silent, and returns
// whether it is now.
func (l *Log) ReportInterruption(to *link.Link, was bool) bool {
	interrupted := to.Watch.Quiet() > interruptAfter+to.RoundTrip()
	switch {
	case interrupted && !was:
		l.Status.Notify(status.Notice{Kind: status.LinkInterrupted, Peer: to.Peer})
	case was && !interrupted:
		l.Status.Notify(status.Notice{Kind: status.LinkResumed, Peer: to.Peer})
	}
	return interrupted
}
