package session

import (
	"fmt"
	"slices"

	"github.com/isotick/isotick/internal/membership"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// Remove drops another player on an agreed tick, or a spectator that watches through this peer, and keeps it from coming
// back. Any player may remove any other, so put it to a vote in the game first.
func (s *Session[S, I]) Remove(id peer.ID) error {
	d := &s.driver
	r, g := d.player(id), d.guest(id)
	if r == nil && g == nil {
		return fmt.Errorf("session: cannot remove peer %d, which is neither another player nor a spectator of this peer", id)
	}
	if d.ban(id); r != nil {
		d.suspect(r, membership.Removed)
	}
	d.dismiss(func(other *guest) bool { return other == g })
	return nil
}

// Owners returns, by seat, who was last admitted to it. A peer that has been dropped keeps its claim until another is.
func (s *Session[S, I]) Owners() []peer.ID { return slices.Clone(s.driver.owners) }

// LocalSeats returns this peer's seats in order, for a view to follow: all of them with no transport, none on a
// spectator, and those of Config.Claim once the peer is admitted.
func (s *Session[S, I]) LocalSeats() (seats []kernel.Seat) {
	for seat, owner := range s.driver.owners {
		if owner == s.driver.self {
			seats = append(seats, kernel.Seat(seat))
		}
	}
	return seats
}

// Spectators returns the spectators that this peer feeds.
func (s *Session[S, I]) Spectators() (ids []peer.ID) {
	for _, g := range s.driver.guests {
		if g.request.Seats == 0 {
			ids = append(ids, g.id)
		}
	}
	return ids
}

// Phase is where a peer stands on its way into a match. Later releases may add phases.
type Phase uint8

// The phases.
const (
	Connecting Phase = iota + 1 // it waits for the handshake, or looks for a source
	Loading                     // it waits for a snapshot
	CatchingUp                  // it runs the ticks since then; a joiner also waits for its first tick
	Watching
	Playing
)

// String returns the phase in words.
func (p Phase) String() string {
	if p < Connecting || p > Playing {
		return fmt.Sprintf("Phase(%d)", uint8(p))
	}
	return [...]string{"connecting", "loading", "catching up", "watching", "playing"}[p-Connecting]
}

// Progress is for a loading screen.
type Progress struct {
	Phase  Phase
	Source peer.ID // through which a spectator or a joiner gets the match
	// Received of Size compressed bytes have come. Size is 0 until the snapshot sets out.
	Received, Size int
	Behind         int // ticks that have come and are yet to be run
}

// Progress returns how far this peer has come.
func (s *Session[S, I]) Progress() Progress {
	d := &s.driver
	f := d.follower
	switch {
	case f == nil && !d.started:
		return Progress{Phase: Connecting}
	case f == nil && d.head.Tick < d.local.Start:
		return Progress{Phase: CatchingUp, Behind: int(max(d.fed-d.head.Tick, 0))}
	case f == nil:
		return Progress{Phase: Playing}
	}
	p := Progress{Phase: Watching, Behind: int(d.allowed - d.head.Tick)}
	if f.source != nil {
		p.Source = f.source.id
		p.Received, p.Size = f.source.post[bulk].Arriving()
	}
	switch {
	case f.source == nil && p.Behind == 0 && !d.ended:
		p.Phase = Connecting
	case !d.started || !f.holds:
		p.Phase = Loading
	case f.seats != 0 || int64(p.Behind) > d.ticksIn(3*cushion):
		p.Phase = CatchingUp
	}
	return p
}
