package brawlview

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/rehearsal"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

func TestACorrectionDoesNotMakeAFighterJump(t *testing.T) {
	paces := func(_ kernel.Seat, tick kernel.Tick) brawl.Input {
		return [...]brawl.Input{brawl.Left, brawl.Right}[tick/16%2]
	}
	var drawn, simulated rehearsal.Stride
	rehearsal.Rollbacks(t, brawl.Game, brawl.Options{}.Match(2, 1), paces, func(m view.Match[brawl.State]) func(time.Time) {
		v := New(m, nil, &sound.Mixer{})
		return func(now time.Time) {
			v.Observe(now)
			if other := m.State().Fighters[1]; other.OnStage {
				drawn.Add(geom.V(v.placeFighter(1).X, 0))
				simulated.Add(geom.V(other.Mover.Pos.X.Float64(), 0))
			}
		}
	})
	if drawn.Longest == 0 || drawn.Longest > simulated.Longest/2 {
		t.Errorf("the fighter is drawn moving up to %.2f m in a frame, and is corrected by %.2f", drawn.Longest, simulated.Longest)
	}
}
