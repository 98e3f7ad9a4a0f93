package session

import (
	"fmt"
	"math"

	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/peer"
)

// The limits of [Session.SetSpeed]: a tenth of the tick rate, and 16 times it.
const (
	MinSpeed = float64(pause.MinSpeed) / pause.Normal
	MaxSpeed = float64(pause.MaxSpeed) / pause.Normal
)

// Pause stops the match for everyone, before one agreed tick: the input delay from now, and in rollback the window too.
// Nobody is dropped during a pause for being silent; the game gets [PeerLeaving] instead. With no transport the pause begins
// at once. If Config.Rules leaves this peer no pause, nothing happens; see [Session.PausesLeft].
//
// In a hosted match only the server may pause, unpause and set the speed: on a client, Pause and Unpause do nothing. The
// server's pause begins before its next tick, and timeouts run on, so all must keep calling Update.
func (s *Session[S, I]) Pause() { s.engine.Topology.Pause() }

// Unpause ends the pause, whoever asked for it. A spectator cannot, nor can a joiner that has yet to be admitted.
func (s *Session[S, I]) Unpause() { s.engine.Topology.Unpause() }

// Paused reports whether the match stands at a pause.
func (s *Session[S, I]) Paused() bool { return s.engine.Paused() }

// PausedBy returns the peer that began the present pause, or peer.None if there is none.
func (s *Session[S, I]) PausedBy() peer.ID {
	if !s.Paused() {
		return peer.None
	}
	return s.engine.Match.Tempo.LastPause().By
}

// SetSpeed makes the match run at a multiple of the game's tick rate, for everyone and from one agreed tick. It is
// rounded to thousandths. The simulation cannot tell. Config.Rules may forbid it.
func (s *Session[S, I]) SetSpeed(speed float64) error {
	if !(speed >= MinSpeed && speed <= MaxSpeed) {
		return fmt.Errorf("session: a speed of %v; it must be from %v to %v", speed, MinSpeed, MaxSpeed)
	}
	return s.engine.Topology.SetSpeed(int(math.Round(speed * pause.Normal)))
}

// Speed returns the agreed speed, which is 1 at first.
func (s *Session[S, I]) Speed() float64 { return s.engine.Speed() }
