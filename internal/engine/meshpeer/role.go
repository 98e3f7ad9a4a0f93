package meshpeer

import (
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/reliable"
	"github.com/isotick/isotick/internal/sim/roster"
)

// role is what this peer is to the match. Only the become functions of this file change it.
//
//	New ──► connecting ──────────────────────────► playing
//	 │          │ the match is running already        ▲
//	 │          ▼                                     │ it has reached the others
//	 ├─────► joining ──── it is admitted ───────► entering
//	 │          ▲                                     │
//	 │          └──── it desynced on the fed ticks ───┘
//	 └─────► spectating
//
// A playing peer joins again if it finds that it desynced on the fed ticks, or if its side loses a reunion. If it then
// cannot find the winners, it goes from joining to playing alone.
type role uint8

const (
	connecting role = iota + 1 // an owner, shaking hands before the first tick
	playing
	spectating
	joining  // it follows a feed, and asks for seats
	entering // it has been admitted, and runs fast to reach the other players
)

// follows reports whether the role's ticks come from a feed.
func (r role) follows() bool { return r == spectating || r == joining }

func (p *Peer) setRole(r role) {
	p.role = r
	p.resetHandover()
	// A tick that a repair could replace is recorded only once it is verified.
	p.Recording.Lags = p.Port.Terms.Repairs > 0 && !r.follows()
}

// becomeConnecting makes every owner a member from the first tick.
func (p *Peer) becomeConnecting() {
	p.setRole(connecting)
	p.seatOwners()
	for member := range p.Match.Others() {
		p.Mesh.Connect(member, member.Start)
	}
}

// seatOwners makes the owners the only members, from the next tick.
func (p *Peer) seatOwners() {
	m := p.Match
	m.ClearMembers()
	start := m.Head.Tick
	for _, id := range match.Players(m.Owners) {
		admission := match.Admission{Since: start, Seats: match.SeatsOf(m.Owners, id)}
		if start == 0 {
			admission.Fresh = admission.Seats // The owners of a saved game are not new.
		}
		member := m.AddMember(membership.Key{Peer: id, Start: start}, admission)
		if id == p.Port.Self {
			member.Admission.Window = p.Port.Window
			m.Local = member
		}
	}
}

// becomePlayer ends the handshake, or the catching up of a player that has been admitted.
func (p *Peer) becomePlayer() {
	p.setRole(playing)
	if !p.Match.Started {
		p.Match.Local.Admission.Nonce = p.Port.Nonce
		p.begin()
		p.reportSubstitutes()
	}
}

// becomeFollower makes this peer a spectator, or a joiner if the follower asks for seats. It stops playing if it did.
func (p *Peer) becomeFollower(f *spectate.Follower) {
	p.contacts.Clear()
	if p.role != connecting {
		p.reportUnacknowledged()
	}
	if f.Joins() {
		p.expectPlayers()
		p.setRole(joining)
		p.Match.FirstAnnounced = roster.Open
	} else {
		p.setRole(spectating)
	}
	p.follower = f
	p.Match.Local = nil
	p.Pacer.Stalled, p.Pacer.Thinking = false, false
	p.Mesh.Disconnect()
	p.Publisher.DismissAll()
	p.gate.Reset()
	p.resync.Reset()
}

// expectPlayers lets a new joiner send messages to the owners. Those that the game sent during a handshake stay queued.
func (p *Peer) expectPlayers() {
	for _, id := range match.Players(p.Match.Owners) {
		p.contacts.Expect(id, reliable.Sender{})
	}
	if p.role == connecting {
		for _, other := range p.Mesh.Peers() {
			p.contacts.Expect(other.Link.Peer, other.Link.Chat.Sender)
		}
	}
}

// becomeEntrant turns a joiner that has been admitted as a member into a player.
func (p *Peer) becomeEntrant(own *match.Member) {
	p.contacts.TendPlayers()
	p.setRole(entering)
	m := p.Match
	m.Local = own
	m.FirstAnnounced = own.Start
	p.runLimit = 0
	for _, member := range m.Members {
		if member == own || member.Dropped() {
			continue
		}
		// Take over the source's suspicions. The drops in the feed were agreed without those suspects, who may have another
		// history.
		suspicion := member.Reason
		member.Reason = 0
		if suspicion == 0 {
			p.connectTo(member, m.Fed)
			continue
		}
		p.connectTo(member, m.Fed-1) // The feed's last tick may have been verified without the suspect.
		p.Mesh.Suspect(member, suspicion)
	}
	p.contacts.Clear()
}

// becomeLonePlayer makes a joiner the only member, from the next tick. The other owners are absent.
func (p *Peer) becomeLonePlayer() {
	m := p.Match
	tick := m.Head.Tick
	owned := p.follower.Seats
	p.follower.Leave()
	p.contacts.Clear()
	p.Port.RenewNonce()
	p.setRole(playing)
	p.follower = nil
	m.NoteAllAbsent(tick)
	m.ClearMembers()
	admission := match.Admission{Since: tick, Seats: owned, Fresh: m.NewTo(p.Port.Self, owned), Nonce: p.Port.Nonce, Window: p.Port.Window}
	m.Local = m.AddMember(membership.Key{Peer: p.Port.Self, Start: tick}, admission)
	m.FirstAnnounced = tick
	p.runLimit = 0
	m.GiveSeats(m.Local)
	p.begin()
	p.Status.Notify(status.Notice{Kind: status.PeerJoined, Tick: tick, Peer: p.Port.Self, Seats: owned})
	for _, id := range match.Players(m.Owners) {
		if id != p.Port.Self {
			absent := match.SeatsOf(m.Owners, id)
			p.Status.Notify(status.Notice{Kind: status.PeerDropped, Tick: tick, Peer: id, Seats: absent, Reason: membership.Silent})
		}
	}
}

// connectTo begins to play with a member that this peer may have exchanged messages with already.
func (p *Peer) connectTo(member *match.Member, agreed int64) {
	p.contacts.HandOver(member, p.Mesh.Connect(member, agreed))
}

// begin notes that the first state is here, or a new one that a follower has skipped to.
func (p *Peer) begin() {
	// A joiner's replay is held back until it plays, since it may have to load another snapshot.
	p.Begin(p.role == joining)
}
