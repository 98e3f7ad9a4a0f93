package protocol

import (
	"slices"

	"github.com/isotick/isotick/peer"
)

// Update is a change to a room. Every member is sent it, so its size must not grow with the room's: what happens to all members at
// once is a flag. Its parts apply in the order of its fields.
type Update struct {
	Head
	Settings *Settings `json:"settings,omitempty"`
	Gone     []peer.ID `json:"gone,omitempty"`
	// Unready clears every ready flag. Entered puts every member that waits into the running match.
	Unready bool `json:"unready,omitempty"`
	Entered bool `json:"entered,omitempty"`
	// Members replace those of the same ID, or else are new.
	Members []Member `json:"members,omitempty"`

	// Kicked are those of Gone to whom the others must end their links.
	Kicked []peer.ID `json:"kicked,omitempty"`
}

// Diff returns the update that turns one state of a room into the next.
func Diff(before, after *Room) *Update {
	u := &Update{Head: after.Head}
	if !before.equal(&after.Settings) {
		u.Settings = &after.Settings
	}
	now := make(map[peer.ID]*Member, len(after.Members))
	for i := range after.Members {
		now[after.Members[i].Peer] = &after.Members[i]
	}
	stayed := make(map[peer.ID]*Member, len(before.Members))
	var unreadied, stillReady int
	for i := range before.Members {
		old := &before.Members[i]
		m := now[old.Peer]
		if m == nil || m.Fingerprint != old.Fingerprint {
			u.Gone = append(u.Gone, old.Peer)
			continue
		}
		stayed[old.Peer] = old
		switch {
		case m.Ready:
			stillReady++
		case old.Ready:
			unreadied++
		}
	}
	u.Unready = unreadied > stillReady
	u.Entered = after.MatchID != 0 && after.MatchID != before.MatchID
	for _, m := range after.Members {
		old := stayed[m.Peer]
		if old == nil {
			u.Members = append(u.Members, m)
			continue
		}
		expected := *old
		u.applyToAll(&expected)
		if !expected.equal(&m) {
			u.Members = append(u.Members, m)
		}
	}
	return u
}

func (u *Update) applyToAll(m *Member) {
	if u.Unready {
		m.Ready = false
	}
	if u.Entered && m.Match == 0 {
		m.Match = u.MatchID
	}
}

// Apply changes a room by an update.
func (r *Room) Apply(u *Update) {
	r.Head = u.Head
	if u.Settings != nil {
		r.Settings = *u.Settings
	}
	if len(u.Gone) > 0 {
		r.Members = slices.DeleteFunc(r.Members, func(m Member) bool { return slices.Contains(u.Gone, m.Peer) })
	}
	if u.Unready || u.Entered {
		for i := range r.Members {
			u.applyToAll(&r.Members[i])
		}
	}
	for _, m := range u.Members {
		if old := r.Member(m.Peer); old != nil {
			*old = m
		} else {
			r.Members = append(r.Members, m)
		}
	}
}
