// Package client is the side of a star that follows the server's log, and predicts past its end.
//
//	search.go     finding a server: at first, after a drop, and after the server has gone
//	receive.go    what the server sends
//	load.go       opening the match, and loading a snapshot
//	play.go       reading the log, rolling back and running ticks
//	guess.go      the inputs of the ticks that have not come
//	pace.go       when to read an input, so that it is in time, and how far behind that to show the match
//	send.go       inputs, requests for gaps, and the game's messages
//	desync.go     the capture and the repair, when the server's hash differs
//	succession.go becoming the server
//
// Two positions move. The cursor is the first tick whose input has not been read, and runs so far ahead of the server that
// inputs reach it in time. The head follows the cursor by the input delay, as far as the window allows.
package client

import (
	"time"

	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/peer"
)

// Options are a client's own settings. Package hosted documents them, and has checked them.
type Options struct {
	Server   peer.ID
	Window   int // 0 for as many ticks as the round trip needs
	Lockstep bool
	AnySeat  bool
	Token    string
	// Repairs is the most desyncs that the session survives, or 0 for any number.
	Repairs int
	// Persistent makes a client that has lost its server keep asking for the start timeout.
	Persistent bool
	AsServer   server.Options
	// Open makes the game, once the server has said which match it plays. It returns the hash of the first state.
	Open func(terms handshake.Terms, matchID uint64, options []byte) (game match.Game, first uint64, err error)
}

// stage is how far the present link has come.
type stage uint8

const (
	seeking  stage = iota // no server has accepted this session
	loading               // it awaits a Start
	synced                // its log is the server's
	promoted              // it is about to become the server
	orphaned              // there will be no more of the log
)

// Client is the [engine.Topology] of a star's client.
type Client struct {
	*star.Log
	options Options

	stage   stage
	search  search
	link    *link.Link // to the server; while seeking, it only queues the game's messages
	offered protocol.Lineage
	// acceptedAt is where the server's log ended when it accepted this session.
	acceptedAt int64
	seats      seats.Set // that the server has granted
	// ending is why an orphaned client's session ends, unless the log that it has ends the match.
	ending error
	// finalEnd is where the log ends, if the server has closed the match and said so, and otherwise 0.
	finalEnd int64

	// The log has been applied up to the offset read, and its ticks have been counted up to scanned. fed is the first tick that
	// is not among those.
	read, scanned, fed int64
	hasLastTick        bool
	arrivals           deque.Deque[arrival] // for Config.WatchDelay
	released           int64
	checks             deque.Deque[ledger.Check] // of the ticks that have been read and not confirmed
	reader             ledger.TickReader
	// repeated is the row in which no seat changes. It is made anew when stale.
	repeated      ticklog.Row
	repeatedStale bool

	pace     pace
	download *download // nil unless a snapshot is arriving
	desync   *desync   // nil unless this peer differs from the server
	desyncs  int
	ballot   ballot

	sentAt, reportedAt time.Duration
	saidEnding         bool
	farewell           bool
	interrupted        bool
	slowSince          time.Duration // 0 unless the server says that it is too slow
	gaps               [protocol.MaxGaps]broadcast.Range
}

// New returns a client that has yet to hear of its match.
func New(e *engine.Engine, o Options) *Client {
	c := &Client{Log: &star.Log{Engine: e}, options: o, link: e.Port.Link(o.Server)}
	c.search = search{home: o.Server, turnAt: never, limit: e.Config.StartTimeout}
	return c
}

// linked reports whether a server has accepted this session, and is still listened to.
func (c *Client) linked() bool { return c.stage == loading || c.stage == synced }

// PassTime lets the frame go by on the clocks and on the link.
func (c *Client) PassTime() {
	if c.linked() {
		c.PassSilence(&c.link.Watch)
	}
	c.pace.pass(c.Pacer)
}

// Tend checks the link, or goes on with the search.
func (c *Client) Tend(bool) {
	switch {
	case c.stage == seeking:
		c.seek()
	case c.linked():
		c.checkLink()
	}
	c.countVotes()
}

func (c *Client) checkLink() {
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
func (c *Client) orphan(why error) {
	c.stage, c.ending = orphaned, why
	c.download = nil
	c.pace.stop()
	if c.Ledger == nil {
		c.Status.Fail(why)
	}
}

// failLog ends the session because the server has sent what no server does.
func (c *Client) failLog(what string, cause error) {
	c.Status.Fail(status.Errorf(status.ErrMismatch, "the server, peer %d, has sent %s that this peer cannot use: %v", c.link.Peer, what, cause))
}

// Trim frees the past that neither a capture nor a takeover can need.
func (c *Client) Trim() {
	if c.Ledger == nil {
		return
	}
	c.TrimTicks()
	c.Stream.Trim(c.read - star.KeptLog)
}
