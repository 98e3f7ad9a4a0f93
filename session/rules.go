package session

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/peer"
)

// Rules take away what one player of a mesh can otherwise do to the others. The zero value allows everything.
//
// The peers compare their rules in the handshake, and each enforces them on the others. A modified opponent can still act as a bad
// link does. The rules do not bind a session with no transport. Under a server they hold for the clients anyway, which
// have none of these powers, and they do not bind the server. They are accepted there so that one config serves every mode.
type Rules struct {
	// NoPause forbids pauses.
	NoPause bool
	// Pauses is how many pauses each peer may begin in the match, and 0 means any number.
	Pauses int
	// PauseLength is how long one pause may last, and 0 means for ever. Keep calling Update in such a pause: a player that
	// does not go on when it ends is dropped after Config.Timeout.
	PauseLength time.Duration
	// TurnBased lets Config.Ready hold the match although pauses are limited. The game must then keep a clock for turns.
	TurnBased bool
	// NoSpeed forbids [Session.SetSpeed].
	NoSpeed bool
	// NoRemove forbids [Session.Remove] of a player. One that tries it anyway is dropped itself. A spectator can still be removed.
	NoRemove bool
	// NoResume forbids a start from a saved game, which any one player could otherwise bring along.
	NoResume bool
}

// checkRules returns an error if the rules make no sense, or could not be enforced.
func (c *Config[S, I]) checkRules() error {
	r := handshake.Rules(c.Rules)
	switch {
	case r == handshake.Rules{}:
		return nil
	case r.Pauses < 0 || r.Pauses > math.MaxInt32:
		return fmt.Errorf("session: Config.Rules.Pauses is %d; it must be from 1 to %d, or 0 for any number", r.Pauses, math.MaxInt32)
	case r.PauseLength < 0:
		return fmt.Errorf("session: Config.Rules.PauseLength is %v; it must be positive, or 0 for no limit", r.PauseLength)
	case r.NoPause && (r.Pauses > 0 || r.PauseLength > 0):
		return errors.New("session: Config.Rules both forbids pauses and rations them; set NoPause, or Pauses and PauseLength")
	case r.LimitsPauses() && c.Timeout < 0:
		return errors.New("session: Config.Rules limits pauses and Config.Timeout is negative, so a player could still stop the match for ever")
	case c.Ready != nil && !r.AllowsThinking():
		return errors.New("session: Config.Rules limits pauses, and Config.Ready would get round that; set Rules.TurnBased on all peers to allow it")
	case r.NoRemove && c.Reunite:
		return errors.New("session: Config.Rules.NoRemove and Config.Reunite are both set, and with Reunite a player that unplugs can void the other's play")
	case r.NoResume && len(c.Resume) > 0:
		return errors.New("session: Config.Resume is set, and Config.Rules.NoResume forbids a start from a saved game")
	}
	return nil
}

// PausesLeft returns how many more pauses a peer may begin, or false if Config.Rules sets no limit. A pause is counted when it
// is agreed, which is just before it begins.
func (s *Session[S, I]) PausesLeft(id peer.ID) (left int, limited bool) {
	return s.engine.Match.Tempo.Left(&s.engine.Port.Terms.Rules, id)
}

// PauseTimeLeft returns how much longer the present pause may last, or false if there is none or Config.Rules sets no limit.
func (s *Session[S, I]) PauseTimeLeft() (left time.Duration, limited bool) {
	return s.engine.PauseLeft()
}
