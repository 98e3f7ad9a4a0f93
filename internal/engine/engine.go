// Package engine runs the ticks of one peer's side of a match. It owns the phases of an Update, the one loop that advances
// the simulation, confirmation, pauses and the replay. A [Topology] supplies the inputs, and does all the talking:
//
//	meshpeer   players who all talk to each other
//	star       a server and its clients
//
// The packages that they share:
//
//	match      how far the simulation has come, and what has been agreed
//	pacing     the session's clock, and the ticks that are due
//	policy     how far to predict
//	chat       the game's own messages
//	pause      pauses and speed
//	seating    who gets which seat of a saved game
//	verify     the chains of hashes
//	status     what the game is told
//
// The engine knows none of the game's types. It starts no goroutine, reads no clock and opens no socket.
package engine

import (
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/engine/match"
	"github.com/isotick/isotick/internal/engine/pacing"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/seating"
	"github.com/isotick/isotick/internal/engine/status"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/peer"
)

// Config is what an Engine is made from. Package session documents the settings, and has checked them.
type Config struct {
	Game     match.Game // nil for a client, which attaches it later
	Policy   policy.Policy
	Topology func(*Engine) Topology

	Transport peer.Transport // nil if every seat is local
	Self      peer.ID
	MatchID   uint64
	Terms     handshake.Terms
	Owners    []peer.ID
	Claim     seats.Set
	Late      bool
	Resumed   bool // the match begins from a saved game
	// Holders is who held each seat in that game, or nil. Substituted is as in [match.Match].
	Holders     []string
	Substituted seats.Set

	Timeout, StartTimeout time.Duration
	Sources               []peer.ID
	WatchDelay            time.Duration
	MaxSpectators         int

	// MaxMessages is the most that one Update reads, so that a flood cannot hold up the frame.
	MaxMessages int

	// HasInput says that the game has an Input, Announces that it has an OnConfirm, and TurnBased that it has a Ready.
	HasInput, Announces, TurnBased bool

	// These are optional.
	Admit    func(id peer.ID, wanted seats.Set) bool
	Identify seating.Identify
	OnDesync func(*desync.Capture)
	Auditor  Auditor
}

// Auditor checks that the game does not write to the states that it draws.
type Auditor interface {
	// Remember notes the states at the end of an Update.
	Remember()
	// Check returns an error if they have changed since.
	Check() error
}

// Engine is one peer's side of a match.
type Engine struct {
	Config    Config
	Topology  Topology
	Match     *match.Match
	Pacer     *pacing.Pacer
	Port      *link.Port
	Status    *status.Log
	Recording Recording
	// Setbacks counts what all late inputs have cost.
	Setbacks status.Setbacks
	// Obeyed is the first tick that the topology has not obeyed. A repair confirms ticks again, and must not repeat those.
	Obeyed int64

	largeState bool
	updating   bool
	closing    bool // Close was called, perhaps by a callback
	closed     bool
	message    peer.Message // scratch
}

// New returns an engine that stands before the game's next tick.
func New(c Config) *Engine {
	e := &Engine{
		Config: c,
		Match:  match.New(c.Owners),
		Pacer:  pacing.New(c.Policy, float64(c.Terms.TickRate)),
		Port:   link.NewPort(c.Transport, c.Self, c.MatchID, c.Terms, uint8(c.Policy.Window)),
		Status: new(status.Log),
	}
	if c.Game != nil {
		e.Attach(c.Game, c.Terms.First)
	}
	e.Recording = Recording{match: e.Match}
	e.Status.OnFail = e.Recording.salvage
	e.Port.Resumed = c.Resumed
	e.Match.Substituted = c.Substituted
	e.Topology = c.Topology(e)
	return e
}

// Attach gives the engine its game, whose state has the given hash.
func (e *Engine) Attach(game match.Game, hash uint64) {
	e.Match.Attach(game, hash)
	e.Obeyed = e.Match.Confirmed()
}

// Begin notes that the first state is here, or a new one that this peer has skipped to. A replay that is held does not reach
// its writer until it is released, and begins again with each new state until then.
func (e *Engine) Begin(holdReplay bool) {
	if !e.Match.Started || e.Match.Game.RecordingHeld() {
		e.Recording.Start(holdReplay)
	}
	e.Match.Started = true
	e.Status.Notify(status.Notice{Kind: status.Started, Tick: e.Match.Head.Tick})
}
