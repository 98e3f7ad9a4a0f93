package client

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

const (
	// leastCopies is how many packets in a row carry a held input on a good link.
	leastCopies = 3
	// repairSlack is how long, beyond the round trip, a gap may take to be filled before it is asked for again.
	repairSlack = 40 * time.Millisecond
	// maxClogged is how many bytes may wait on the control channel before held inputs are no longer added to them.
	maxClogged = 256 << 10
)

// control is the control channel, as an outbox sees it.
type control struct{ link *link.Link }

func (c control) Post(message []byte) {
	c.link.Records.Post(slices.Concat([]byte{protocol.ControlInputs}, message))
}

func (c control) Clogged() bool { return c.link.Records.Queued() > maxClogged }

// Send asks for the gaps in the log, and sends the rest.
func (c *Client) Send(bool) {
	var up protocol.Up
	if c.stage == synced {
		up.Gaps = c.Stream.AppendGaps(c.gaps[:0], c.Pacer.Now, c.link.RoundTrip()+repairSlack)
		up.Received = c.Stream.End()
	}
	c.send(&up, len(up.Gaps) > 0)
}

// send sends a datagram if there is news or it is time for a heartbeat, and serves the reliable channels.
func (c *uplink) send(up *protocol.Up, hasNews bool) {
	if !c.linked() {
		return
	}
	now := c.Pacer.Now
	up.Ending = c.follower.hasEnding() && c.link.Chat.Queued() == 0
	up.HasReceived = c.stage == synced && now-c.reportedAt >= broadcast.Heartbeat
	sendsInputs := c.stage == synced && c.Outbox != nil && c.Outbox.IsOpen()
	heartbeat := broadcast.Heartbeat
	if !c.pace.arrival.Known() {
		heartbeat /= 2
	}
	hasNews = hasNews || up.Ending != c.saidEnding || sendsInputs && c.Outbox.HasNews()
	if hasNews || now-c.sentAt >= heartbeat {
		c.sendUp(up, sendsInputs)
	}
	if c.link.Busy() {
		c.link.SendChannels(now)
	}
}

func (c *uplink) sendUp(up *protocol.Up, withInputs bool) {
	now := c.Pacer.Now
	up.Stamp = protocol.NewStamp(c.link, now)
	message := up.Append(c.Port.Begin(packet.KindUp))
	if withInputs {
		message = c.Outbox.Pack(message, peer.MaxDatagram-packet.Overhead, leastCopies+c.pace.lossLevel, control{c.link})
	}
	c.link.Send(peer.Datagram, message)
	c.sentAt, c.saidEnding = now, up.Ending
	if up.HasReceived {
		c.reportedAt = now
	}
}

// Post queues a message of the game, which the server passes on.
func (c *uplink) Post(to peer.ID, data []byte) error {
	watches := c.seats.Empty() && (c.Ledger != nil || !c.Config.HasInput)
	switch {
	case watches:
		return errors.New("session: only players can send messages")
	case c.stage == orphaned:
		return errors.New("session: the server has gone, so no message can be sent")
	case !c.canReach(to):
		return fmt.Errorf("session: a message to peer %d, which is not another peer in the match", to)
	}
	return chat.Post([]*link.Link{c.link}, protocol.AppendChatHeader(nil, to), data)
}

func (c *uplink) canReach(to peer.ID) bool {
	switch {
	case to == c.Port.Self:
		return false
	case to == peer.None || to == c.Server() || c.Ledger == nil:
		return true
	case !c.Ledger.Begun:
		return slices.Contains(c.Ledger.Owners, to)
	}
	return c.Ledger.Plays(to)
}

// Leave says goodbye, so that the server drops this client at once.
func (c *uplink) Leave() (evidence []byte) {
	if hasAsked := c.stage == seeking && c.Port.Nonce != 0; hasAsked {
		for _, id := range c.asked() {
			c.SendUnlinked(id, peer.Reliable, protocol.AppendWithdrawal(c.Port.Begin(packet.KindWithdraw), c.Port.Nonce))
		}
	}
	if c.linked() {
		c.link.FlushChannels(c.Pacer.Now)
		c.link.Send(peer.Reliable, c.Port.Begin(packet.KindGoodbye))
		c.stage = orphaned
	}
	return nil
}

// Leave says goodbye, and returns this peer's side of a capture that is cut short.
func (c *Client) Leave() (evidence []byte) {
	c.uplink.Leave()
	if c.desync != nil && c.desync.collector != nil {
		c.desync.collector.CopyAll()
		return c.desync.collector.Evidence.Sides[0].State
	}
	return nil
}
