package client

import (
	"bytes"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// maxUnread is the most bytes of the log that may wait to be run.
const maxUnread = 64 << 20

// Receive handles one message from the transport.
func (c *Client) Receive(m *peer.Message) (valid bool) {
	if packet.KindOf(m.Data) == packet.KindJoin {
		return c.onRequest(m)
	}
	return c.uplink.Receive(m)
}

// Receive handles one message from the transport.
func (c *uplink) Receive(m *peer.Message) (valid bool) {
	kind := packet.KindOf(m.Data)
	switch {
	case kind == packet.KindAnswer:
		return c.onAnswer(m)
	case !c.linked() || m.From != c.link.Peer:
		return false
	}
	body, ok := c.link.In.Open(m.Data)
	if !ok {
		return false
	}
	c.link.Received.Add(m.Data)
	switch kind {
	case packet.KindDown:
		return c.onDown(body)
	case packet.KindPiece:
		return c.onPiece(body)
	case packet.KindFragment:
		return c.onFragment(body)
	case packet.KindAck:
		return c.link.ReceiveAck(body, c.Pacer.Now)
	default:
		return false
	}
}

func (c *uplink) onDown(body []byte) (valid bool) {
	down, err := protocol.ParseDown(body)
	if err != nil {
		return false
	}
	now := c.Pacer.Now
	_, timed := c.pace.ageOf(&down, c.link, now)
	newest, newEcho := down.Note(c.link, now, timed && !c.Pacer.Clock.Hitched())
	if newest {
		c.pace.hear(&down, newEcho, c.link, c.Pacer)
		c.noteSlowness(down.Slow)
	}
	c.farewell = c.farewell || down.Farewell
	if c.Outbox != nil {
		c.Outbox.Acknowledge(down.Ack)
	}
	return c.follower.take(down.Piece)
}

func (c *uplink) noteSlowness(slow bool) {
	switch {
	case !slow:
		c.slowSince = 0
	case c.slowSince == 0:
		c.slowSince = c.Pacer.Now
	}
}

func (c *uplink) onPiece(body []byte) (valid bool) {
	r := wire.NewReader(body)
	piece := protocol.ReadPiece(&r)
	return r.Err() == nil && c.follower.take(piece)
}

// take adds a piece to the log, if this client's log is the server's.
func (c *Client) take(piece protocol.Piece) (valid bool) {
	if c.stage != synced {
		return true
	}
	c.Stream.Receive(piece.Offset, piece.Data)
	if c.Stream.End()-c.read > maxUnread {
		c.Status.Fail(status.Errorf(status.ErrUnreachable, "more than %d MiB of the match have come and are yet to be run; "+
			"this machine is too slow, or Config.WatchDelay too long", maxUnread>>20))
	}
	return true
}

func (c *uplink) onFragment(body []byte) (valid bool) {
	channel, _ := link.ChannelOf(body)
	switch channel {
	case link.ChatChannel:
		return c.link.ReceiveFragment(body, protocol.ChatHeader+chat.MaxMessage, c.onMail)
	case link.RecordsChannel:
		return c.link.ReceiveFragment(body, 1+kernel.MaxOptionsSize, c.follower.onControl)
	default:
		return c.link.ReceiveFragment(body, transfer.MaxSize, c.follower.onBulk)
	}
}

func (c *uplink) onMail(message []byte) (valid bool) {
	if len(message) < protocol.ChatHeader {
		return false
	}
	from, data := protocol.SplitChat(message)
	c.Status.Messages = append(c.Status.Messages, status.Message{From: from, Data: bytes.Clone(data)})
	return true
}

func (c *Client) onControl(message []byte) (valid bool) {
	r := wire.NewReader(message)
	if r.Byte() != protocol.ControlOptions || c.stage != loading {
		return false
	}
	c.open(r.Rest())
	return true
}

func (c *Client) onBulk(message []byte) (valid bool) {
	if c.Match.Game == nil || c.Failed() || c.stage != loading && c.stage != synced {
		return false
	}
	if c.decoding() {
		if hasRoom := c.download.later.Add(message); !hasRoom {
			c.finishLoad()
		}
		return true
	}
	r := wire.NewReader(message)
	switch r.Byte() {
	case packet.BulkPiece:
		return c.onPiece(r.Rest())
	case packet.BulkLedger:
		return c.onStart(r.Rest())
	case packet.BulkRepair:
		return c.onRepair(r.Rest())
	case packet.BulkSnapshot:
		return c.onChunk(r.Rest())
	case packet.BulkOffer, packet.BulkParts:
		return c.onDifference(message[0], r.Rest())
	default:
		return false
	}
}
