// Package server is the side of a star that orders the inputs.
//
//	tick.go       the start of the match, and each tick
//	admit.go      who may come in, and in which seats
//	receive.go    what a client sends
//	send.go       the log, to all clients and to one that has a gap
//	transfer.go   snapshots for joiners, and the budget for all that is large
//	repair.go     the parts of a state that a client which has desynced lacks
//	replicas.go   clients that get a filtered state in place of the log
//	relay.go      the game's messages
//	deadlines.go  what a client owes, and for how long
//	controls.go   what the server's game can do
//	succession.go handing the match over, and taking it over
//
// Nothing that a client sends or withholds can hold up a tick. Each client has a share of every Update's work, and every
// queue has a limit.
package server

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/star"
	"github.com/isotick/isotick/internal/engine/star/commands"
	"github.com/isotick/isotick/internal/engine/star/ledger"
	"github.com/isotick/isotick/internal/engine/star/protocol"
	"github.com/isotick/isotick/internal/netcode/broadcast"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/wire"
	"github.com/isotick/isotick/peer"
)

// The defaults of Options.
const (
	DefaultCommandBytes = 2 << 10
	DefaultJoinBytes    = 8 << 20
)

// maxMessages is the most that a server reads in one Update. It is high, because a flood must be read to reach what honest
// clients have sent behind it. A message past its sender's share costs little.
const maxMessages = 1 << 16

// Options are a server's own settings. Packages hosted and replica document them.
type Options struct {
	CommandBytes int
	Successors   []peer.ID
	Accept       func(id peer.ID, token string) bool
	ReleaseAfter time.Duration
	JoinBytes    int
	// MatchOptions is kernel.Match.Options, which clients need for Init.
	MatchOptions []byte
	// Replication is nil if every client gets the log.
	Replication *Replication
}

// maxJoinBytes keeps the arithmetic on Options.JoinBytes from overflowing.
const maxJoinBytes = 1 << 30

// Check returns an error that begins with the name of a setting which is out of range.
func (o *Options) Check() error {
	switch {
	case o.CommandBytes < 0 || o.CommandBytes > ledger.MaxCommandBytes:
		return fmt.Errorf("CommandBytes is %d; it must be from 1 to %d, or 0 for the default", o.CommandBytes, ledger.MaxCommandBytes)
	case o.ReleaseAfter < 0:
		return fmt.Errorf("ReleaseAfter is %v; it must be positive, or 0 for never", o.ReleaseAfter)
	case o.JoinBytes < 0 || o.JoinBytes > maxJoinBytes:
		return fmt.Errorf("JoinBytes is %d; it must be from 1 to %d, or 0 for the default", o.JoinBytes, maxJoinBytes)
	}
	return nil
}

// Server is the [engine.Topology] of a star's server.
type Server struct {
	*star.Log
	options Options

	// connections holds the clients in the order in which they came. One that is closed stays until the next Tend.
	connections []*connection
	byPeer      map[peer.ID]*connection
	visitors    visitors
	// absentSince holds, for Options.ReleaseAfter, since when each owner has been without a connection.
	absentSince map[peer.ID]time.Duration
	// orders holds what the game has asked for since the last Tend, so that its notices belong to an Update.
	orders []func()

	sequencer *commands.Sequencer
	local     *commands.Inbox // of this peer's own seats, or nil
	schedule  broadcast.Schedule
	transfers transfers
	published *publish.Publisher // nil until it is needed
	news      []byte             // the entries that the replicas are yet to be told
	relayTurn int
	pace      pace
	counts    counts

	// firstTickAt is when ticks begin, after the start, a takeover or a pause in which players have come. Until then the clients' first inputs are on their way.
	firstTickAt time.Duration
	// furtherTicks is how many ticks this frame plays after its first. Their inputs must be here by now as well.
	furtherTicks int64
	predecessor  predecessor
	left         bool
	// checkedAt is when the deadlines were last checked, on the clock of Pacer.Awake.
	checkedAt time.Duration

	// Scratch.
	tick, entry, message, ack, preamble []byte
	moment                              publish.Moment
	up                                  protocol.Up
}

// New returns the server of a match that is yet to begin.
func New(e *engine.Engine, o Options) *Server {
	log := &star.Log{Engine: e}
	commandBytes := cmp.Or(o.CommandBytes, DefaultCommandBytes)
	log.Adopt(ledger.New(e.Match.Game, e.Match.Head.Tick, e.Port.Self, e.Config.Owners, commandBytes))
	s := newServer(log, o)
	s.transfers.origin = s.newUpload(nil)
	s.write(ledger.Entry{Kind: ledger.Succeed, Peers: o.Successors})
	s.expect(match.Players(s.Ledger.Owners))
	return s
}

func newServer(log *star.Log, o Options) *Server {
	o.JoinBytes = cmp.Or(o.JoinBytes, DefaultJoinBytes)
	log.Config.MaxMessages = maxMessages
	return &Server{
		Log:         log,
		options:     o,
		byPeer:      map[peer.ID]*connection{},
		visitors:    visitors{byPeer: map[peer.ID]*visitor{}},
		absentSince: map[peer.ID]time.Duration{},
		sequencer:   commands.NewSequencer(log.Match.Game, len(log.Ledger.Owners)),
		schedule:    broadcast.NewSchedule(log.Stream.End()),
	}
}

// write adds an entry to the log, and carries it out.
func (s *Server) write(e ledger.Entry) {
	if err := s.Apply(&e); err != nil {
		s.Status.Fail(err)
		return
	}
	s.entry = e.Append(s.entry[:0])
	s.appendToStream(s.entry)
	if s.options.Replication != nil && e.Kind.IsPublic() {
		s.noteForReplicas(s.entry)
	}
}

func (s *Server) appendToStream(entry []byte) {
	s.message = wire.AppendBytes(s.message[:0], entry)
	s.Stream.Append(s.message)
}

// PassTime lets the frame go by on the clock and on the links.
func (s *Server) PassTime() {
	if s.Lineage == 0 {
		s.Lineage = protocol.LineageOf(s.Port.Self, s.Port.Nonce)
	}
	s.passTickTime()
	for _, c := range s.connections {
		s.PassSilence(&c.link.Watch)
		if c.link.RecordsWait && !c.closed {
			s.resumeControl(c)
		}
	}
}

// Tend carries out the game's orders, checks the clients, and begins the match once the owners have loaded it.
func (s *Server) Tend(chores bool) {
	s.obeyOrders()
	if chores {
		s.checkClients()
		s.releaseAbsent()
		s.visitors.forget(s.Pacer.Now)
		s.tellPredecessor()
	}
	if chores && s.Pacer.Paused {
		s.reportReady()
	}
	s.relay()
	s.connections = slices.DeleteFunc(s.connections, func(c *connection) bool { return c.closed })
	if !s.Ledger.Begun {
		s.awaitOwners()
	}
}

// Trim frees the past that no client can need, and reloads a client that needs more than can be kept.
func (s *Server) Trim() {
	s.TrimTicks()
	s.trimUploads()
	s.trimStream()
}
