package server

import (
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// stage is how far a client has come.
type stage uint8

const (
	expected    stage = iota // it has yet to ask: an owner before the start, or a player after a takeover
	welcomed                 // it is running Init
	loading                  // it awaits a Start, or has yet to say that it has loaded one
	streaming                // it gets the log in datagrams
	replicating              // it gets a filtered state, once it may see any
)

// connection is the server's side of one session of a client.
type connection struct {
	link   *link.Link
	nonce  uint64
	stage  stage
	closed bool
	// acceptance is the answer to its request, for as long as it repeats that.
	acceptance protocol.Answer

	seats   seats.Set       // that it owns, or that are kept for it; none for a spectator
	inbox   *commands.Inbox // nil for a spectator
	present bool
	// presentFrom is the tick on which it became present.
	presentFrom int64
	replica     *replica // nil if it gets the log
	// reportedReady says that the game has been told, in a pause, that the client could play.
	reportedReady bool

	// received is the first offset of the log that the client is not known to have.
	received int64
	push     push
	download download
	mail     mail
	share    share

	// arrival is the tick that was next when the client's newest datagram came, at heardAt, if the clock was running then.
	arrival    int64
	hasArrival bool
	heardAt    time.Duration
	sentAt     time.Duration
	lossLevel  int
	// margin is how many ticks early its inputs come.
	margin    float64
	hasMargin bool

	interrupted bool
	// hasEnding says that the client has the end of the match, and dismissed that it has been told that it may go.
	hasEnding, dismissed bool
	// reloadsEnding says that it is a player that had to load a snapshot when the match was over.
	reloadsEnding bool
	// latecomer says that it came more than a timeout after the end. It is served, but the server need not stay for it.
	latecomer bool
	// delivery is the wait for its acks up to the offset awaitedAck. progress is the wait for it to come in, or to end.
	delivery, progress pacing.Deadline
	awaitedAck         int64
}

// share counts a client's messages in one Update.
type share struct {
	update          int64
	messages, bytes int
}

const (
	maxClientMessages = 256
	maxClientBytes    = 512 << 10
)

// take reports whether a message is within the share. If not, it is ignored as if it were lost.
func (s *share) take(update int64, size int) bool {
	if s.update != update {
		*s = share{update: update}
	}
	s.messages++
	s.bytes += size
	return s.messages <= maxClientMessages && s.bytes <= maxClientBytes
}

func (c *connection) id() peer.ID { return c.link.Peer }

func (c *connection) plays() bool { return c.inbox != nil }

func (c *connection) linked() bool { return c.stage != expected && !c.closed }

func (c *connection) hasMatch() bool { return c.stage == streaming || c.stage == replicating }

// awaitsSeat reports whether the client has loaded the match, and its seats are absent.
func (c *connection) awaitsSeat() bool {
	return c.hasMatch() && c.plays() && !c.present && !c.closed
}

// awaitsEnding reports whether a server whose match has ended must stay for the client.
func (c *connection) awaitsEnding() bool { return !c.closed && !c.dismissed && !c.latecomer }

// expect keeps a place for each of these owners, so that the game's messages can wait for it and a present seat plays on.
func (s *Server) expect(owners []peer.ID) {
	for _, id := range owners {
		if id != s.Port.Self {
			c := s.addConnection(s.Port.Link(id), s.Ledger.SeatsOf(id))
			s.seatIfPresent(c)
		}
	}
}

func (s *Server) addConnection(l *link.Link, owned seats.Set) *connection {
	c := &connection{link: l, seats: owned, push: push{allowance: ownBytes}}
	if !owned.Empty() {
		c.inbox = commands.NewInbox(s.Match.Game, owned, s.Ledger)
	}
	s.connections = append(s.connections, c)
	s.byPeer[c.id()] = c
	return c
}

// seatIfPresent plays the seats from a connection's inbox, if the ledger has them present.
func (s *Server) seatIfPresent(c *connection) {
	c.present = c.plays() && c.seats.Within(s.Ledger.Present)
	if c.present {
		c.presentFrom = s.Ledger.Tick
		s.sequencer.Attach(c.inbox)
	}
}

// join makes a client's seats present from the next tick.
func (s *Server) join(c *connection) {
	s.write(ledger.Entry{Kind: ledger.Join, Peer: c.id(), Seats: c.seats})
	s.seatIfPresent(c)
}

// close ends a connection and tells its client why. Its seats are absent from the next tick, and stay its own.
func (s *Server) close(c *connection, verdict protocol.Verdict, reason membership.Reason) {
	if c.linked() && reason != membership.Left {
		s.SendAnswer(c.id(), peer.Reliable, c.nonce, protocol.Answer{Verdict: verdict})
	}
	s.unlink(c, verdict)
	switch {
	case !c.present:
	case !s.Ledger.Ended:
		s.write(dropEntry(c.id(), reason))
	case !c.hasEnding:
		s.Status.Notify(status.Notice{Kind: status.PeerLeaving, Peer: c.id(), Seats: c.seats, Reason: reason})
	}
}

// unlink forgets a connection, and with it the commands that it has queued. Its client sends those again if it returns.
func (s *Server) unlink(c *connection, verdict protocol.Verdict) {
	if c.linked() {
		s.visitors.of(c.id()).remember(c.nonce, verdict)
		s.relayLastMessages(c)
	}
	c.closed = true
	if c.replica != nil {
		c.replica.close()
	}
	delete(s.byPeer, c.id())
	if c.plays() {
		s.sequencer.Detach(c.inbox)
		s.counts.addInbox(c.inbox)
	}
}

func dropEntry(id peer.ID, reason membership.Reason) ledger.Entry {
	return ledger.Entry{Kind: ledger.Drop, Peer: id, Reason: reason}
}
