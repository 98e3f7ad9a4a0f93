package session

import (
	"fmt"
	"strings"
	"time"

	"github.com/isotick/isotick/peer"
)

// String returns a line for the session, one for the timings if there is a Config.Clock, and one for each peer. It is
// for a log or an overlay, and its wording may change.
func (s Stats) String() string {
	lines := []string{fmt.Sprintf("delay %d, %s, rejected %d", s.Delay, s.text(), s.Rejected)}
	if s.Step.Known {
		lines = append(lines, fmt.Sprintf("step %v, save %v, restore %v, hash %v", s.Step, s.Save, s.Restore, s.Hash))
	}
	if s.Server != nil {
		lines = append(lines, s.Server.String())
	}
	for _, p := range s.Peers {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

// String returns the peer's line of [Stats.String].
func (p PeerStats) String() string {
	name := fmt.Sprint("peer ", p.Peer)
	switch {
	case p.Dropped:
		name += " (dropped)"
	case p.Interrupted:
		name += " (interrupted)"
	case p.Via != peer.None:
		name += fmt.Sprintf(" (via %d)", p.Via)
	}
	loss := p.Loss.String()
	if p.Loss.Known {
		loss = fmt.Sprintf("%.1f%%", 100*p.Loss.Value)
	}
	p.RoundTrip.Value = p.RoundTrip.Value.Round(time.Millisecond)
	p.Jitter.Value = p.Jitter.Value.Round(time.Millisecond)
	return fmt.Sprintf("%s: round trip %v, jitter %v, loss %s, delay %v, %s, bytes %d sent and %d received",
		name, p.RoundTrip, p.Jitter, loss, p.Delay, p.text(), p.Sent.Bytes, p.Received.Bytes)
}

func (s Setbacks) text() string {
	return fmt.Sprintf("rollbacks %d (deepest %d), stalls %d (%v)",
		s.Rollbacks, max(len(s.RollbackDepths)-1, 0), s.Stalls, s.StallTime.Round(time.Millisecond))
}

// String returns the server's line of [Stats.String].
func (s ServerStats) String() string {
	rate := s.TickRate.String()
	if s.TickRate.Known {
		rate = fmt.Sprintf("%.1f", s.TickRate.Value)
	}
	if s.Overloaded {
		rate += " (overloaded)"
	}
	line := fmt.Sprintf("server: ticks a second %s, lost %d; players %d, joiners %d, spectators %d; inputs %d, replaced %d; commands %d, expired %d; reloads %d",
		rate, s.LostTicks, s.Players, s.Joiners, s.Spectators, s.Inputs, s.Replaced, s.Commands, s.Expired, s.Reloads)
	if s.Snapshots > 0 {
		line += fmt.Sprintf("; snapshots %d, updates %d, deferred %d, split cores %d", s.Snapshots, s.Updates, s.Deferred, s.SplitCores)
	}
	return line
}
