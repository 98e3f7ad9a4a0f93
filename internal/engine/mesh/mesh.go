// Package mesh is the links on which every player sends its inputs to every other, and no player is special.
//
//	greet.go     the handshake before the first tick
//	sync.go      the packet of inputs, hashes and timing that each tick sends
//	relay.go     the route round a broken link
//	liveness.go  interruptions and timeouts
//	deadlines.go what a player that answers can still withhold, and for how long
//	drop.go      suspicion, and the vote that decides a drop
//	verify.go    the comparison of hashes
package mesh

import (
	"iter"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/topology"
	"github.com/isotick/isotick/internal/engine/verify"
	"github.com/isotick/isotick/internal/netcode/forward"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/netcode/timesync"
	"github.com/isotick/isotick/peer"
)

// maxPlayers is how many players, past and present, are remembered for the statistics.
const maxPlayers = 64

// Mesh is one player's side of the mesh.
type Mesh struct {
	Config
	// Votes is this peer's view of the vote on drops.
	Votes membership.Table

	players   []*player // the newest stay of each other player, trusted or not
	suspected []*player // since the last ApplySuspicions
	voteAt    time.Duration
	// status is what this peer says about its own waits, as of deadlinesCheckedAt.
	status             packet.Status
	deadlinesCheckedAt time.Duration
	// relayingUntil is when this peer stops counting as a relay, unless it forwards more. endedAt is when it first sent
	// the end of the match. Both are on the clock of Pacer.Awake.
	relayingUntil, endedAt time.Duration

	// Scratch.
	scratch  []byte
	envelope []byte
	rules    meteredRules
}

// New returns a mesh with no players.
func New(c Config) *Mesh { return &Mesh{Config: c} }

// player pairs another member with the link to it.
type player struct {
	member    *match.Member
	link      *link.Link
	handshake handshake.State
	route     forward.Route
	witness   verify.Witness
	sync      syncState
	timing    timingState

	interrupted    bool
	reportedSilent bool // the game has been told of its timeout in a pause
	otherEpoch     bool // its newest hashes were of another epoch
	status         packet.Status
	// lastChat is the end of the messages that must arrive before the session is done. It is fixed once the player has finished.
	lastChat int64
	waits    [debtCount]wait
	// sentNonsense says that some of its evidence since the last repair was not valid, so that its bytes buy it no time.
	sentNonsense bool
	// transferUntil is when a transfer with the player stops counting as under way, unless it makes more progress.
	transferUntil time.Duration
	// passedOn holds how far each suspect's records have been queued for the player.
	passedOn map[*match.Member]int64
	// unpaused counts the pauses that the player is known to be past, and unpauseAt is when to tell it again.
	unpaused  int64
	unpauseAt time.Duration
}

// timingState is what a player's packets have said about its pace.
type timingState struct {
	skew     timesync.Skew
	load     pacing.Load
	delay    int
	position int64 // the tick that it was on at heardAt
	heardAt  time.Duration
}

func (p *player) id() peer.ID { return p.link.Peer }

func (p *player) trusted() bool { return p.member.Reason == 0 }

// hasSpoken reports whether a packet with timing has come, which shows that the peer knows that it plays.
func (p *player) hasSpoken() bool { return p.timing.heardAt > 0 }

// trusted yields the players that are not suspected.
func (m *Mesh) trusted() iter.Seq[*player] {
	return func(yield func(*player) bool) {
		for _, p := range m.players {
			if p.trusted() && !yield(p) {
				return
			}
		}
	}
}

// player returns the newest stay of a peer, or nil.
func (m *Mesh) player(id peer.ID) *player {
	for _, p := range m.players {
		if p.id() == id {
			return p
		}
	}
	return nil
}

// trustedPlayer is player, but nil for a suspect.
func (m *Mesh) trustedPlayer(id peer.ID) *player {
	if p := m.player(id); p != nil && p.trusted() {
		return p
	}
	return nil
}

// Connect begins to play with a member. It takes the place of the same peer's earlier stay.
func (m *Mesh) Connect(member *match.Member, agreed int64) *link.Link {
	p := &player{
		member:  member,
		link:    m.Port.Link(member.Key.Peer),
		witness: verify.NewWitness(agreed),
		sync:    syncState{acked: max(agreed, m.Match.Local.Start)},
		timing:  timingState{load: pacing.Load{Pace: 1}},
	}
	crowded := len(m.players) > maxPlayers
	m.players = slices.DeleteFunc(m.players, func(old *player) bool {
		return old.id() == p.id() || crowded && old.member.Dropped()
	})
	m.players = append(m.players, p)
	m.Votes.Add(member.Key)
	if nonce := member.Admission.Nonce; nonce != 0 {
		p.handshake.Adopt(nonce)
		m.setKeys(p)
	}
	return p.link
}

// setKeys names each session by its nonce and its first tick, so that each pair of stays has keys of its own.
func (m *Mesh) setKeys(p *player) {
	own := m.Port.Nonce + uint64(m.Match.Local.Start)
	other := p.member.Admission.Nonce + uint64(p.member.Start)
	p.link.SetKeys(m.Port.MatchKey, own, other)
}

// Disconnect forgets every player.
func (m *Mesh) Disconnect() {
	m.players, m.suspected = nil, nil
	m.Votes.Reset()
}

// Peers describes the link to each player.
func (m *Mesh) Peers() []topology.Peer {
	var peers []topology.Peer
	for _, p := range m.players {
		peers = append(peers, m.describe(p))
	}
	return peers
}

func (m *Mesh) describe(p *player) topology.Peer {
	described := topology.Peer{
		Member:      p.member,
		Link:        p.link,
		Interrupted: p.interrupted,
		Bystander:   m.isBystander(p),
		Delay:       p.timing.delay,
		DelayKnown:  p.hasSpoken(),
	}
	described.Via, _ = p.route.Via()
	described.Ahead, described.AheadKnown = p.timing.skew.Ahead()
	return described
}
