// Package ice keeps a path to each member of a room, and shows them all as one packet socket. A path is found by ICE, and carries
// a WebRTC data channel if either end is a browser. A pair that has none falls back to the tunnel through the lobby.
//
// Its addresses are peer IDs, so QUIC notices nothing when one path takes over from another. Both ends of a pair follow
// one rule: start an attempt when either has a new generation or the path fails, and follow the other to any attempt with
// a higher number. The old path carries the packets until a new one works.
package ice

import (
	"cmp"
	"context"
	"net"
	"sync"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/deadline"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// spectatorSlots bounds the paths to spectators that hold an allocation of this member's. The rest of the relay's
// quota, 64 by default, is then always there for the paths to players.
const spectatorSlots = 32

// Config sets up a mesh.
type Config struct {
	Self      peer.ID
	RelayOnly bool
	Loopback  bool          // use loopback addresses and no others; without it, never use them
	Net       transport.Net // nil: the machine's
	// Socket optionally carries the packets for addresses that are not an [Addr]. The mesh closes it.
	Socket net.PacketConn

	// Servers returns STUN and TURN servers with fresh credentials.
	Servers func(context.Context) ([]protocol.ICEServer, error)
	// Send passes a signal to the lobby.
	Send func(context.Context, protocol.Signal) error
	// Tunnel passes a packet to the lobby, or loses it. It must not block, nor keep the packet.
	Tunnel func(to peer.ID, packet []byte)
}

// Member is what the room says about another member.
type Member struct {
	Mine, Theirs uint32 // generations
	Online       bool   // signals can pass between the two
	Left         bool   // it has closed its end, so no search can succeed
	Lazy         bool   // find a path only when either end calls Want
	Spectator    bool   // a path to it must not take the allocations that players need
	Client       bool   // this end serves the match, and has many such members where they have one server
	Browser      bool   // it runs in one
	Tunnel       bool   // the lobby passes packets between the two
	Backup       bool   // a path to it is wanted only after the way through Config.Socket has failed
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
	if config.Socket != nil {
		m.workers.Go(m.pumpSocket)
	}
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

// Path is a kind of path.
type Path uint8

// The kinds, best first after NoPath.
const (
	NoPath Path = iota
	Direct
	Relayed // by TURN
	Tunneled
)

// Path returns the kind of the best path to the member that answers.
func (m *Mesh) Path(id peer.ID) Path {
	p := m.pair(id)
	switch {
	case p == nil:
	case p.hasWorkingRoute() && p.route.Load().relayed():
		return Relayed
	case p.hasWorkingRoute():
		return Direct
	case p.tunnel.works():
		return Tunneled
	}
	return NoPath
}

// UsesTunnel reports whether the packets for some member go through the lobby.
func (m *Mesh) UsesTunnel() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range m.pairs {
		if p.tunnel.inUse() {
			return true
		}
	}
	return false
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
func (m *Mesh) Close() (err error) {
	m.mu.Lock()
	m.cancel()
	m.mu.Unlock()
	if m.config.Socket != nil {
		err = m.config.Socket.Close()
	}
	m.workers.Wait()
	return err
}

func (m *Mesh) pair(id peer.ID) *pair {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.pairs[id]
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
