package timeline

import "github.com/isotick/isotick/kernel"

// view is the states that a game draws when they are ahead of the live one.
type view[S, I any] struct {
	ahead [2]*kernel.Sim[S, I] // the newest, and the one before
	depth int
}

// RunAhead runs a copy of the live simulation so many ticks further, on guesses and with no events.
func (t *Timeline[S, I]) RunAhead(ticks int) {
	if t.depth = 0; ticks <= 0 || t.head.Ended {
		return
	}
	t.head.Running = true
	if t.ahead[0] == nil {
		t.ahead = [2]*kernel.Sim[S, I]{t.sim.Clone(), t.sim.Clone()}
	}
	for t.ahead[0].CopyFrom(t.sim); t.depth < ticks && !t.ahead[0].Ended(); t.depth++ {
		if t.depth > 0 {
			t.ahead[1].CopyFrom(t.ahead[0])
		}
		t.run(t.ahead[0])
	}
	t.head.Running = false
}

// State returns the state to draw.
func (t *Timeline[S, I]) State() *S {
	if t.depth > 0 {
		return t.ahead[0].State()
	}
	return t.sim.State()
}

// Previous returns the state one tick before State. A sparse timeline has it from the next tick after the first call.
func (t *Timeline[S, I]) Previous() *S {
	switch {
	case t.depth > 1:
		return t.ahead[1].State()
	case t.depth == 1:
		return t.sim.State()
	case t.final == nil:
		return t.Before(t.head.Tick - 1).State()
	case t.previous == nil:
		t.previous = t.sim.Clone()
	}
	return t.previous.State()
}
