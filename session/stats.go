package session

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/peer"
)

// Measured is a figure that may not have been measured yet. Until it has, it prints as "not measured" and is null in JSON.
type Measured[T time.Duration | float64 | int] struct {
	Value T
	Known bool
}

func measured[T time.Duration | float64 | int](value T, known bool) Measured[T] {
	return Measured[T]{value, known}
}

// String returns the value, or "not measured".
func (m Measured[T]) String() string {
	if !m.Known {
		return "not measured"
	}
	return fmt.Sprint(m.Value)
}

// MarshalJSON writes the value, or null.
func (m Measured[T]) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Measured[T]) UnmarshalJSON(data []byte) error {
	*m = Measured[T]{Known: string(data) != "null"}
	return json.Unmarshal(data, &m.Value)
}

// Setbacks counts what late inputs have cost.
type Setbacks struct {
	Rollbacks int64
	// RollbackDepths[n] is the number of rollbacks that went back n ticks. Its last entry is that of the deepest.
	RollbackDepths []int64
	Stalls         int64 // times that the match had to wait for an input
	StallTime      time.Duration
}

func setbacksOf(s status.Setbacks) Setbacks {
	s.RollbackDepths = slices.Clone(s.RollbackDepths)
	return Setbacks(s)
}

// Stats describes a session since it began.
type Stats struct {
	Setbacks
	Delay    int   // the local input delay, in ticks
	Rejected int64 // messages that were malformed, of another match or otherwise not expected
	// The mean time of one step, one snapshot, one return to a snapshot and one hash. They need Config.Clock.
	Step, Save, Restore, Hash Measured[time.Duration]
	Peers                     []PeerStats
	// Server is nil unless this peer is the server of a hosted match.
	Server *ServerStats
}

// PeerStats describes another peer, and the setbacks that its inputs caused.
type PeerStats struct {
	Setbacks
	Peer peer.ID
	// RoundTrip is from Update to Update, as inputs feel it: about one frame more than the network's own.
	RoundTrip Measured[time.Duration]
	Jitter    Measured[time.Duration] // its mean change from one sample to the next
	Loss      Measured[float64]       // the share of its recent datagrams that never came
	Delay     Measured[int]           // its input delay, in ticks
	Ahead     Measured[float64]       // how many ticks this peer runs ahead of it
	// Margin is, in a hosted match, how many ticks early the client's inputs reach the server. On the server, Inputs counts the
	// ticks that the client's seats have played, and Replaced those whose input was not in time.
	Margin           Measured[float64]
	Inputs, Replaced int64
	// Allowance is, on the server of package replica, the share of Rules.Bytes that the client may be sent. It is under 1
	// while the link is congested.
	Allowance Measured[float64]

	Sent, Received Traffic
	SendFailures   int64   // messages that the transport refused; what they held is sent again
	Via            peer.ID // the player that relays for it, or None
	Interrupted    bool
	Dropped        bool
}

// Traffic counts messages and their payload, without what the transport adds.
type Traffic struct{ Messages, Bytes int64 }

func mean(t timeline.Timer) Measured[time.Duration] {
	return measured(t.Total/time.Duration(max(t.Count, 1)), t.Count > 0)
}

// Stats returns the figures so far, in memory of the caller's own.
func (s *Session[S, I]) Stats() Stats {
	var timers timeline.Timers
	if s.timeline != nil {
		timers = s.timeline.Timers()
	}
	stats := Stats{
		Setbacks: setbacksOf(s.engine.Setbacks),
		Delay:    s.Delay(),
		Rejected: s.engine.Status.Rejected,
		Step:     mean(timers.Step),
		Save:     mean(timers.Save),
		Restore:  mean(timers.Restore),
		Hash:     mean(timers.Hash),
		Server:   s.serverStats(),
	}
	for _, p := range s.engine.Topology.Links() {
		stats.Peers = append(stats.Peers, peerStats(p))
	}
	return stats
}

func peerStats(p engine.Link) PeerStats {
	return PeerStats{
		Setbacks:     setbacksOf(p.Setbacks),
		Peer:         p.Link.Peer,
		RoundTrip:    measured(p.Link.Meter.RoundTrip()),
		Jitter:       measured(p.Link.Meter.Jitter()),
		Loss:         measured(p.Link.Meter.Loss()),
		Delay:        measured(p.Delay, p.DelayKnown),
		Ahead:        measured(p.Ahead, p.AheadKnown),
		Margin:       measured(p.Margin, p.MarginKnown),
		Allowance:    measured(p.Allowance, p.AllowanceKnown),
		Inputs:       p.Inputs,
		Replaced:     p.Replaced,
		Sent:         Traffic(p.Link.Sent),
		Received:     Traffic(p.Link.Received),
		SendFailures: p.Link.SendFailures,
		Via:          p.Via,
		Interrupted:  p.Interrupted,
		Dropped:      p.Dropped,
	}
}
