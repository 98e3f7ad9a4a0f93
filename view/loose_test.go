package view_test

import (
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

func TestALooseHitThatACorrectionMovesSparksOnce(t *testing.T) {
	for _, mode := range predictingModes {
		t.Run(mode, func(t *testing.T) {
			a, p := startRace(t, mode, restless)
			first := p.Tick()
			sparkedAt := map[uint64]fixed.Vec2{}
			truth := map[kernel.Tick]fixed.Vec2{}
			var hits, moved, looseCancelled, strictCancelled int
			p.After = func() {
				for _, e := range kernel.Events[looseHit](p.Session) {
					sparkedAt[e.ID] = e.Value.At
				}
				for _, e := range kernel.ConfirmedEvents[strictHit](p.Session) {
					truth[e.Tick] = e.Value.At
				}
				for _, e := range kernel.ConfirmedEvents[looseHit](p.Session) {
					at, sparked := sparkedAt[e.ID]
					if e.Tick >= first && (!sparked || e.Value.At != truth[e.Tick]) {
						t.Errorf("%+v has sparked: %t, and truly is at %v", e, sparked, truth[e.Tick])
					}
					if sparked && at != e.Value.At {
						moved++
					}
					hits++
				}
				looseCancelled += len(kernel.CancelledEvents[looseHit](p.Session))
				strictCancelled += len(kernel.CancelledEvents[strictHit](p.Session))
			}
			a.Run(raceLength)
			t.Logf("of %d hits %d are moved; %d extra sparks without the tag and %d with it", hits, moved, strictCancelled, looseCancelled)
			if moved == 0 || strictCancelled < moved || looseCancelled > 0 || len(sparkedAt) > hits+1 {
				t.Errorf("%d hits spark %d times", hits, len(sparkedAt))
			}
		})
	}
}
