package session

import (
	"slices"

	"github.com/isotick/isotick/internal/feed"
	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/internal/verify"
	"github.com/isotick/isotick/kernel"
)

// member is one stay of a player in the match.
type member struct {
	*timeline.Stream
	key    membership.Key
	terms  feed.Terms
	reason membership.Reason // why it is no longer trusted, or 0
	remote *remote           // nil for the local player, and for all while this peer only follows
}

func (d *driver) member(k membership.Key) *member {
	for _, m := range d.members {
		if m.key == k {
			return m
		}
	}
	return nil
}

func (d *driver) addMember(k membership.Key, terms feed.Terms) *member {
	m := &member{Stream: d.roster.Add(terms.Seats, k.Start), key: k, terms: terms}
	d.members = append(d.members, m)
	return m
}

// connect begins to play with a member, which is known to agree up to a tick. It takes the place of any earlier stay.
func (d *driver) connect(m *member, agreed int64) *remote {
	r := &remote{id: m.key.Peer, member: m, acked: max(agreed, d.local.Start), witness: verify.NewWitness(agreed), load: load{pace: 1}}
	d.remotes = slices.DeleteFunc(d.remotes, func(old *remote) bool {
		return old.id == r.id || old.gone != 0 && len(d.remotes) > feed.MaxPeers
	})
	m.remote, d.remotes, d.players = r, append(d.remotes, r), append(d.players, r)
	if d.table.Add(m.key); m.terms.Nonce != 0 {
		r.shake.Adopt(m.terms.Nonce)
		d.deriveKeys(r)
	}
	return r
}

func (d *driver) deriveKeys(r *remote) {
	own, other := d.nonce+uint64(d.local.Start), r.member.terms.Nonce+uint64(r.member.Start)
	r.out, r.in = d.key.Link(own, other), d.key.Link(other, own)
}

func (d *driver) notifyDrop(m *member) {
	if m.reason == membership.Removed {
		d.ban(m.key.Peer)
	}
	d.notify(Notice{Kind: PeerDropped, Tick: kernel.Tick(m.End), Peer: m.key.Peer, Seats: seatList(m.Seats), Reason: DropReason(m.reason)})
}

func (d *driver) notifyFedDrops(tick int64) {
	for _, m := range d.members {
		if m.End == tick {
			d.notifyDrop(m)
		}
	}
}

// forget lets go of the members that were dropped, each as soon as nobody can ask about it.
func (d *driver) forget() {
	verified, oldest := d.verified(), d.history.Oldest()
	d.members = slices.DeleteFunc(d.members, func(m *member) bool {
		if m.End < verified {
			d.table.Forget(m.key)
		}
		return m.End < oldest
	})
	d.roster.Forget(oldest)
}
