// Package client is the side of a star that follows the server's log, and predicts past its end.
//
//	uplink.go     what both kinds of client have: the link to the server
//	search.go     finding a server: at first, after a drop, and after the server has gone
//	receive.go    what the server sends
//	load.go       opening the match, and loading a snapshot
//	play.go       reading the log, rolling back and running ticks
//	guess.go      the inputs of the ticks that have not come
//	pace.go       when to read an input, so that it is in time, and how far behind that to show the match
//	send.go       inputs, requests for gaps, and the game's messages
//	desync.go     the capture and the repair, when the server's hash differs
//	succession.go becoming the server
//	replica.go    the other kind of client, which gets a filtered state in place of the log
//
// Two positions move. The cursor is the first tick whose input has not been read, and runs so far ahead of the server that
// inputs reach it in time. The head follows the cursor by the input delay, as far as the window allows.
package client

import (
	"github.com/isotick/isotick/internal/deque"
	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/engine/star/server"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/netcode/handshake"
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

// Client is the [engine.Topology] of a star's client that gets the log.
type Client struct {
	uplink

	// The log has been applied up to the offset read, and its ticks have been counted up to scanned.
	read, scanned int64
	arrivals      deque.Deque[arrival] // for Config.WatchDelay
	released      int64
	checks        deque.Deque[ledger.Check] // of the ticks that have been read and not confirmed
	reader        ledger.TickReader
	// repeated is the row in which no seat changes. It is made anew when stale.
	repeated      ticklog.Row
	repeatedStale bool

	download *download // nil unless a snapshot is arriving
	desync   *desync   // nil unless this peer differs from the server
	desyncs  int
	ballot   ballot

	gaps [protocol.MaxGaps]broadcast.Range
}

// New returns a client that has yet to hear of its match.
func New(e *engine.Engine, o Options) *Client {
	c := new(Client)
	c.uplink = newUplink(e, o, c)
	return c
}

// Tend checks the link, or goes on with the search.
func (c *Client) Tend(chores bool) {
	if c.decoding() && !c.Failed() {
		c.preload()
	}
	c.uplink.Tend(chores)
	c.countVotes()
}

func (c *Client) offer(request *protocol.Request) {
	if c.Ledger != nil && c.desync == nil {
		request.Lineage, request.Offset = c.Lineage, c.Stream.End()
	}
}

func (c *Client) hasEnding() bool { return c.Match.Ended && c.desync == nil }

func (c *Client) loseLink() {
	c.download = nil
	if c.desync != nil {
		c.desync.abandonFetch()
	}
}

// Trim frees the past that neither a capture nor a takeover can need.
func (c *Client) Trim() {
	if c.Ledger == nil {
		return
	}
	c.TrimTicks()
	c.Stream.Trim(c.read - star.KeptLog)
}
