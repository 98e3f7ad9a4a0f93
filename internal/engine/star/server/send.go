package server

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// maxLive is the most bytes of the log that go to a client in one burst of datagrams. More take the bulk channel.
	maxLive = 8 * protocol.MaxPiece
	// maxRepair is the longest gap that is filled by datagrams.
	maxRepair = 2 * protocol.MaxPiece
	// Each client may have ownBytes a second of the log sent again, without waiting for a turn among the joiners.
	ownBytes = 64 << 10
	// A push is queued in pieces of pushPiece bytes, up to maxPushQueued.
	pushPiece, maxPushQueued = 16 << 10, 1 << 20
	// maxLog is the most bytes of the log that are kept for clients that are behind.
	maxLog = 32 << 20
	// tolerableLoss is the share of a client's inputs that may be replaced because every copy in time was lost.
	tolerableLoss = 0.003
)

// push is a part of the log that goes to one client on the bulk channel. Its Range is what is yet to be queued.
type push struct {
	broadcast.Range
	began int64 // the offset from which all before the range has been queued
	mark  int64 // the channel's own offset after the last piece
	// follows says that the range grows with the log, for a client that does not get the datagrams yet.
	follows bool
	// allowance is how many bytes the client may still have sent again of its own right.
	allowance int64
}

// Send gives every client what is new in the log, and then serves the transfers.
func (s *Server) Send(bool) {
	if s.Port.Transport == nil {
		return
	}
	live, due := s.schedule.Next(s.Stream.End(), s.Pacer.Now)
	if live.Len() > maxLive {
		s.schedule.Forgo()
	}
	if s.options.Replication != nil {
		s.serveReplicas()
	}
	for _, c := range s.connections {
		if !c.linked() {
			continue
		}
		if c.link.Busy() {
			c.link.SendChannels(s.Pacer.Now)
		}
		if due && c.replica == nil {
			s.sendLive(c, live)
		}
		if c.push.follows {
			c.push.End = s.Stream.End()
		}
		if c.push.Len() > 0 {
			s.pushOwnShare(c)
		}
		if c.hasEnding && !c.dismissed {
			s.dismiss(c)
		}
	}
	s.serveTurns()
}

func (s *Server) sendLive(c *connection, live broadcast.Range) {
	switch {
	case c.stage != streaming:
		if s.Pacer.Now-c.sentAt >= broadcast.Heartbeat/2 {
			s.sendDown(c, peer.Datagram, broadcast.Range{From: s.Stream.Start(), End: s.Stream.Start()})
		}
	case live.Len() > maxLive:
		c.push.allowance = min(c.push.allowance+live.Len(), maxLog)
		c.extendPush(live)
		s.sendDown(c, peer.Datagram, broadcast.Range{From: live.From, End: live.From})
	default:
		s.sendRange(c, live)
	}
}

// sendRange sends a part of the log in as many datagrams as it takes, and at least one.
func (s *Server) sendRange(c *connection, r broadcast.Range) {
	for {
		piece := broadcast.Range{From: r.From, End: min(r.From+protocol.MaxPiece, r.End)}
		s.sendDown(c, peer.Datagram, piece)
		r.From = piece.End
		if r.Len() == 0 {
			return
		}
	}
}

func (s *Server) sendDown(c *connection, lane peer.Lane, r broadcast.Range) {
	var piece protocol.Piece
	if c.replica == nil {
		piece = protocol.Piece{Offset: r.From, Data: s.Stream.Bytes(r)}
	}
	s.sendPiece(c, lane, piece)
}

// sendPiece sends a Down, and returns its size.
func (s *Server) sendPiece(c *connection, lane peer.Lane, piece protocol.Piece) (size int) {
	now := s.Pacer.Now
	down := protocol.Down{
		Stamp:     protocol.NewStamp(c.link, now),
		Running:   s.running(),
		Arrival:   c.arrival,
		LossLevel: c.lossLevel,
		Slow:      s.pace.slow(),
		Farewell:  c.dismissed,
		Piece:     piece,
	}
	if down.Running && !c.hasArrival {
		down.Arrival = s.position() - s.Pacer.TicksIn(now-c.heardAt)
	}
	if c.plays() {
		s.ack = c.inbox.AppendAck(s.ack[:0])
		down.Ack = s.ack
	}
	message := down.Append(s.Port.Begin(packet.KindDown))
	c.link.Send(lane, message)
	c.sentAt = now
	return len(message) + packet.Overhead
}

// dismiss tells a client that has the ending that it may go, once it has all its messages. The game may stop calling Update
// when that is said to all, so it takes the reliable lane.
func (s *Server) dismiss(c *connection) {
	if c.link.Chat.Queued() > 0 {
		return
	}
	c.dismissed = true
	s.sendDown(c, peer.Reliable, broadcast.Range{From: s.Stream.End(), End: s.Stream.End()})
}

// repair sends a part of the log that a client says it lacks.
func (s *Server) repair(c *connection, gap broadcast.Range) {
	gap.From = max(gap.From, c.received)
	gap.End = min(gap.End, s.Stream.End())
	if c.pushes() && gap.From >= c.push.began {
		gap.From = max(gap.From, c.push.End)
	}
	if gap.Len() <= 0 || gap.From < s.Stream.Start() {
		return
	}
	// A datagram counts as a whole one, or a client could ask for thousands of single bytes.
	cost := max(gap.Len(), protocol.MaxPiece/2)
	if gap.Len() <= maxRepair && cost <= c.push.allowance {
		c.push.allowance -= cost
		s.sendRange(c, gap)
	} else {
		c.extendPush(gap)
	}
}

// pushes reports whether some of the log is on its way on the bulk channel.
func (c *connection) pushes() bool { return c.push.Len() > 0 || c.link.Bulk.Acked() < c.push.mark }

func (c *connection) extendPush(r broadcast.Range) {
	p := &c.push
	apart := p.Len() == 0 && r.From > p.End
	switch {
	case !c.pushes() || apart:
		p.Range, p.began = r, r.From
	case r.From < p.began:
		p.From, p.began = r.From, r.From
	}
	p.End = max(p.End, r.End)
}

// pushOwnShare queues what the client's own allowance covers. For the rest it must wait its turn.
func (s *Server) pushOwnShare(c *connection) {
	c.push.allowance -= s.pushSome(c, c.push.allowance)
	if c.push.Len() > 0 {
		s.transfers.enqueue(c)
	}
}

// pushSome queues about so many bytes of a client's push, as far as its link takes them, and returns how many it has queued.
func (s *Server) pushSome(c *connection, budget int64) (queued int64) {
	p, bulk := &c.push, &c.link.Bulk
	for p.Len() > 0 && queued < budget && !bulk.Backlogged() && bulk.Queued() < maxPushQueued {
		piece := broadcast.Range{From: p.From, End: min(p.From+pushPiece, p.End)}
		bulk.Post(protocol.Piece{Offset: piece.From, Data: s.Stream.Bytes(piece)}.Append([]byte{packet.BulkPiece}))
		c.link.SendChannels(s.Pacer.Now)
		p.From, p.mark = piece.End, bulk.Posted()
		queued += max(piece.Len(), protocol.MaxPiece/2)
	}
	return queued
}

// refresh renews a client's allowances, and its measure of loss. It is a chore.
func (c *connection) refresh() {
	const gain = ownBytes * int64(pacing.ChoreInterval) / int64(time.Second)
	if c.push.allowance < ownBytes {
		c.push.allowance = min(c.push.allowance+gain, ownBytes)
	}
	c.mail.refresh()
	if c.replica != nil && c.plays() {
		c.replica.boundLag()
	}
	c.lossLevel = 0
	if loss, _ := c.link.Meter.Loss(); loss > 0 {
		copies := math.Ceil(math.Log(tolerableLoss) / math.Log(min(loss, 0.5)))
		c.lossLevel = min(max(int(copies)-2, 0), protocol.MaxLossLevel)
	}
}

// trimStream frees the log that every client has. A client that needs more than maxLog of it is reloaded.
func (s *Server) trimStream() {
	end := s.Stream.End()
	oldest := min(end-star.KeptLog, s.transfers.oldestOffset(end))
	for _, c := range s.connections {
		if c.stage == streaming || c.push.follows {
			oldest = min(oldest, c.received)
		}
	}
	oldest = min(max(oldest, end-maxLog), s.schedule.Oldest())
	if s.Port.Transport == nil {
		oldest = end
	}
	s.Stream.Trim(oldest)
	for _, c := range s.connections {
		pushIsLost := c.push.Len() > 0 && c.push.From < s.Stream.Start()
		if !c.closed && (pushIsLost || c.stage == streaming && c.received < s.Stream.Start()) {
			s.beginLoad(c, false)
		}
	}
}
