package duel

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
)

// ring is a match in a test, with the sounds that it has made.
type ring struct {
	*State
	sim    *kernel.Sim[State, Input]
	sounds []SoundKind
}

func newSim(t testing.TB, o Options) *kernel.Sim[State, Input] {
	t.Helper()
	sim, err := kernel.New(Game, o.Match(0))
	if err != nil {
		t.Fatal(err)
	}
	return sim
}

// newRing starts a round with the fighters the given distance apart.
func newRing(t *testing.T, distance int) *ring {
	sim := newSim(t, Options{})
	r := &ring{State: sim.State(), sim: sim}
	r.hold(0, 0, ReadyTicks)
	r.Fighters[0].Pos.X, r.Fighters[1].Pos.X = 0, fixed.FromInt(distance)
	return r
}

func (r *ring) hold(a, b Input, ticks int) {
	for range ticks {
		r.sim.Step([]Input{a, b})
		for _, e := range kernel.Events[Sound](r.sim) {
			r.sounds = append(r.sounds, e.Value.Kind)
		}
	}
}

// run has seat 0 follow a plan while seat 1 holds one input, and then lets things settle.
func (r *ring) run(p plan, defense Input) {
	for _, s := range p {
		r.hold(s.input, defense, s.ticks)
	}
	r.hold(0, defense, 40)
}

func (r *ring) damage(seat kernel.Seat) int32 { return r.Table.Body.Health - r.Fighters[seat].Health }

func TestAttacksAndGuards(t *testing.T) {
	const standGuard, crouchGuard = Right, Right | Down
	for _, c := range []struct {
		name     string
		distance int
		attack   plan
		defense  Input
		damage   int32
		sound    SoundKind
	}{
		{"jab", 80, plan{{Light, 1}}, 0, 30, SoundHit},
		{"a held button attacks once", 80, plan{{Light, 60}}, 0, 30, SoundHit},
		{"jab out of range", 200, plan{{Light, 1}}, 0, 0, SoundSwing},
		{"jab blocked", 80, plan{{Light, 1}}, standGuard, 0, SoundBlock},
		{"both directions do not block", 80, plan{{Light, 1}}, Left | Right, 30, SoundHit},
		{"sweep beats a standing guard", 80, sweep, standGuard, 90, SoundFall},
		{"sweep blocked low", 80, sweep, crouchGuard, 0, SoundBlock},
		{"overhead beats a crouching guard", 80, overhead, crouchGuard, 80, SoundHeavyHit},
		{"overhead blocked high", 70, overhead, standGuard, 0, SoundBlock},
		{"jump-in beats a crouching guard", 240, jumpIn, crouchGuard, 70, SoundHit},
		{"throw beats a guard", 80, grab, crouchGuard, 120, SoundFall},
		{"throw misses a jump", 64, plan{{Throw, 1}}, Up, 0, SoundSwing},
		{"fireball", 350, fireball, 0, 70, SoundFireball},
		{"fireball chips", 350, fireball, crouchGuard, 14, SoundBlock},
		{"a slow motion is a jab", 350, plan{{Down, 3}, {Down | Right, 20}, {Right | Light, 1}}, 0, 0, SoundSwing},
		{"uppercut", 80, uppercut, 0, 130, SoundHeavyHit},
		{"a cancel combos, with less damage", 100, kickCombo, 0, 50 + 63, SoundFireball},
	} {
		r := newRing(t, c.distance)
		r.run(c.attack, c.defense)
		if r.damage(1) != c.damage || !slices.Contains(r.sounds, c.sound) {
			t.Errorf("%s: damage %d and sounds %v, want %d and %d", c.name, r.damage(1), r.sounds, c.damage, c.sound)
		}
	}
}

func TestHitStopFreezesTheAction(t *testing.T) {
	r := newRing(t, 80)
	r.hold(Light, 0, 5)
	pos, timer := r.Fighters[1].Pos, r.Timer
	r.hold(0, 0, int(r.Move(0).HitStop))
	if r.Fighters[1].Stance != Reeling || r.Fighters[1].Pos != pos || r.Timer != timer {
		t.Fatalf("the game moved during hit-stop: %+v", r.State)
	}
	r.hold(0, 0, 1)
	if r.Fighters[1].Pos.X <= pos.X {
		t.Error("the hit did not push after hit-stop")
	}
}

func TestFireballsCancelOut(t *testing.T) {
	r := newRing(t, 400)
	for _, s := range fireball {
		r.hold(s.input, s.input.mirrored(), s.ticks)
	}
	r.hold(0, 0, 60)
	if !slices.Contains(r.sounds, SoundClash) || r.damage(0)+r.damage(1) != 0 {
		t.Errorf("sounds %v, damage %d and %d", r.sounds, r.damage(0), r.damage(1))
	}
}

func TestCornerJabsDoNotGoOnForEver(t *testing.T) {
	r := newRing(t, 0)
	r.Fighters[0].Pos.X, r.Fighters[1].Pos.X = r.wall()-r.Table.Body.Width, r.wall()
	for range 100 {
		r.hold(Light, 0, 1)
		r.hold(0, 0, 1)
	}
	if d := r.damage(1); d == 0 || d > 120 {
		t.Errorf("mashing jab in the corner did %d damage", d)
	}
}

func TestKnockoutsWinTheMatch(t *testing.T) {
	r := newRing(t, 80)
	for round := range int32(2) {
		r.Fighters[0].Pos.X, r.Fighters[1].Pos.X = 0, 80*fixed.One
		r.Fighters[1].Health = 1
		r.hold(Light, 0, 100)
		a, b := r.Fighters[0], r.Fighters[1]
		scored := r.Winner == 0 && a.Rounds == round+1
		if !scored || a.Stance != Cheering || b.Stance != Floored {
			t.Fatalf("after a knockout: %+v", r.State)
		}
		r.hold(0, 0, RoundOverTicks+ReadyTicks)
	}
	over := r.sim.Ended() && r.Phase == MatchOver
	if !over || r.Winner != 0 || !slices.Contains(r.sounds, SoundKnockout) {
		t.Errorf("after two knockouts: %+v", r.State)
	}
}

func TestDoubleKnockoutIsADraw(t *testing.T) {
	r := newRing(t, 80)
	r.Fighters[0].Health, r.Fighters[1].Health = 1, 1
	r.hold(Light, Light, 5)
	events := kernel.Events[RoundEnded](r.sim)
	if len(events) != 1 || events[0].Value != (RoundEnded{1, Nobody, true}) {
		t.Errorf("events: %+v", events)
	}
}
