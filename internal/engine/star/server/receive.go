package server

import (
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// marginSamples is how many samples the mean of a client's margin spans.
const marginSamples = 32

// Receive handles one message from the transport.
func (s *Server) Receive(m *peer.Message) (valid bool) {
	kind := packet.KindOf(m.Data)
	switch kind {
	case packet.KindJoin:
		return s.onRequest(m)
	case packet.KindWithdraw:
		return s.onWithdrawal(m)
	case packet.KindTakeover:
		return s.onTakeover(m)
	default:
	}
	c := s.byPeer[m.From]
	if c == nil || !c.linked() {
		return s.onStranger(m.From)
	}
	if withinShare := c.share.take(s.Port.Updates, len(m.Data)); !withinShare {
		return false
	}
	body, ok := c.link.In.Open(m.Data)
	if !ok {
		return false
	}
	c.link.Received.Add(m.Data)
	switch kind {
	case packet.KindUp:
		return len(m.Data) <= peer.MaxDatagram && s.onUp(c, body)
	case packet.KindFragment:
		return s.onFragment(c, body)
	case packet.KindAck:
		return c.link.ReceiveAck(body, s.Pacer.Now)
	case packet.KindGoodbye:
		s.close(c, protocol.TimedOut, membership.Left)
		return true
	default:
		return false
	}
}

func (s *Server) onUp(c *connection, body []byte) (valid bool) {
	up := &s.up
	if up.Parse(body) != nil {
		return false
	}
	if newest, _ := up.Note(c.link, s.Pacer.Now, !s.Pacer.Clock.Hitched()); newest {
		c.arrival, c.hasArrival = s.position()+s.furtherTicks, s.running()
		c.heardAt = s.Pacer.Now
	}
	if c.stage == streaming {
		s.noteReceipt(c, up)
	}
	if c.stage == replicating && !c.replica.onUp(up) {
		return false
	}
	return len(up.Inputs) == 0 || s.onInputs(c, up.Inputs)
}

func (s *Server) noteReceipt(c *connection, up *protocol.Up) {
	if up.HasReceived {
		c.received = max(c.received, min(up.Received, s.Stream.End()))
	}
	for _, gap := range up.Gaps {
		s.repair(c, gap)
	}
	// A spectator may hold the ending back for a long time, and is not waited for.
	spectatorHasAll := !c.plays() && c.received == s.Stream.End()
	if s.Ledger.Ended && (up.Ending || spectatorHasAll) {
		c.hasEnding = true
	}
}

func (s *Server) onInputs(c *connection, message []byte) (valid bool) {
	if !c.plays() {
		return false
	}
	firstNew := c.inbox.End()
	err := c.inbox.Receive(message, s.Ledger.Tick)
	if c.present && firstNew > 0 && c.inbox.End() > firstNew && s.running() {
		sample := float64(firstNew - s.position())
		if !c.hasMargin {
			c.margin, c.hasMargin = sample, true
		}
		c.margin += (sample - c.margin) / marginSamples
	}
	return err == nil
}

func (s *Server) onFragment(c *connection, body []byte) (valid bool) {
	channel, _ := link.ChannelOf(body)
	switch channel {
	case link.ChatChannel:
		return c.receiveMail(body)
	case link.RecordsChannel:
		limit := s.controlLimit(c)
		// An honest client never has so much waiting for a later Update.
		if c.link.Records.Unread() > limit+maxClientBytes {
			return false
		}
		return c.link.ReceiveFragment(body, limit, func(message []byte) bool { return s.onControl(c, message) })
	default:
		return false
	}
}

func (s *Server) controlLimit(c *connection) int {
	return max(commands.MaxMessage(s.Match.Game.Format(), c.seats.Len()), c.download.largestWant)
}

// resumeControl reads the control messages that an earlier Update had no time for.
func (s *Server) resumeControl(c *connection) {
	c.link.Deliver(link.RecordsChannel, s.controlLimit(c), func(message []byte) bool { return s.onControl(c, message) })
}

// controlWork is what a control message counts for in its link's work, so that a flood of short ones is soon put off.
const controlWork = 8 << 10

func (s *Server) onControl(c *connection, message []byte) (valid bool) {
	c.link.AddWork(controlWork + len(message))
	r := wire.NewReader(message)
	switch r.Byte() {
	case protocol.ControlInputs:
		return s.onInputs(c, r.Rest())
	case protocol.ControlOpened:
		first := r.Uint64()
		if r.Finish() != nil || c.stage != welcomed {
			return false
		}
		if c.replica != nil {
			s.sendRoster(c)
		} else {
			s.beginLoad(c, first == s.Port.Terms.First)
		}
	case protocol.ControlSynced:
		if c.stage == loading && c.replica != nil {
			c.stage = replicating
			return true
		}
		if c.stage != loading || !c.push.follows {
			return false
		}
		c.stage, c.push.follows = streaming, false
		c.push.End = s.Stream.End()
	case protocol.ControlDesync:
		tick := r.Tick()
		if r.Finish() != nil || tick >= s.Ledger.Tick {
			return false
		}
		s.onDesync(c, tick)
	case protocol.ControlWant:
		return s.onWant(c, r.Rest())
	default:
		return false
	}
	return true
}
