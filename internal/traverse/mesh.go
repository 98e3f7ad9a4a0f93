// Package traverse keeps an ICE path to each member of a room, and shows them all as one packet socket.
//
// Its addresses are peer IDs, so QUIC notices nothing when one path takes over from another. Both ends of a pair follow
// one rule: start an attempt when either has a new generation or the path fails, and follow the other to any attempt with
// a higher number. The old path carries the packets until a new one works.
package traverse

import (
	"context"
	"sync"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/deadline"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer"
)

// Config sets up a mesh.
type Config struct {
	Self      peer.ID
	RelayOnly bool
	Loopback  bool          // use loopback addresses and no others; without it, never use them
	Net       transport.Net // nil: the machine's

	// Servers returns STUN and TURN servers with fresh credentials.
	Servers func(context.Context) ([]signal.ICEServer, error)
	// Send passes a signal to the lobby.
	Send func(context.Context, signal.Signal) error
}

// Member is what the room says about another member.
type Member struct {
	Mine, Theirs uint32 // generations
	Online       bool   // signals can pass between the two
	Lazy         bool   // find a path only once either end calls Want
}

// Mesh is safe for concurrent use.
type Mesh struct {
	config  Config
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	packets  chan *packet
	deadline *deadline.Deadline

	mu    sync.Mutex
	pairs map[peer.ID]*pair
}

// New returns a mesh without members.
func New(config Config) *Mesh {
	m := &Mesh{config: config, packets: make(chan *packet, maxWaiting), deadline: deadline.New(), pairs: map[peer.ID]*pair{}}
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

// Want asks for a path to a lazy member.
func (m *Mesh) Want(id peer.ID) {
	if p := m.pair(id); p != nil && !p.wanted.Swap(true) {
		p.wake()
	}
}

// Hear takes a signal from the lobby. It never blocks: a member who floods spoils only its own attempt.
func (m *Mesh) Hear(s signal.Signal) {
	if p := m.pair(s.From); p != nil {
		offer(p.signals, s)
	}
}

// Path reports whether a path to the member answers, and whether it goes through a relay.
func (m *Mesh) Path(id peer.ID) (up, relayed bool) {
	if a := m.route(id); a != nil && a.is(working) {
		return true, a.relayed()
	}
	return false, false
}

// Trouble says what stands in the way of a path to the member.
func (m *Mesh) Trouble(id peer.ID) string {
	if p := m.pair(id); p != nil {
		if text := p.trouble.Load(); text != nil {
			return *text
		}
	}
	return "the search has not begun"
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

// offer sends unless the channel is full.
func offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}
