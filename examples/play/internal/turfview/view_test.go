package turfview

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/rehearsal"
	"github.com/isotick/isotick/examples/turf"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

func TestACorrectionDoesNotMakeAPlayerJump(t *testing.T) {
	paces := func(_ kernel.Seat, tick kernel.Tick) turf.Input { return turf.Input{X: [...]int8{-1, 1}[tick/8%2]} }
	var drawn, simulated rehearsal.Stride
	rehearsal.Rollbacks(t, turf.Game, turf.Options{}.Match(2, 1), paces, func(m view.Match[turf.State]) func(time.Time) {
		v := New(m, 0, nil)
		return func(now time.Time) {
			v.Observe(now)
			if other := m.State().Players[1]; other.Present {
				drawn.Add(v.place(1))
				simulated.Add(geom.Vec(center(other)))
			}
		}
	})
	if drawn.Longest == 0 || drawn.Longest > simulated.Longest/2 {
		t.Errorf("the player is drawn moving up to %.1f cells in a frame, and is corrected by %.1f", drawn.Longest, simulated.Longest)
	}
}
