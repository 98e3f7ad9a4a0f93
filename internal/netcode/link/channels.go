package link

import (
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/peer"
)

// ChannelID is the first byte of the body of a fragment or an ack.
type ChannelID byte

// The channels, in the order in which they are served. Their values are part of the protocol.
const (
	RecordsChannel ChannelID = iota
	ChatChannel
	BulkChannel
	channelCount
)

// messageWork is the work that any message counts for, so that a flood of empty ones is bounded too.
const messageWork = 256

func (l *Link) channel(id ChannelID) *reliable.Channel {
	switch id {
	case RecordsChannel:
		return &l.Records
	case ChatChannel:
		return &l.Chat
	default:
		return &l.Bulk
	}
}

// ChannelOf returns the channel that the body of a fragment or an ack names, and whether there is one.
func ChannelOf(body []byte) (ChannelID, bool) {
	if len(body) == 0 {
		return 0, false
	}
	return ChannelID(body[0]), ChannelID(body[0]) < channelCount
}

// Busy reports whether any channel has something to send, or awaits an ack.
func (l *Link) Busy() bool { return l.Records.Busy() || l.Chat.Busy() || l.Bulk.Busy() }

// InTransit reports whether some message is on its way, in either direction.
func (l *Link) InTransit() bool {
	return l.Busy() || l.Records.Unread() > 0 || l.Chat.Unread() > 0 || l.Bulk.Unread() > 0
}

// Moved returns how many bytes the channels have carried, in both directions.
func (l *Link) Moved() int64 { return l.Records.Moved() + l.Chat.Moved() + l.Bulk.Moved() }

// SendChannels sends the acks and then the fragments that are due. What the transport refuses stays due.
func (l *Link) SendChannels(now time.Duration) {
	for id := range channelCount {
		c := l.channel(id)
		if ack, owed := c.AppendAck(l.begin(packet.KindAck, id)); owed && l.Send(peer.Reliable, ack) {
			c.AckSent()
		}
	}
	for id := range channelCount {
		l.sendFragments(id, now)
	}
}

// FlushChannels sends all that is queued, for a sender that will not stay for the acks.
func (l *Link) FlushChannels(now time.Duration) {
	for id := range channelCount {
		l.channel(id).Flush()
	}
	l.SendChannels(now)
}

func (l *Link) sendFragments(id ChannelID, now time.Duration) {
	c := l.channel(id)
	lane := peer.Reliable
	if id == BulkChannel {
		lane = peer.Bulk
	}
	for {
		fragment, due := c.AppendFragment(l.begin(packet.KindFragment, id), now, l.RoundTrip())
		if !due || !l.Send(lane, fragment) {
			return
		}
		c.Sent(now)
	}
}

func (l *Link) begin(kind packet.Kind, id ChannelID) []byte {
	return append(l.port.Begin(kind), byte(id))
}

// ReceiveAck reads the body of an ack, and reports whether it was valid.
func (l *Link) ReceiveAck(body []byte, now time.Duration) bool {
	id, ok := ChannelOf(body)
	if !ok {
		return false
	}
	before := l.Moved()
	err := l.channel(id).ReceiveAck(body[1:], now)
	l.noteProgress(before)
	return err == nil
}

// ReceiveFragment reads the body of a fragment, and calls deliver with each message that it completes. A message has at
// most limit bytes, and is valid during the call. It reports whether the fragment was valid, and deliver said so of each message.
func (l *Link) ReceiveFragment(body []byte, limit int, deliver func(message []byte) bool) bool {
	id, ok := ChannelOf(body)
	if !ok {
		return false
	}
	c := l.channel(id)
	before := l.Moved()
	if c.ReceiveFragment(body[1:]) != nil {
		return false
	}
	l.noteProgress(before)
	return l.Deliver(id, limit, deliver)
}

// Deliver calls deliver with each whole message that has come on a channel. Records can decode to far more than their size,
// so on their channel it stops once the link is overworked, and sets RecordsWait.
func (l *Link) Deliver(id ChannelID, limit int, deliver func(message []byte) bool) (valid bool) {
	valid = true
	for {
		if id == RecordsChannel {
			l.RecordsWait = l.Overworked()
			if l.RecordsWait {
				return valid
			}
		}
		message, err := l.channel(id).Next(limit)
		if message == nil {
			return valid && err == nil
		}
		l.AddWork(messageWork)
		valid = deliver(message) && valid
	}
}

// noteProgress counts a transfer's progress as a sign of life, since a full link may lose every datagram.
func (l *Link) noteProgress(movedBefore int64) {
	if l.Moved() > movedBefore {
		l.Watch.Progress()
	}
}
