// Package hashchain chains the hashes of a match's ticks, so that one number stands for the whole match so far.
package hashchain

import "math/bits"

// Chains sums up a match so far. A difference on one tick stays in the chain for good. Inputs have a chain of their
// own, which tells a fault of the protocol from a fault of the game.
type Chains struct{ State, Inputs uint64 }

// Fold returns the 32 bits that packets carry.
func (c Chains) Fold() uint32 { return uint32(Link(c.State, c.Inputs) >> 32) }

// Link adds a value to a chain. It is one-to-one in each argument, so chains that differ cannot meet again on equal
// values.
func Link(chain, value uint64) uint64 {
	x := (bits.RotateLeft64(chain, 27) ^ value) * 0x9e3779b97f4a7c15
	return (x ^ x>>31) * 0xbf58476d1ce4e5b9
}

// Point is what is kept of the moment before a tick.
type Point struct {
	Hash   uint64 // of the state alone
	Chains Chains
}
