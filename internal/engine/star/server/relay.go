package server

import (
	"bytes"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/peer"
)

const (
	// A client's messages are passed on at up to mailBytes a second, each counting mailOverhead more than its size.
	mailBytes    = 32 << 10
	mailOverhead = 256
	// maxRelayed is how many copies of messages one Update queues.
	maxRelayed = 4096
)

// mail is a client's messages on their way through the server. While one waits, the client's acks are held back, so that its
// own Send becomes busy. Nothing is lost, and no receiver is blamed for a sender's flood.
type mail struct {
	next  []byte // with its header; nil if none waits
	spent int    // of mailBytes
}

func (m *mail) refresh() {
	m.spent = max(m.spent-int(mailBytes*pacing.ChoreInterval/time.Second), 0)
}

func (c *connection) receiveMail(body []byte) (valid bool) {
	channel := &c.link.Chat
	// An honest client never has more on its way.
	if !c.plays() || channel.Unread() > 2*chat.MaxQueued || channel.ReceiveFragment(body[1:]) != nil {
		return false
	}
	return c.takeMail()
}

// takeMail looks at the client's next message, unless one is waiting.
func (c *connection) takeMail() (valid bool) {
	if c.mail.next != nil {
		return true
	}
	message, err := c.link.Chat.Next(protocol.ChatHeader + chat.MaxMessage)
	if len(message) >= protocol.ChatHeader {
		c.mail.next = bytes.Clone(message)
	}
	c.link.Chat.HoldAcks = c.mail.next != nil
	return err == nil
}

// relay passes on the messages that are waiting. The senders take turns at going first.
func (s *Server) relay() {
	copies := 0
	for i := 0; i < len(s.connections) && copies < maxRelayed; i++ {
		c := s.connections[(s.relayTurn+i)%len(s.connections)]
		for c.mail.next != nil && c.mail.spent < mailBytes && !c.closed && copies < maxRelayed {
			sent, ok := s.passOn(c)
			if !ok {
				break
			}
			copies += sent
		}
	}
	if copies > 0 {
		s.relayTurn = (s.relayTurn + 1) % len(s.connections)
	}
}

// passOn delivers a client's waiting message, and returns to how many. It reports false if some receiver has no room.
func (s *Server) passOn(c *connection) (receivers int, ok bool) {
	to, data := protocol.SplitChat(c.mail.next)
	links := s.audience(to, c.id())
	if chat.Post(links, protocol.AppendChatHeader(nil, c.id()), data) != nil {
		return 0, false
	}
	if to == peer.None || to == s.Port.Self {
		s.Status.Messages = append(s.Status.Messages, status.Message{From: c.id(), Data: data})
	}
	c.mail.spent += len(data) + mailOverhead
	c.mail.next = nil
	c.takeMail()
	return len(links) + 1, true
}

// relayLastMessages passes on what a client has sent just before it left, as far as its allowance goes.
func (s *Server) relayLastMessages(c *connection) {
	for c.mail.next != nil && c.mail.spent < 2*mailBytes {
		if _, ok := s.passOn(c); !ok {
			return
		}
	}
}

// audience returns the links to one player, or with None to all but the sender.
func (s *Server) audience(to, from peer.ID) []*link.Link {
	if to != peer.None {
		if c := s.byPeer[to]; c != nil && c.plays() && to != from {
			return []*link.Link{c.link}
		}
		return nil
	}
	var links []*link.Link
	for _, c := range s.connections {
		if c.plays() && !c.closed && c.id() != from {
			links = append(links, c.link)
		}
	}
	return links
}

// Post queues a message of the server's own game for one player, or with None for all.
func (s *Server) Post(to peer.ID, data []byte) error {
	links := s.audience(to, s.Port.Self)
	if to != peer.None && links == nil {
		return fmt.Errorf("session: a message to peer %d, which is not another peer in the match", to)
	}
	return chat.Post(links, protocol.AppendChatHeader(nil, s.Port.Self), data)
}
