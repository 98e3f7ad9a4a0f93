package room

import (
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// GivesWayTo reports whether a join should get a new room under this room's code. That is so when a player arrives
// after every player has left the match, and when one of the match's own players asks for a rematch.
func (r *Room) GivesWayTo(key identity.Fingerprint, join *protocol.Join) bool {
	if !r.running() {
		return false
	}
	if !join.Spectator && !r.has(isRemainingPlayer) {
		return true
	}
	m := r.byKey(key)
	return r.asksForRematch(join) && m != nil && isPlayer(m)
}

func (r *Room) asksForRematch(join *protocol.Join) bool {
	return r.running() && join.After == r.config.MatchID
}

// Join gives a key the place that it already has, or else a new one. The server has checked the join's form and proof.
func (r *Room) Join(now time.Time, key identity.Fingerprint, join *protocol.Join) ([]Event, *protocol.Error) {
	if err := r.checkMatch(join); err != nil {
		return nil, err
	}
	m, err := r.placeFor(key, join.Spectator)
	if err != nil {
		return nil, err
	}
	r.disconnect(m, protocol.ReplacedError())

	late := r.running()
	r.generation++
	m.Generation = r.generation
	m.Name = join.Name
	m.Online = true
	m.Left = false
	m.Ready = isPlayer(m) && (join.Ready || late)
	r.emit(Joined{Welcome: protocol.Welcome{Room: r.config.Code, Self: m.Peer, Generation: m.Generation}})
	r.changed(now)
	if late {
		r.admit(m, true)
	}
	return r.takeEvents(), nil
}

// checkMatch refuses a join that is meant for another match or another game.
func (r *Room) checkMatch(join *protocol.Join) *protocol.Error {
	c := &r.config
	if r.asksForRematch(join) {
		return protocol.Fatalf(protocol.NoRoom, "room %s still holds the last match; try again once a player has begun the next", c.Code)
	}
	if join.Game != c.Game || join.Version != c.Version {
		return protocol.Fatalf(protocol.WrongGame, "room %s runs %s and this is %s; all need the same version",
			c.Code, protocol.Title(c.Game, c.Version), protocol.Title(join.Game, join.Version))
	}
	return nil
}

// placeFor returns the key's member, and adds one if there is none.
func (r *Room) placeFor(key identity.Fingerprint, spectator bool) (*protocol.Member, *protocol.Error) {
	m := r.byKey(key)
	switch {
	case m == nil && spectator:
		return r.addSpectator(key)
	case m == nil:
		return r.addPlayer(key)
	case isSpectator(m) != spectator:
		return nil, protocol.Fatalf(protocol.NotAllowed, "a key cannot both play and watch in room %s; use another identity", r.config.Code)
	}
	return m, nil
}

// addPlayer takes the lowest free seat. A running match has none, since its players stay members while they are away.
func (r *Room) addPlayer(key identity.Fingerprint) (*protocol.Member, *protocol.Error) {
	for seat := range r.config.Seats {
		if id := peer.ID(seat + 1); r.byPeer(id) == nil {
			return r.add(key, id, seat), nil
		}
	}
	return nil, protocol.Fatalf(protocol.RoomFull,
		"room %s is full: its %d seats are bound to other keys; return with your own key, watch, or use another code",
		r.config.Code, r.config.Seats)
}

// addSpectator removes a spectator who is offline, if the room is at its limit.
func (r *Room) addSpectator(key identity.Fingerprint) (*protocol.Member, *protocol.Error) {
	if limit := r.config.MaxSpectators; r.count(isSpectator) >= limit {
		absent := r.find(isOfflineSpectator)
		if absent == nil {
			return nil, protocol.Fatalf(protocol.RoomFull, "room %s is at its limit of %d spectators; try again later", r.config.Code, limit)
		}
		r.remove(absent)
	}
	return r.add(key, r.nextSpectatorID(), protocol.Spectating), nil
}

// nextSpectatorID counts upwards, because the players may still have a link to the previous holder of an ID. The count
// wraps around, and skips the seats' IDs and those in use.
func (r *Room) nextSpectatorID() peer.ID {
	for {
		r.lastSpectator++
		if id := r.lastSpectator; int(id) > r.config.Seats && r.byPeer(id) == nil {
			return id
		}
	}
}

func (r *Room) add(key identity.Fingerprint, id peer.ID, seat int) *protocol.Member {
	m := &protocol.Member{Peer: id, Fingerprint: key, Seat: seat}
	r.members = append(r.members, m)
	return m
}

// Leave notes that a member's connection has ended. With goodbye, the member has said that it will not come back.
// Leave does nothing for a peer that is not online.
func (r *Room) Leave(now time.Time, id peer.ID, goodbye bool) []Event {
	m := r.byPeer(id)
	if m == nil || !m.Online {
		return nil
	}
	r.disconnect(m, nil)
	m.Left = goodbye
	if r.running() {
		r.leaveMatch(now, m)
	} else {
		r.leaveBeforeStart(now, m)
	}
	return r.takeEvents()
}

func (r *Room) leaveBeforeStart(now time.Time, m *protocol.Member) {
	r.remove(m)
	// Nobody knows the code of a quick match, so its empty seat would never be filled.
	abandoned := isPlayer(m) && (r.config.Quick || !r.has(isPlayer))
	if abandoned {
		r.close(protocol.Fatalf(protocol.Abandoned, "room %s closed because a player left before the start; join again", r.config.Code))
		return
	}
	r.changed(now)
}

func (r *Room) leaveMatch(now time.Time, m *protocol.Member) {
	if m.Left && isSpectator(m) {
		r.remove(m)
	}
	if !r.has(isRemainingPlayer) && !r.has(isOnline) {
		r.close(nil)
		return
	}
	r.changed(now)
}
