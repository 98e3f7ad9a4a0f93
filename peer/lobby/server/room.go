package server

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/peer"
)

// liveRoom connects a room's state machine to clients, the clock and the relay. It decides nothing about the room:
// it passes requests in and carries out the events. Server.mu guards it.
type liveRoom struct {
	server  *Server
	state   *room.Room
	key     string // in Server.rooms: the code, until another room takes that over
	members map[peer.ID]*member
	claim   *claim // nil on a server of one node, and once the room has lost its code
	closed  bool

	// shown is the state that the members were last told, and kicked who has been kicked since.
	shown  protocol.Room
	kicked []peer.ID

	// lingering holds the grants of players who have lost their place, and may still be playing the last match.
	lingering []*grant

	spectators atomic.Int32 // for the relay, which does not take Server.mu

	timer    *time.Timer // nil unless the room has a deadline
	deadline time.Time   // for which the timer is set
}

// member holds what the server has for one member of a room.
type member struct {
	room   *liveRoom
	id     peer.ID
	client *client // nil while offline
	grant  *grant  // the member's use of the relay, from the start on

	// These belong to the latest connection.
	generation uint32
	informed   bool // it has been sent the room's whole state
	replies    replies
}

// addRoom makes a room live under its code.
func (s *Server) addRoom(state *room.Room) *liveRoom {
	code := state.Config().Code
	r := &liveRoom{server: s, key: code, state: state, members: map[peer.ID]*member{}, shown: state.View(time.Now())}
	for _, m := range r.shown.Members {
		r.members[m.Peer] = &member{room: r, id: m.Peer}
	}
	s.rooms[code] = r
	s.metrics.rooms.Inc()
	if s.node != nil {
		r.claim = s.claimOf(roomKey(code), 0)
		r.claim.room = r
		r.claim.changed(true)
	}
	return r
}

func (r *liveRoom) join(c *client, a *room.Applicant) *protocol.Error {
	events, err := r.state.Join(time.Now(), a)
	if err == nil {
		r.claim.noteApplicant(c, a)
	} else if !r.closed {
		events = r.state.CloseIfEmpty()
	}
	r.apply(events, c)
	return err
}

func (m *member) handle(request protocol.Request) *protocol.Error {
	events, err := m.room.state.Handle(time.Now(), m.id, request)
	m.room.apply(events, nil)
	return err
}

func (m *member) leave(goodbye bool) {
	m.room.apply(m.room.state.Leave(time.Now(), m.id, goodbye), nil)
}

func (r *liveRoom) advance() {
	r.server.mu.Lock()
	defer r.server.mu.Unlock()
	if !r.closed {
		r.apply(r.state.Advance(time.Now()), nil)
	}
}

func (r *liveRoom) expire() { r.apply(r.state.Expire(time.Now(), r.relayed()), nil) }

// relayed reports whether the relay has lately carried a packet for a member. The search ends at a member who is online,
// since that alone keeps the room.
func (r *liveRoom) relayed() bool {
	for _, m := range r.members {
		if m.client != nil {
			return false
		}
		if m.grant.carried() {
			return true
		}
	}
	return false
}

// apply carries out the events of one call. If that call was a join, joiner is the client that made it.
func (r *liveRoom) apply(events []room.Event, joiner *client) {
	for _, event := range events {
		switch e := event.(type) {
		case room.Joined:
			r.connect(joiner, e.Welcome)
		case room.Disconnected:
			r.members[e.Peer].disconnect(e.Reason)
		case room.Removed:
			r.remove(e)
		case room.Changed:
			// No member may hear of a match that another node could not take over, or one code might come to have two.
			starts := e.State.MatchID != 0 && e.State.MatchID != r.shown.MatchID
			r.claim.changed(starts)
			r.announce(&e.State)
		case room.Admitted:
			r.admit(r.members[e.Peer], e.Start)
		case room.Started:
			r.noteStart(e.MatchID)
		case room.Forwarded:
			r.forward(e.Signal)
		case room.CredentialsDue:
			m := r.members[e.Peer]
			r.send(m.client, encode(protocol.Event{ICE: new(r.server.credentials(m))}))
		case room.Said:
			r.broadcast(protocol.Event{Chat: &e.Chat})
		case room.Failed:
			r.broadcast(protocol.Event{Error: e.Reason})
		case room.WorkerWanted:
			r.server.serving.Go(func() { r.findWorker(e.Job) })
		case room.Closed:
			r.close(e.Reason)
		}
	}
	r.setTimer()
}

// setTimer follows the room's deadline. A stopped timer may already be waiting for the lock, which does no harm, because
// the room checks the time itself.
func (r *liveRoom) setTimer() {
	deadline := r.state.Deadline()
	if deadline.Equal(r.deadline) {
		return
	}
	r.deadline = deadline
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	if !deadline.IsZero() {
		r.timer = time.AfterFunc(time.Until(deadline), r.advance)
	}
}

func (r *liveRoom) connect(c *client, welcome protocol.Welcome) {
	m := r.members[welcome.Self]
	if m == nil {
		m = &member{room: r, id: welcome.Self}
		r.members[m.id] = m
	}
	m.client = c
	m.generation, m.informed = welcome.Generation, false
	c.member = m
	r.server.metrics.joins.Inc()
	r.send(c, encode(protocol.Event{Welcome: &welcome}))
}

// disconnect parts a member from its client, which is told the reason if there is one.
func (m *member) disconnect(reason *protocol.Error) {
	c := m.client
	m.client = nil
	c.member = nil
	m.grant.detach()
	m.replies = replies{}
	for _, other := range m.room.members {
		other.replies.forget(m.generation)
	}
	if reason != nil {
		c.refuse(reason)
	}
}

func (r *liveRoom) remove(e room.Removed) {
	if g := r.members[e.Peer].grant; e.MayPlayOn {
		r.lingering = append(r.lingering, g)
	} else {
		g.revoke()
	}
	delete(r.members, e.Peer)
	if e.Kicked {
		r.kicked = append(r.kicked, e.Peer)
	}
}

func (r *liveRoom) revokeLingering() {
	for _, g := range r.lingering {
		g.revoke()
	}
	r.lingering = nil
}

func (r *liveRoom) noteStart(matchID uint64) {
	r.revokeLingering()
	s, c, seats := r.server, r.state.Config(), r.shown.Seats
	s.metrics.matches.Inc()
	// The logger may block, so it must not run under the lock. The code is left out: it would let the log's readers in.
	s.serving.Go(func() {
		s.log.Info("match started", "match", matchID, "game", c.Game, "version", c.Version, "seats", seats, "quick", c.Quick)
	})
}

// releaseCode frees the code. The room goes on for those who are still in it, such as spectators who watch with a delay.
func (r *liveRoom) releaseCode() {
	delete(r.server.rooms, r.key)
	r.key = fmt.Sprintf("%s %d", r.key, r.shown.MatchID) // No code has a space, so no join can name this key.
	r.server.rooms[r.key] = r
	r.releaseClaim()
}

func (r *liveRoom) releaseClaim() {
	if r.claim != nil {
		r.claim.room = nil
		r.claim.changed(false)
		r.claim = nil
	}
}

func (r *liveRoom) close(reason *protocol.Error) {
	if reason != nil && reason.Code == protocol.Expired {
		// Nobody is left in a deserted match to be told, so the log is where its end shows.
		s, match := r.server, r.shown.MatchID
		s.serving.Go(func() { s.log.Debug("room expired", "match", match, "reason", reason.Message) })
	}
	for _, m := range r.members {
		m.grant.revoke()
	}
	r.revokeLingering()
	r.closed = true
	r.releaseClaim()
	delete(r.server.rooms, r.key)
	r.server.metrics.rooms.Dec()
}
