package handover

import (
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/engine/transfer"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
)

// Giver waits for the players who lack the saved game, and sends it to those that ask this peer.
type Giver struct {
	Config
	upload *transfer.Upload // nil until one asks
	takers []*taker
}

// taker is a player that lacks the saved game.
type taker struct {
	id    peer.ID
	since time.Duration // when it first said so, on the clock of Pacer.Awake

	link   *link.Link // nil unless it has asked this peer
	nonce  uint64
	posted int // messages of the upload
}

// NewGiver returns a giver that has been asked for nothing.
func NewGiver(c Config) *Giver { return &Giver{Config: c} }

// Hello takes the hello of a player whose terms differ only in that it lacks the saved game.
func (g *Giver) Hello(from peer.ID, h *handshake.Hello) {
	t := g.taker(from)
	if t == nil {
		t = &taker{id: from, since: g.Pacer.Awake}
		g.takers = append(g.takers, t)
		g.Status.Notify(status.Notice{Kind: status.PeerArriving, Peer: from, Seats: match.SeatsOf(g.Match.Owners, from)})
	}
	if !g.inTime(t) {
		return
	}
	g.Excuse(from)
	// A taker that begins again does so under a larger nonce, so a smaller one is from a late hello.
	asksAnew := t.link == nil || int64(h.Nonce-t.nonce) > 0
	if h.Fetching && h.Echo == g.Port.Nonce && asksAnew {
		t.link, t.nonce, t.posted = newLink(g.Port, from, h.Nonce), h.Nonce, 0
	}
}

func (g *Giver) taker(id peer.ID) *taker {
	for _, t := range g.takers {
		if t.id == id {
			return t
		}
	}
	return nil
}

// inTime reports whether an honest player on the thinnest link could still be downloading.
func (g *Giver) inTime(t *taker) bool {
	download := time.Duration(int64(g.Match.Game.StateSize())/g.slowestRate()) * time.Second
	return g.StartTimeout < 0 || g.Pacer.Awake-t.since-download < g.StartTimeout
}

// Receive handles a message if it is a taker's, and reports whether it was valid.
func (g *Giver) Receive(message *peer.Message) (handled, valid bool) {
	t := g.taker(message.From)
	if t == nil || t.link == nil {
		return false, false
	}
	body, ok := t.link.In.Open(message.Data)
	if !ok {
		return false, false
	}
	valid = packet.KindOf(message.Data) == packet.KindAck && t.link.ReceiveAck(body, g.Pacer.Now)
	if valid && g.inTime(t) {
		g.Excuse(t.id) // A full link may lose every hello.
	}
	return true, valid
}

// Send encodes a little more of the saved game, and sends what is due.
func (g *Giver) Send() {
	if g.upload != nil {
		g.upload.Work()
	}
	for _, t := range g.takers {
		if t.link == nil || g.Match.Other(t.id) == nil || !g.freeze() {
			continue
		}
		for _, message := range g.upload.Messages[t.posted:] {
			t.link.Bulk.Post(message)
		}
		t.posted = len(g.upload.Messages)
		t.link.SendChannels(g.Pacer.Now)
	}
}

// freeze begins the upload if there is none, and reports whether there is one. If the game cannot be saved, the takers give up.
func (g *Giver) freeze() bool {
	if g.upload != nil {
		return true
	}
	frozen, _, err := g.Match.Game.Freeze(g.Match.Head.Tick, g.Port.Terms.First)
	if err != nil {
		return false
	}
	seating := Seating{Owners: g.Match.Owners, Substituted: g.Match.Substituted}
	g.upload = transfer.NewUpload(seating.append(nil), frozen)
	return true
}
