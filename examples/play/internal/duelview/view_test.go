package duelview

import (
	"testing"
	"time"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/examples/play/internal/rehearsal"
	"github.com/isotick/isotick/examples/play/internal/sound"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/view"
)

func TestARollbackDoesNotMakeAFighterJump(t *testing.T) {
	paces := func(seat kernel.Seat, tick kernel.Tick) duel.Input {
		if seat == 0 {
			return 0
		}
		return [...]duel.Input{duel.Left, duel.Right}[tick/30%2]
	}
	var drawn, simulated rehearsal.Stride
	rehearsal.Rollbacks(t, duel.Game, duel.Options{}.Match(1), paces, func(m view.Match[duel.State]) func(time.Time) {
		v := New(m, nil, new(sound.Mixer))
		return func(now time.Time) {
			v.Observe(now)
			drawn.Add(v.positions[1])
			simulated.Add(geom.Of(m.State().Fighters[1].Pos))
		}
	})
	if drawn.Longest == 0 || drawn.Longest > simulated.Longest/3 {
		t.Errorf("the fighter is drawn moving up to %.1f in a frame, and is corrected by %.1f", drawn.Longest, simulated.Longest)
	}
}
