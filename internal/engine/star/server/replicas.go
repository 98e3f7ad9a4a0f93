package server

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/pagefeed"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Replication makes a server send each client a filtered state. Only its successors then get the log.
type Replication struct {
	// NewPublisher is called once, when the server first needs it.
	NewPublisher func() *publish.Publisher
	// MaxLag is the furthest that a view is rewound, or 0 for as far as a kernel.History goes.
	MaxLag time.Duration
}

// replica is the server's side of a client that gets a filtered state.
type replica struct {
	server *Server
	*connection
	// subscriber is nil until the client may see something.
	subscriber *publish.Subscriber
	// pages is nil before the roster, and if the state sends no Paged.
	pages *pagefeed.Follower
	// coreEnd is the bulk channel's offset after the last piece of a core.
	coreEnd int64
	// knownExpired is how many of its commands the client knows to have expired.
	knownExpired int64
	// What it has been told of the tempo.
	paused bool
	speed  int
}

func (s *Server) publisher() *publish.Publisher {
	if s.published == nil {
		s.published = s.options.Replication.NewPublisher()
	}
	return s.published
}

// judgeReplication refuses the log to all but the successors, and a filtered state to those and to a client of several seats.
func (s *Server) judgeReplication(id peer.ID, request *protocol.Request) protocol.Verdict {
	isSuccessor := slices.Contains(s.Ledger.Successors, id)
	switch {
	case s.options.Replication == nil && request.Replica:
		return protocol.OtherGame
	case s.options.Replication == nil:
		return protocol.Accepted
	case !request.Replica && !isSuccessor:
		return protocol.NoStandby
	case request.Replica && isSuccessor:
		return protocol.IsStandby
	case request.Claim.Len() > 1:
		return protocol.NoSeat
	}
	return protocol.Accepted
}

// checkStandbys returns an error if naming these successors would tell a client the seed, and let it ask for the log.
func (s *Server) checkStandbys(ids []peer.ID) error {
	if s.options.Replication == nil {
		return nil
	}
	for _, id := range ids {
		c := s.byPeer[id]
		if c != nil && c.replica != nil || slices.Contains(s.Ledger.Owners, id) {
			return fmt.Errorf("replica: peer %d is a client or owns a seat, and a standby sees everything; name a peer that calls replica.Standby", id)
		}
	}
	return nil
}

// dismissStandbys ends the sessions that get the log and are successors no longer.
func (s *Server) dismissStandbys() {
	if s.options.Replication == nil {
		return
	}
	for _, c := range s.connections {
		if c.linked() && c.replica == nil && !slices.Contains(s.Ledger.Successors, c.id()) {
			s.close(c, protocol.NoStandby, membership.Removed)
		}
	}
}

// sendRoster is a replica's Start.
func (s *Server) sendRoster(c *connection) {
	s.tellReplicas() // The roster has what is yet to be told.
	c.stage = loading
	message := binary.AppendUvarint([]byte{protocol.ControlRoster}, uint64(s.publisher().Rate()))
	c.link.Records.Post(s.Ledger.Public(c.seats).Append(message))
	c.replica.speed = pause.Normal
	c.replica.pages = s.publisher().FollowPages(&pageLine{connection: c})
}

// noteForReplicas keeps an entry that says who plays or serves. Those of one Update go as one message, since at the start there
// is one for every player.
func (s *Server) noteForReplicas(entry []byte) {
	s.news = wire.AppendBytes(binary.AppendUvarint(s.news, uint64(s.Ledger.Tick)), entry)
}

func (s *Server) tellReplicas() {
	if len(s.news) == 0 {
		return
	}
	message := slices.Concat([]byte{protocol.ControlEntries}, s.news)
	s.news = s.news[:0]
	for _, c := range s.connections {
		if c.replica != nil && !c.closed && c.stage >= loading {
			c.link.Records.Post(message)
		}
	}
}

func (r *replica) seat() int {
	for seat := range r.seats.All() {
		return seat
	}
	return layout.Nobody
}

func (r *replica) close() {
	if r.subscriber != nil {
		r.subscriber.Close()
		r.subscriber = nil
	}
	if r.pages != nil {
		r.pages.Close()
		r.pages = nil
	}
}

// onUp reads a replica's part of a datagram.
func (r *replica) onUp(up *protocol.Up) (valid bool) {
	if up.HasReceived {
		r.knownExpired = max(r.knownExpired, up.Received)
	}
	r.hasEnding = r.hasEnding || up.Ending && r.server.Ledger.Ended
	if len(up.Stored) == 0 || r.subscriber == nil {
		return len(up.Stored) == 0
	}
	return r.subscriber.Acknowledge(r.believable(up.Stored), r.server.Pacer.Now)
}

// believable takes out of an ack the claim to a core whose pieces have yet to be sent. Each such claim would queue another core.
func (r *replica) believable(stored []byte) []byte {
	if bulk := &r.link.Bulk; !bulk.Backlogged() || bulk.Acked() >= r.coreEnd {
		return stored
	}
	ack, err := delta.ParseAck(stored)
	if err != nil {
		return stored
	}
	ack.Downloads = 0
	r.server.ack = ack.Append(r.server.ack[:0])
	return r.server.ack
}

// serveReplicas gives a round to each replica whose turn it is.
func (s *Server) serveReplicas() {
	s.tellReplicas()
	s.publisher().Collect()
	s.moment = publish.Moment{
		Tick:    s.Ledger.Tick,
		Now:     s.Pacer.Now,
		Period:  s.Pacer.Clock.Period(),
		Running: s.running(),
		Ended:   s.Ledger.Ended,
	}
	s.publisher().Upload(&s.moment)
	for _, c := range s.connections {
		if c.replica != nil && c.linked() {
			c.replica.serve(&s.moment)
		}
	}
}

// seated reports whether the client's seat is present and has had its fresh tick, so that nothing in it is an earlier owner's.
func (r *replica) seated() bool { return r.present && !r.server.Ledger.Unplayed.Has(r.seat()) }

func (r *replica) serve(m *publish.Moment) {
	s := r.server
	if r.stage >= loading {
		r.tellTempo()
	}
	maySee := r.stage == replicating && s.Ledger.Begun && (r.seated() || !r.plays() || m.Ended)
	if maySee && r.subscriber == nil {
		r.subscriber = s.publisher().Subscribe(r.seat(), r.watchedFrom(m), m.Now)
		r.subscriber.Carry(r.pages)
	}
	switch sub := r.subscriber; {
	case sub == nil:
		if m.Now-r.sentAt >= broadcast.Heartbeat/2 {
			r.Datagram(nil)
		}
	case sub.Overrun():
		s.close(r.connection, protocol.TooSlow, membership.Slow)
	case sub.Due(m) && !r.dismissed:
		s.preamble = s.preamble[:0]
		if r.plays() {
			s.preamble = s.Ledger.Tallies[r.seat()].AppendNews(s.preamble, r.knownExpired)
		}
		sub.Serve(publish.Round{Moment: m, Outlet: r, Preamble: s.preamble, Seated: r.seated(), Overdue: r.overdue()})
	case m.Now-r.sentAt > broadcast.Heartbeat:
		if mayBeat := sub.TakeHeartbeat(m.Now); mayBeat {
			r.Datagram(nil)
		}
	}
}

// overdue reports whether the client has used half of the time that it has to get the ending.
func (r *replica) overdue() bool {
	limit := r.server.progressLimit(r.connection)
	return r.server.Ledger.Ended && limit >= 0 && r.progress.Passed(limit/2)
}

// watchedFrom returns the first tick whose events a new subscriber hears: a player's own first, if this Update has run it.
func (r *replica) watchedFrom(m *publish.Moment) int64 {
	if r.plays() {
		return min(r.presentFrom, m.Tick)
	}
	return m.Tick
}

func (r *replica) tellTempo() {
	s := r.server
	paused, speed := s.Pacer.Paused, s.Match.Tempo.Speed()
	if paused == r.paused && speed == r.speed {
		return
	}
	r.paused, r.speed = paused, speed
	message := binary.AppendUvarint([]byte{protocol.ControlTempo}, uint64(s.Ledger.Tick))
	r.link.Records.Post(binary.AppendUvarint(append(message, wire.Flag(paused, 1)), uint64(speed)))
}

// Datagram implements publish.Outlet.
func (r *replica) Datagram(data []byte) (size int) {
	return r.server.sendPiece(r.connection, peer.Datagram, protocol.Piece{Data: data})
}

// Piece implements publish.Outlet.
func (r *replica) Piece(data []byte, last bool) {
	kind := packet.BulkCore
	if last {
		kind = packet.BulkCoreEnd
	}
	r.link.Bulk.Post(slices.Concat([]byte{kind}, data))
	r.coreEnd = r.link.Bulk.Posted()
	r.download.size += int64(len(data))
}

const (
	// lagSlack is how much older than the link explains a view may be: a slow frame, and a command that was lost a few times.
	lagSlack = 100 * time.Millisecond
	// A client draws up to drawnRounds behind. Up to mostMargin ticks by which its inputs come early add to that.
	drawnRounds = 3
	mostMargin  = 8
)

// boundLag sets how far the client's view may be rewound. It is a chore.
func (r *replica) boundLag() {
	s := r.server
	jitter, _ := r.link.Meter.Jitter()
	period := s.Pacer.Clock.Period()
	round := max(time.Second/time.Duration(s.publisher().Rate()), period)
	margin := time.Duration((min(max(r.margin, 0), mostMargin) + 1) * float64(period))
	limit := r.link.RoundTrip() + 4*jitter + drawnRounds*round + margin + lagSlack
	if most := s.options.Replication.MaxLag; most > 0 {
		limit = min(limit, most)
	}
	r.inbox.MaxLag = kernel.Lag(min(int64(limit)*int64(kernel.LagPerTick)/int64(period), int64(kernel.MaxLag)))
}
