// Package inputs converts between a game's input type and the records of a roster. [Local] encodes what the local
// player gives, [Loader] decodes the inputs of a tick for a step, and [Frames] decodes them for the game to keep.
package inputs

import (
	"fmt"

	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/sim/roster"
	"github.com/isotick/isotick/internal/sim/ticklog"
	"github.com/isotick/isotick/kernel"
)

// Limits bound the inputs of a match.
type Limits struct {
	Seats    int
	MaxInput int // bytes in one encoded input
	Budget   int // bytes a second for each seat, or 0 for no limit
	Guesses  int // the most ticks in a row that one seat is predicted for
	// Ordered says that one peer orders all the inputs, so that they come from a ticklog.Log and not from the roster.
	Ordered bool
}

// Loader steps simulations on the inputs that its source holds or predicts.
type Loader[S, I any] struct {
	source    Source
	roster    *roster.Roster
	log       *ticklog.Log // nil unless it is the source
	loaded    *roster.Loaded
	inputType *schema.Type[I]
	rule      func(state *S, seat kernel.Seat, last I, age int) I // Game.Predict

	sim     *kernel.Sim[S, I] // that was last prepared
	control *control.Control  // of sim
	tick    int64             // for which it was prepared
	inputs  []I               // of that tick, by seat
	guess   I                 // the last result of rule; it may share memory with the game, so it is never decoded into
	encoded []byte
}

// NewLoader returns a loader with an empty source that begins at a tick.
func NewLoader[S, I any](g kernel.Game[S, I], inputType *schema.Type[I], limits Limits, start int64) *Loader[S, I] {
	l := &Loader[S, I]{inputType: inputType, rule: g.Predict, inputs: make([]I, limits.Seats)}
	c := roster.Config{Seats: limits.Seats, Guesses: limits.Guesses, Decode: l.decode, Format: NewFormat(inputType, limits, g.TickRate)}
	if g.Predict != nil {
		c.Predict = l.predict
	}
	l.roster = roster.New(c)
	l.loaded = l.roster.Loaded()
	l.source = l.roster
	if limits.Ordered {
		l.log = ticklog.New(limits.Seats, start, l.decode)
		l.source = l.log
	}
	return l
}

// Source returns where the inputs come from.
func (l *Loader[S, I]) Source() Source { return l.source }

// Log returns the source of a match whose inputs are ordered, and otherwise nil.
func (l *Loader[S, I]) Log() *ticklog.Log { return l.log }

// Begin notes that the game's rules are about to work on a tick, before its inputs are prepared.
func (l *Loader[S, I]) Begin(tick int64) { l.tick = tick }

// Roster returns the source of a match whose inputs are not ordered. Otherwise it has no streams.
func (l *Loader[S, I]) Roster() *roster.Roster { return l.roster }

// Prepare sets a simulation's presence for its next tick, and returns the inputs of that tick. They are read only, and
// valid until the next call.
func (l *Loader[S, I]) Prepare(sim *kernel.Sim[S, I]) []I {
	l.tick = int64(sim.Tick())
	if sim != l.sim {
		l.sim, l.control = sim, control.Of(sim)
	}
	l.control.Present = l.source.Load(l.tick)
	l.control.Fresh = l.source.Fresh(l.tick)
	return l.inputs
}

// Repeat does what Prepare does, if the tick has the inputs that were last prepared, as most ticks have. Otherwise it
// returns nil. It is small enough to inline.
func (l *Loader[S, I]) Repeat(sim *kernel.Sim[S, I], tick int64) []I {
	if sim != l.sim || tick < l.loaded.Ticks.From || tick >= l.loaded.Ticks.End {
		return nil
	}
	l.tick = tick
	l.control.Present = l.loaded.Present
	return l.inputs
}

// Step runs a simulation's next tick.
func (l *Loader[S, I]) Step(sim *kernel.Sim[S, I]) { sim.Step(l.Prepare(sim)) }

// StepAside is Step for a simulation that is no part of play. It leaves LastTick alone, even if the game panics.
func (l *Loader[S, I]) StepAside(sim *kernel.Sim[S, I]) {
	last := l.tick
	defer func() { l.tick = last }()
	l.Step(sim)
}

// LastTick returns the tick that was last begun, which after a panic in the game is the tick that panicked.
func (l *Loader[S, I]) LastTick() int64 { return l.tick }

// Text returns the inputs of a tick for a person to read.
func (l *Loader[S, I]) Text(tick int64) string {
	_, encoded := l.source.Split(tick)
	values := make([]I, len(encoded))
	for seat, input := range encoded {
		_ = l.inputType.Decode(input, &values[seat]) // an absent seat has no encoding, and stays zero
	}
	return fmt.Sprintf("%+v", values)
}

func (l *Loader[S, I]) decode(seat int, input []byte) {
	if err := l.inputType.DecodeInto(input, &l.inputs[seat]); err != nil {
		panic(undecodable(err))
	}
}

func (l *Loader[S, I]) predict(seat, age int) []byte {
	l.guess = l.rule(l.sim.State(), kernel.Seat(seat), l.inputs[seat], age)
	l.encoded = l.inputType.Append(l.encoded[:0], &l.guess)
	return l.encoded
}

// undecodable is for inputs that were checked on arrival or encoded here, which only a faulty LoadState can refuse.
func undecodable(err error) error {
	return fmt.Errorf("an input does not load from its own encoding: %w", err)
}
