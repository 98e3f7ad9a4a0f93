// Package replicacheck plays a game under package replica, and checks what its clients are sent and what they show.
//
//	match.go       a server and its clients on a virtual network
//	play.go        a match in bad weather, and then in good
//	weather.go     what goes wrong on that network, and who comes and goes
//	record.go      keeping the server's ticks, events and rounds
//	rounds.go      what the server had, and let a client see, in each round; all else is compared with that
//	values.go      the values that a client holds, and whether they converge
//	pages.go       the same for the Paged fields
//	changes.go     entries and exits
//	events.go      the events that a client shows
//	meter.go       the cap
//	twins.go       publishers that differ in what a client may not see
//	scramble.go    making that difference
//	notice.go      naming what a client can notice of the game's Vary
//	link.go        what stands for a twin's client
//	lone.go        a lone player's prediction
package replicacheck

import (
	"cmp"
	"fmt"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replica"
)

// Property is something that must hold. Package simtest names and documents them.
type Property int

// The properties.
const (
	NoLeak Property = iota
	TrueValues
	Convergence
	NoCorrection
	Entries
	Audience
	ByteCap
	ReadOnly
	NoPanic
	Repeat
	// Properties is how many there are.
	Properties
)

// These stand in for the seat of a fault.
const (
	Spectator = layout.Nobody
	noClient  = Spectator - 1
)

// Fault is a property that does not hold.
type Fault struct {
	Property      Property
	Seat          int // or Spectator, or noClient
	Tick          int64
	Field, Detail string
	// Panic is what the game or the players have panicked with, and Stack says where.
	Panic any
	Stack []byte
}

func faultf(p Property, seat int, tick int64, field, format string, args ...any) *Fault {
	return &Fault{Property: p, Seat: seat, Tick: tick, Field: field, Detail: fmt.Sprintf(format, args...)}
}

// Setup is all that one match depends on.
type Setup[S, I any] struct {
	Game  kernel.Game[S, I]
	Rules replica.Rules[S]
	Vary  func(state *S, seat kernel.Seat, seed uint64) // may be nil
	// Match has a seed that is not 0. Resume is a snapshot to start from, or nil.
	Match  kernel.Match
	Resume []byte
	// Players gives each seat's next input.
	Players func(state *S) []I
	// Ticks is how long the game runs. Number chooses who comes and goes, and Seed all else.
	Ticks, Number int
	Seed          uint64
	Spectator     bool
	Sabotage      Sabotage[S]
}

// Sabotage plants the faults that only the library could have, for the tests of these checks. Each field may be nil.
type Sabotage[S any] struct {
	// Server and Twins change the rules that the server and the twin publishers follow, but not those that the checks go by.
	Server, Twins func(r *replica.Rules[S])
	// Client runs between each Update of a client that has started and its checks.
	Client func(state *S, held *scene.Scene, events kernel.EventSource)
}

// Tick is one that the server has played.
type Tick[I any] struct {
	Inputs         []I
	Present, Fresh seats.Set
	hash           uint64 // of the state after it
}

// Result is what a match has come to.
type Result[I any] struct {
	Log   []Tick[I]
	Ended bool   // by the game
	Fault *Fault // the first, or nil
	// Checked counts, for each property, the ticks on which it had something to check.
	Checked [Properties]int
}

// subject is what the checks know of a game, without its types.
type subject struct {
	layout       *layout.Layout
	rules        []probe.Rule
	eventLayouts []*layout.Event
	seats        int
	tickRate     int
	histories    []*pagedHistory // by the index of the Paged
	rate, bytes  int             // as in replica.Rules, with the defaults filled in
}

// game is a Setup that has been found to work.
type game[S, I any] struct {
	*Setup[S, I]
	subject
	stateType *schema.Type[S]
	start     *kernel.Sim[S, I]
	// skipsDecide makes the simulations that are cloned from start run Step alone. beforeDecide may be nil.
	skipsDecide  bool
	beforeDecide func()
}

func newGame[S, I any](s *Setup[S, I]) (g *game[S, I], err error) {
	g = &game[S, I]{Setup: s}
	switchable := s.Game
	switchable.Decide = g.decide
	if s.Resume != nil {
		g.start, err = kernel.Load(switchable, s.Resume)
	} else {
		g.start, err = kernel.New(switchable, s.Match)
	}
	if err != nil {
		return nil, err
	}
	g.stateType, _ = schema.For[S]() // The kernel has checked it.
	g.seats, g.tickRate = s.Match.Seats, s.Game.TickRate
	g.rate = min(cmp.Or(s.Rules.Rate, replica.DefaultRate), g.tickRate)
	g.bytes = cmp.Or(s.Rules.Bytes, replica.DefaultBytes)
	return g, nil
}

// readRules is for rules that replica.Serve has accepted.
func (g *game[S, I]) readRules() {
	g.layout, _ = layout.Of[S]()
	for i := range g.Rules.Events {
		rule := probe.RuleOf(&g.Rules.Events[i])
		l, _ := rule.Layout()
		g.rules = append(g.rules, rule)
		g.eventLayouts = append(g.eventLayouts, l)
	}
}

func (g *game[S, I]) decide(state *S, f *kernel.Frame[I]) {
	if g.beforeDecide != nil {
		g.beforeDecide()
	}
	if g.Game.Decide != nil && !g.skipsDecide {
		g.Game.Decide(state, f)
	}
}

func (k *Tick[I]) seat(c *control.Control) {
	c.Present = k.Present
	c.Fresh = k.Fresh
}
