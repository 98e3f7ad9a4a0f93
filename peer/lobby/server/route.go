package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

const (
	// routeTimeout outlasts the lease of a node that has died, and the election of a new leader in NATS.
	routeTimeout = 9 * time.Second
	// reconnectGrace is how long a join waits for the connection to NATS to be made again.
	reconnectGrace = time.Second
	retryEvery     = 100 * time.Millisecond
)

func roomKey(code string) string { return "room." + code }

func (k queueKey) recordKey() string {
	return fmt.Sprintf("queue.%x", sha256.Sum256(fmt.Appendf(nil, "%#v", k)))
}

// recordKey returns the key of what a join is for, or "" if that is a room with a new code.
func recordKey(j *protocol.Join) string {
	switch {
	case j.Quick != nil:
		return queueOf(j).recordKey()
	case j.Room != "":
		return roomKey(j.Room)
	}
	return ""
}

func storeAwayError() *protocol.Error {
	return protocol.Fatalf(protocol.Unavailable, "the lobby has lost its store of rooms (NATS), so it can neither open nor find one; try again later")
}

// route takes a join to the home of its room or queue, which may have to become this node.
func (s *Server) route(c *client, a *room.Applicant) *protocol.Error {
	if s.node == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.place(c, a)
	}
	ctx, cancel := context.WithTimeout(c.ctx, routeTimeout)
	defer cancel()
	key := recordKey(a.Join)
	connectedAt := time.Now()
	for {
		if placed, err := s.placeIfHome(c, a, key); placed {
			return err
		}
		if s.node.Connected() {
			connectedAt = time.Now()
			if done, err := s.seekHome(ctx, c, a, key); done {
				return err
			}
		}
		if time.Since(connectedAt) >= reconnectGrace && !s.node.Connected() || !sleep(ctx, retryEvery) {
			break
		}
	}
	if !s.node.Leased() || !s.node.Connected() {
		return storeAwayError()
	}
	return protocol.Fatalf(protocol.Unavailable, "the node of the lobby that has this room does not answer; try again later")
}

func (s *Server) placeIfHome(c *client, a *room.Applicant, key string) (placed bool, err *protocol.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return true, stoppingError()
	}
	if own := s.claims[key]; own == nil || !own.takes(a.Join) {
		return false, nil
	}
	return true, s.place(c, a)
}

// seekHome makes one attempt, and reports whether that has settled the join.
func (s *Server) seekHome(ctx context.Context, c *client, a *room.Applicant, key string) (done bool, refusal *protocol.Error) {
	var record cluster.Record
	if key != "" {
		var err error
		if record, err = s.node.Get(ctx, key); err != nil {
			return false, nil
		}
	}
	switch {
	case record.Home == "" && a.Join.Existing:
		return true, noRoomError(a.Join.Room)
	case record.Home == "" || record.Home == s.node.ID:
	case s.forwardTo(ctx, record.Home, c, a) == nil:
		return true, nil
	case !s.isDead(ctx, record.Home):
		return false, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return true, stoppingError()
	}
	if key != "" {
		s.adopt(key, record)
		if !s.claims[key].takes(a.Join) {
			return false, nil
		}
	}
	return true, s.place(c, a)
}

// isDead reports whether a node has lost its lease. After an outage of NATS every lease has lapsed, so it must not answer either.
func (s *Server) isDead(ctx context.Context, id cluster.ID) bool {
	alive, err := s.node.Alive(ctx, id)
	return err == nil && !alive && !s.node.Listening(ctx, id)
}

// adopt claims a record that is free or whose home is dead, with the room that it holds. Server.mu must be held.
func (s *Server) adopt(key string, record cluster.Record) {
	if s.claims[key] != nil {
		return
	}
	s.claimOf(key, record.Revision).changed(false)
	if len(record.Data) == 0 {
		return
	}
	state, err := room.Restore(record.Data, time.Now())
	if err != nil || roomKey(state.Config().Code) != key {
		s.warnings.add("a room in NATS could not be read, and its code is free again", "error", err)
		return
	}
	s.addRoom(state)
	s.metrics.adopted.Inc()
}

// reclaim takes back a record that names this node although it has no claim. That follows a write that seemed to fail.
func (s *Server) reclaim(key string) {
	record, err := s.node.Get(s.life, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && record.Home == s.node.ID && !s.stopping {
		s.adopt(key, record)
	}
}
