package session_test

import (
	"slices"
	"time"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// untoldLimit is how long a session's ticks may stand still with nothing for the game to draw. A spectator may also hold
// the next ticks back for its WatchDelay.
const untoldLimit = 2 * time.Second

// standstill measures how long a process has confirmed no tick. It counts frames, so the process's own hitches are left out.
type standstill struct {
	confirmed kernel.Tick
	unpaused  time.Duration // as a player, outside pauses
	untold    time.Duration // since the game last had a cause to draw
}

// watchStandstill runs after each Update.
func (c *chaos) watchStandstill(p *process) {
	s := &p.standstill
	if p.Confirmed() != s.confirmed || p.Err != nil || p.Done() {
		*s = standstill{confirmed: p.Confirmed()}
		return
	}
	phase := p.Progress().Phase
	plays := phase == session.Playing || phase == session.Resyncing
	if plays && !p.Paused() {
		s.unpaused += p.Frame
	}
	s.untold += p.Frame
	looksLive := phase == session.Playing || phase == session.Watching
	// Waiting allocates, and most standstills are only the frames between two ticks.
	someoneIsNamed := s.untold > 200*ms && len(p.Waiting()) > 0
	if !looksLive || p.Paused() || someoneIsNamed {
		s.untold = 0
	}
	if s.untold > untoldLimit+p.watchDelay && c.untold == nil {
		c.untold = p.errorf("has stood still for %v with no cause to draw", s.untold)
	}
}

// ending is how a session stood when it was first Done, which is when a game shows the result.
type ending struct {
	hash uint64
	seen []session.Notice
	err  error
}

// finish notes a process's ending. Half of the games then close their session at once.
func (c *chaos) finish(p *process) {
	if p.ending != nil {
		return
	}
	p.ending = &ending{hash: p.Hash(), seen: p.Seen, err: p.Err}
	c.note("an ending")
	if c.oneIn(2) {
		leave(p.player)
	}
}

// checkEndings checks that no two players of one match finished with different states in silence.
func (c *chaos) checkEndings() error {
	for _, p := range c.all {
		for _, other := range c.all {
			differ := p.ending != nil && other.ending != nil && p.ending.hash != other.ending.hash
			if !differ || !p.Knows(other.Session) {
				continue
			}
			c.note("different endings")
			if !p.ending.warnsOf(other) {
				return p.errorf("finished with another state than peer %d, in silence", other.ID)
			}
		}
	}
	return nil
}

// warnsOf reports whether a game had cause to doubt that another process ended alike. The other may have agreed at first, and
// then been repaired from a third player, whose going the game was told of.
func (e *ending) warnsOf(other *process) bool {
	if e.err != nil || hasKind(e.seen, session.Desynced) || toldGone(e.seen, other.ID) {
		return true
	}
	return slices.ContainsFunc(other.Told(session.Repaired), func(n session.Notice) bool { return toldGone(e.seen, n.Peer) })
}

func hasKind(notices []session.Notice, kind session.NoticeKind) bool {
	return slices.ContainsFunc(notices, func(n session.Notice) bool { return n.Kind == kind })
}

// toldGone reports whether some notice says that a peer has gone.
func toldGone(notices []session.Notice, id peer.ID) bool {
	return slices.ContainsFunc(notices, func(n session.Notice) bool {
		return n.Peer == id && (n.Kind == session.PeerDropped || n.Kind == session.PeerLeaving)
	})
}
