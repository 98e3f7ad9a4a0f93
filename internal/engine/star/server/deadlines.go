package server

import (
	"maps"
	"math"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/peer"
)

// catchUpBytes is how many bytes of the log buy a joiner time, besides its snapshot.
const catchUpBytes = 1 << 20

// checkClients closes the connections that have timed out or missed a deadline.
func (s *Server) checkClients() {
	span := s.Pacer.Awake - s.checkedAt
	s.checkedAt = s.Pacer.Awake
	for _, c := range s.connections {
		if c.closed {
			continue
		}
		c.refresh()
		c.passDelivery(span)
		s.passProgress(c, span)
		if c.present && !c.hasEnding {
			c.interrupted = s.ReportInterruption(c.link, c.interrupted)
		}
		limit := s.timeout(c)
		silent := limit >= 0 && c.link.Watch.Quiet() >= limit
		overdue := c.progress.Passed(s.progressLimit(c))
		switch {
		case silent || c.delivery.Passed(limit):
			s.close(c, protocol.TimedOut, membership.Silent)
		case overdue && s.hurries(c):
			s.close(c, protocol.TimedOut, membership.Slow) // It may return as a latecomer.
		case overdue:
			s.close(c, protocol.TooSlow, membership.Slow)
		}
	}
}

// timeout returns how long a client may be out of touch, or a negative time for ever. One that is loading may be busy.
func (s *Server) timeout(c *connection) time.Duration {
	if c.present || s.Ledger.Ended || s.Ledger.Begun && c.hasMatch() {
		return s.Config.Timeout
	}
	return s.Config.StartTimeout
}

// hurries reports whether a client keeps a server whose match has ended from being done, and so has only one timeout. The end
// does not cut a player's reload short.
func (s *Server) hurries(c *connection) bool {
	return s.Ledger.Ended && !c.latecomer && !c.reloadsEnding
}

// progressLimit returns how long a client may take to come in, or to end.
func (s *Server) progressLimit(c *connection) time.Duration {
	if s.hurries(c) {
		return s.Config.Timeout
	}
	return s.Config.StartTimeout
}

// passDelivery runs the wait for the acks of the reliable channels. A client that answers datagrams and takes no messages
// would otherwise keep every sender busy.
func (c *connection) passDelivery(span time.Duration) {
	l := c.link
	acked := l.Records.Acked() + l.Chat.Acked() + l.Bulk.Acked()
	if acked >= c.awaitedAck || c.stage == expected {
		c.awaitedAck = l.Records.Posted() + l.Chat.Posted() + l.Bulk.Posted()
		c.delivery.Restart(acked)
		return
	}
	c.delivery.Pass(span)
	c.delivery.Credit(acked, math.MaxInt64, pacing.SlowestLink)
}

// passProgress runs the wait for a client to load, to catch up, or to have the ending. Time that it spends waiting for the
// server does not count.
func (s *Server) passProgress(c *connection, span time.Duration) {
	acked := c.link.Bulk.Acked()
	mustJoin := c.plays() && !c.present && s.running()
	mustEnd := s.Ledger.Ended && !c.dismissed
	if mustEnd && c.present && !c.hasMatch() {
		c.reloadsEnding = true
	}
	if !mustJoin && !mustEnd && c.hasMatch() || c.stage == expected {
		c.progress.Restart(acked)
		return
	}
	waitsForServer := c.download.waitsInTurn && c.link.Bulk.Queued() == 0 && s.Pacer.Now >= c.download.allowedAt
	waitsOutBackoff := s.Pacer.Now < c.download.allowedAt && c.download.need != needsNothing && !s.Ledger.Ended
	if !waitsForServer && !waitsOutBackoff {
		c.progress.Pass(span)
	}
	c.progress.Credit(acked, c.download.size+catchUpBytes, pacing.SlowestLink)
}

// releaseAbsent frees the seats of the owners that have been away for Options.ReleaseAfter.
func (s *Server) releaseAbsent() {
	if s.options.ReleaseAfter <= 0 || !s.Ledger.Begun || s.Ledger.Ended {
		return
	}
	maps.DeleteFunc(s.absentSince, func(id peer.ID, _ time.Duration) bool { return s.byPeer[id] != nil })
	for _, id := range s.Ledger.Owners {
		if id == peer.None || id == s.Port.Self || s.byPeer[id] != nil {
			continue
		}
		since, known := s.absentSince[id]
		switch {
		case !known:
			s.absentSince[id] = s.Pacer.Awake
		case s.Pacer.Awake-since >= s.options.ReleaseAfter:
			s.release(id, protocol.Released)
		}
	}
}
