package lobby

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// follow listens to the server. In a running match it reconnects when the connection is lost, because new members and
// new paths need the server. Before the start it does not, because the server has then freed the seat.
func (r *Room) follow(ctx context.Context, s *socket) {
	defer close(r.done)
	err := r.listen(ctx, s)
	again := redialer{room: r}
	for r.links != nil && isTemporary(err) && ctx.Err() == nil {
		again.fail(err)
		s, err = again.redial(ctx)
		if err == nil {
			err = s.join(identity.Key(r.config.Identity), r.rejoin())
		}
		if err != nil {
			continue
		}
		began := time.Now()
		err = r.listen(ctx, s)
		if time.Since(began) > maxReconnectWait {
			again.wait = 0 // The connection lasted, so start the back-off again.
		}
	}
	if ctx.Err() != nil {
		err = ErrClosed
	}
	r.change(func() { r.lastErr, r.ended = err, err })
}

// rejoin returns the join that leads back to this member's place in the running match.
func (r *Room) rejoin() protocol.Join {
	join := *r.config.join(false).Join
	join.Room = r.welcome.Room
	join.Quick = nil
	join.Existing = true
	join.Spectator = r.links.spectator
	return join
}

// listen returns why the connection ended.
func (r *Room) listen(ctx context.Context, s *socket) (err error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	defer s.close()
	watching.Go(func() { r.watch(s) })
	for err == nil {
		var event protocol.Event
		event, err = s.read(ctx)
		r.change(func() {
			if err == nil {
				err = r.apply(s, event)
			}
			if err != nil {
				r.socket, r.lastErr = nil, err
			}
			if r.links != nil && event.Signal == nil {
				r.links.update(r.room.Members, r.welcome.Generation, r.socket != nil)
			}
		})
		newState := err == nil && event.Room != nil
		if newState && r.staysReady && r.unready(event.Room) {
			_ = s.send(ctx, protocol.Request{Ready: new(true)}) // the next read reports a lost connection
		}
	}
	return err
}

func (r *Room) unready(room *protocol.Room) bool {
	return slices.ContainsFunc(room.Members, func(m protocol.Member) bool {
		return m.Peer == r.welcome.Self && m.Seat != protocol.Spectating && !m.Ready
	})
}

func (r *Room) apply(s *socket, event protocol.Event) error {
	switch {
	case r.links != nil && r.isFromAnotherRoom(event):
		return fmt.Errorf("lobby: %w: the server has forgotten this match, and room %s now holds another", ErrNoRoom, r.welcome.Room)
	case event.Welcome != nil:
		r.welcome = *event.Welcome
		if r.links == nil {
			r.socket = s
		}
	case event.Room != nil:
		r.room, r.lastErr = *event.Room, nil
		r.startsAt = time.Now().Add(time.Duration(r.room.StartsIn) * time.Millisecond)
	case event.Start != nil:
		r.socket = s
		r.ice, r.iceAt = event.Start.ICE, time.Now()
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
		r.links.mesh.HandleSignal(*event.Signal)
	case event.Error != nil:
		r.lastErr = (*refusal)(event.Error)
	}
	return nil
}

// isFromAnotherRoom reports whether an event is from another room with this one's code, as after a restart of the server.
func (r *Room) isFromAnotherRoom(event protocol.Event) bool {
	otherSelf := event.Welcome != nil && event.Welcome.Self != r.welcome.Self
	notRunning := event.Room != nil && event.Room.Phase != protocol.Running
	otherMatch := event.Start != nil && event.Start.MatchID != r.start.MatchID
	return otherSelf || notRunning || otherMatch
}

// servers returns the STUN and TURN servers, with credentials that have at least half their life ahead.
func (r *Room) servers(ctx context.Context) ([]protocol.ICEServer, error) {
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
		if err := r.send(ctx, protocol.Request{Refresh: &struct{}{}}); err != nil {
			return nil, err
		}
	}
	err := r.await(ctx, false, func() bool {
		ice = r.ice
		return !r.iceAt.Equal(got)
	})
	return ice.Servers, err
}
