// Package fixed is arithmetic that gives the same bits on every machine.
//
// A [Q32] has 32 integer bits and 32 fraction bits. Add, subtract and compare with Go's own operators, which wrap
// as Go's do. Multiply and divide with [Q32.Mul] and [Q32.Div]. A bare constant is a count of raw units, so write
// 3*fixed.One or fixed.FromInt(3), never 3.
//
// Each scalar result is the true value rounded to nearest, ties away from zero, then clamped to [Min, Max].
// Mathematics defines the bits, so a faster algorithm can never break a stored replay, and the rounding is
// symmetric, so a move plays the same facing left and facing right. A composite function is defined by the formula
// in its comment. Nothing panics, except the Must functions.
//
// A [Q16] is half the size, for compact state. Convert with [Q32.Q16] and [Q16.Q32]; Go's own conversion changes the value.
//
// [FromFloat64] and [Q32.Float64] are for tools and the view. Keep floats out of the simulation.
//
// In JSON and text a number is its decimal value: "speed": 3 loads as three.
package fixed
