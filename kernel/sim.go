package kernel

import (
	"fmt"
	"math/bits"

	"github.com/isotick/isotick/internal/events"
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/step"
)

// Sim is one running copy of a game. It is not safe for concurrent use, but a Sim and its clones are independent.
type Sim[S, I any] struct {
	handle
	rules *rules[S, I]
	state *[1]S        // an array, so that copy can move it: for all but the smallest, that beats an assignment
	place schema.Place // of state
	tick  Tick
	stage *stage[I] // nil until the first Step, which most clones never take
}

// New checks the game, its types and the match, and runs Init. Every seat starts present.
func New[S, I any](g Game[S, I], m Match) (*Sim[S, I], error) {
	base, err := compile(g)
	if err != nil {
		return nil, err
	}
	r, state, err := base.begin(m)
	if err != nil {
		return nil, err
	}
	if _, fixed := r.stateType.FixedSize(); !fixed {
		if _, err := r.encode(nil, &state[0]); err != nil {
			return nil, err
		}
	}
	s := r.sim(state)
	*control(&s.handle) = step.Control{Present: step.AllSeats(m.Seats), Journal: new(events.Journal)}
	return s, nil
}

func (r *rules[S, I]) sim(state *[1]S) *Sim[S, I] {
	return &Sim[S, I]{rules: r, state: state, place: r.stateType.Place(&state[0])}
}

// Step runs one tick with inputs by seat. A missing input is the zero value, and one past the last seat is ignored.
// The game gets copies, so inputs is neither changed nor kept. Once the match has ended, Step does nothing.
func (s *Sim[S, I]) Step(inputs []I) {
	c := control(&s.handle)
	if c.Journal != nil && !c.Journal.Manual {
		c.Journal.Clear()
	}
	if c.Ended {
		return
	}
	st := s.stage
	if st == nil || !s.rules.input.direct || c.Present != st.everyone || len(inputs) != len(st.inputs) {
		st = s.prepare(inputs)
	} else {
		out := st.inputs
		for i := range out { // for a few small inputs, a call of memmove costs more
			out[i] = inputs[i]
		}
	}
	f := &st.frame
	f.Tick, f.Inputs = s.tick, st.inputs
	fc := control(&f.handle)
	// Field by field: copying the struct would stall on the byte that the last step wrote to Ended.
	fc.Present, fc.Ended, fc.Journal, fc.OnMark = c.Present, false, c.Journal, c.OnMark
	s.rules.game.Step(&s.state[0], f)
	c.Ended = fc.Ended
	s.tick++
	if c.Journal != nil && !c.Journal.Manual {
		c.Journal.Confirm(int64(s.tick))
	}
}

// SetPresent says whether a player holds seat, from the next tick on. It panics if the match has no such seat.
func (s *Sim[S, I]) SetPresent(seat Seat, present bool) {
	if seat < 0 || int(seat) >= s.rules.match.Seats {
		panic(fmt.Sprintf("kernel: SetPresent of seat %d in a match with seats 0 to %d", seat, s.rules.match.Seats-1))
	}
	c := control(&s.handle)
	c.Present &^= 1 << seat
	if present {
		c.Present |= 1 << seat
	}
}

// Present reports whether a player holds seat.
func (s *Sim[S, I]) Present(seat Seat) bool { return present(control(&s.handle).Present, seat) }

// State returns the live state, not a copy. The pointer is the same for the life of the Sim.
func (s *Sim[S, I]) State() *S { return &s.state[0] }

// Tick returns the next tick to run.
func (s *Sim[S, I]) Tick() Tick { return s.tick }

// Ended reports whether a tick has called [Frame.End].
func (s *Sim[S, I]) Ended() bool { return control(&s.handle).Ended }

// Match returns a copy of the match's settings.
func (s *Sim[S, I]) Match() Match { return s.rules.match.clone() }

// Hash returns a hash of the state, the tick, the presence and the end. It is the same on every platform.
func (s *Sim[S, I]) Hash() uint64 {
	c := control(&s.handle)
	clock := uint64(s.tick) << 1
	if c.Ended {
		clock |= 1
	}
	// Each term is one to one, so a change in any single part always changes the result.
	return s.rules.stateType.Hash(&s.state[0]) ^ mix(clock+bits.RotateLeft64(c.Present*golden, 32))
}

// Clone returns an independent copy that shares only const data. A clone discards the events that its steps emit.
func (s *Sim[S, I]) Clone() *Sim[S, I] {
	c := s.rules.sim(new([1]S))
	if s.rules.stateType.SelfSaving() {
		s.rules.reinit(c.State())
	}
	c.CopyFrom(s)
	return c
}

// CopyFrom makes s equal to o in state, tick, presence, end and match. It reuses the memory of s, so between clones it
// allocates only where the state has grown. Scratch fields and events stay as they are.
func (s *Sim[S, I]) CopyFrom(o *Sim[S, I]) {
	if s == o {
		return
	}
	if s.rules != o.rules {
		s.adopt(o.rules)
	}
	s.tick = o.tick
	dst, src := control(&s.handle), control(&o.handle)
	dst.Present, dst.Ended = src.Present, src.Ended
	if s.rules.plain {
		copy(s.state[:], o.state[:])
	} else {
		s.place.CopyFrom(&o.place)
	}
}

func (s *Sim[S, I]) adopt(r *rules[S, I]) {
	if r.stateType.SelfSaving() && !r.match.equal(s.rules.match) {
		r.reinit(s.State())
	}
	s.rules, s.stage = r, nil
}
