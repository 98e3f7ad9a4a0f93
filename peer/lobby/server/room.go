package server

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
	"github.com/isotick/isotick/peer"
)

// liveRoom connects a room's state machine to clients, the clock and the relay. It decides nothing about the room:
// it passes requests in and carries out the events. Server.mu guards it.
type liveRoom struct {
	server  *Server
	state   *room.Room
	key     string    // in Server.rooms: the code, until another room takes that over
	members []*member // in order of arrival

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
	replies    replies
}

func (r *liveRoom) join(c *client, key identity.Fingerprint, j *protocol.Join) *protocol.Error {
	events, err := r.state.Join(time.Now(), key, j)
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
	r.apply(r.state.Advance(time.Now()), nil)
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
			r.member(e.Peer).disconnect(e.Reason)
		case room.Removed:
			r.remove(r.member(e.Peer))
		case room.Changed:
			r.announce(&e.State)
		case room.Admitted:
			m := r.member(e.Peer)
			e.Start.ICE = r.server.credentials(m)
			m.client.send(protocol.Event{Start: &e.Start})
		case room.Started:
			r.noteStart()
		case room.Forwarded:
			r.forward(e.Signal)
		case room.CredentialsDue:
			m := r.member(e.Peer)
			ice := r.server.credentials(m)
			m.client.send(protocol.Event{ICE: &ice})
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

func (r *liveRoom) member(id peer.ID) *member {
	for _, m := range r.members {
		if m.id == id {
			return m
		}
	}
	return nil
}

func (r *liveRoom) connect(c *client, welcome protocol.Welcome) {
	m := r.member(welcome.Self)
	if m == nil {
		m = &member{room: r, id: welcome.Self}
		r.members = append(r.members, m)
	}
	m.client = c
	m.generation = welcome.Generation
	c.member = m
	r.server.metrics.joins.Inc()
	c.send(protocol.Event{Welcome: &welcome})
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

func (r *liveRoom) remove(m *member) {
	m.grant.revoke()
	r.members = slices.DeleteFunc(r.members, func(other *member) bool { return other == m })
}

func (r *liveRoom) announce(state *protocol.Room) {
	event := protocol.Event{Room: state}
	data := encode(event)
	var spectators int32
	for _, listed := range state.Members {
		if listed.Seat == protocol.Spectating {
			spectators++
		}
		if m := r.member(listed.Peer); m.client != nil {
			m.client.enqueue(event, data)
			m.replies.noteState(listed)
		}
	}
	r.spectators.Store(spectators)
}

// forward refuses the sender when the receiver is behind, so that a flood of signals cannot get the receiver dropped.
func (r *liveRoom) forward(signal protocol.Signal) {
	receiver := r.member(signal.To).client
	if receiver.congested() {
		message := fmt.Sprintf("peer %d is not keeping up, so a signal was dropped", signal.To)
		r.member(signal.From).client.refuse(&protocol.Error{Code: protocol.TooFast, Message: message})
		return
	}
	receiver.send(protocol.Event{Signal: &signal})
}

func (r *liveRoom) noteStart() {
	s, c := r.server, r.state.Config()
	s.metrics.matches.Inc()
	// The logger may block, so it must not run under the lock. The code is left out: it would let the log's readers in.
	s.serving.Go(func() {
		s.log.Info("match started", "match", c.MatchID, "game", c.Game, "version", c.Version, "seats", c.Seats, "quick", c.Quick)
	})
}

// releaseCode frees the code. The room goes on for those who are still in it, such as spectators who watch with a delay.
func (r *liveRoom) releaseCode() {
	c := r.state.Config()
	delete(r.server.rooms, r.key)
	r.key = fmt.Sprintf("%s %d", c.Code, c.MatchID) // No code has a space, so no join can name this key.
	r.server.rooms[r.key] = r
}

func (r *liveRoom) close(reason *protocol.Error) {
	if reason != nil && reason.Code == protocol.Expired {
		// Nobody is left in a deserted match to be told, so the log is where its end shows.
		s, match := r.server, r.state.Config().MatchID
		s.serving.Go(func() { s.log.Debug("room expired", "match", match, "reason", reason.Message) })
	}
	for _, m := range r.members {
		m.grant.revoke()
	}
	delete(r.server.rooms, r.key)
	r.server.metrics.rooms.Dec()
}
