package session

import (
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/timeline"
	"github.com/isotick/isotick/peer"
)

// Cause says why a peer is awaited. Later releases may add causes.
type Cause uint8

// The causes.
const (
	CauseLink   Cause = iota + 1 // its inputs are late or lost on the way, or it has fallen silent
	CauseCPU                     // it says that its ticks take longer to run than to play
	CausePlayer                  // its Config.Ready says no
)

// String returns the cause in a word.
func (c Cause) String() string {
	switch c {
	case CauseLink:
		return "link"
	case CauseCPU:
		return "CPU"
	case CausePlayer:
		return "player"
	}
	return fmt.Sprintf("Cause(%d)", uint8(c))
}

// Wait names a peer that holds up the match. It may be this one.
type Wait struct {
	Peer  peer.ID
	Cause Cause
	For   time.Duration // how long the match has stood still, or with CauseCPU how long the peer has been too slow
}

// Waiting returns who holds up the match: those whose inputs or handshake it stands still for, and those who are too slow
// for its speed. It is empty when all is well, in a pause and after the end.
func (s *Session[S, I]) Waiting() []Wait {
	d := &s.driver
	if d.paused || d.ended {
		return nil
	}
	var waits []Wait
	if d.own.pace < 1 {
		waits = append(waits, Wait{d.self, CauseCPU, d.now - d.own.since})
	}
	for _, r := range d.players {
		if r.load.pace < 1 && !r.stats.Interrupted {
			waits = append(waits, Wait{r.id, CauseCPU, d.now - r.load.since})
		}
	}
	// A slow peer starves the others of inputs, and they are not to blame for being late in turn.
	explained, stood := len(waits) > 0, d.now-d.ranAt
	if d.thinking {
		waits = append(waits, Wait{d.self, CausePlayer, stood})
	}
	for _, m := range d.members {
		switch r := m.remote; {
		case r == nil:
		case !d.started:
			if !r.shake.Bound() {
				waits = append(waits, Wait{r.id, CauseLink, stood})
			}
		case !d.stalled || !d.awaits(m):
		case r.thinking && !r.stats.Interrupted:
			waits = append(waits, Wait{r.id, CausePlayer, stood})
		case r.stats.Interrupted || !explained:
			waits = append(waits, Wait{r.id, CauseLink, stood})
		}
	}
	return waits
}

func (d *driver) stall(again bool, elapsed time.Duration) {
	d.stalled = true
	d.clock.Hold()
	count := func(s *Setbacks) {
		if again {
			s.StallTime += elapsed
		} else {
			s.Stalls++
			s.StallTime += min(elapsed, d.clock.Period())
		}
	}
	late := false
	for _, m := range d.members {
		if m.remote != nil && !m.remote.thinking && d.awaits(m) {
			late = true
			count(&m.remote.stats.Setbacks)
		}
	}
	if late {
		count(&d.setbacks)
	}
}

// awaits reports whether the next tick cannot run without more from a member.
func (d *driver) awaits(m *member) bool {
	return m.End == timeline.Open && m.Log.End()+int64(d.policy.Window) <= d.head.Tick
}
