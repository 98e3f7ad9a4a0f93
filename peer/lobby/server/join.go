package server

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"strings"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/lobby/room"
)

const (
	codeLetters = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789" // without I, O, 0 and 1, which people confuse
	codeLength  = 6
)

// join finds a client its room or its queue. What takes time is done on another goroutine, since pings are answered only while
// the connection is read.
func (s *Server) join(c *client, a *room.Applicant) *protocol.Error {
	j := a.Join
	if version, ok := s.options.Versions[j.Game]; ok && version != j.Version {
		return protocol.Fatalf(protocol.WrongGame, "the server takes %s and this is %s; change to that version",
			protocol.Title(j.Game, version), protocol.Title(j.Game, j.Version))
	}
	if j.Serve != nil && !c.trusted {
		return notWorkerError()
	}
	j.Seats = cmp.Or(j.Seats, protocol.DefaultSeats)
	j.Room = strings.ToUpper(j.Room)
	j.Entry = cmp.Or(j.Entry, randomUint64()) // A node may have to send the join to its home twice.
	j.Existing = j.Existing || j.Spectator || j.Return || j.Serve != nil
	authenticates := s.options.Authenticate != nil && !j.Return && j.Serve == nil
	if !authenticates && s.node == nil {
		return s.route(c, a)
	}
	s.serving.Go(func() {
		var err *protocol.Error
		if authenticates {
			err = s.authenticate(c, a)
		}
		if err == nil {
			err = s.route(c, a)
		}
		if err != nil {
			c.refuse(err)
		}
	})
	return nil
}

// place puts a client into a room or a queue of this node. Server.mu must be held.
func (s *Server) place(c *client, a *room.Applicant) *protocol.Error {
	j := a.Join
	j.Ticket = "" // It is not kept.
	switch {
	case c.ended || c.failure() != nil:
		return nil
	case j.Quick != nil:
		return s.enqueue(c, a)
	}
	r := s.rooms[j.Room]
	switch {
	case r != nil && !r.state.GivesWayTo(a):
		return r.join(c, a)
	case j.Existing:
		return noRoomError(j.Room)
	case j.Players > j.Seats:
		return protocol.Fatalf(protocol.RoomFull, "%d players do not fit in a room of %d seats", j.Players, j.Seats)
	case r != nil:
		r.releaseCode()
	}
	r, err := s.openRoom(j.Room, j)
	if err != nil {
		return err
	}
	return r.join(c, a)
}

func noRoomError(code string) *protocol.Error {
	return protocol.Fatalf(protocol.NoRoom, "there is no room %s; check the code", code)
}

// openRoom makes a room, under a new code if code is empty.
func (s *Server) openRoom(code string, j *protocol.Join) (*liveRoom, *protocol.Error) {
	limits := &s.options.Limits
	switch {
	case len(s.rooms) >= limits.Rooms:
		return nil, protocol.Fatalf(protocol.ServerFull, "the server is at its limit of %d rooms; try again later", limits.Rooms)
	case j.Dedicated && s.options.WorkerSecret == "":
		return nil, protocol.Fatalf(protocol.NoWorker, "this lobby has no dedicated servers; let a member serve the match")
	}
	for code == "" {
		if code = randomCode(); s.rooms[code] != nil {
			code = ""
		}
	}
	config := room.Config{
		Code: code, Game: j.Game, Version: j.Version, Setup: j.Setup, Quick: j.Quick != nil,
		Seats: j.Seats, Options: j.Options, Listing: j.Listing, Password: j.Password,
		MatchID: randomUint64(), Seed: randomUint64(), Secret: rand.Text(),
		Countdown: s.options.Countdown, MaxSpectators: limits.Spectators, Idle: limits.Idle, Deserted: limits.Deserted,
		Durable: s.node != nil,
	}
	return s.addRoom(room.New(config, time.Now())), nil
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

// leave takes a client out of its room, its queue or the workers. With goodbye, the client has said that it will not come back.
func (s *Server) leave(c *client, goodbye bool) {
	c.ended = true
	switch {
	case c.ticket != nil:
		s.dequeue(c.ticket)
	case c.worker != nil:
		s.unregister(c.worker)
	case c.member != nil && s.stopping && s.node != nil:
		// The room goes on at another node, with this member in it.
	case c.member != nil:
		c.member.leave(goodbye)
	}
}

func (s *Server) expireRooms() {
	for _, r := range s.rooms {
		r.expire()
	}
}
