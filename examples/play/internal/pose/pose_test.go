package pose

import (
	"math"
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/geom"
	"github.com/isotick/isotick/kernel"
)

func TestEveryMoveReachesItsHitBoxAndComesBack(t *testing.T) {
	sim, err := kernel.New(duel.Game, duel.Options{}.Match(1))
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range sim.State().Table.Moves {
		p := strike(standing, &m, m.Startup)
		box := geom.Span(geom.Of(m.Hit.Min), geom.Of(m.Hit.Max))
		if !slices.ContainsFunc(p[LeadHand:], box.Has) {
			t.Errorf("%s: no hand or foot of %v is in %v", m.Name, p, box)
		}
		for joint, at := range strike(standing, &m, m.Ticks()) {
			if at.Sub(standing[joint]).Len() > 1e-9 {
				t.Errorf("%s: joint %d ends at %v", m.Name, joint, at)
			}
		}
	}
}

func TestAKneeBendsForwardAndKeepsItsBones(t *testing.T) {
	hip, foot := geom.V(0, 60), geom.V(0, 0)
	if knee := Bend(hip, foot, 50, 1); math.Abs(knee.X-40) > 1e-9 || knee.Y != 30 {
		t.Errorf("the knee is at %v", knee)
	}
	if knee := Bend(hip, foot, 10, 1); knee != geom.V(0, 30) {
		t.Errorf("the knee of a stretched leg is at %v", knee)
	}
}
