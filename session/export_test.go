package session

import (
	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/internal/squeeze"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Seal frames a message as this session would for a peer, so that a test's nonsense gets past the check.
func (s *Session[S, I]) Seal(to peer.ID, message []byte) []byte {
	return s.driver.remote(to).out.Seal(message)
}

// ClaimBudget makes this session name a budget in the handshake that it does not keep, as a modified client might.
func (s *Session[S, I]) ClaimBudget(budget uint64) { s.driver.terms.Budget = budget }

// Order appends a local record with any bytes as its orders, as a modified client might.
func (s *Session[S, I]) Order(orders []byte) {
	d := &s.driver
	if record, err := d.game.Pull(nil, d.local.Stream); err == nil {
		d.local.Log.Append(append(record, orders...))
	}
}

// DropWithoutAsking breaks the agreement on drops: it takes every other player to have voted as this one does.
func (s *Session[S, I]) DropWithoutAsking() {
	d := &s.driver
	for _, r := range d.players {
		d.table.Count(r.member.key, d.table.Vote(d.logLength))
	}
}

type spoiled struct {
	game
	encode func(snapshot []byte) []byte
}

func (s spoiled) Encode(tick int64, hash uint64) ([]byte, bool, error) {
	snapshot, exact, err := s.game.Encode(tick, hash)
	return s.encode(snapshot), exact, err
}

// SpoilSnapshots makes this session send snapshots that are well formed and wrong.
func (s *Session[S, I]) SpoilSnapshots(g kernel.Game[S, I], change func(*S)) {
	s.driver.game = spoiled{s.driver.game, func(snapshot []byte) []byte {
		sim, _ := kernel.Load(g, snapshot)
		change(sim.State())
		snapshot, _ = sim.MarshalBinary()
		return snapshot
	}}
}

type followed struct {
	game
	d      *driver
	loaded func()
}

func (f followed) Advance() {
	f.d.firstCall = 0
	f.game.Advance()
}

func (f followed) Reopen(tick int64) {
	if f.game.Reopen(tick); f.d.follower != nil {
		f.loaded()
	}
}

// Follow makes OnConfirm see the ticks before a joiner's first too, and reports each snapshot that a feed brings.
func (s *Session[S, I]) Follow(loaded func()) {
	s.driver.game = followed{s.driver.game, &s.driver, loaded}
}

// Saves returns how many snapshots have been timed.
func (s *Session[S, I]) Saves() int { return int(s.timeline.Timers().Save.Count) }

// SealAsFollower frames a message for this session's source.
func (s *Session[S, I]) SealAsFollower(message []byte) (source peer.ID, sealed []byte) {
	d := &s.driver
	switch f := d.follower; {
	case f == nil || f.source == nil:
		return peer.None, nil
	case packet.KindOf(message) == packet.KindRequest:
		return f.source.id, d.termsKey.Seal(message)
	default:
		return f.source.id, f.source.out.Seal(message)
	}
}

// SealAsSource frames a message for a guest, or returns nil if there is none.
func (s *Session[S, I]) SealAsSource(to peer.ID, message []byte) []byte {
	if g := s.driver.guest(to); g != nil {
		return g.out.Seal(message)
	}
	return nil
}

// PostStart sends a guest any snapshot as the state before a tick.
func (s *Session[S, I]) PostStart(to peer.ID, start feed.Start, snapshot []byte) {
	letter, _ := squeeze.NewPacker(start.AppendHead([]byte{parcelStart}), snapshot).Work(1 << 10)
	s.driver.guest(to).post[bulk].Post(letter)
}

// PostBatch sends a guest any batch, from where its feed stands.
func (s *Session[S, I]) PostBatch(to peer.ID, batch func(from int64) feed.Batch) {
	g := s.driver.guest(to)
	s.driver.postBatch(g, batch(g.next))
}

// LogBytes returns the size of the inputs that are held.
func (s *Session[S, I]) LogBytes() int { return s.driver.logBytes() }
