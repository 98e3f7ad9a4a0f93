// Package matchtest makes the shared state of one session, without an engine, so that a part of the engine can be tested
// alone. The test plays the engine's part: it says which ticks run, and when time passes.
package matchtest

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Frame is the length of a frame and of a tick.
const Frame = time.Second / 60

// State is the state of the game that nodes play. Every input changes it for good.
type State struct{ Sum uint64 }

// Node is the state that the parts of one session share.
type Node struct {
	Match  *match.Match
	Pacer  *pacing.Pacer
	Port   *link.Port
	Status *status.Log
	// WrongOn is a tick on which this node's game goes wrong, or -1.
	WrongOn kernel.Tick

	t testing.TB
}

// NewNode returns a node before the first tick of a match with one seat for each owner. It has no members yet.
func NewNode(t testing.TB, transport peer.Transport, owners ...peer.ID) *Node {
	n := &Node{Status: new(status.Log), WrongOn: -1, t: t}
	game := kernel.Game[State, uint8]{
		Name:     "sum",
		Version:  "1",
		TickRate: 60,
		Init:     func(*State, kernel.Match) error { return nil },
		Step:     stepGoingWrongOn(&n.WrongOn, transport.Self()),
	}
	sim := testkit.Must(kernel.New(game, kernel.Match{Seats: len(owners)}))
	terms := handshake.Terms{Protocol: handshake.Protocol, Game: game.Name, TickRate: 60, First: sim.Hash()}
	line := testkit.Must(timeline.New(game, sim, timeline.Config[State, uint8]{
		MaxInput:  1,
		MaxMemory: 1 << 20,
		Input:     func(seat kernel.Seat, t kernel.Tick) uint8 { return uint8(t/3) + uint8(seat) },
	}))
	n.Match = match.New(append([]peer.ID(nil), owners...))
	n.Match.Attach(line, terms.First)
	n.Pacer = pacing.New(policy.Policy{Turn: 1}, 60)
	n.Port = link.NewPort(transport, transport.Self(), 1, terms, 0)
	n.Port.Nonce = Nonce(n.Port.Self)
	return n
}

// stepGoingWrongOn returns a step function that goes wrong on a tick, in a way of each peer's own.
func stepGoingWrongOn(tick *kernel.Tick, self peer.ID) func(*State, *kernel.Frame[uint8]) {
	return func(s *State, f *kernel.Frame[uint8]) {
		for _, input := range f.Inputs {
			s.Sum = 31*s.Sum + uint64(input)
		}
		if f.Tick == *tick {
			s.Sum += uint64(self)
		}
	}
}

// Nonce returns the nonce with which a peer's node begins.
func Nonce(id peer.ID) uint64 { return 1000*uint64(id) + 1 }

// Start makes every owner a member from tick 0, as the end of a handshake does.
func (n *Node) Start() *Node {
	m := n.Match
	for _, id := range match.Players(m.Owners) {
		admission := match.Admission{Seats: match.SeatsOf(m.Owners, id), Nonce: Nonce(id)}
		member := m.AddMember(membership.Key{Peer: id}, admission)
		if id == n.Port.Self {
			m.Local = member
		}
	}
	m.Started = true
	return n
}

// Fill gives every member that is not dropped its records up to a tick. All nodes make up the same ones.
func (n *Node) Fill(end int64) {
	for _, member := range n.Match.Members {
		for !member.Dropped() && member.Log.End() < end {
			record, err := n.Match.Game.Pull(nil, member.Stream)
			testkit.OK(n.t, err)
			member.Log.Append(record)
		}
	}
}

// Run runs and confirms the ticks before end, as far as their records have come.
func (n *Node) Run(end int64) {
	m := n.Match
	for tick := m.Head.Tick; tick < m.Roster.Known(end); tick++ {
		m.Game.Advance()
		confirmation := m.Game.Confirm(tick)
		m.History.Add(confirmation.State, confirmation.Inputs)
	}
}

// Play is Fill and then Run.
func (n *Node) Play(end int64) {
	n.Fill(end)
	n.Run(end)
}
