package client

import (
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
)

// stage is how far the present link has come.
type stage uint8

const (
	seeking  stage = iota // no server has accepted this session
	loading               // it awaits a Start
	synced                // its log is the server's
	promoted              // it is about to become the server
	orphaned              // there will be no more of the log
)

// uplink is a client's side of its link: the search for a server, the pace, the inputs and the game's messages.
type uplink struct {
	*star.Log
	options  Options
	follower follower
	// opened says that this peer has run Init for the server's match, whose terms are then fixed.
	opened bool

	stage   stage
	search  search
	link    *link.Link // to the server; while seeking, it only queues the game's messages
	offered protocol.Lineage
	// acceptedAt is where the server's log ended when it accepted this session.
	acceptedAt int64
	seats      seats.Set // that the server has granted
	// ending is why an orphaned client's session ends, unless what it has ends the match.
	ending error
	// finalEnd is where the log ends, if the server has closed the match and said so, and otherwise 0.
	finalEnd int64

	// fed is the first tick of which nothing has come.
	fed         int64
	hasLastTick bool
	pace        pace

	sentAt, reportedAt time.Duration
	saidEnding         bool
	farewell           bool
	interrupted        bool
	slowSince          time.Duration // 0 unless the server says that it is too slow
}

// follower is what a client does with the match that its link brings.
type follower interface {
	// offer fills in what a request says about the match that this peer has.
	offer(request *protocol.Request)
	// takePlace follows a welcome, once the seats are settled.
	takePlace(welcome protocol.Welcome)
	// take is given the payload of each datagram, and reports whether it was valid.
	take(piece protocol.Piece) bool
	onControl(message []byte) (valid bool)
	onBulk(message []byte) (valid bool)
	// hasEnding reports whether this peer has the end of the match as the server had it.
	hasEnding() bool
	// inherit makes this peer the server, if it can be.
	inherit() bool
	loseLink()
}

func newUplink(e *engine.Engine, o Options, f follower) uplink {
	return uplink{
		Log:      &star.Log{Engine: e},
		options:  o,
		follower: f,
		link:     e.Port.Link(o.Server),
		search:   search{home: o.Server, turnAt: never, limit: e.Config.StartTimeout},
	}
}

// linked reports whether a server has accepted this session, and is still listened to.
func (c *uplink) linked() bool { return c.stage == loading || c.stage == synced }

// PassTime lets the frame go by on the clocks and on the link.
func (c *uplink) PassTime() {
	if c.linked() {
		c.PassSilence(&c.link.Watch)
	}
	c.pace.pass(c.Pacer)
}

// Tend checks the link, or goes on with the search.
func (c *uplink) Tend(bool) {
	switch {
	case c.stage == seeking:
		c.seek()
	case c.linked():
		c.checkLink()
	}
}

func (c *uplink) checkLink() {
	limit := c.Config.StartTimeout
	if c.Match.Started {
		limit = c.Config.Timeout
		if !c.farewell {
			c.interrupted = c.ReportInterruption(c.link, c.interrupted)
		}
	}
	if limit >= 0 && c.link.Watch.Quiet() >= limit {
		c.onSilence(limit)
	}
}

// orphan gives up the server. The ticks that have come are still run.
func (c *uplink) orphan(why error) {
	c.stage, c.ending = orphaned, why
	c.follower.loseLink()
	c.pace.stop()
	if c.Ledger == nil {
		c.Status.Fail(why)
	}
}

// failLog ends the session because the server has sent what no server does.
func (c *uplink) failLog(what string, cause error) {
	c.Status.Fail(status.Errorf(status.ErrMismatch, "the server, peer %d, has sent %s that this peer cannot use: %v", c.link.Peer, what, cause))
}

// refuseMatch ends the session because this peer cannot play the server's match.
func (c *uplink) refuseMatch(why error) {
	c.Status.Fail(status.Errorf(status.ErrMismatch, "peer %d %v", c.link.Peer, why))
	c.Leave()
}
