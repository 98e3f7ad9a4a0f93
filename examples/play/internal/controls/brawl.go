package controls

import (
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
)

var brawlButtons = map[duel.Input]brawl.Input{
	duel.Left: brawl.Left, duel.Right: brawl.Right, duel.Up: brawl.Jump, duel.Down: brawl.Drop,
	duel.Light: brawl.Jab, duel.Heavy: brawl.Smash, duel.Kick: brawl.Jump, duel.Throw: brawl.Uppercut,
}

// Brawl returns what a player of brawl holds. The keys are those of a duel.
func Brawl(held duel.Input) (in brawl.Input) {
	for key, button := range brawlButtons {
		if held&key != 0 {
			in |= button
		}
	}
	return in
}
