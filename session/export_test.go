package session

import (
	"encoding/binary"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/meshpeer"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/format/compress"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// LinkTo returns the link to another player, or nil.
func (s *Session[S, I]) LinkTo(id peer.ID) *link.Link {
	for _, p := range s.meshPeer().Mesh.Peers() {
		if p.Link.Peer == id {
			return p.Link
		}
	}
	return nil
}

// Seal frames a message as this session would for a peer, so that a test's nonsense gets past the check.
func (s *Session[S, I]) Seal(to peer.ID, message []byte) []byte {
	return s.LinkTo(to).Out.Seal(message)
}

// ClaimBudget makes this session name a budget in the handshake that it does not keep, as a modified client might.
func (s *Session[S, I]) ClaimBudget(budget uint64) { s.engine.Port.Terms.Budget = budget }

// Order appends a local record with any bytes as its orders, as a modified client might.
func (s *Session[S, I]) Order(orders []byte) {
	m := s.engine.Match
	if record, err := m.Game.Pull(nil, m.Local.Stream); err == nil {
		m.Local.Log.Append(append(record, orders...))
	}
}

// DropWithoutAsking breaks the agreement on drops: it takes every other player to have voted as this one does.
func (s *Session[S, I]) DropWithoutAsking() {
	m := s.meshPeer().Mesh
	for member := range s.engine.Match.Others() {
		m.Votes.Count(member.Key, m.Votes.Vote(m.LogLength))
	}
}

type spoiledGame struct {
	match.Game
	spoil func(frozen *snapshot.Frozen)
}

func (g spoiledGame) Freeze(tick int64, hash uint64) (*snapshot.Frozen, bool, error) {
	frozen, exact, err := g.Game.Freeze(tick, hash)
	g.spoil(frozen)
	return frozen, exact, err
}

// SpoilSnapshots makes this session send snapshots that are well formed and wrong.
func (s *Session[S, I]) SpoilSnapshots(g kernel.Game[S, I], change func(*S)) {
	spoil := func(frozen *snapshot.Frozen) {
		sim := testkit.Must(kernel.Load(g, frozen.Bytes()))
		change(sim.State())
		_ = control.Of(sim).Storage.Freeze(frozen) // What has just been loaded can be saved.
	}
	s.engine.Match.Game = spoiledGame{s.engine.Match.Game, spoil}
}

type followedGame struct {
	match.Game
	engine *meshpeer.Peer
	loaded func()
}

func (g followedGame) Advance() {
	g.engine.Match.FirstAnnounced = 0
	g.Game.Advance()
}

func (g followedGame) Reopen(tick int64) {
	g.Game.Reopen(tick)
	if g.engine.Follower() != nil {
		g.loaded()
	}
}

// Follow makes OnConfirm see the ticks before a joiner's first too, and reports each snapshot that a feed brings.
func (s *Session[S, I]) Follow(loaded func()) {
	s.engine.Match.Game = followedGame{Game: s.engine.Match.Game, engine: s.meshPeer(), loaded: loaded}
}

// Saves returns how many snapshots have been timed.
func (s *Session[S, I]) Saves() int { return int(s.timeline.Timers().Save.Count) }

// SealAsFollower frames a message for this session's source.
func (s *Session[S, I]) SealAsFollower(message []byte) (source peer.ID, sealed []byte) {
	f := s.meshPeer().Follower()
	switch {
	case f == nil || f.Source() == nil:
		return peer.None, nil
	case packet.KindOf(message) == packet.KindRequest:
		return f.Source().Peer, s.engine.Port.TermsKey.Seal(message)
	default:
		return f.Source().Peer, f.Source().Out.Seal(message)
	}
}

// SealAsSource frames a message for a subscriber, or returns nil if there is none.
func (s *Session[S, I]) SealAsSource(to peer.ID, message []byte) []byte {
	if subscriber := s.meshPeer().Publisher.Subscriber(to); subscriber != nil {
		return subscriber.Link.Out.Seal(message)
	}
	return nil
}

// PostStart sends a subscriber any snapshot as the state before a tick.
func (s *Session[S, I]) PostStart(to peer.ID, start spectate.Start, snapshot []byte) {
	bulk := &s.meshPeer().Publisher.Subscriber(to).Link.Bulk
	packed := compress.Append(nil, snapshot)
	bulk.Post(start.Append([]byte{packet.BulkStart}))
	bulk.Post(append(binary.AppendUvarint([]byte{packet.BulkSnapshot}, uint64(len(packed))), packed...))
}

// PostBatch sends a subscriber any batch, from where its feed stands.
func (s *Session[S, I]) PostBatch(to peer.ID, batch func(from int64) spectate.Batch) {
	subscriber := s.meshPeer().Publisher.Subscriber(to)
	s.meshPeer().Publisher.Post(subscriber, batch(subscriber.Next))
}

// LogBytes returns the size of the inputs that are held.
func (s *Session[S, I]) LogBytes() int { return s.engine.Match.LogBytes() }

// ChainsBefore returns the folded hash chains before a confirmed tick.
func (s *Session[S, I]) ChainsBefore(tick int64) uint32 {
	return s.engine.Match.History.At(tick).Chains.Fold()
}

func (s *Session[S, I]) meshPeer() *meshpeer.Peer { return s.engine.Topology.(*meshpeer.Peer) }
