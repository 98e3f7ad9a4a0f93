package lobby

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

// follow listens to the server, and reconnects for as long as the member's place outlasts a lost connection.
func (r *Room) follow(ctx context.Context, s *socket) {
	defer close(r.done)
	err := r.listen(ctx, s)
	again := redialer{room: r}
	lostAt := time.Now()
	for ctx.Err() == nil && r.comesBack(err, lostAt) {
		again.fail(err)
		generation, began := r.welcome.Generation, time.Now()
		if s, err = r.reconnect(ctx, &again, lostAt); err != nil {
			continue
		}
		err = r.listen(ctx, s)
		lasted := time.Since(began) > maxReconnectWait
		if lasted {
			again.wait = 0 // so that the back-off starts again
		}
		waitedInQueue := lasted && r.config.Quick != nil && r.welcome.Room == "" && !errors.Is(err, ErrRefused)
		if r.welcome.Generation != generation || waitedInQueue {
			lostAt = time.Now()
		}
	}
	r.change(func() {
		if r.closed || ctx.Err() != nil {
			err = ErrClosed
		}
		r.lastErr, r.ended = err, err
	})
}

// comesBack reports whether to dial again. In a running match, new members and new paths need the server. Before the start, a
// server of one node has freed the seat, and one of several holds it for a while.
func (r *Room) comesBack(err error, lostAt time.Time) bool {
	r.mu.Lock()
	leaving := r.leaving || r.closed
	r.mu.Unlock()
	switch {
	case leaving || !isTemporary(err):
		return false
	case r.started:
		return true
	}
	// A first join that is refused is an answer for the caller.
	wasIn := r.welcome.Room != "" || !errors.Is(err, ErrRefused)
	return r.durable && wasIn && time.Since(lostAt) < r.config.Timeout
}

func (r *Room) reconnect(ctx context.Context, again *redialer, lostAt time.Time) (*socket, error) {
	if !r.started {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, lostAt.Add(r.config.Timeout))
		defer cancel()
	}
	join, err := r.nextJoin(ctx)
	if err != nil {
		return nil, err
	}
	s, err := again.redial(ctx)
	r.mu.Lock()
	lastErr, leaving := r.lastErr, r.leaving || r.closed
	r.mu.Unlock()
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil:
		return nil, lastErr
	case err != nil:
		return nil, err
	case leaving: // The join would undo a goodbye, or replace the join that asks for the rematch.
		s.close()
		return nil, ErrClosed
	}
	return s, s.join(identity.Key(r.config.Identity), join)
}

// listen returns why the connection ended.
func (r *Room) listen(ctx context.Context, s *socket) (err error) {
	var watching sync.WaitGroup
	defer watching.Wait()
	defer s.close()
	watching.Go(func() { r.watch(s) })
	s.onPacket = r.handlePacket
	for err == nil {
		var event protocol.Event
		event, err = s.read(ctx)
		var unready bool
		r.change(func() {
			if err == nil {
				err = r.apply(s, event)
			}
			if err != nil {
				r.socket, r.lastErr = nil, err
			}
			if r.links != nil && event.Signal == nil && event.Chat == nil {
				r.links.update(r.view())
			}
			newState := err == nil && (event.Room != nil || event.Update != nil)
			unready = newState && r.unready()
		})
		if unready && r.staysReady {
			_ = s.send(ctx, protocol.Request{Ready: new(true)}) // the next read reports a lost connection
		}
	}
	return err
}

// handlePacket needs no lock, since only the goroutine that listens sets the links.
func (r *Room) handlePacket(from peer.ID, payload []byte) {
	if r.links != nil {
		r.links.mesh.HandlePacket(from, payload)
	}
}

func (r *Room) unready() bool {
	self := r.self()
	return self != nil && self.Plays() && self.Match == 0 && !self.Ready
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
