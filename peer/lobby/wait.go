package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/ice"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

const (
	pollEvery = 10 * time.Millisecond
	// lateWait is how long a latecomer who has reached one player waits for the rest. They may have gone.
	lateWait = 3 * time.Second
	// fairSearch is how long a search for a path must have run before its lack of success says something.
	fairSearch = 1500 * time.Millisecond
)

// Wait returns once the match has started and there is a link to each other player, or to the match's server. It does not wait
// for those who have closed the room nor, in a match that was already running, for those who are gone. If that leaves nobody, the
// error is [ErrNoPath]. A member that serves the match waits for nobody, since its session does.
//
// After an error the room must still be closed. After [ErrNoWorker] before the start, the players may get ready and wait again.
func (r *Room) Wait(ctx context.Context) (*Connection, error) {
	var obstacle error
	err := r.await(ctx, true, func() bool {
		obstacle = cmp.Or(r.noWorker, r.declined())
		return r.started || obstacle != nil
	})
	if err := cmp.Or(err, obstacle); err != nil {
		return nil, err
	}
	// links and start are set once, so from here on they need no lock.
	if r.start.Late && r.start.Server == r.links.Self() {
		return nil, fmt.Errorf("lobby: %w: this member served the match in room %s, which has ended with its last process", ErrNoRoom, r.State().Code)
	}
	if server, known := r.links.member(protocol.WorkerID); known && r.links.direct && !r.links.detoured.Load() {
		if err := r.links.dialServer(r.life, &server); err != nil {
			return nil, err
		}
	}
	if err := r.link(ctx); err != nil {
		return nil, err
	}
	return r.connection(), nil
}

// link waits for the links to the other players, as [Room.Wait] describes.
func (r *Room) link(ctx context.Context) error {
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	deadline := time.Now().Add(r.config.Timeout)
	var first time.Time // when the first link came up
	for {
		r.mu.Lock()
		linked, missing := r.countLinks()
		progress := Progress{Stage: Connecting, Room: r.welcome.Room, Have: linked, Need: linked + len(missing)}
		closed, noWorker := r.closed, r.noWorker
		r.mu.Unlock()
		switch {
		case closed:
			return ErrClosed
		case noWorker != nil:
			return noWorker
		}
		r.report(progress)
		for _, m := range missing {
			r.links.want(m.Peer)
		}
		if linked > 0 && first.IsZero() {
			first = time.Now()
		}
		overdue := time.Now().After(deadline)
		online := slices.ContainsFunc(missing, func(m protocol.Member) bool { return m.Online })
		expected := slices.ContainsFunc(missing, func(m protocol.Member) bool { return !m.Left })
		waitedEnough := r.start.Late && (!online || overdue || time.Since(first) > lateWait)
		goOnWithout := linked > 0 && (!expected || waitedEnough)
		if len(missing) == 0 || goOnWithout {
			r.change(func() { r.connected = true })
			progress.Stage = Connected
			r.report(progress)
			return nil
		}
		if overdue || !expected {
			return r.explain(missing)
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			// The explanation is added as text, so that a canceled wait does not match ErrNoPath.
			return fmt.Errorf("%w\n%s", stopped(ctx, progress), r.explain(missing).Error())
		}
	}
}

// countLinks counts those that have been reached of the members whom this one plays with, and lists the rest.
func (r *Room) countLinks() (linked int, missing []protocol.Member) {
	for _, m := range r.room.Members {
		awaited := m.Peer == r.start.Server || r.start.Server == peer.None && m.Plays()
		if m.Peer == r.welcome.Self || !awaited {
			continue
		}
		m.Left = m.Left || m.Match == 0 // It waits for a rematch.
		m.Online = m.Online && !m.Left
		if status, _ := r.links.endpoint.Status(m.Peer); status.Connections > 0 {
			linked++
		} else {
			missing = append(missing, m)
		}
	}
	return linked, missing
}

func (r *Room) explain(missing []protocol.Member) error {
	var problems []error
	for _, m := range missing {
		if r.links.direct {
			problems = append(problems, fmt.Errorf("lobby: %w to the dedicated server at %s: %w", ErrNoPath, m.Address, r.serverObstacle(m)))
			continue
		}
		cause := r.obstacle(m)
		problems = append(problems, fmt.Errorf("lobby: %w to peer %d (%q): %w", ErrNoPath, m.Peer, m.Name, cause))
	}
	return errors.Join(append(problems, r.State().Err)...)
}

func (r *Room) serverObstacle(m protocol.Member) error {
	if m.Left {
		return errors.New("it has ended the match")
	}
	status, _ := r.links.endpoint.Status(m.Peer)
	return cmp.Or(status.Err, errors.New("it does not answer; check that UDP reaches it"))
}

// obstacle says why there is no link to a member. A member who has gone may only have been the first to give up, so its
// absence is the whole cause only if no search for a path had run into trouble by then.
func (r *Room) obstacle(m protocol.Member) error {
	status, _ := r.links.endpoint.Status(m.Peer)
	var cause error
	switch {
	case r.links.mesh.Path(m.Peer) == ice.NoPath:
		cause = errors.New(r.links.mesh.Diagnosis(m.Peer))
	case status.Err != nil:
		cause = status.Err
	default:
		cause = errors.New("packets pass, but no QUIC handshake was completed")
	}
	searchedInVain := r.links.mesh.Searched(m.Peer) >= min(r.config.Timeout/2, fairSearch)
	switch {
	case m.Online:
		return cause
	case searchedInVain && m.Left:
		return fmt.Errorf("%w; the peer has since given up", cause)
	case searchedInVain:
		return fmt.Errorf("%w; the peer has since lost the server", cause)
	case m.Left:
		return errors.New("it has left the room")
	}
	return errors.New("it has lost its connection to the server")
}
