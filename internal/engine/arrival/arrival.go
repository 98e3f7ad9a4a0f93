// Package arrival keeps a joiner and the players in touch until the joiner is admitted. An admission takes ticks, so in a
// pause it does not come. The players' games must learn of the joiner all the same, and be able to talk to it.
//
// Each player has a contact for each joiner that a source has announced, and a joiner has one for each player. A contact is
// a link that carries only the game's messages. On the admission its channel moves to the link between the two members, so
// no message is lost or repeated.
package arrival

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/chat"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

const (
	// maxContacts bounds what a player can make this peer remember by announcing joiners.
	maxContacts = 64
	// leastPatience is enough for a joiner to notice that its source is gone, and to be announced by the next.
	leastPatience = 4 * time.Second
)

// Config is what Contacts is made from.
type Config struct {
	Match  *match.Match
	Pacer  *pacing.Pacer
	Port   *link.Port
	Status *status.Log
	// Timeout is how long a joiner may go unannounced before it counts as gone, or negative for ever.
	Timeout time.Duration
}

// Contacts is the links between this peer and those that it does not play with yet.
type Contacts struct {
	Config
	contacts []*contact
	retired  []retired // oldest first
}

// New returns no contacts.
func New(c Config) *Contacts { return &Contacts{Config: c} }

type contact struct {
	link *link.Link
	// own and other are the nonces that the link's keys are made from. They are 0 until the other is known.
	own, other uint64
	// gone says why the peer is gone, or is 0. Its channel is kept, since the same session may be announced again.
	gone membership.Reason
	// clearAt is when there was last no reason to doubt that the messages will arrive, and acked how many bytes had by then.
	clearAt time.Duration
	acked   int64

	// These are for a joiner's contact on a player.
	seats       seats.Set
	ready       bool
	announcedAt time.Duration
	told        status.Kind // the last notice about it
}

func (cs *Contacts) find(id peer.ID) *contact {
	for _, c := range cs.contacts {
		if c.link.Peer == id {
			return c
		}
	}
	return nil
}

// open returns the contact with a peer, which it makes if there is none. It is nil if there are too many.
func (cs *Contacts) open(id peer.ID) *contact {
	if c := cs.find(id); c != nil {
		return c
	}
	if len(cs.contacts) >= maxContacts {
		cs.contacts = slices.DeleteFunc(cs.contacts, func(c *contact) bool { return c.gone != 0 })
	}
	if len(cs.contacts) >= maxContacts {
		return nil
	}
	c := &contact{link: cs.Port.Link(id), clearAt: cs.Pacer.Awake}
	cs.contacts = append(cs.contacts, c)
	return c
}

// bind says which session the other peer is. A channel that was bound to other sessions begins anew.
func (cs *Contacts) bind(c *contact, nonce uint64) {
	if c.own == cs.Port.Nonce && c.other == nonce {
		return
	}
	if c.other != 0 {
		cs.lose(c, membership.Restarted)
		cs.retire(c.link, c.own, c.other)
		*c = contact{link: cs.Port.Link(c.link.Peer)}
	}
	c.own, c.other = cs.Port.Nonce, nonce
	c.link.SetKeys(cs.Port.TermsKey, c.own, c.other)
	cs.revive(c.link, nonce)
}

// lose notes that a peer is gone, and tells the game if it knows of the peer or has messages on their way there.
func (cs *Contacts) lose(c *contact, why membership.Reason) {
	if c.gone != 0 {
		return
	}
	c.gone = why
	if c.told != 0 || c.link.Chat.Queued() > 0 {
		cs.Status.Notify(status.Notice{Kind: status.PeerLeaving, Peer: c.link.Peer, Seats: c.seats, Reason: why})
	}
	c.told = 0
}

// Arriving takes word of a joiner, on a player.
func (cs *Contacts) Arriving(a Announcement) {
	plays := slices.ContainsFunc(cs.Match.Members, func(m *match.Member) bool {
		return m.Key.Peer == a.Peer && m.Admission.Nonce == a.Nonce
	})
	unwanted := a.Peer == cs.Port.Self || cs.Match.IsBanned(a.Peer) || !cs.Match.ValidSeats(a.Seats)
	if plays || unwanted {
		return
	}
	c := cs.open(a.Peer)
	if c == nil {
		return
	}
	cs.bind(c, a.Nonce)
	if c.gone == membership.Left {
		return // The announcement was on its way when the joiner said goodbye.
	}
	if cs.unanswered(c) {
		return // TendJoiners gives up on such a joiner, which must not come back with each announcement.
	}
	c.gone = 0
	c.seats = a.Seats
	c.ready = c.ready || a.Ready
	c.announcedAt = cs.Pacer.Awake
}

// TendJoiners is a player's chore. It gives up on the joiners that are no longer announced. If the match is held, so that
// no admission can follow, it tells the game of the others.
func (cs *Contacts) TendJoiners(held bool) {
	for _, c := range cs.contacts {
		switch {
		case cs.Match.IsBanned(c.link.Peer):
			cs.lose(c, membership.Removed)
		case cs.overdue(c.announcedAt) || cs.unanswered(c):
			cs.lose(c, membership.Silent)
		case held && c.gone == 0:
			cs.tell(c)
		}
	}
}

func (cs *Contacts) overdue(since time.Duration) bool {
	return cs.Timeout >= 0 && cs.Pacer.Awake-since > max(cs.Timeout, leastPatience)
}

// unanswered reports whether the messages on a contact are overdue. Until the match ends they wait for the admission,
// after which the receiver has a deadline for them. Once it has ended, no admission will come.
func (cs *Contacts) unanswered(c *contact) bool {
	channel := &c.link.Chat
	if !cs.Match.Ended || channel.Queued() == 0 || channel.Acked() != c.acked {
		c.clearAt, c.acked = cs.Pacer.Awake, channel.Acked()
	}
	return cs.overdue(c.clearAt)
}

func (cs *Contacts) tell(c *contact) {
	notify := func(kind status.Kind) {
		c.told = kind
		cs.Status.Notify(status.Notice{Kind: kind, Peer: c.link.Peer, Seats: c.seats})
	}
	if c.told == 0 {
		notify(status.PeerArriving)
	}
	if c.told == status.PeerArriving && c.ready {
		notify(status.PeerReady)
	}
}

// Expect gives a joiner a contact with a peer that probably plays, so that the game can send to it before the match has
// come. queued holds what the game has sent to that peer already.
func (cs *Contacts) Expect(id peer.ID, queued reliable.Sender) {
	if id == cs.Port.Self {
		return
	}
	if c := cs.open(id); c != nil {
		c.link.Chat.Sender = queued
	}
}

// TendPlayers is a joiner's chore. It keeps one contact with each member that its feed has told of.
func (cs *Contacts) TendPlayers() {
	for _, member := range cs.Match.Members {
		if !member.Trusted() || member.Key.Peer == cs.Port.Self {
			continue
		}
		c := cs.open(member.Key.Peer)
		if c == nil {
			continue
		}
		cs.bind(c, member.Admission.Nonce)
		if cs.unanswered(c) {
			cs.lose(c, membership.Silent)
		} else {
			c.gone = 0
		}
	}
	for _, c := range cs.contacts {
		plays := slices.ContainsFunc(cs.Match.Members, func(m *match.Member) bool { return m.Trusted() && m.Key.Peer == c.link.Peer })
		if !plays {
			cs.lose(c, membership.Silent)
		}
	}
}

// HandOver moves the channel of a contact to the link with a member, now that the two play together.
func (cs *Contacts) HandOver(member *match.Member, to *link.Link) {
	nonce := member.Admission.Nonce
	if c := cs.find(member.Key.Peer); c != nil && c.other == nonce {
		to.Chat = c.link.Chat
		cs.contacts = slices.DeleteFunc(cs.contacts, func(other *contact) bool { return other == c })
	} else {
		cs.revive(to, nonce)
	}
	cs.retire(to, cs.Port.Nonce, nonce)
}

// Clear forgets every contact, when this peer changes its role. The game is told of those that had messages on their way.
func (cs *Contacts) Clear() {
	for _, c := range cs.contacts {
		if c.link.Chat.Queued() > 0 {
			cs.lose(c, membership.Parted)
		}
		if c.other != 0 {
			cs.retire(c.link, c.own, c.other)
		}
	}
	cs.contacts = nil
}

// Link returns the link to a peer that is not gone, or nil.
func (cs *Contacts) Link(id peer.ID) *link.Link {
	if c := cs.find(id); c != nil && c.gone == 0 {
		return c.link
	}
	return nil
}

// Audience returns the links that a message to everyone takes. It leaves out a joiner that is still loading, which cannot
// read, so that its queue does not fill and refuse messages to the others.
func (cs *Contacts) Audience() []*link.Link {
	var links []*link.Link
	for _, c := range cs.contacts {
		loading := !c.seats.Empty() && !c.ready
		if c.gone == 0 && !loading {
			links = append(links, c.link)
		}
	}
	return links
}

// Idle reports whether there is no contact.
func (cs *Contacts) Idle() bool { return len(cs.contacts) == 0 }

// Send sends what is due on each contact.
func (cs *Contacts) Send() {
	for _, c := range cs.contacts {
		if c.other != 0 && c.gone == 0 && c.link.Busy() {
			c.link.SendChannels(cs.Pacer.Now)
		}
	}
}

// Close sends all that is queued, and a goodbye.
func (cs *Contacts) Close() {
	for _, c := range cs.contacts {
		if c.other != 0 && c.gone == 0 {
			c.link.FlushChannels(cs.Pacer.Now)
			c.link.Send(peer.Reliable, cs.Port.Begin(packet.KindGoodbye))
		}
	}
}

// Receive handles a contact's message. It reports whether the message was one, and a valid one.
func (cs *Contacts) Receive(m *peer.Message) (handled, valid bool) {
	c := cs.find(m.From)
	if c == nil || c.other == 0 || packet.KindOf(m.Data) == packet.KindRequest {
		return false, false
	}
	body, ok := c.link.In.Open(m.Data)
	if !ok {
		return false, false
	}
	switch packet.KindOf(m.Data) {
	case packet.KindFragment:
		channel, _ := link.ChannelOf(body)
		return true, channel == link.ChatChannel && (c.link.Overworked() || chat.Receive(c.link, body, cs.Status))
	case packet.KindAck:
		return true, c.link.ReceiveAck(body, cs.Pacer.Now)
	case packet.KindGoodbye:
		cs.lose(c, membership.Left)
		return true, true
	default:
		return true, false
	}
}
