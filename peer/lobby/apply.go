package lobby

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// maxLines is how much chat a room keeps.
	maxLines = 100
	// maxMembers is more than any room has.
	maxMembers = 1024
)

// apply takes an event into the room's state. The lock must be held.
func (r *Room) apply(s *socket, event protocol.Event) error {
	switch {
	case r.started && r.isFromAnotherRoom(s, event):
		return fmt.Errorf("lobby: %w: the server has forgotten this match, and room %s now holds another", ErrNoRoom, r.welcome.Room)
	case event.Welcome != nil:
		r.welcome, r.socket = *event.Welcome, s
	case event.Room != nil:
		r.room = *event.Room
		return r.noteState(s)
	case event.Update != nil:
		r.room.Apply(event.Update)
		if r.links != nil {
			r.links.cut(event.Update.Kicked)
		}
		return r.noteState(s)
	case event.Start != nil:
		return r.noteStart(event.Start)
	case event.ICE != nil:
		r.noteCredentials(*event.ICE)
		return r.openLinks()
	case event.Signal != nil && r.links != nil:
		r.links.mesh.HandleSignal(*event.Signal)
	case event.Chat != nil:
		r.noteChat(event.Chat)
	case event.Error != nil:
		r.lastErr = (*refusal)(event.Error)
		if event.Error.Code == protocol.NoWorker {
			r.noWorker = r.lastErr
		}
	}
	return nil
}

// isFromAnotherRoom reports whether an event is from another room with this one's code. A server of the first release, when it has
// restarted, cannot tell a return from a new join.
func (r *Room) isFromAnotherRoom(s *socket, event protocol.Event) bool {
	otherSelf := event.Welcome != nil && event.Welcome.Self != r.welcome.Self
	notRunning := s.level == 1 && event.Room != nil && event.Room.Phase != protocol.Running
	otherMatch := event.Start != nil && event.Start.MatchID != r.start.MatchID
	return otherSelf || notRunning || otherMatch
}

func (r *Room) noteState(s *socket) error {
	if r.room.Seats < 0 || r.room.Seats > protocol.MaxSeats || len(r.room.Members) > maxMembers {
		r.room.Seats, r.room.Members = 0, nil
		return s.lost(errors.New("it describes a room that cannot be"))
	}
	if s.level == 1 {
		completeLevel1(&r.room)
	}
	r.lastErr = nil
	r.startsAt = time.Now().Add(time.Duration(r.room.StartsIn) * time.Millisecond)
	return nil
}

// completeLevel1 fills in what a server of the first release does not say. Any ID will do for its one match.
func completeLevel1(room *protocol.Room) {
	if room.Phase == protocol.Running {
		room.MatchID = 1
	}
	for i := range room.Members {
		m := &room.Members[i]
		m.Match = room.MatchID
		if m.Plays() {
			m.Seats = []int{m.Seat}
		}
	}
}

func (r *Room) noteStart(start *protocol.Start) error {
	r.noteCredentials(start.ICE)
	if r.started {
		return nil
	}
	if start.Lineup == nil {
		start.Lineup = r.room.Lineup()
	}
	r.start = *start
	if err := r.openLinks(); err != nil {
		return err
	}
	r.started, r.noWorker = true, nil
	return nil
}

func (r *Room) noteCredentials(ice protocol.ICE) {
	r.ice, r.iceAt, r.iceGeneration = ice, time.Now(), r.welcome.Generation
}

func (r *Room) openLinks() (err error) {
	if r.links == nil {
		r.links, err = newLinks(r)
	}
	return err
}

func (r *Room) noteChat(chat *protocol.Chat) {
	line := Line{From: chat.From, Name: chat.Name, Text: chat.Text, At: time.Now()}
	r.chat = append(slices.Delete(r.chat, 0, max(len(r.chat)+1-maxLines, 0)), line)
}

// view returns what the links depend on.
func (r *Room) view() view {
	v := view{room: &r.room, self: r.self(), generation: r.welcome.Generation, started: r.started, server: r.start.Server, socket: r.socket}
	// A search for a path needs this connection's credentials, since the relay may be another one now.
	v.online = r.socket != nil && r.iceGeneration == r.welcome.Generation
	if !r.started && r.room.Netcode.HasServer() {
		v.server = r.room.Owner
	}
	return v
}
