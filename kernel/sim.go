package kernel

import (
	"fmt"
	"math/bits"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/events"
)

// Sim is one running copy of a game. It is not safe for concurrent use, but a Sim and its clones are independent.
type Sim[S, I any] struct {
	handle
	rules *rules[S, I]
	state *[1]S // an array of one, so that copy can move it, which is faster than assigning a large state
	tick  Tick

	stage *stage[I]    // nil until the first Step, which most clones never take
	place schema.Place // of state
	trial *Sim[S, I]   // what snapshots are first loaded into, if making it takes a run of Init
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
	if err := r.checkSize(&state[0]); err != nil {
		return nil, err
	}
	s := r.sim(state)
	c := controlOf(&s.handle)
	c.Present, c.Journal = seats.First(m.Seats), new(events.Journal)
	return s, nil
}

func (r *rules[S, I]) sim(state *[1]S) *Sim[S, I] {
	s := &Sim[S, I]{rules: r, state: state, place: r.stateType.Place(&state[0])}
	controlOf(&s.handle).Storage = s.storage()
	return s
}

func (s *Sim[S, I]) storage() *storage[S, I] { return (*storage[S, I])(s) }

// Step runs one tick with inputs by seat. A missing input is the zero value, and one past the last seat is ignored.
// The game gets copies, so inputs is neither changed nor kept. Once the match has ended, Step does nothing.
func (s *Sim[S, I]) Step(inputs []I) {
	c := controlOf(&s.handle)
	if c.Journal != nil && !c.Journal.Manual {
		c.Journal.Clear()
	}
	if c.Ended {
		return
	}
	st := s.stage
	everySeatHasInput := st != nil && sameSeats(c.Present, st.everyone) && len(inputs) == len(st.inputs)
	if everySeatHasInput && s.rules.input.direct {
		staged := st.inputs[:len(inputs)]
		for i := range inputs { //nolint:staticcheck // For a few small inputs, a loop does less than the call that copy makes.
			staged[i] = inputs[i]
		}
	} else {
		st = s.prepare(inputs)
	}
	f := &st.frame
	f.Tick, f.Inputs = s.tick, st.inputs
	fc := controlOf(&f.handle)
	fc.Present = c.Present
	if !c.Fresh.Empty() || !fc.Fresh.Empty() {
		fc.Fresh, c.Fresh = c.Fresh, seats.Set{}
	}
	fc.Ended = false
	fc.Journal = c.Journal
	fc.OnMark = c.OnMark
	// Each tick begins and ends with closed pages, whether or not anything takes a snapshot.
	if s.rules.paged {
		s.place.Seal()
	}
	s.rules.game.Step(&s.state[0], f)
	if decide := s.rules.game.Decide; decide != nil {
		decide(&s.state[0], f)
	}
	if s.rules.paged {
		s.place.Seal()
	}
	c.Ended = fc.Ended
	s.tick++
	if c.Journal != nil && !c.Journal.Manual {
		c.Journal.Confirm(int64(s.tick))
	}
}

// SetPresent says whether a player holds seat, from the next tick on. It panics if the match has no such seat.
func (s *Sim[S, I]) SetPresent(seat Seat, present bool) {
	s.checkSeat("SetPresent", seat)
	c := controlOf(&s.handle)
	if present {
		c.Present = c.Present.With(int(seat))
	} else {
		c.Present = c.Present.Without(int(seat))
	}
}

// SetFresh says that a new owner holds seat from the next tick on, so that the seat is present and that tick's
// [Frame.Fresh] is true. Like an input, the mark is no part of a copy or a snapshot. It panics if the match has no such seat.
func (s *Sim[S, I]) SetFresh(seat Seat) {
	s.checkSeat("SetFresh", seat)
	c := controlOf(&s.handle)
	c.Present = c.Present.With(int(seat))
	c.Fresh = c.Fresh.With(int(seat))
}

func (s *Sim[S, I]) checkSeat(method string, seat Seat) {
	if seat < 0 || int(seat) >= s.rules.match.Seats {
		panic(fmt.Sprintf("kernel: %s of seat %d in a match with seats 0 to %d", method, seat, s.rules.match.Seats-1))
	}
}

// Present reports whether a player holds seat.
func (s *Sim[S, I]) Present(seat Seat) bool { return present(controlOf(&s.handle).Present, seat) }

// State returns the live state, not a copy. The pointer is the same for the life of the Sim.
func (s *Sim[S, I]) State() *S { return &s.state[0] }

// Tick returns the next tick to run.
func (s *Sim[S, I]) Tick() Tick { return s.tick }

// Ended reports whether a tick has called [Frame.End].
func (s *Sim[S, I]) Ended() bool { return controlOf(&s.handle).Ended }

// Match returns a copy of the match's settings.
func (s *Sim[S, I]) Match() Match { return s.rules.match.clone() }

// Hash returns a hash of the state, the tick, the presence and the end. It is the same on every platform.
func (s *Sim[S, I]) Hash() uint64 {
	state := s.rules.stateType.Hash(&s.state[0])
	c := controlOf(&s.handle)
	clock := uint64(s.tick) << 1
	if c.Ended {
		clock |= 1
	}
	// Each term is one to one, so a change in any single part always changes the result.
	return state ^ mix(clock+bits.RotateLeft64(digestOf(c.Present)*golden, 32))
}

// Clone returns an independent copy that shares only const data and unchanged pages. A clone discards the events that its steps emit.
func (s *Sim[S, I]) Clone() *Sim[S, I] {
	c := s.blank()
	c.CopyFrom(s)
	return c
}

// blank returns a simulation of the same match that is ready to be overwritten.
func (s *Sim[S, I]) blank() *Sim[S, I] {
	c := s.rules.sim(new([1]S))
	if s.rules.stateType.SelfSaving() {
		s.rules.reinit(c.State())
	}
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
	dst, src := controlOf(&s.handle), controlOf(&o.handle)
	dst.Present, dst.Ended = src.Present, src.Ended
	if s.rules.plain {
		copy(s.state[:], o.state[:])
		return
	}
	if s.rules.paged {
		o.place.Seal()
	}
	s.place.CopyFrom(&o.place)
}

func (s *Sim[S, I]) adopt(r *rules[S, I]) {
	if r.stateType.SelfSaving() && !r.match.equal(s.rules.match) {
		r.reinit(s.State())
	}
	s.rules, s.stage = r, nil
}
