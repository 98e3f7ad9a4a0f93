package room

import (
	"slices"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// member is what the other members see of one, and what they do not.
type member struct {
	protocol.Member
	Level     int
	OfflineAt time.Time
	// Entry is that of its latest join, and StartEntry the one that it had at the last start.
	Entry, StartEntry uint64
	// ChatAt is when the member will have paid for all that it has said.
	ChatAt time.Time
}

// departure is the account that a key had.
type departure struct {
	Key     identity.Fingerprint
	Account string
}

const maxDeparted = 32

func (m *member) sit(seats []int) {
	m.Seats, m.Seat = nil, protocol.Spectating
	if len(seats) > 0 {
		m.Seats, m.Seat = slices.Clone(seats), seats[0]
	}
}

type predicate func(*member) bool

func isPlayer(m *member) bool           { return m.Plays() }
func isSpectator(m *member) bool        { return m.Watches() }
func isOnline(m *member) bool           { return m.Online }
func isWaiting(m *member) bool          { return m.Match == 0 }
func isOnlinePlayer(m *member) bool     { return m.Plays() && m.Online }
func isOfflineSpectator(m *member) bool { return m.Watches() && !m.Online }
func isWaitingPlayer(m *member) bool    { return m.Plays() && isWaiting(m) }
func isPlayerInMatch(m *member) bool    { return m.Plays() && !isWaiting(m) }

// isRemainingPlayer is true of a player who has not said goodbye, and so is here or may return.
func isRemainingPlayer(m *member) bool { return m.Plays() && !m.Left }

// find returns the matching member who came first, or nil.
func (r *Room) find(matches predicate) *member {
	if i := slices.IndexFunc(r.Members, matches); i >= 0 {
		return r.Members[i]
	}
	return nil
}

func (r *Room) has(matches predicate) bool { return r.find(matches) != nil }

func (r *Room) count(matches predicate) int {
	n := 0
	for _, m := range r.Members {
		if matches(m) {
			n++
		}
	}
	return n
}

func (r *Room) byPeer(id peer.ID) *member {
	return r.find(func(m *member) bool { return m != nil && m.Peer == id })
}

func (r *Room) byKey(key identity.Fingerprint) *member {
	return r.find(func(m *member) bool { return m.Fingerprint == key })
}

// Knows reports whether a key is a member's.
func (r *Room) Knows(key identity.Fingerprint) bool { return r.byKey(key) != nil }

// roster returns a copy of the members, which later calls do not change.
func (r *Room) roster() []protocol.Member {
	members := make([]protocol.Member, len(r.Members))
	for i, m := range r.Members {
		members[i] = m.Member
	}
	return members
}

func (r *Room) add(key identity.Fingerprint, id peer.ID, seats []int) *member {
	m := new(member)
	m.Peer, m.Fingerprint = id, key
	m.sit(seats)
	r.Members = append(r.Members, m)
	return m
}

// lowestID returns the ID for a player who comes before a match.
func (r *Room) lowestID() peer.ID {
	used := make(map[peer.ID]bool, len(r.Members))
	for _, m := range r.Members {
		used[m.Peer] = true
	}
	id := peer.ID(1)
	for used[id] {
		id++
	}
	return id
}

// nextID counts upwards, because the players may still have a link to the previous holder of an ID, or have banned it. The count
// wraps around, and skips the seats' IDs and those in use.
func (r *Room) nextID() peer.ID {
	for {
		r.LastID++
		id := r.LastID
		inLineup := r.running() && slices.Contains(r.Match.Owners, id)
		if int(id) > r.Settings.Seats && id != protocol.WorkerID && !inLineup && r.byPeer(id) == nil {
			return id
		}
	}
}

func (r *Room) disconnect(m *member, reason *protocol.Error) {
	if m.Online {
		m.Online = false
		r.emit(Disconnected{Peer: m.Peer, Reason: reason})
	}
}

func (r *Room) remove(m *member) { r.removeAs(m, false) }

// removeAs is remove, and says whether the others must end their links to the member.
func (r *Room) removeAs(m *member, kicked bool) {
	if m.Account.ID != "" {
		r.Departed = append(r.Departed[max(len(r.Departed)+1-maxDeparted, 0):], departure{m.Fingerprint, m.Account.ID})
	}
	r.Members = slices.DeleteFunc(r.Members, func(other *member) bool { return other == m })
	if r.Founder == m.Peer {
		r.Founder = peer.None
	}
	if r.Owner == m.Peer && !r.has(isOnlinePlayer) {
		r.Owner = peer.None // The ID may be given out again.
	}
	if m.Plays() {
		r.forgetSwaps()
	}
	r.emit(Removed{Peer: m.Peer, Kicked: kicked, MayPlayOn: !kicked && isPlayerInMatch(m) && !m.Left})
}

// unreadyOthers makes the other players who wait agree anew, after a change by one member.
func (r *Room) unreadyOthers(by *member) {
	for _, m := range r.Members {
		if m != by && isWaiting(m) {
			m.Ready = false
		}
	}
}
