package forfeit

import (
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// DuelGrace is how long an opponent may be away in the whole of a duel. It does not refill, or leaving would be an endless pause.
const DuelGrace = 20 * time.Second

// Session is what the referee of a duel needs of its session.
type Session interface {
	Notices() []session.Notice
	Owners() []peer.ID
	Done() bool
	Pause()
	Unpause()
}

// Duel referees a duel in a room. The rules of duel know no forfeit: an absent fighter just stands there.
//
// The referee pauses the match for the grace, which takes one of the player's pauses. With none left, the fight goes on meanwhile.
type Duel struct {
	match    Session
	standing Standing
	// dropped says that the opponent's seat is absent, and loading that a new session of the opponent is on its way in.
	dropped, loading bool
}

// NewDuel returns the referee for the player in a seat.
func NewDuel(match Session, seat kernel.Seat) *Duel {
	return &Duel{match: match, standing: Standing{Opponent: 1 - seat, Left: DuelGrace}}
}

// Update implements [Referee].
func (d *Duel) Update(elapsed time.Duration) Standing {
	if d.standing.Status == Forfeited {
		return d.standing
	}
	if d.standing.Status == Awaited {
		d.standing.Left = max(d.standing.Left-elapsed, 0)
	}
	for _, n := range d.match.Notices() {
		if n.Peer == d.match.Owners()[d.standing.Opponent] {
			d.hear(n.Kind)
		}
	}
	switch {
	case d.match.Done():
		d.standing.Status = Contested
	case d.standing.Status == Awaited && d.standing.Left == 0:
		d.standing.Status = Forfeited
	}
	return d.standing
}

// hear takes a notice about the opponent.
func (d *Duel) hear(kind session.NoticeKind) {
	switch kind {
	case session.PeerLeaving:
		d.standing.Status = Awaited
		d.loading = false
	case session.PeerDropped:
		d.standing.Status = Awaited
		d.dropped = true
		// An opponent who has left and returned within one pause is dropped only after it, and needs ticks to be admitted.
		if !d.loading {
			d.match.Pause()
		}
	case session.PeerArriving:
		d.loading = true
	case session.PeerReady:
		if d.dropped || d.loading {
			d.match.Unpause()
		} else {
			// The opponent was only silent in a pause, and still has the seat.
			d.standing.Status = Contested
		}
	case session.PeerJoined:
		d.standing.Status = Contested
		d.dropped = false
		d.loading = false
		// The opponent may have returned before the pause could begin.
		d.match.Unpause()
	}
}
