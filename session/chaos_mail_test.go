package session_test

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// posted is a message that Send accepted. Its data begins with its index in chaos.posted.
type posted struct {
	sender    *process
	receivers []peer.ID // to which it must get; a message to everyone may also get to joiners
	everyone  bool
	data      []byte
	seen      int // how many notices the sender had had
}

// chatter has a random player send a few messages.
func (c *chaos) chatter() {
	players := c.players()
	if len(players) == 0 {
		return
	}
	sender := pick(c.random, players...)
	for range c.random.IntN(4) {
		to := pick(c.random, c.ids[:c.latecomer]...)
		if to == sender.ID {
			to = session.Everyone
		}
		c.post(sender, to)
	}
}

func (c *chaos) post(sender *process, to peer.ID) {
	number := len(c.posted)
	size := c.random.IntN(40)
	if c.oneIn(20) {
		size = c.random.IntN(session.MaxMessage - 4)
	}
	m := &posted{sender: sender, receivers: []peer.ID{to}, everyone: to == session.Everyone, seen: len(sender.Seen)}
	m.data = binary.LittleEndian.AppendUint32(nil, uint32(number))
	m.data = append(m.data, bytes.Repeat([]byte{byte(number)}, size)...)
	if m.everyone {
		m.receivers = nil
		for _, p := range c.players() {
			if sender.Trusts(p.Session) {
				m.receivers = append(m.receivers, p.ID)
			}
		}
	}
	if sender.Send(to, m.data) == nil {
		c.posted = append(c.posted, m)
	}
}

// delivery is the arrival of a message at a peer, in any of that peer's processes.
type delivery struct {
	message *posted
	at      peer.ID
}

// checkMail checks that each message arrives once and in order, unless its sender is told that it may not.
func (c *chaos) checkMail() error {
	return c.await(recoveryLimit, func() error {
		delivered := map[delivery]bool{}
		for _, p := range c.all {
			if err := c.readMail(p, delivered); err != nil {
				return err
			}
		}
		for number, m := range c.posted {
			for _, to := range m.receivers {
				if !delivered[delivery{m, to}] && !m.mayBeLost(to) {
					return m.sender.errorf("lost message %d to peer %d in silence, after %d notices", number, to, m.seen)
				}
			}
		}
		return nil
	})
}

// readMail enters what a process has received, and checks that it is what was sent, once and in order.
func (c *chaos) readMail(p *process, delivered map[delivery]bool) error {
	next := map[*process]int{} // by sender, the least number that may come
	for _, got := range p.Mail {
		number := int(binary.LittleEndian.Uint32(got.Data))
		if number >= len(c.posted) {
			return fmt.Errorf("peer %d got a garbled message from peer %d", p.ID, got.From)
		}
		m := c.posted[number]
		addressed := m.everyone || m.receivers[0] == p.ID
		switch {
		case !addressed || got.From != m.sender.ID || !bytes.Equal(got.Data, m.data):
			return fmt.Errorf("peer %d got a message %d that was not sent to it", p.ID, number)
		case delivered[delivery{m, p.ID}]:
			return p.errorf("got message %d of peer %d twice", number, got.From)
		case number < next[m.sender]:
			return p.errorf("got message %d of peer %d out of order", number, got.From)
		}
		delivered[delivery{m, p.ID}] = true
		next[m.sender] = number + 1
		c.note("a message")
	}
	return nil
}

func (m *posted) mayBeLost(to peer.ID) bool {
	since := m.sender.Seen[m.seen:]
	return m.sender.Stopped || m.sender.Err != nil || toldGone(since, to)
}
