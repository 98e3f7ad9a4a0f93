// Package match is the match as one peer knows it, whatever its role and the topology: who plays, how far the simulation
// has come, and what has been agreed. It holds no link and sends nothing.
package match

import (
	"iter"
	"slices"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/verify"
	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/peer"
)

// Match is the state that the parts of the engine share.
type Match struct {
	Game    Game           // nil until a server has said which match this is
	Head    *timeline.Head // follows Game
	Roster  *roster.Roster // the members' input streams, from which Game is run
	History verify.History
	Tempo   pause.Schedule

	// Members holds every player whose records are still kept, dropped ones too.
	Members []*Member
	// Local is this peer's own member, or nil while it only follows the match.
	Local *Member
	// Owners holds, by seat, the peer that was last admitted to it.
	Owners []peer.ID
	// Unplayed holds the seats whose owner was dropped before its first tick in them, and so is still new to them.
	Unplayed seats.Set
	// Substituted holds the seats of a saved game that began with another player than the one that had held them.
	Substituted seats.Set
	// Banned holds the peers that may not return, in rising order.
	Banned []peer.ID

	// Started says that this peer has the match: the handshake is over, or a feed has begun.
	Started bool
	// Ended says that the last tick is confirmed.
	Ended bool
	// Fed is the first tick that no feed has brought. For a player from the start it is the first tick.
	Fed int64
	// FirstAnnounced is the first tick that the game's OnConfirm is to see.
	FirstAnnounced int64
	// Epoch counts the resyncs that the match has survived.
	Epoch int64
}

// New returns a match with no members and no game.
func New(owners []peer.ID) *Match {
	m := &Match{Head: new(timeline.Head), Owners: owners}
	m.History.Reset(0, hashchain.Point{})
	return m
}

// Attach makes the match stand before the game's next tick, with a state of the given hash.
func (m *Match) Attach(game Game, hash uint64) {
	m.Game, m.Head, m.Roster = game, game.Head(), game.Roster()
	m.Fed = m.Head.Tick
	m.History.Reset(m.Head.Tick, hashchain.Point{Hash: hash})
}

// Confirmed returns the first tick that is not final.
func (m *Match) Confirmed() int64 { return m.History.Confirmed() }

// Member returns the member with a key, or nil.
func (m *Match) Member(key membership.Key) *Member {
	for _, member := range m.Members {
		if member.Key == key {
			return member
		}
	}
	return nil
}

// AddMember enters a member with an empty input stream.
func (m *Match) AddMember(key membership.Key, admission Admission) *Member {
	member := &Member{Stream: m.Roster.Add(admission.Seats, key.Start), Key: key, Admission: admission}
	member.Fresh = admission.Fresh
	m.Members = append(m.Members, member)
	return member
}

// NewTo returns those of some seats that a peer has not played as their present owner.
func (m *Match) NewTo(id peer.ID, wanted seats.Set) seats.Set {
	played := SeatsOf(m.Owners, id).Difference(m.Unplayed)
	return wanted.Difference(played)
}

// GiveSeats makes a member's peer the owner of the member's seats.
func (m *Match) GiveSeats(member *Member) {
	for seat := range member.Seats.All() {
		m.Owners[seat] = member.Key.Peer
	}
	m.Unplayed = m.Unplayed.Difference(member.Seats)
}

// NoteAbsence notes that a member is absent from a tick on. If it never got to play, its fresh tick is still to come.
func (m *Match) NoteAbsence(member *Member, tick int64) {
	neverPlayed := member.Admission.Since <= tick && tick <= member.Start
	if neverPlayed {
		m.Unplayed = m.Unplayed.Union(member.Fresh)
	}
}

// NoteAllAbsent is NoteAbsence for every member, before they are cleared.
func (m *Match) NoteAllAbsent(tick int64) {
	for _, member := range m.Members {
		m.NoteAbsence(member, tick)
	}
}

// ClearMembers removes every member.
func (m *Match) ClearMembers() {
	m.Members = nil
	m.Roster.Reset()
}

// ForgetMembers removes the members that were dropped before the oldest tick of the history.
func (m *Match) ForgetMembers() {
	oldest := m.History.Oldest()
	m.Members = slices.DeleteFunc(m.Members, func(member *Member) bool { return member.End < oldest })
	m.Roster.Forget(oldest)
}

// Others yields the other players whom this peer trusts. A peer that only follows the match has none.
func (m *Match) Others() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		if m.Local == nil {
			return
		}
		for _, member := range m.Members {
			if member != m.Local && member.Trusted() && !yield(member) {
				return
			}
		}
	}
}

// Other returns the member of Others that a peer plays as, or nil.
func (m *Match) Other(id peer.ID) *Member {
	for member := range m.Others() {
		if member.Key.Peer == id {
			return member
		}
	}
	return nil
}

// Lead returns how far ahead an order must take effect, which is as far as any player may predict.
func (m *Match) Lead() uint8 {
	lead := m.Local.Admission.Window
	for member := range m.Others() {
		lead = max(lead, member.Admission.Window)
	}
	return lead
}

// Horizon returns the tick up to which a member's records are taken. A joiner's begin on its first tick, and the others can
// be as far as this peer's own first tick before it has caught up.
func (m *Match) Horizon(member *Member) int64 {
	return max(m.Confirmed(), m.Local.Start, member.Start) + MaxAhead
}

// LogBytes returns the size of the records that are kept.
func (m *Match) LogBytes() int {
	size := 0
	for _, member := range m.Members {
		size += member.Log.Size()
	}
	return size
}

// ValidSeats reports whether a set holds some seats, and only seats of this match.
func (m *Match) ValidSeats(s seats.Set) bool {
	return !s.Empty() && s.Within(seats.First(len(m.Owners)))
}

// Ban keeps a peer out of the match for good.
func (m *Match) Ban(id peer.ID) {
	if at, found := slices.BinarySearch(m.Banned, id); !found {
		m.Banned = slices.Insert(m.Banned, at, id)
	}
}

// IsBanned reports whether a peer may not return.
func (m *Match) IsBanned(id peer.ID) bool {
	_, found := slices.BinarySearch(m.Banned, id)
	return found
}

// Players returns each owner once, in the order of the seats.
func Players(owners []peer.ID) []peer.ID {
	var players []peer.ID
	for _, id := range owners {
		if id != peer.None && !slices.Contains(players, id) {
			players = append(players, id)
		}
	}
	return players
}

// SeatsOf returns the seats that a peer owns.
func SeatsOf(owners []peer.ID, id peer.ID) seats.Set {
	var owned seats.Bitmap
	for seat, owner := range owners {
		if owner == id {
			owned.Add(seat)
		}
	}
	return owned.Set()
}
