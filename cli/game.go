package cli

import (
	"io"
	"reflect"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/script"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// Game is a game of any state and input types, as the tool sees it. [NewGame] makes one.
type Game interface {
	identity() identity
	// verify re-runs r, calling onTick before each step.
	verify(r *replays.Replay, strict bool, onTick func(kernel.Tick)) error
	capture(a, b *replays.Replay) (*desync.Capture, error)
	bisect(c *desync.Capture) (*desync.Report, error)
	// snapshotAt re-runs r up to a tick.
	snapshotAt(r *replays.Replay, tick kernel.Tick) ([]byte, error)
	// addKeyframes writes r with keyframes at an interval, calling onTick before each step.
	addKeyframes(w io.Writer, r *replays.Replay, every time.Duration, onTick func(kernel.Tick)) error
	// playScript runs a script of inputs and writes its replay.
	playScript(w io.Writer, r *script.Reader, run script.Run) (script.Outcome, error)
	// begin returns the match of a snapshot, or with none m, if the game can go on with it.
	begin(m kernel.Match, snapshot []byte) (kernel.Match, error)
	// types describes the state and the input.
	types() (gameTypes, error)
	stateType() reflect.Type
	// migrate takes a snapshot to this version of the game, and gives up what is lost at the paths in drops. With an error it
	// still returns what it has learned.
	migrate(snapshot []byte, drops []string) (migration, error)
	host(hostSetup) (hostSession, error)
	// replicated reports whether the game has replica.Rules.
	replicated() bool
	// demo returns nil if the game has none.
	demo() demoGame
}

type identity struct {
	name, version string
	tickRate      int
}

// GameOf is a [Game] whose types are still known, so that more can be added to it.
type GameOf[S, I any] struct {
	rules       kernel.Game[S, I]
	setup       *Demo[S, I]
	replication *replica.Rules[S] // nil unless the game is replicated
	fix         func(state *S, old *kernel.Old) error
}

// NewGame returns g in the form that [Main] takes.
func NewGame[S, I any](g kernel.Game[S, I]) GameOf[S, I] { return GameOf[S, I]{rules: g} }

// WithDemo returns the game with what the demo command needs.
func (g GameOf[S, I]) WithDemo(d Demo[S, I]) GameOf[S, I] {
	g.setup = &d
	return g
}

// WithReplica returns the game with the rules that say what each client may see. The host and play --server commands then use
// package replica in place of package hosted, and demo and play have the mode [Replica].
func (g GameOf[S, I]) WithReplica(r replica.Rules[S]) GameOf[S, I] {
	g.replication = &r
	return g
}

// WithMigration returns the game with the fix that the snapshot migrate command gives to [kernel.Migrate].
func (g GameOf[S, I]) WithMigration(fix func(state *S, old *kernel.Old) error) GameOf[S, I] {
	g.fix = fix
	return g
}

// Demo says how bots play a game.
type Demo[S, I any] struct {
	// Match returns the settings of a match that calls [kernel.Frame.End] within m.Ticks ticks. Each seat gets a peer.
	Match func(m DemoMatch) kernel.Match
	// Bot returns a player for one seat. It is called once for each tick, with its peer's newest state. In a replicated match
	// that state holds only what the seat may see.
	Bot func(seat kernel.Seat, seed uint64) func(state *S) I
	// Status is optional. It describes the state in a few words, for the progress line.
	Status func(state *S) string
	// Mode is how the game is played unless --mode says otherwise. Empty means Replica for a game that has
	// [GameOf.WithReplica], and otherwise Rollback.
	Mode Mode
	// Rules are optional. The bots play by them in rollback and lockstep, so give those of the game's own client.
	Rules session.Rules
	// Players and Units are what the flags of those names may ask for. With a zero Range the game refuses the flag.
	Players, Units Range
	// Bug is optional. It is what --desync plants.
	Bug Bug[S]
}

// Mode is a way to play a match.
type Mode string

// The modes.
const (
	Rollback Mode = "rollback"
	Lockstep Mode = "lockstep"
	// Hosted plays under a server. Its clients predict, unless the game's own mode is Lockstep.
	Hosted Mode = "hosted"
	// Replica plays under a server that sends each client only what it may see. It needs [GameOf.WithReplica].
	Replica Mode = "replica"
)

func (m Mode) valid() bool { return m == Rollback || m == Lockstep || m.hasServer() }

func (m Mode) hasServer() bool { return m == Hosted || m == Replica }

// Range is the values of a flag, with both ends included.
type Range struct{ Min, Default, Max int }

// DemoMatch is what the command line asks of a match.
type DemoMatch struct {
	Seed  uint64
	Ticks kernel.Tick
	// Players and Units lie in the ranges that the [Demo] gives.
	Players, Units int
}

func (g GameOf[S, I]) identity() identity {
	return identity{g.rules.Name, g.rules.Version, g.rules.TickRate}
}

// watched returns the rules with a call of onTick before each step.
func (g GameOf[S, I]) watched(onTick func(kernel.Tick)) kernel.Game[S, I] {
	watched := g.rules
	if watched.Step != nil { // otherwise let the kernel say that it is missing
		watched.Step = func(state *S, f *kernel.Frame[I]) {
			onTick(f.Tick)
			g.rules.Step(state, f)
		}
	}
	return watched
}

func (g GameOf[S, I]) verify(r *replays.Replay, strict bool, onTick func(kernel.Tick)) error {
	if strict {
		return replays.VerifyStrict(g.watched(onTick), r)
	}
	return replays.Verify(g.watched(onTick), r)
}

func (g GameOf[S, I]) replicated() bool { return g.replication != nil }

func (g GameOf[S, I]) demo() demoGame {
	if g.setup == nil {
		return nil
	}
	return g
}
