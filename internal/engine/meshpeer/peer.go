// Package meshpeer is one peer's side of a match in which the players talk to each other. It owns the peer's role, and wires
// together the packages that decide everything else:
//
//	mesh       the links between the players; it decides a drop with membership
//	handover   brings a saved game to the players who lack it
//	spectate   feeds for spectators and joiners
//	join       decides a join
//	resync     collects the capture of a desync, and decides a repair
//	arrival    keeps a joiner and the players in touch until its admission
//	reunite    decides which side of a split joins the other
package meshpeer

import (
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/arrival"
	"github.com/isotick/isotick/internal/engine/handover"
	"github.com/isotick/isotick/internal/engine/join"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/mesh"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/resync"
	"github.com/isotick/isotick/internal/engine/reunite"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/seats"
)

// Peer is the [engine.Topology] of a mesh.
type Peer struct {
	*engine.Engine
	Mesh      *mesh.Mesh
	Publisher *spectate.Publisher

	role role
	// follower is the feed of a spectator or a joiner. A new player keeps it until the ticks that it was fed are checked.
	follower *spectate.Follower
	giver    *handover.Giver
	taker    *handover.Taker
	gate     *join.Gate
	resync   *resync.Resync
	contacts *arrival.Contacts
	reunion  *reunite.Negotiator // nil unless the terms allow one
	view     view

	// gaveWay says that this peer has left a side of its own for another. If it is then stranded, its session goes on.
	gaveWay, stranded bool
	// downloaded says that this peer has had the saved game from another.
	downloaded bool
	// accuser is the member whose hashes have begun the present resync, or nil.
	accuser *match.Member
	// rejoins counts how often a new player has joined again because it could not follow a repair.
	rejoins int
	// runLimit is a tick up to which this peer may run without more hashes from the others.
	runLimit int64
	trimAt   time.Duration
	// steps counts the ticks that a local session is to run although it is paused.
	steps int

	// Scratch.
	record []byte
	links  []policy.Link
}

// New returns a peer in its first role.
func New(e *engine.Engine) engine.Topology {
	c := &e.Config
	p := &Peer{Engine: e}
	p.wire()

	owned := match.SeatsOf(c.Owners, c.Self)
	if owned.Empty() || c.Late {
		p.becomeFollower(p.newFollower(owned.Union(c.Claim)))
	} else {
		p.becomeConnecting()
	}
	return p
}

// wire makes the parts that live as long as the peer.
func (p *Peer) wire() {
	c := &p.Config
	p.resync = resync.New(resync.Config{
		Match:   p.Match,
		Pacer:   p.Pacer,
		Port:    p.Port,
		Status:  p.Status,
		MatchID: c.MatchID,
		Timeout: c.Timeout,
		CatchUp: p.catchUp,
	})
	p.Mesh = mesh.New(mesh.Config{
		Host:         callbacks{p},
		Resync:       p.resync,
		Match:        p.Match,
		Pacer:        p.Pacer,
		Port:         p.Port,
		Status:       p.Status,
		Policy:       c.Policy,
		Timeout:      c.Timeout,
		StartTimeout: c.StartTimeout,
		Sources:      c.Sources,
	})
	p.resync.Network = p.Mesh
	p.gate = join.NewGate(join.Config{
		Match:      p.Match,
		Pacer:      p.Pacer,
		MaxPlayers: c.Policy.MaxPeers,
		Admit:      c.Admit,
		TurnBased:  c.TurnBased,
	})
	p.Publisher = spectate.NewPublisher(spectate.PublisherConfig{
		Source:        callbacks{p},
		Gate:          p.gate,
		Match:         p.Match,
		Pacer:         p.Pacer,
		Port:          p.Port,
		MaxSpectators: c.MaxSpectators,
		MaxJoiners:    c.Policy.MaxPeers,
		Timeout:       c.Timeout,
	})
	p.contacts = arrival.New(arrival.Config{Match: p.Match, Pacer: p.Pacer, Port: p.Port, Status: p.Status, Timeout: c.Timeout})
	if c.Terms.Reunite != 0 && c.Transport != nil {
		p.reunion = reunite.New(reunite.Config{
			Match:      p.Match,
			Pacer:      p.Pacer,
			Port:       p.Port,
			Sources:    c.Sources,
			CrowdedOut: p.gate.CrowdedOut,
		})
	}
}

// newFollower returns a follower that asks for these seats, and forgets the members of a handshake that is given up.
func (p *Peer) newFollower(wanted seats.Set) *spectate.Follower {
	p.Match.ClearMembers()
	return spectate.NewFollower(spectate.FollowerConfig{
		Consumer:     callbacks{p},
		Match:        p.Match,
		Pacer:        p.Pacer,
		Port:         p.Port,
		Status:       p.Status,
		Seats:        wanted,
		Sources:      p.Config.Sources,
		Delay:        p.Config.WatchDelay,
		Timeout:      p.Config.Timeout,
		StartTimeout: p.Config.StartTimeout,
	})
}
