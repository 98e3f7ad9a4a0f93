// Package ice keeps an ICE path to each member of a room, and shows them all as one packet socket.
//
// Its addresses are peer IDs, so QUIC notices nothing when one path takes over from another. Both ends of a pair follow
// one rule: start an attempt when either has a new generation or the path fails, and follow the other to any attempt with
// a higher number. The old path carries the packets until a new one works.
package ice

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/deadline"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Config sets up a mesh.
type Config struct {
	Self      peer.ID
	RelayOnly bool
	Loopback  bool          // use loopback addresses and no others; without it, never use them
	Net       transport.Net // nil: the machine's

	// Servers returns STUN and TURN servers with fresh credentials.
	Servers func(context.Context) ([]protocol.ICEServer, error)
	// Send passes a signal to the lobby.
	Send func(context.Context, protocol.Signal) error
}

// Member is what the room says about another member.
type Member struct {
	Mine, Theirs uint32 // generations
	Online       bool   // signals can pass between the two
	Left         bool   // it has closed its end, so no search can succeed
	Lazy         bool   // find a path only when either end calls Want
	Spectator    bool   // a path to it must not take the allocations that players need
	Client       bool   // this end serves the match, and has many such members where they have one server
}

// Mesh is safe for concurrent use.
type Mesh struct {
	config  Config
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	began   time.Time
	slots   chan struct{} // holds a value for each slot that is taken

	packets  chan *packet
	deadline *deadline.Deadline

	mu    sync.Mutex
	pairs map[peer.ID]*pair
}

// New returns a mesh without members.
func New(config Config) *Mesh {
	m := &Mesh{config: config, packets: make(chan *packet, maxWaiting), deadline: deadline.New(), pairs: map[peer.ID]*pair{}}
	m.began = time.Now()
	m.slots = make(chan struct{}, spectatorSlots)
	m.ctx, m.cancel = context.WithCancel(context.Background())
	return m
}

// Set adds or updates a member. The first call's onPath is called each time a new path to it comes into use.
func (m *Mesh) Set(id peer.ID, member Member, onPath func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return
	}
	p := m.pairs[id]
	if p == nil {
		p = newPair(m, id, onPath)
		m.pairs[id] = p
		m.workers.Go(p.run)
	}
	p.member.Store(&member)
	if member.Online {
		p.offlineAt.set(0)
	} else if p.offlineAt.get() == 0 {
		p.offlineAt.set(m.now())
	}
	p.wake()
}

// Remove drops a member and its path.
func (m *Mesh) Remove(id peer.ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := m.pairs[id]; p != nil {
		p.cancel()
		delete(m.pairs, id)
	}
}

// Want says that there is something to send to a lazy member, which therefore needs a path.
func (m *Mesh) Want(id peer.ID) {
	p := m.pair(id)
	if p == nil {
		return
	}
	now := m.now()
	before := p.wantedAt.set(now)
	if before == 0 || now-before >= quietAfter {
		p.wake()
	}
}

// Interrupted reports whether a path that is needed has lately gone silent. This machine's address may have changed.
func (m *Mesh) Interrupted() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.pairs {
		if p.interrupted() && p.needed() {
			return true
		}
	}
	return false
}

// HandleSignal takes a signal from the lobby. It never blocks: a member who floods spoils only its own attempt.
func (m *Mesh) HandleSignal(s protocol.Signal) {
	if p := m.pair(s.From); p != nil {
		trySend(p.signals, s)
	}
}

// Path reports whether a path to the member answers, and whether it goes through a relay.
func (m *Mesh) Path(id peer.ID) (up, relayed bool) {
	if a := m.route(id); a != nil && a.is(working) {
		return true, a.relayed()
	}
	return false, false
}

// Diagnosis says what stands in the way of a path to the member.
func (m *Mesh) Diagnosis(id peer.ID) string {
	if p := m.pair(id); p != nil {
		if text := p.diagnosis.Load(); text != nil {
			return *text
		}
	}
	return "the search has not begun"
}

// Searched returns the time from the first search for a path to the member until now, or until signals could no longer pass.
func (m *Mesh) Searched(id peer.ID) time.Duration {
	p := m.pair(id)
	if p == nil || p.searchedAt.get() == 0 {
		return 0
	}
	return cmp.Or(p.offlineAt.get(), m.now()) - p.searchedAt.get()
}

// Close ends every path and waits for the goroutines.
func (m *Mesh) Close() error {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	m.workers.Wait()
	return nil
}

func (m *Mesh) pair(id peer.ID) *pair {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pairs[id]
}

func (m *Mesh) route(id peer.ID) *attempt {
	if p := m.pair(id); p != nil {
		return p.route.Load()
	}
	return nil
}

// trySend sends unless the channel is full.
func trySend[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}
