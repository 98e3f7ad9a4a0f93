package lobby

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

const (
	pollEvery = 10 * time.Millisecond
	// lateWait is how long a latecomer who has reached one player waits for the rest. They may have gone.
	lateWait = 3 * time.Second
	// fairSearch is how long a search for a path must have run before its lack of success says something.
	fairSearch = 1500 * time.Millisecond
)

// Path is how packets get to a peer.
type Path uint8

// The paths.
const (
	NoPath Path = iota // none was found yet, or it has gone silent
	Direct
	Relay
)

// String returns "none", "direct" or "relay".
func (p Path) String() string {
	switch p {
	case Direct:
		return "direct"
	case Relay:
		return "relay"
	}
	return "none"
}

// Connection is a match that has started. Its first five fields go into session.Config.
type Connection struct {
	Transport peer.Transport // takes in returning players and spectators by itself
	Match     kernel.Match
	MatchID   uint64
	Owners    []peer.ID
	Late      bool // the match was running before this member came

	Room *Room // for the code, and the members' names
}

// Path returns the path to a peer.
func (c *Connection) Path(id peer.ID) Path {
	switch up, relayed := c.Room.links.mesh.Path(id); {
	case !up:
		return NoPath
	case relayed:
		return Relay
	}
	return Direct
}

// Status returns the state of the link to a peer, or false if it is no member.
func (c *Connection) Status(id peer.ID) (quicnet.Status, bool) {
	return c.Room.links.endpoint.Status(id)
}

// Close is [Room.Close]. Close the session first, so that its goodbye gets out.
func (c *Connection) Close() error { return c.Room.Close() }

// Wait returns once the match has started and there is a link to each other player. It does not wait for those who have
// closed the room nor, in a match that was already running, for those who are gone. If that leaves nobody, the error is
// [ErrNoPath]. After an error the room must still be closed.
func (r *Room) Wait(ctx context.Context) (*Connection, error) {
	if err := r.await(ctx, true, func() bool { return r.links != nil }); err != nil {
		return nil, err
	}
	// links and start are set once, so from here on they need no lock.
	if err := r.link(ctx); err != nil {
		return nil, err
	}
	return &Connection{
		Transport: r.links, MatchID: r.start.MatchID, Owners: slices.Clone(r.start.Owners), Late: r.start.Late, Room: r,
		Match: kernel.Match{Seats: len(r.start.Owners), Seed: r.start.Seed, Options: slices.Clone(r.start.Options)},
	}, nil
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
		closed := r.closed
		r.mu.Unlock()
		if closed {
			return ErrClosed
		}
		r.report(progress)
		for _, m := range missing {
			r.links.mesh.Want(m.Peer)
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

// countLinks counts the other players that have been reached, and lists the rest.
func (r *Room) countLinks() (linked int, missing []protocol.Member) {
	for _, m := range r.room.Members {
		if m.Peer == r.welcome.Self || m.Seat == protocol.Spectating {
			continue
		}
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
		cause := r.obstacle(m)
		problems = append(problems, fmt.Errorf("lobby: %w to peer %d (%q): %w", ErrNoPath, m.Peer, m.Name, cause))
	}
	return errors.Join(append(problems, r.State().Err)...)
}

// obstacle says why there is no link to a member. A member who has gone may only have been the first to give up, so its
// absence is the whole cause only if no search for a path had run into trouble by then.
func (r *Room) obstacle(m protocol.Member) error {
	status, _ := r.links.endpoint.Status(m.Peer)
	var cause error
	switch up, _ := r.links.mesh.Path(m.Peer); {
	case !up:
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
