package client

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// A request is repeated once in each askInterval, or in each slowAskInterval if it is too large for a datagram.
	askInterval, slowAskInterval = 40 * time.Millisecond, 500 * time.Millisecond
	// turnFor is how long a client stays turned to a successor that does not answer. It stays twice as long with one that does.
	turnFor = time.Second
	never   = time.Duration(math.MaxInt64)
)

// search is a client's hunt for a server. Its times are on the clock of Pacer.Awake.
//
// The client asks its last server and every successor, and goes with the first that accepts it. It is turned to only one
// successor at a time, so that two cannot both find that most clients want them to take over.
type search struct {
	home  peer.ID // the server that is expected to answer, or None
	since time.Duration
	limit time.Duration // negative for never
	askAt time.Duration

	// turns counts the successors that it has turned to. The next turn is at turnAt, or a little later if answered.
	turns    int
	turnAt   time.Duration
	answered bool

	roundTrip  time.Duration // of the link that was lost
	otherMatch bool          // home has answered for another match
}

// beginSearch gives up the link, and asks again as a new session. Successors are turned to after a wait.
func (c *uplink) beginSearch(home peer.ID, wait time.Duration) {
	now := c.Pacer.Awake
	limit := max(c.Config.Timeout, wait+2*turnFor*time.Duration(len(c.Successors())+1))
	if c.options.Persistent || !c.Match.Started {
		limit = max(limit, c.Config.StartTimeout)
	}
	if c.Config.Timeout < 0 {
		limit = -1
	}
	c.search = search{home: home, since: now, limit: limit, turnAt: now + wait, roundTrip: c.link.RoundTrip()}
	c.stage = seeking
	c.link = c.Port.Link(c.link.Peer)
	c.follower.loseLink()
	c.Port.RenewNonce()
	c.Stream.Cut(c.Stream.End())
}

// onSilence is for a server that has been out of touch for a whole timeout.
func (c *uplink) onSilence(limit time.Duration) {
	hopeful := len(c.Successors()) > 0 || c.options.Persistent
	if hopeful && !c.hasLastTick {
		c.beginSearch(c.link.Peer, 0)
		return
	}
	c.orphan(status.Errorf(status.ErrUnreachable, "the server, peer %d, has sent nothing for %v", c.link.Peer, limit))
}

// turnedTo returns the successor that this client wants to take over, or None.
func (c *uplink) turnedTo() peer.ID {
	if c.stage != seeking || c.search.turns == 0 || len(c.Ledger.Successors) == 0 {
		return peer.None
	}
	return c.Ledger.Successors[(c.search.turns-1)%len(c.Ledger.Successors)]
}

func (c *uplink) seek() {
	s, now := &c.search, c.Pacer.Awake
	if s.limit >= 0 && now-s.since >= s.limit {
		c.orphan(c.searchError())
		return
	}
	wait := time.Duration(0)
	if s.answered || c.turnedTo() == c.Port.Self {
		wait = turnFor
	}
	if c.Ledger != nil && now-wait >= s.turnAt {
		s.turns++
		s.turnAt, s.answered, s.askAt = now+turnFor, false, now
	}
	if now >= s.askAt {
		c.ask()
	}
}

func (c *uplink) searchError() error {
	s := &c.search
	switch {
	case s.otherMatch:
		return status.Errorf(status.ErrMismatch, "peer %d serves a match with another Config.MatchID than %d", s.home, c.Config.MatchID)
	case c.Ledger == nil:
		return status.Errorf(status.ErrUnreachable, "the server, peer %d, has not answered in %v; check that it runs and that the transport reaches it",
			s.home, s.limit)
	case len(c.Ledger.Successors) == 0:
		return status.Errorf(status.ErrUnreachable, "the server, peer %d, is out of touch", c.Ledger.Server)
	}
	return status.Errorf(status.ErrUnreachable, "the server, peer %d, is gone, and none of its successors %v has taken over in %v; "+
		"one does so when most of the players reach it", c.Ledger.Server, c.Ledger.Successors, s.limit)
}

// asked returns the peers that may be the server.
func (c *uplink) asked() []peer.ID {
	ids := slices.Concat([]peer.ID{c.search.home}, c.Successors(), c.Config.Sources)
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id peer.ID) bool { return id == peer.None || id == c.Port.Self })
}

func (c *uplink) ask() {
	request := protocol.Request{
		Hello:   handshake.Hello{Nonce: c.Port.Nonce, Terms: c.Port.Terms.OfGame()},
		MatchID: c.Config.MatchID,
		CanPlay: c.Config.HasInput,
		AnySeat: c.options.AnySeat,
		Claim:   cmp.Or(c.seats, c.Config.Claim),
		Token:   c.options.Token,
	}
	c.follower.offer(&request)
	interval := askInterval
	for _, id := range c.asked() {
		request.Turned = id == c.turnedTo()
		message := request.Append(c.Port.Begin(packet.KindJoin))
		lane := peer.Datagram
		if len(message)+packet.Overhead > peer.MaxDatagram {
			lane, interval = peer.Reliable, slowAskInterval
		}
		c.SendUnlinked(id, lane, message)
	}
	c.search.askAt = c.Pacer.Awake + interval
}

func (c *uplink) onAnswer(m *peer.Message) (valid bool) {
	answer, ok := protocol.ParseAnswer(m.Data)
	if !ok {
		return false
	}
	otherProtocol := answer.Hello.Terms.Protocol != handshake.Protocol
	switch {
	case answer.Hello.Echo != c.Port.Nonce && !otherProtocol:
		// It is for an earlier session.
	case c.stage == seeking && slices.Contains(c.asked(), m.From):
		c.onVerdict(m.From, &answer)
	case c.linked() && m.From == c.link.Peer:
		// The heir needs the whole log, which comes ahead of the goodbye's reliable copy.
		tooSoon := answer.Successor == c.Port.Self && m.Lane == peer.Datagram && c.Stream.End() < answer.End
		if answer.Verdict != protocol.Accepted && answer.Verdict != protocol.Waiting && !tooSoon {
			c.onVerdict(m.From, &answer)
		}
	}
	return true
}

func (c *uplink) onVerdict(from peer.ID, answer *protocol.Answer) {
	refuse := func(kind error, format string) {
		c.Status.Fail(status.Errorf(kind, "the server, peer %d, "+format, from))
	}
	switch answer.Verdict {
	case protocol.Accepted:
		c.onAccepted(from, answer)
	case protocol.Waiting:
		c.search.answered = c.search.answered || from == c.turnedTo()
	case protocol.OtherMatch:
		c.search.otherMatch = from == c.search.home && c.Ledger == nil
	case protocol.OtherGame:
		own, other := c.Port.Terms.OfGame(), answer.Hello.Terms.OfGame()
		c.Status.Fail(status.Errorf(status.ErrMismatch, "peer %d %s", from, cmp.Or(own.Differ(&other), "plays another game")))
	case protocol.Denied:
		refuse(status.ErrRemoved, "does not admit this peer; a stranger needs the consent of its Config.Admit or its ServerOptions.Accept")
	case protocol.NoSeat:
		refuse(status.ErrRemoved, "has no free seat, or not those of Config.Claim")
	case protocol.NoSpectators:
		refuse(status.ErrRemoved, "takes no more spectators")
	case protocol.NeedsInput:
		refuse(status.ErrMismatch, "keeps seats for this peer, and Config.Input is nil")
	case protocol.Banned:
		refuse(status.ErrRemoved, "has removed this peer from the match")
	case protocol.NoStandby:
		refuse(status.ErrRemoved, "does not have this peer among its standbys, which alone get the whole match")
	case protocol.IsStandby:
		refuse(status.ErrMismatch, "has this peer among its standbys; call replica.Standby, and not replica.Join")
	case protocol.Released:
		refuse(status.ErrRemoved, "has released this peer's seats")
	case protocol.TooSlow:
		c.orphan(status.Errorf(status.ErrUnreachable, "the server, peer %d, has given this peer up: its link or its CPU is too slow to catch up", from))
	case protocol.NoSnapshot:
		c.orphan(status.Errorf(status.ErrUnreachable, "the server, peer %d, cannot save its state for this peer to load; "+
			"its Session.Snapshot says why", from))
	case protocol.TimedOut:
		c.onDropped(from)
	case protocol.Closed:
		c.onGoodbye(from, answer)
	}
}

// onDropped is for a server that lives, and has timed this client out. The client returns to its seats.
func (c *uplink) onDropped(from peer.ID) {
	if c.follower.hasEnding() {
		c.orphan(nil)
		return
	}
	c.beginSearch(from, max(c.Config.Timeout, turnFor))
}

func (c *uplink) onGoodbye(from peer.ID, goodbye *protocol.Answer) {
	successor := goodbye.Successor
	inherited := successor == c.Port.Self && c.follower.inherit()
	switch {
	case inherited:
	case successor == peer.None || c.Ledger == nil && successor == c.Port.Self:
		c.finalEnd = goodbye.End
		c.orphan(status.Errorf(status.ErrUnreachable, "the server, peer %d, has closed the match", from))
	default:
		c.beginSearch(successor, turnFor)
	}
}

func (c *uplink) onAccepted(from peer.ID, answer *protocol.Answer) {
	terms := answer.Hello.Terms
	own := c.Port.Terms
	if !c.opened {
		own, terms = own.OfGame(), terms.OfGame()
	}
	if difference := own.Differ(&terms); difference != "" {
		c.Status.Fail(status.Errorf(status.ErrMismatch, "peer %d %s", from, difference))
		return
	}
	c.Port.SetTerms(answer.Hello.Terms)
	c.Port.Resumed = answer.Hello.Resumed
	c.Config.MatchID = answer.MatchID
	c.link.Peer = from
	c.link.SetKeys(protocol.Key, c.Port.Nonce, answer.Hello.Nonce)
	c.offered = protocol.LineageOf(from, answer.Hello.Nonce)
	c.pace.forgetServer()
	c.saidEnding = false
	c.acceptedAt = answer.End
	if seated := c.takeSeats(answer.Welcome); seated {
		c.follower.takePlace(answer.Welcome)
	}
}

// takeSeats takes the seats of a welcome, and reports whether this peer can use it.
func (c *uplink) takeSeats(welcome protocol.Welcome) bool {
	fits := welcome.Seats.Within(seats.First(int(min(c.Port.Terms.Seats, seats.Limit))))
	usable := (welcome.Seats.Empty() || c.Config.HasInput) && (c.Ledger != nil || !welcome.Continues)
	if !fits || !usable {
		c.failLog("a welcome", errors.New("it is not what this peer asked for"))
		return false
	}
	c.seats = welcome.Seats
	if c.seats.Empty() {
		c.link.Chat = reliable.Channel{} // The server takes no messages from a spectator, so they would be sent for ever.
	}
	switch {
	case c.Outbox == nil:
	case c.Outbox.Seats != c.seats:
		if c.Lineage != c.offered {
			c.Outbox.HandBackKept() // This peer got its seats after the successor's log had ended.
		}
		c.Outbox = nil
	case !welcome.Present:
		c.Outbox.Close()
	}
	c.stage = loading
	return true
}
