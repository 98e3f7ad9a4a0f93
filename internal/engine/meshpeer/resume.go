package meshpeer

import (
	"slices"

	"github.com/isotick/isotick/internal/engine/handover"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/peer"
)

// resetHandover forgets whatever was being given or taken. Only a peer that is connecting does either.
func (p *Peer) resetHandover() {
	config := handover.Config{
		Match:        p.Match,
		Pacer:        p.Pacer,
		Port:         p.Port,
		Status:       p.Status,
		StartTimeout: p.Config.StartTimeout,
		Excuse:       p.Mesh.Excuse,
	}
	p.giver, p.taker = handover.NewGiver(config), handover.NewTaker(config)
}

// receiveHandover handles a message if it belongs to the handover of a saved game.
func (p *Peer) receiveHandover(message *peer.Message) (handled, valid bool) {
	if p.Port.Resumed {
		return p.giver.Receive(message)
	}
	return p.taker.Receive(message)
}

// tendHandover gives the saved game to those who lack it, or takes it.
func (p *Peer) tendHandover() {
	p.giver.Send()
	save, err := p.taker.Tend()
	switch {
	case err != nil:
		p.refuseSave(save, err)
	case save != nil:
		p.reconnectFrom(save)
	}
}

// refuseSave ends the session. Its last hello claims the saved game with this peer's own const data and first state, so that the
// others report a mismatch too.
func (p *Peer) refuseSave(save *handover.Save, err error) {
	terms := save.Terms
	terms.First = ^terms.First
	if own := p.Port.Terms; own.Seed == terms.Seed && own.Options == terms.Options {
		terms.Const = own.Const
	}
	p.Port.SetTerms(terms)
	p.Port.Resumed = true
	p.Mesh.FailMismatch(save.From, "resumes a saved game that does not load here: "+err.Error())
}

// reconnectFrom begins the handshake again, as a session that had been given the saved game from the start. The game's messages
// stay queued, and its suspicions stand.
func (p *Peer) reconnectFrom(save *handover.Save) {
	m := p.Match
	p.Attach(m.Game, save.Terms.First)
	m.Game.Reopen(m.Head.Tick)
	m.Owners, m.Substituted = save.Owners, save.Substituted
	p.downloaded = true
	p.Port.SetTerms(save.Terms)
	p.Port.Resumed = true
	p.Port.RenewNonce()
	p.resetView()
	p.Publisher.DismissAll() // They came for a match that will not be played.

	before := p.Mesh.Peers()
	p.Mesh.Disconnect()
	p.becomeConnecting()
	for _, now := range p.Mesh.Peers() {
		old := before[slices.IndexFunc(before, func(other topology.Peer) bool { return other.Link.Peer == now.Link.Peer })]
		now.Link.Chat.Sender = old.Link.Chat.Sender
		if !old.Member.Trusted() {
			p.Mesh.Suspect(now.Member, old.Member.Reason)
		}
	}
}

// reportSubstitutes tells the game of each player that begins in seats which another held in the saved game.
func (p *Peer) reportSubstitutes() {
	m := p.Match
	for _, id := range match.Players(m.Owners) {
		if taken := match.SeatsOf(m.Owners, id).Intersection(m.Substituted); !taken.Empty() {
			p.Status.Notify(status.Notice{Kind: status.Substituted, Tick: m.Head.Tick, Peer: id, Seats: taken})
		}
	}
}
