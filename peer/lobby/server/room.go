package server

import (
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// room holds who is in a match. Server.mu guards it.
type room struct {
	server              *Server
	code, game, version string
	key                 string // in Server.rooms: the code, until another room has that
	seats               int
	quick               bool
	options             []byte
	members             []*member // in order of arrival
	owner               peer.ID
	generation          uint32
	lastSpectator       peer.ID
	active              time.Time

	phase         signal.Phase
	countdown     *time.Timer
	startsAt      time.Time
	matchID, seed uint64
}

// member is a key's place in a room.
type member struct {
	signal.Member
	room   *room
	client *client // nil while offline
	grant  *grant  // its use of the relay, from the start on
}

func (m *member) plays() bool { return m.Seat != signal.Spectating }

func (r *room) find(is func(*member) bool) *member {
	if i := slices.IndexFunc(r.members, is); i >= 0 {
		return r.members[i]
	}
	return nil
}

func (r *room) byPeer(id peer.ID) *member {
	return r.find(func(m *member) bool { return m.Peer == id })
}

func (r *room) byKey(key quicnet.Fingerprint) *member {
	return r.find(func(m *member) bool { return m.Fingerprint == key })
}

func (r *room) count(is func(*member) bool) (n int) {
	for _, m := range r.members {
		if is(m) {
			n++
		}
	}
	return n
}

// enter gives a client the place that its key has, or else a new one.
func (r *room) enter(c *client, key quicnet.Fingerprint, j *signal.Join) *signal.Error {
	m := r.byKey(key)
	switch {
	case m == nil:
		place := r.freeSeat
		if j.Spectator {
			place = r.freeStand
		}
		id, seat, err := place()
		if err != nil {
			return err
		}
		m = &member{room: r, Member: signal.Member{Peer: id, Fingerprint: key, Seat: seat}}
		r.members = append(r.members, m)
	case m.plays() == j.Spectator:
		return signal.Fatalf(signal.NotAllowed, "a key cannot both play and watch in room %s; use another identity", r.code)
	default:
		m.disconnect(replacedError())
	}
	r.generation++
	m.client, m.Left, c.member = c, false, m
	m.Name, m.Online, m.Generation = j.Name, true, r.generation
	m.Ready = m.plays() && (j.Ready || r.phase == signal.Running)
	r.server.metrics.joins.Inc()

	c.send(signal.Event{Welcome: &signal.Welcome{Room: r.code, Self: m.Peer, Generation: m.Generation}})
	late := r.phase == signal.Running
	r.changed()
	if late {
		r.sendStart(m, true)
	}
	return nil
}

func replacedError() *signal.Error {
	return signal.Fatalf(signal.Replaced, "the same key joined again; each player needs an identity of their own")
}

// freeSeat finds the lowest one. A running match has none, since its players stay members while they are away.
func (r *room) freeSeat() (peer.ID, int, *signal.Error) {
	for seat := range r.seats {
		if id := peer.ID(seat + 1); r.byPeer(id) == nil {
			return id, seat, nil
		}
	}
	return 0, 0, signal.Fatalf(signal.RoomFull,
		"room %s is full: its %d seats are bound to other keys; return with your own key, watch, or use another code", r.code, r.seats)
}

// freeStand finds a spectator a peer ID that the players have not met lately, in place of one who is offline if need be.
func (r *room) freeStand() (peer.ID, int, *signal.Error) {
	if limit := r.server.options.Limits.Spectators; len(r.members)-r.count((*member).plays) >= limit {
		absent := r.find(func(m *member) bool { return !m.plays() && !m.Online })
		if absent == nil {
			return 0, 0, signal.Fatalf(signal.RoomFull, "room %s is at its limit of %d spectators; try again later", r.code, limit)
		}
		r.remove(absent)
	}
	for {
		if r.lastSpectator++; int(r.lastSpectator) > r.seats && r.byPeer(r.lastSpectator) == nil {
			return r.lastSpectator, signal.Spectating, nil
		}
	}
}

// disconnect parts a member from its client, who is told why if there is a reason.
func (m *member) disconnect(reason *signal.Error) {
	if c := m.client; c != nil {
		c.member, m.client, m.Online = nil, nil, false
		if reason != nil {
			c.refuse(reason)
		}
	}
}

func (r *room) remove(m *member) {
	m.grant.revoke()
	r.members = slices.DeleteFunc(r.members, func(other *member) bool { return other == m })
}

func (r *room) leave(m *member, done bool) {
	m.disconnect(nil)
	m.Left = done
	running := r.phase == signal.Running
	if !running || done && !m.plays() {
		r.remove(m)
	}
	switch {
	case running && r.over() && r.count(func(m *member) bool { return m.Online }) == 0:
		r.close(nil)
	case !running && m.plays() && (r.quick || r.count((*member).plays) == 0):
		// Nobody knows the code of a quick match, so its seat would stay empty.
		r.close(signal.Fatalf(signal.Abandoned, "room %s closed because a player left before the start; join again", r.code))
	default:
		r.changed()
	}
}

// over reports whether every player has left a running match for good.
func (r *room) over() bool { return r.count(func(m *member) bool { return m.plays() && !m.Left }) == 0 }

// retire frees the code. The room goes on for those who are still in it, such as spectators who watch with a delay.
func (r *room) retire() {
	delete(r.server.rooms, r.key)
	r.key = fmt.Sprintf("%s %d", r.code, r.matchID) // no code has a space
	r.server.rooms[r.key] = r
}

// inUse tells whether a running match shows signs of life.
func (r *room) inUse() bool {
	return slices.ContainsFunc(r.members, func(m *member) bool { return m.Online || m.grant.carried() })
}

func (r *room) close(reason *signal.Error) {
	r.stopCountdown()
	for _, m := range r.members {
		m.disconnect(reason)
		m.grant.revoke()
	}
	delete(r.server.rooms, r.key)
	r.server.metrics.rooms.Dec()
}

// changed draws the consequences of any change, and tells the members.
func (r *room) changed() {
	r.active = time.Now()
	if owner := r.byPeer(r.owner); owner == nil || !owner.Online {
		if heir := r.find(func(m *member) bool { return m.plays() && m.Online }); heir != nil {
			r.owner = heir.Peer
		}
	}
	switch ready := r.count(func(m *member) bool { return m.Ready }) == r.seats; {
	case r.phase == signal.Waiting && ready:
		r.startCountdown()
		return
	case r.phase == signal.Countdown && !ready:
		r.stopCountdown()
	}
	r.broadcast()
}

func (r *room) roster() []signal.Member {
	members := make([]signal.Member, len(r.members))
	for i, m := range r.members {
		members[i] = m.Member
	}
	return members
}

func (r *room) broadcast() {
	state := &signal.Room{Code: r.code, Phase: r.phase, Owner: r.owner, Seats: r.seats, Options: r.options, Members: r.roster()}
	if r.phase == signal.Countdown {
		state.StartsIn = max(0, time.Until(r.startsAt).Milliseconds())
	}
	event := signal.Event{Room: state}
	data := encode(event)
	for _, m := range r.members {
		if m.client != nil {
			m.client.enqueue(event, data)
		}
	}
}
