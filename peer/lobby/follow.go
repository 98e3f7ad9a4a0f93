package lobby

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/signal"
)

// The wait before coming back to the server doubles between these.
const (
	firstReturn = 250 * time.Millisecond
	lastReturn  = 8 * time.Second
)

// follow listens to the server. In a running match it comes back when the connection is lost, since new members and new
// paths need it. Before that, a lost connection has given the seat away.
func (r *Room) follow(ctx context.Context, s *socket) {
	defer close(r.done)
	err := r.listen(ctx, s)
	for wait := firstReturn; r.links != nil && passing(err); wait = min(2*wait, lastReturn) {
		r.change(func() { r.trouble = err })
		select {
		case <-time.After(wait/2 + rand.N(wait)): // so that a server's clients do not all return at once
		case <-ctx.Done():
			return
		}
		join := r.config.join(false).Join
		join.Room, join.Quick, join.Existing, join.Spectator = r.welcome.Room, nil, true, r.links.spectator
		if s, err = dial(ctx, r.config, *join); err == nil {
			began := time.Now()
			if err = r.listen(ctx, s); time.Since(began) > lastReturn {
				wait = firstReturn / 2
			}
		}
	}
	r.change(func() { r.trouble, r.ended = err, err })
}

// listen returns why the connection ended.
func (r *Room) listen(ctx context.Context, s *socket) (err error) {
	defer s.close()
	for err == nil {
		var event signal.Event
		event, err = s.read(ctx)
		r.change(func() {
			if err == nil {
				err = r.apply(s, event)
			}
			if err != nil {
				r.socket, r.trouble = nil, err
			}
			if r.links != nil && event.Signal == nil {
				r.links.update(r.room.Members, r.welcome.Generation, r.socket != nil)
			}
		})
		if err == nil && r.eager && event.Room != nil && r.unready(event.Room) {
			_ = s.send(ctx, signal.Request{Ready: new(true)}) // the next read reports a lost connection
		}
	}
	return err
}

func (r *Room) unready(room *signal.Room) bool {
	return slices.ContainsFunc(room.Members, func(m signal.Member) bool {
		return m.Peer == r.welcome.Self && m.Seat != signal.Spectating && !m.Ready
	})
}

func (r *Room) apply(s *socket, event signal.Event) error {
	switch {
	case r.links != nil && r.foreign(event):
		return fmt.Errorf("lobby: %w: the server has forgotten this match, and room %s now holds another", ErrNoRoom, r.welcome.Room)
	case event.Welcome != nil:
		r.welcome = *event.Welcome
		if r.links == nil {
			r.socket = s
		}
	case event.Room != nil:
		r.room, r.trouble = *event.Room, nil
		r.startsAt = time.Now().Add(time.Duration(r.room.StartsIn) * time.Millisecond)
	case event.Start != nil:
		r.socket, r.ice, r.iceAt = s, event.Start.ICE, time.Now()
		r.room.Code, r.room.Members = r.welcome.Room, event.Start.Members
		if r.links == nil {
			var err error
			r.start = *event.Start
			r.links, err = newLinks(r)
			return err
		}
	case event.ICE != nil:
		r.ice, r.iceAt = *event.ICE, time.Now()
	case event.Signal != nil && r.links != nil:
		r.links.mesh.Hear(*event.Signal)
	case event.Error != nil:
		r.trouble = (*refusal)(event.Error)
	}
	return nil
}

// foreign reports whether an event is from another room with this one's code, as after a restart of the server.
func (r *Room) foreign(event signal.Event) bool {
	return event.Welcome != nil && event.Welcome.Self != r.welcome.Self ||
		event.Room != nil && event.Room.Phase != signal.Running ||
		event.Start != nil && event.Start.MatchID != r.start.MatchID
}

// servers returns the STUN and TURN servers, with credentials that have at least half their life ahead.
func (r *Room) servers(ctx context.Context) ([]signal.ICEServer, error) {
	r.mu.Lock()
	ice, got := r.ice, r.iceAt
	fresh := ice.TTL == 0 || time.Since(got).Seconds() < float64(ice.TTL)/2
	ask := !fresh && time.Since(r.iceAsked) > time.Second // one request serves every pair
	if ask {
		r.iceAsked = time.Now()
	}
	r.mu.Unlock()
	if fresh {
		return ice.Servers, nil
	}
	if ask {
		if err := r.send(ctx, signal.Request{Refresh: &struct{}{}}); err != nil {
			return nil, err
		}
	}
	err := r.await(ctx, false, func() bool {
		ice = r.ice
		return !r.iceAt.Equal(got)
	})
	return ice.Servers, err
}
