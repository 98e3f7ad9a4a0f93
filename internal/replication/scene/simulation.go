package scene

import (
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/events"
	"github.com/isotick/isotick/kernel"
)

// States are the addresses of a client's three states.
type States struct {
	// Base has the newest that is known of everything, and Predicted is run forward from a copy of it.
	Base, Predicted plan.Address
	Drawn           plan.Address
}

// Stepper is the Simulation of a game. It runs Step and never Decide, and ignores the end of the match.
type Stepper[S, I any] struct {
	// Journal holds the events of the last step.
	Journal events.Journal

	game            kernel.Game[S, I]
	stateType       *schema.Type[S]
	inputType       *schema.Type[I]
	base, predicted *S
	frame           kernel.Frame[I]
	inputs          []I
	retained        bool // the state could keep a reference to the inputs
	decoded         I
	idle            []byte
}

// NewStepper clears the state of a simulation that Init has just made, and makes that the drawn state.
func NewStepper[S, I any](g kernel.Game[S, I], sim *kernel.Sim[S, I], l *layout.Layout) (*Stepper[S, I], States) {
	// The kernel has checked both types.
	stateType, _ := schema.For[S]()
	inputType, _ := schema.For[I]()
	l.Clear(plan.AddressOf(sim.State()))
	s := &Stepper[S, I]{
		game:      g,
		stateType: stateType,
		inputType: inputType,
		base:      sim.Clone().State(),
		predicted: sim.Clone().State(),
		inputs:    make([]I, sim.Match().Seats),
		retained:  schema.CanRetain[S, I](),
		idle:      inputType.Append(nil, new(I)),
	}
	return s, States{Base: plan.AddressOf(s.base), Predicted: plan.AddressOf(s.predicted), Drawn: plan.AddressOf(sim.State())}
}

// Rewind implements Simulation.
func (s *Stepper[S, I]) Rewind() { s.stateType.Copy(s.predicted, s.base) }

// Step implements Simulation.
func (s *Stepper[S, I]) Step(tick int64, present seats.Set, seat int, input []byte) (panicked any) {
	defer func() { panicked = recover() }()
	s.Journal.Clear()
	s.load(seat, input)
	s.frame.Tick, s.frame.Inputs = kernel.Tick(tick), s.inputs
	if !present.Has(seat) {
		present = present.With(seat)
	}
	*control.Of(&s.frame) = control.Control{Present: present, Journal: &s.Journal}
	s.game.Step(s.predicted, &s.frame)
	s.Journal.Confirm(tick + 1)
	return nil
}

func (s *Stepper[S, I]) load(seat int, input []byte) {
	if input == nil {
		input = s.idle
	}
	decode := s.inputType.DecodeInto
	if s.retained {
		s.inputs, decode = make([]I, len(s.inputs)), s.inputType.Decode
	}
	clear(s.inputs)
	if err := decode(input, &s.decoded); err != nil {
		panic(err)
	}
	s.inputs[seat] = s.decoded
	if s.game.Sanitize != nil {
		s.inputs[seat] = s.game.Sanitize(s.decoded)
	}
}
