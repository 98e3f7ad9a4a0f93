package replica_test

import (
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
)

func units(q fixed.Q32) float64 { return float64(q) / float64(fixed.One) }

func TestOthersMoveEvenlyAndAreWhereTheyWereOnTheViewTick(t *testing.T) {
	m := newMatch(t, 1, netsim.Link{Latency: 60 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05}).start()
	id := m.add(thing{Pos: at(-90, 0), Vel: fixed.Vec2{X: pace}})
	start := float64(m.server.Tick())
	m.run(2 * time.Second)
	c := m.clients[0]
	last := units(c.thing(id).Pos.X)
	m.afterFrame = func() {
		x := units(c.thing(id).Pos.X)
		if want := -90 + (c.ViewTick()-start)*units(pace); math.Abs(x-want) > 0.02 || math.Abs((x-last)/units(pace)-1) > 0.11 {
			t.Fatalf("it has moved from %v to %v, and should be at %v", last, x, want)
		}
		last = x
	}
	m.run(15 * time.Second)
}

func TestTheDelayGrowsWithJitterFromTwoSnapshotsToThree(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	m.run(5 * time.Second)
	calm := m.clients[0].Stats().Delay
	m.net.SetAll(netsim.Link{Latency: 100 * time.Millisecond, Jitter: 90 * time.Millisecond})
	m.run(10 * time.Second)
	if rough := m.clients[0].Stats().Delay; calm != 100*time.Millisecond || rough != 150*time.Millisecond {
		t.Fatalf("the delay is %v on a calm link, and %v on a rough one", calm, rough)
	}
}

func TestAMoverIsExtrapolatedForAQuarterOfASecondAndReturnsWithoutAJump(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{Vel: fixed.Vec2{X: pace}})
	m.run(time.Second)
	c := m.clients[0]
	m.outage(serverID, 1, time.Second)
	lastSent := m.server.State().Things.Get(id).Pos.X
	m.run(time.Second)
	if ticks := units(c.thing(id).Pos.X-lastSent) / units(pace); ticks < 12 || ticks > 15.1 {
		t.Fatalf("it is %.1f ticks past its last snapshot", ticks)
	}
	last := c.thing(id).Pos.X
	m.afterFrame = func() {
		x := c.thing(id).Pos.X
		if x < last || x-last > 11*pace {
			t.Fatalf("it jumps from %v to %v", last, x)
		}
		last = x
	}
	m.run(time.Second)
}

func TestAnEntityThatBeginsToMoveDoesNotCreepBeforehand(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{})
	m.run(5 * time.Second)
	m.do(func(w *world) { w.Things.Get(id).Vel.X = fixed.One })
	start, c := float64(m.server.Tick()), m.clients[0]
	m.afterFrame = func() {
		if x := c.thing(id).Pos.X; c.ViewTick() <= start-3 && x != 0 {
			t.Fatalf("it is at %v on tick %v, and starts on %v", x, c.ViewTick(), start)
		}
	}
	m.run(time.Second)
}

func TestARespawnDoesNotSlide(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	m.see = seeAll
	body := m.server.State().Bodies[0]
	m.clients[0].play = func(kernel.Tick) input { return input{Y: 1} }
	m.run(time.Second)
	m.afterFrame = func() {
		for _, c := range m.clients {
			if p := c.State().Players.Get(body); p.Pos.X != 900*fixed.One*fixed.Q32(p.Life) {
				t.Fatalf("peer %d draws life %d at %v", c.id, p.Life, p.Pos)
			}
		}
	}
	m.do(func(w *world) { w.Players.Get(body).Pos, w.Players.Get(body).Life = at(900, 0), 1 })
	m.run(time.Second)
	if life := m.clients[1].State().Players.Get(body).Life; life != 1 {
		t.Fatalf("the life is %d", life)
	}
}

func TestAnAngleTakesTheShortWayPastZeroAndPastAHalfTurn(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{})
	const turning = fixed.One / 10
	m.script = func(w *world, _ *kernel.Frame[input]) {
		th := w.Things.Get(id)
		th.Heading = (th.Heading + turning) % (2 * fixed.Pi)
	}
	m.run(time.Second)
	c := m.clients[0]
	last := c.thing(id).Heading
	m.afterFrame = func() {
		heading := c.thing(id).Heading
		if turned := math.Remainder(units(heading-last), 2*math.Pi); math.Abs(turned-units(turning)) > 0.03 {
			t.Fatalf("it turns from %v to %v", last, heading)
		}
		last = heading
	}
	m.run(5 * time.Second)
}
