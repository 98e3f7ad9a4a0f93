package controls

import (
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/turf"
)

// Turf returns what a player of turf holds. The keys are those of a duel, and any strike splashes.
func Turf(held duel.Input) turf.Input {
	axis := func(less, more duel.Input) (value int8) {
		if held&less != 0 {
			value--
		}
		if held&more != 0 {
			value++
		}
		return value
	}
	return turf.Input{X: axis(duel.Left, duel.Right), Y: axis(duel.Up, duel.Down), Splash: held&(duel.Light|duel.Heavy|duel.Kick) != 0}
}
