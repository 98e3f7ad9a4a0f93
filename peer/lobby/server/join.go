package server

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

const (
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // without I, O, 0 and 1, which people confuse
	codeLength  = 6
)

// join finds a client its room or its queue.
func (s *Server) join(c *client, key identity.Fingerprint, j *protocol.Join) *protocol.Error {
	if version, ok := s.options.Versions[j.Game]; ok && version != j.Version {
		return protocol.Fatalf(protocol.WrongGame, "the server takes %s and this is %s; change to that version",
			protocol.Title(j.Game, version), protocol.Title(j.Game, j.Version))
	}
	j.Seats = cmp.Or(j.Seats, protocol.DefaultSeats)
	if j.Quick != nil {
		s.enqueue(c, key, j)
		return nil
	}
	code := strings.ToUpper(j.Room)
	r := s.rooms[code]
	if r != nil && r.state.GivesWayTo(key, j) {
		r.releaseCode()
		r = nil
	}
	if r != nil {
		return r.join(c, key, j)
	}
	if j.Existing || j.Spectator {
		return protocol.Fatalf(protocol.NoRoom, "there is no room %s; check the code", code)
	}
	r, err := s.openRoom(code, j)
	if err != nil {
		return err
	}
	return r.join(c, key, j)
}

// openRoom makes a room, under a new code if code is empty.
func (s *Server) openRoom(code string, j *protocol.Join) (*liveRoom, *protocol.Error) {
	limits := &s.options.Limits
	if len(s.rooms) >= limits.Rooms {
		return nil, protocol.Fatalf(protocol.ServerFull, "the server is at its limit of %d rooms; try again later", limits.Rooms)
	}
	for code == "" || s.rooms[code] != nil {
		code = randomCode()
	}
	config := room.Config{
		Code: code, Game: j.Game, Version: j.Version, Seats: j.Seats, Options: j.Options, Quick: j.Quick != nil,
		MatchID: randomUint64(), Seed: randomUint64(),
		Countdown: s.options.Countdown, MaxSpectators: limits.Spectators, Idle: limits.Idle, Deserted: limits.Deserted,
	}
	r := &liveRoom{server: s, key: code, state: room.New(config, time.Now())}
	s.rooms[code] = r
	s.metrics.rooms.Inc()
	return r, nil
}

func randomCode() string {
	var letters [codeLength]byte
	_, _ = rand.Read(letters[:]) // it is documented never to fail
	for i, b := range letters {
		letters[i] = codeLetters[int(b)%len(codeLetters)]
	}
	return string(letters[:])
}

func randomUint64() uint64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it is documented never to fail
	return binary.LittleEndian.Uint64(random[:])
}

// leave takes a client out of its room or queue. With goodbye, the client has said that it will not come back.
func (s *Server) leave(c *client, goodbye bool) {
	switch {
	case c.ticket != nil:
		s.dequeue(c.ticket)
	case c.member != nil:
		c.member.leave(goodbye)
	}
}

func (s *Server) expireRooms() {
	for _, r := range s.rooms {
		r.expire()
	}
}
