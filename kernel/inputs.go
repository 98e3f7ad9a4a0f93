package kernel

import (
	"github.com/isotick/isotick/internal/schema"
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
	frame  Frame[I]
	inputs []I
	// copies holds the deep copies, when an input has references. The game sees only shallow copies of these, so their
	// memory serves again on the next tick however it reslices or replaces its inputs.
	copies []I
}

// prepare returns the inputs as Step sees them.
func (st *stage[I]) prepare(r *inputRules[I], seats int, inputs []I, mask uint64) []I {
	switch {
	case len(st.inputs) != seats:
		st.inputs = make([]I, seats)
		if !r.plain {
			st.copies = make([]I, seats)
		}
	case r.retained:
		st.inputs = make([]I, seats)
		clear(st.copies)
	}
	out := st.inputs
	for i := range out {
		var zero I
		here := present(mask, Seat(i))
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
	return out
}
