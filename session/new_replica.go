package session

import (
	"fmt"

	"github.com/isotick/isotick/internal/engine"
	"github.com/isotick/isotick/internal/engine/policy"
	"github.com/isotick/isotick/internal/engine/star/client"
	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/replication/scene"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/internal/sim/inputs"
	"github.com/isotick/isotick/internal/sim/timeline"
	"github.com/isotick/isotick/kernel"
)

// NewReplica is for package replica. A game calls its Join. newScene is called once the server has said which match it plays.
func NewReplica[S, I any](g kernel.Game[S, I], c Config[S, I], p policy.Policy, o client.Options,
	newScene func(first *kernel.Sim[S, I]) *scene.Scene,
) (*Session[S, I], *client.Replica, error) {
	start, err := c.beginClient(g, p, o)
	if err != nil {
		return nil, nil, err
	}
	s := &Session[S, I]{blank: new(S)}
	control.In(&s.handle).Journal = new(events.Journal)
	open := func(terms handshake.Terms, matchID uint64, options []byte) (client.Stage, error) {
		c.adoptTerms(terms, matchID)
		sim, err := startOf(g, &c, start.expected, terms.Public(), options, p)
		if err != nil {
			return client.Stage{}, err
		}
		if err := c.checkHostedInput(); err != nil {
			return client.Stage{}, fmt.Errorf("has settings that this peer cannot use: %w", err)
		}
		drawn := newScene(sim)
		s.blank = sim.State()
		if c.Audit {
			s.engine.Config.Auditor = newDrawnAudit(s.blank, drawn.Head)
		}
		return client.Stage{Scene: drawn, Player: newReplicaPlayer(g, s.timelineConfig(&c, start.self, p, nil), drawn)}, nil
	}
	o.Persistent = c.Reunite
	var replica *client.Replica
	config := s.engineConfig(&c, start.self, p, start.terms)
	config.Topology = func(e *engine.Engine) engine.Topology {
		replica = client.NewReplica(e, o, open)
		return replica
	}
	s.engine = engine.New(config)
	return s, replica, nil
}

// replicaPlayer is the part of a timeline that a replica needs.
type replicaPlayer[S, I any] struct {
	*inputs.Local[I]
	*inputs.Commands[S, I]
}

// newReplicaPlayer gives the zero input until there is a state to draw, since a seat is sent none before it has played.
func newReplicaPlayer[S, I any](g kernel.Game[S, I], c timeline.Config[S, I], drawn *scene.Scene) replicaPlayer[S, I] {
	inputType, _ := schema.For[I]() // The kernel has checked it.
	format := inputs.NewFormat(inputType, inputs.Limits{MaxInput: c.MaxInput, Budget: c.Budget, Ordered: true}, g.TickRate)
	player := inputs.Player[I]{
		Input: func(seat kernel.Seat, t kernel.Tick) (input I) {
			if drawn.HasDrawn() {
				input = c.Input(seat, t)
			}
			return input
		},
		OverBudget: c.OverBudget,
		HandsBack:  c.HandsBack,
		Lag:        drawn.Lag,
	}
	return replicaPlayer[S, I]{inputs.NewLocal(player, inputType, &format), inputs.NewCommands(g, inputType)}
}
