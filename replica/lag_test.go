package replica_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
)

// gallery is a match in which seat 0 shoots at the centre of seat 1, as it has last drawn that. Seat 1 runs and dodges at 7.5 m/s.
type gallery struct {
	*match
	shots, hits int
	worst       fixed.Q32
	mostLag     kernel.Lag
}

// hitRadius is that of a body.
const hitRadius = fixed.One * 2 / 5

func newGallery(t testing.TB, l netsim.Link, maxLag time.Duration) *gallery {
	g := &gallery{match: newMatch(t, 2, l)}
	g.options.MaxLag, g.see = maxLag, seeAll
	g.start()
	g.run(2 * time.Second)
	shooter, runner := g.clients[0], g.server.State().Bodies[1]
	g.clients[1].play = func(t kernel.Tick) input {
		random := kernel.NewRand(uint64(t / 23))
		return [...]input{{X: 1}, {X: -1}, {Y: 1}, {Y: -1}}[random.IntN(4)]
	}
	shooter.play = func(t kernel.Tick) input {
		return input{Fire: t%2 == 0, Aim: shooter.State().Players.Get(runner).Pos}
	}
	g.script = func(w *world, f *kernel.Frame[input]) {
		w.Players.Get(w.Bodies[0]).Ammo, w.Fuse = fullAmmo, 1
		if in := f.Inputs[0]; in.Fire {
			g.judge(w.Players.Get(runner), f.Tick, in)
		}
	}
	return g
}

func (g *gallery) judge(target *player, now kernel.Tick, in input) {
	g.shots++
	g.mostLag = max(g.mostLag, in.Lag)
	a, b, part, ok := target.Past.At(now, in.Lag)
	miss := a.Lerp(b, part).Dist(in.Aim)
	g.worst = max(g.worst, miss)
	if ok && miss <= hitRadius {
		g.hits++
	}
}

func TestAShotAtARunnerThatIsDrawnBetweenTwoTicksHits(t *testing.T) {
	for _, latency := range []time.Duration{0, 33 * time.Millisecond, 125 * time.Millisecond} {
		g := newGallery(t, netsim.Link{Latency: latency, Jitter: latency / 10}, 0)
		g.run(20 * time.Second)
		// Interpolation cuts the corner of a turn between two snapshots, by up to a tick and a third of running.
		if g.shots < 500 || g.hits != g.shots || g.worst > 3*pace/2 {
			t.Errorf("at %v, %d of %d shots hit, and the worst is %v off", latency, g.hits, g.shots, g.worst)
		}
	}
}

func TestALateShotIsRewoundByItsLatenessToo(t *testing.T) {
	g := newGallery(t, usualLink, 0)
	g.lose(1, serverID, func() bool { return g.server.Tick()%40 < 5 })
	g.run(10 * time.Second)
	if replaced := g.server.Stats().Server.Replaced; g.hits != g.shots || g.worst > 3*pace/2 || replaced == 0 {
		t.Errorf("with %d late inputs, %d of %d shots hit, and the worst is %v off", replaced, g.hits, g.shots, g.worst)
	}
}

func TestMaxLagBoundsTheRewind(t *testing.T) {
	g := newGallery(t, usualLink, 100*time.Millisecond)
	g.run(2 * time.Second)
	if g.mostLag != 6*kernel.LagPerTick {
		t.Errorf("a lag of %d is played", g.mostLag)
	}
}

func TestAClientCannotRewindFurtherThanItsLinkExplains(t *testing.T) {
	g := newGallery(t, oneWay(0, 0), 0)
	// Its commands come up to 40 ticks late.
	g.lose(1, serverID, func() bool { return g.server.Tick()%60 < 40 })
	g.run(5 * time.Second)
	if g.mostLag < 12*kernel.LagPerTick || g.mostLag > 26*kernel.LagPerTick {
		t.Errorf("a lag of %d is played", g.mostLag)
	}
}
