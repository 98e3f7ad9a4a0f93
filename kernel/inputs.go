package kernel

import (
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
)

// inputRules says how inputs reach Step.
type inputRules[I any] struct {
	typ      *schema.Type[I]
	sanitize func(I) I
	plain    bool // assignment is a deep copy
	direct   bool // plain, not retained, and with no Sanitize
	retained bool // the state could keep a reference into Frame.Inputs, so each tick needs new memory
}

// stage is the memory in which a simulation hands inputs to the game.
type stage[I any] struct {
	frame    Frame[I]
	inputs   []I
	everyone seats.Set // the presence of a full match
	// copies holds the deep copies, when an input has references. The game sees only shallow copies of these, so their
	// memory serves again on the next tick however it reslices or replaces its inputs.
	copies []I
}

// prepare returns the stage, with the inputs as Step sees them.
func (s *Sim[S, I]) prepare(inputs []I) *stage[I] {
	r, count := &s.rules.input, s.rules.match.Seats
	switch {
	case s.stage == nil:
		s.stage = &stage[I]{inputs: make([]I, count), everyone: seats.First(count)}
		controlOf(&s.handle).Frame = controlOf(&s.stage.frame.handle)
		if !r.plain {
			s.stage.copies = make([]I, count)
		}
	case r.retained:
		s.stage.inputs = make([]I, count)
		clear(s.stage.copies)
	}
	st := s.stage
	out := st.inputs
	for i := range out {
		var zero I
		here := s.Present(Seat(i))
		switch {
		case !here || i >= len(inputs):
			out[i] = zero
		case r.plain:
			out[i] = inputs[i]
		default:
			r.typ.Copy(&st.copies[i], &inputs[i])
			out[i] = st.copies[i]
		}
		if here && r.sanitize != nil {
			out[i] = r.sanitize(out[i])
		}
	}
	return st
}
