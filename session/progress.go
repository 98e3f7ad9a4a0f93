package session

import (
	"fmt"

	"github.com/isotick/isotick/peer"
)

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
