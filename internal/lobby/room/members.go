package room

import (
	"slices"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

type predicate func(*protocol.Member) bool

func isPlayer(m *protocol.Member) bool           { return m.Seat != protocol.Spectating }
func isSpectator(m *protocol.Member) bool        { return m.Seat == protocol.Spectating }
func isOnline(m *protocol.Member) bool           { return m.Online }
func isReady(m *protocol.Member) bool            { return m.Ready }
func isOnlinePlayer(m *protocol.Member) bool     { return isPlayer(m) && m.Online }
func isOfflineSpectator(m *protocol.Member) bool { return isSpectator(m) && !m.Online }

// isRemainingPlayer is true of a player who has not said goodbye, and so is here or may return.
func isRemainingPlayer(m *protocol.Member) bool { return isPlayer(m) && !m.Left }

// find returns the matching member who came first, or nil.
func (r *Room) find(matches predicate) *protocol.Member {
	if i := slices.IndexFunc(r.members, matches); i >= 0 {
		return r.members[i]
	}
	return nil
}

func (r *Room) has(matches predicate) bool { return r.find(matches) != nil }

func (r *Room) count(matches predicate) int {
	n := 0
	for _, m := range r.members {
		if matches(m) {
			n++
		}
	}
	return n
}

func (r *Room) byPeer(id peer.ID) *protocol.Member {
	return r.find(func(m *protocol.Member) bool { return m.Peer == id })
}

func (r *Room) byKey(key identity.Fingerprint) *protocol.Member {
	return r.find(func(m *protocol.Member) bool { return m.Fingerprint == key })
}

// roster returns a copy of the members, which later calls do not change.
func (r *Room) roster() []protocol.Member {
	members := make([]protocol.Member, len(r.members))
	for i, m := range r.members {
		members[i] = *m
	}
	return members
}

func (r *Room) disconnect(m *protocol.Member, reason *protocol.Error) {
	if m.Online {
		m.Online = false
		r.emit(Disconnected{Peer: m.Peer, Reason: reason})
	}
}

func (r *Room) remove(m *protocol.Member) {
	r.members = slices.DeleteFunc(r.members, func(other *protocol.Member) bool { return other == m })
	r.emit(Removed{Peer: m.Peer})
}
