package duel

import (
	"slices"
	"testing"
)

func boxesOfKind(s *State, kind BoxKind) []Box {
	return slices.DeleteFunc(s.Boxes(0), func(b Box) bool { return b.Kind != kind })
}

func TestBoxesShowAMoveForItsActiveTicks(t *testing.T) {
	for name, c := range map[string]struct {
		button   Input
		distance int
		kind     BoxKind
		lands    bool
	}{
		"a jab that misses":   {Light, 300, BoxHit, false},
		"a jab that lands":    {Light, 80, BoxHit, true},
		"a throw that misses": {Throw, 300, BoxThrow, false},
		"a throw that lands":  {Throw, 70, BoxThrow, true},
	} {
		r := newRing(t, c.distance)
		r.hold(c.button, 0, 1)
		for r.Move(0) != nil {
			got := boxesOfKind(r.State, c.kind)
			var want []Box
			if m := r.Move(0); m.ActiveOn(r.Fighters[0].Frame) {
				want = []Box{{Kind: c.kind, Area: m.Hit.Translate(r.Fighters[0].Pos), Spent: c.lands}}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s, frame %d: got %v, want %v", name, r.Fighters[0].Frame, got, want)
			}
			r.hold(0, 0, 1)
		}
		if landed := r.damage(1) > 0; landed != c.lands {
			t.Errorf("%s did %d damage", name, r.damage(1))
		}
	}
}

func TestBoxesHoldAProjectileAndNoHurtBoxWhileInvulnerable(t *testing.T) {
	r := newRing(t, 400)
	for _, step := range fireball {
		r.hold(step.input, 0, step.ticks)
	}
	if got := boxesOfKind(r.State, BoxHit); len(got) != 1 || got[0].Area != r.ProjectileBox(0) {
		t.Errorf("a fireball has the hit boxes %v", got)
	}

	r = newRing(t, 400)
	for _, step := range uppercut[:3] {
		r.hold(step.input, 0, step.ticks)
	}
	if got := r.Boxes(0); !slices.Equal(got, []Box{{Kind: BoxPush, Area: r.BodyBox(0)}}) {
		t.Errorf("the start of an uppercut has the boxes %v", got)
	}
}
