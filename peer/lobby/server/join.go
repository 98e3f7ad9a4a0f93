package server

import (
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer/quicnet"
)

const (
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // without I, O, 0 and 1, which people confuse
	codeLength  = 6
)

// join finds a client its room or its queue.
func (s *Server) join(c *client, key quicnet.Fingerprint, j *signal.Join) *signal.Error {
	if version, ok := s.options.Versions[j.Game]; ok && version != j.Version {
		return signal.Fatalf(signal.WrongGame, "the server takes %s and this is %s; change to that version",
			title(j.Game, version), title(j.Game, j.Version))
	}
	j.Seats = cmp.Or(j.Seats, signal.DefaultSeats)
	if j.Quick != nil {
		s.enqueue(c, key, j)
		return nil
	}
	code := strings.ToUpper(j.Room)
	r := s.rooms[code]
	if r != nil && r.phase == signal.Running {
		switch m := r.byKey(key); {
		case !j.Spectator && r.over(), j.After == r.matchID && m != nil && m.plays():
			r.retire()
			r = nil
		case j.After == r.matchID:
			return signal.Fatalf(signal.NoRoom, "room %s still holds the last match; try again once a player has begun the next", code)
		}
	}
	switch {
	case r == nil && (j.Existing || j.Spectator):
		return signal.Fatalf(signal.NoRoom, "there is no room %s; check the code", code)
	case r == nil:
		var err *signal.Error
		if r, err = s.openRoom(code, j); err != nil {
			return err
		}
	case r.game != j.Game || r.version != j.Version:
		return signal.Fatalf(signal.WrongGame, "room %s runs %s and this is %s; all need the same version",
			code, title(r.game, r.version), title(j.Game, j.Version))
	}
	return r.enter(c, key, j)
}

func title(game, version string) string { return strings.TrimSpace(game + " " + version) }

// openRoom makes a room, under a new code if code is empty.
func (s *Server) openRoom(code string, j *signal.Join) (*room, *signal.Error) {
	if limit := s.options.Limits.Rooms; len(s.rooms) >= limit {
		return nil, signal.Fatalf(signal.ServerFull, "the server is at its limit of %d rooms; try again later", limit)
	}
	for code == "" || s.rooms[code] != nil {
		var letters [codeLength]byte
		_, _ = rand.Read(letters[:]) // it is documented never to fail
		for i, b := range letters {
			letters[i] = codeLetters[int(b)%len(codeLetters)]
		}
		code = string(letters[:])
	}
	r := &room{
		server: s, code: code, key: code, game: j.Game, version: j.Version, seats: j.Seats, options: j.Options,
		quick: j.Quick != nil, phase: signal.Waiting, active: time.Now(),
	}
	s.rooms[code] = r
	s.metrics.rooms.Inc()
	return r, nil
}

// leave takes a client out of its room or queue. done means that it will not come back.
func (s *Server) leave(c *client, done bool) {
	switch {
	case c.ticket != nil:
		s.dequeue(c.ticket)
	case c.member != nil:
		c.member.room.leave(c.member, done)
	}
}

func (s *Server) expireRooms() {
	limits := s.options.Limits
	for _, r := range s.rooms {
		switch quiet := time.Since(r.active); {
		case r.phase == signal.Running && r.inUse():
			r.active = time.Now()
		case r.phase == signal.Running && quiet >= limits.Deserted, r.phase == signal.Waiting && quiet >= limits.Idle:
			r.close(signal.Fatalf(signal.Expired, "room %s expired after %v with nothing happening; make a new one", r.code, limits.Idle))
		}
	}
}
