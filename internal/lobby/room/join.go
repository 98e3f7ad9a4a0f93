package room

import (
	"bytes"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// Applicant is a join, and what the server has found out about its sender. The server has checked the join's form and proof.
type Applicant struct {
	Key  identity.Fingerprint
	Join *protocol.Join
	// Account is what the server's hook has said. A join that is a return has not been shown to it.
	Account   protocol.Account
	RoundTrip time.Duration
}

// GivesWayTo reports whether a join should get a new room under this room's code. That is so when a player arrives
// after every player has left the match, unless it is one of them and asks for a rematch.
func (r *Room) GivesWayTo(a *Applicant) bool {
	j := a.Join
	if !r.running() || j.Spectator || j.Return || j.Serve != nil || r.has(isRemainingPlayer) {
		return false
	}
	return j.After == 0 || !r.Knows(a.Key)
}

// Join gives a key the place that it already has, or else a new one.
func (r *Room) Join(now time.Time, a *Applicant) ([]Event, *protocol.Error) {
	j := a.Join
	if err := r.checkGame(j); err != nil {
		return nil, err
	}
	if err := r.checkLinks(a); err != nil {
		return nil, err
	}
	m, err := r.placeFor(a)
	if err != nil {
		return nil, err
	}
	r.disconnect(m, protocol.ReplacedError())
	r.connect(m, a)
	r.emit(Joined{Welcome: protocol.Welcome{Room: r.Opened.Code, Self: m.Peer, Generation: m.Generation}})
	if m.Peer == protocol.WorkerID && !r.running() {
		r.start(now)
		return r.takeEvents(), nil
	}
	late := r.running() && m.Match == r.Match.ID
	r.changed(now)
	switch {
	case !m.Online: // The room has closed.
	case late:
		// If all have missed the start, as when a node died just then, there is no running match to be late for.
		missedStart := j.Entry != 0 && j.Entry == m.StartEntry && j.Match == 0
		r.admit(m, protocol.Start{Late: !missedStart, Lineup: r.Match.Lineup})
	case m.Early && isWaiting(m):
		r.emit(CredentialsDue{Peer: m.Peer})
	}
	return r.takeEvents(), nil
}

// connect notes a member's new connection, and decides which match it is in.
func (r *Room) connect(m *member, a *Applicant) {
	j := a.Join
	isNew := m.Generation == 0
	r.Generation++
	m.Generation = r.Generation
	m.Online, m.Left = true, false
	m.Level, m.Browser = max(j.Level, 1), j.Browser
	m.RoundTrip = int32(max(a.RoundTrip.Milliseconds(), 1))
	m.Entry = j.Entry
	leavesMatch := r.running() && j.After == r.Match.ID
	if j.Return {
		// The last server may not have saved that the member had asked for a rematch.
		if leavesMatch && !isWaiting(m) {
			m.Match, m.Ready = 0, m.Plays() && j.Ready
		}
		return
	}
	m.Early = j.Early && !r.Settings.Dedicated
	// In a match, who a member is and what it has chosen are fixed. One that is here for a rematch keeps its data.
	if isWaiting(m) || leavesMatch || !r.running() {
		m.Name, m.Account = j.Name, a.Account
	}
	if changes := isWaiting(m) && j.After == 0 && !bytes.Equal(m.Data, j.Data); changes || isNew {
		m.Data = j.Data
		if m.Plays() {
			r.stopCountdown()
		}
	}
	switch {
	case !r.running() || leavesMatch:
		m.Match = 0
	case isWaitingPlayer(m) && !isNew:
		// It has asked for a rematch, and has since restarted.
	default:
		m.Match = r.Match.ID
	}
	m.Ready = m.Plays() && (j.Ready || !isWaiting(m))
}

// checkGame refuses a join that is meant for another game, or that comes from a client which cannot play this room.
func (r *Room) checkGame(j *protocol.Join) *protocol.Error {
	c := &r.Opened
	switch {
	case j.Game != c.Game || j.Version != c.Version:
		return protocol.Fatalf(protocol.WrongGame, "room %s runs %s and this is %s; all need the same version",
			c.Code, protocol.Title(c.Game, c.Version), protocol.Title(j.Game, j.Version))
	case c.Setup.Netcode.HasServer() && j.Level < protocol.Level:
		return protocol.Fatalf(protocol.WrongProtocol, "room %s plays under a server, which this client is too old for; update it", c.Code)
	case j.Netcode != "" && c.Setup.Netcode != "" && j.Netcode != c.Setup.Netcode:
		return protocol.Fatalf(protocol.WrongGame, "room %s plays in %s and this client in %s", c.Code, c.Setup.Netcode, j.Netcode)
	case j.Netcode.HasServer() && !c.Setup.Netcode.HasServer():
		return protocol.Fatalf(protocol.WrongGame, "room %s plays without a server and this client in %s", c.Code, j.Netcode)
	}
	return nil
}

// checkLinks refuses a client that could have no path to one of the members.
func (r *Room) checkLinks(a *Applicant) *protocol.Error {
	outOfReach := r.find(func(m *member) bool {
		return m.Fingerprint != a.Key && !a.Join.CanLinkTo(&protocol.Join{Level: m.Level, Browser: m.Browser})
	})
	switch {
	case outOfReach == nil:
		return nil
	case outOfReach.Browser:
		return protocol.Fatalf(protocol.WrongProtocol, "room %s has a member in a browser, which this client is too old to reach; update it", r.Opened.Code)
	}
	return protocol.Fatalf(protocol.WrongProtocol, "room %s has a member whose client is too old to reach a browser; it must be updated", r.Opened.Code)
}

// placeFor returns the key's member, and adds one if there is none.
func (r *Room) placeFor(a *Applicant) (*member, *protocol.Error) {
	j, m, code := a.Join, r.byKey(a.Key), r.Opened.Code
	switch {
	case r.isBanned(a):
		return nil, protocol.Fatalf(protocol.Kicked, "the owner of room %s has banned this player", code)
	case j.Return && (m == nil || !r.mayReturn(m, j)):
		return nil, protocol.Fatalf(protocol.NoRoom, "room %s no longer holds this member's place", code)
	case j.Return:
		return m, nil
	case j.Serve != nil:
		return r.addWorker(a)
	case m == nil:
		return r.addStranger(a)
	case m.Account.ID != "" && m.Account.ID != a.Account.ID:
		return nil, protocol.Fatalf(protocol.BadTicket, "this key is in room %s under another account", code)
	case m.Peer == protocol.WorkerID || m.Watches() != j.Spectator:
		return nil, protocol.Fatalf(protocol.NotAllowed,
			"a key cannot both play and watch in room %s; come back as what it is there now, or use another identity", code)
	}
	return m, nil
}

// mayReturn reports whether a member is where it believes. One that waited may have missed the start of its match.
func (r *Room) mayReturn(m *member, j *protocol.Join) bool {
	missedStart := j.Match == 0 && r.running() && m.Match == r.Match.ID
	return m.Match == j.Match || missedStart
}

func (r *Room) addStranger(a *Applicant) (*member, *protocol.Error) {
	if err := r.checkPassword(a.Join.Password); err != nil {
		return nil, err
	}
	if a.Join.Spectator {
		return r.addSpectator(a.Key)
	}
	return r.addPlayer(a)
}

// addPlayer gives a stranger the lowest seats that there are for it.
func (r *Room) addPlayer(a *Applicant) (*member, *protocol.Error) {
	seats, wanted, code := r.seatsForNewcomer(), max(a.Join.Players, 1), r.Opened.Code
	if err := r.Settings.Netcode.CheckPlayers(wanted); err != nil {
		return nil, err
	}
	switch {
	case len(seats) == 0:
		return nil, protocol.Fatalf(protocol.RoomFull,
			"room %s is full: its %d seats are closed or bound to other keys; return with your own key, watch, or use another code",
			code, r.Settings.Seats)
	case len(seats) < wanted:
		return nil, protocol.Fatalf(protocol.RoomFull, "room %s has seats for %d more, and this member brings %d players", code, len(seats), wanted)
	case !r.running():
		return r.add(a.Key, r.lowestID(), seats[:wanted]), nil
	case a.Join.Level < protocol.Level:
		return nil, protocol.Fatalf(protocol.RoomFull, "the match in room %s is running, and this client is too old to join one; update it", code)
	}
	for _, seat := range seats[:wanted] {
		r.Match.Taken[seat] = true
	}
	return r.add(a.Key, r.nextID(), seats[:wanted]), nil
}

// seatsForNewcomer returns the seats that a stranger may take, in the order in which they are given out.
func (r *Room) seatsForNewcomer() []int {
	if !r.running() {
		return append(r.vacant(protocol.Free), r.vacant(protocol.Open)...)
	}
	// A client of the first release would turn a latecomer away.
	if r.over() && r.has(isWaitingPlayer) || r.has(func(m *member) bool { return isPlayerInMatch(m) && m.Level < protocol.Level }) {
		return nil
	}
	return slices.DeleteFunc(r.vacant(protocol.Open), func(seat int) bool { return r.Match.Taken[seat] })
}

// addSpectator removes a spectator who is offline, if the room is at its limit.
func (r *Room) addSpectator(key identity.Fingerprint) (*member, *protocol.Error) {
	if limit := r.Opened.MaxSpectators; r.count(isSpectator) >= limit {
		absent := r.find(isOfflineSpectator)
		if absent == nil {
			return nil, protocol.Fatalf(protocol.RoomFull, "room %s is at its limit of %d spectators; try again later", r.Opened.Code, limit)
		}
		r.remove(absent)
	}
	return r.add(key, r.nextID(), nil), nil
}

// Leave notes that a member's connection has ended. With goodbye, the member has said that it will not come back.
// Leave does nothing for a peer that is not online.
func (r *Room) Leave(now time.Time, id peer.ID, goodbye bool) []Event {
	m := r.byPeer(id)
	if m == nil || !m.Online {
		return nil
	}
	r.disconnect(m, nil)
	m.Left, m.OfflineAt = goodbye, now
	comesBack := !goodbye && (!isWaiting(m) || m.Browser || r.Opened.Durable && m.Level >= protocol.Level)
	// The seat of a player who has said goodbye to its match stays bound, since it may return or ask for a rematch.
	keepsPlace := comesBack || !isWaiting(m) && !m.Watches()
	switch {
	case r.running() && !r.has(isRemainingPlayer) && !r.has(isOnline):
		r.close(nil)
	case keepsPlace:
		r.changed(now)
	default:
		r.remove(m)
		r.afterRemoval(now)
	}
	return r.takeEvents()
}

// CloseIfEmpty closes a room whose first join has been refused.
func (r *Room) CloseIfEmpty() []Event {
	if len(r.Members) == 0 {
		r.close(nil)
	}
	return r.takeEvents()
}

// afterRemoval closes a room that can no longer have a match, and is otherwise changed.
func (r *Room) afterRemoval(now time.Time) {
	if r.unfillable() || !r.has(isPlayer) {
		r.abandon()
		return
	}
	r.changed(now)
}

// unfillable reports whether a quick match has lost a player. Nobody knows its code, so the seat would stay empty.
func (r *Room) unfillable() bool {
	return r.Opened.Quick && !r.has(isPlayerInMatch) && len(r.vacant(protocol.Free)) > 0
}

func (r *Room) abandon() {
	r.close(protocol.Fatalf(protocol.Abandoned, "room %s closed because a player left before the start; join again", r.Opened.Code))
}
