package inputs

import (
	"github.com/isotick/isotick/internal/schema"
	"github.com/isotick/isotick/kernel"
)

// Commands tells a command from an input that may be repeated. An input is a command if one of its once values is not zero.
// What is left with those zero is its held part, such as a stick's direction.
type Commands[S, I any] struct {
	inputType *schema.Type[I]
	once      schema.Once[I]
	lags      schema.Lags[I]
	rule      func(state *S, seat kernel.Seat, last I, age int) I // Game.Predict

	decoded I
	held    I // a shallow copy, so that decoded keeps its memory
	encoded []byte
}

// NewCommands returns the Commands of a game.
func NewCommands[S, I any](g kernel.Game[S, I], inputType *schema.Type[I]) *Commands[S, I] {
	return &Commands[S, I]{inputType: inputType, once: inputType.Once(), lags: lagsOf(inputType), rule: g.Predict}
}

// Held returns the held part of a valid input. The result is valid until the next call.
func (c *Commands[S, I]) Held(input []byte) []byte {
	if !c.once.Any() {
		return input
	}
	c.decode(input)
	c.held = c.decoded
	return c.encodeHeld()
}

// Predicts reports whether the game has a rule for guessing inputs.
func (c *Commands[S, I]) Predicts() bool { return c.rule != nil }

// Predict returns the held part of the game's guess for a seat whose newest input is age ticks old. The result is valid until
// the next call.
func (c *Commands[S, I]) Predict(state *S, seat int, last []byte, age int) []byte {
	c.decode(last)
	c.held = c.rule(state, kernel.Seat(seat), c.decoded, age)
	return c.encodeHeld()
}

func (c *Commands[S, I]) decode(input []byte) {
	if err := c.inputType.DecodeInto(input, &c.decoded); err != nil {
		panic(undecodable(err))
	}
}

func (c *Commands[S, I]) encodeHeld() []byte {
	c.once.Clear(&c.held)
	c.encoded = c.inputType.Append(c.encoded[:0], &c.held)
	return c.encoded
}
