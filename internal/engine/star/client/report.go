package client

import (
	"errors"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Done reports whether the match has ended as it did on the server, and the server knows that or has gone.
func (c *uplink) Done() bool {
	return c.follower.hasEnding() && (c.farewell || c.stage == orphaned)
}

// Progress returns how far this peer has come into the match.
func (c *Client) Progress() status.Progress {
	progress := status.Progress{Source: c.Server()}
	if c.download != nil {
		progress.Received, progress.Size = c.download.Progress(c.link.Bulk.Partial())
	} else if c.desync != nil && c.desync.receiver != nil {
		progress.Received, progress.Size = c.desync.receiver.Progress(c.link.Bulk.Partial(), 1)
	}
	behind := max(min(c.target(), c.fed)-c.Match.Head.Tick, 0)
	switch {
	case c.desync != nil:
		progress.Phase = status.Resyncing
	case c.stage == loading || c.download != nil:
		progress.Phase = status.Loading
	case c.stage == seeking || !c.Match.Started:
		progress.Phase = status.Connecting
	case behind > 0 && !c.Pacer.Stalled || !c.seats.Empty() && !c.Ledger.Plays(c.Port.Self) && !c.Match.Ended:
		progress.Phase, progress.Behind = status.CatchingUp, int(behind)
	case c.seats.Empty():
		progress.Phase = status.Watching
	default:
		progress.Phase = status.Playing
	}
	return progress
}

// Waiting returns the server if the match stands still for it, or if it cannot keep its tick rate.
func (c *uplink) Waiting() []status.Wait {
	wait := status.Wait{Peer: c.Server(), For: c.Pacer.Now - c.Pacer.RanAt}
	switch {
	case c.Done() || c.Pacer.Paused:
		return nil
	case c.stage == seeking || c.interrupted || c.Pacer.Stalled:
		wait.Cause = status.CauseLink
	case c.slowSince != 0:
		wait.Cause, wait.For = status.CauseCPU, c.Pacer.Now-c.slowSince
	default:
		return nil
	}
	return []status.Wait{wait}
}

// Waiting adds a repair to the causes.
func (c *Client) Waiting() []status.Wait {
	if c.desync != nil && !c.Pacer.Paused {
		return []status.Wait{{Peer: c.Server(), Cause: status.CauseResync, For: c.Pacer.Now - c.Pacer.RanAt}}
	}
	return c.uplink.Waiting()
}

// LocalSeats returns the seats that this peer owns, or has begun to play.
func (c *uplink) LocalSeats() seats.Set {
	switch {
	case c.Outbox != nil:
		return c.Outbox.Seats
	case c.Ledger != nil:
		return c.seats.Intersection(c.Ledger.SeatsOf(c.Port.Self))
	}
	return seats.Set{}
}

// Spectators returns nobody: only the server feeds spectators.
func (c *uplink) Spectators() []peer.ID { return nil }

// Alpha returns how far the view stands between the previous state and the newest.
func (c *Client) Alpha() float64 {
	if !c.pace.running || c.Match.Head.Tick != c.target() {
		return 1
	}
	return c.Pacer.Clock.Alpha()
}

// Links describes the link to the server, to which all of this peer's setbacks are due.
func (c *uplink) Links() []engine.Link {
	plays := c.Outbox != nil && c.Outbox.IsOpen()
	return []engine.Link{{
		Link:        c.link,
		Setbacks:    c.Setbacks,
		Interrupted: c.interrupted,
		Dropped:     c.stage == orphaned,
		Margin:      c.pace.lead,
		MarginKnown: plays && c.pace.follows(),
	}}
}

// Server returns the peer that this client follows, or has last followed.
func (c *uplink) Server() peer.ID { return c.link.Peer }

var errNotServer = errors.New("session: in a hosted match only the server may do that")

// Remove is refused.
func (c *uplink) Remove(peer.ID) error { return errNotServer }

// Release is refused.
func (c *uplink) Release(peer.ID) error { return errNotServer }

// SetSuccessors is refused.
func (c *uplink) SetSuccessors([]peer.ID) error { return errNotServer }

// SetSpeed is refused.
func (c *uplink) SetSpeed(int) error { return errNotServer }

// Pause does nothing: only the server may pause.
func (c *uplink) Pause() {}

// Unpause does nothing either.
func (c *uplink) Unpause() {}
