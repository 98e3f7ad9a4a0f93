package replica_test

import (
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
)

func wander(t kernel.Tick) input { return input{X: int8(t/40%3) - 1, Y: int8(t/25%3) - 1} }

func TestALonePlayerSeesItsInputAtOnceAndIsNeverCorrected(t *testing.T) {
	for _, latency := range []time.Duration{0, 50 * time.Millisecond, 150 * time.Millisecond} {
		m := newMatch(t, 1, oneWay(latency, 0)).start()
		c := m.clients[0]
		c.play = func(kernel.Tick) input { return input{X: 1} }
		m.run(2 * frame)
		if c.body().Pos.X == 0 {
			t.Fatalf("at %v it has not moved after two frames", latency)
		}
		c.play = func(t kernel.Tick) input {
			in := wander(t)
			in.Fire = t%7 == 0
			return in
		}
		m.run(10 * time.Second)
		c.play = nil
		m.run(2 * time.Second)
		fired := fullAmmo - int(c.body().Ammo)
		if stats := c.Stats(); stats.Corrections != 0 || stats.Withdrawn != 0 || fired < 80 || len(c.shots) != fired || len(c.bullets) != 2*fired {
			t.Errorf("at %v, %d shots give %d events, %d changes and\n%v", latency, fired, len(c.shots), len(c.bullets), stats)
		}
	}
}

func TestAChangeByTheServerReachesAClientThatNeverMispredictsAndIsSmoothed(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	c := m.clients[0]
	var last fixed.Q32
	m.afterFrame = func() {
		if x := c.body().Pos.X; x < last || x-last > fixed.One/2 {
			t.Fatalf("it jumps from %v to %v", last, x)
		}
		last = c.body().Pos.X
	}
	m.do(func(w *world) { w.Players.Get(w.Bodies[0]).Pos.X += 2 * fixed.One })
	m.run(time.Second)
	if stats := c.Stats(); c.body().Pos != at(2, 0) || stats.Corrections != 1 || stats.LargestCorrection != 2 || stats.MeanCorrection != 2 {
		t.Fatalf("it is at %v with\n%v", c.body().Pos, stats)
	}
}

// watchBullet checks that the client draws at most one bullet, under one key, and that this never jumps.
func (m *match) watchBullet(c *client) (ids map[kernel.Entity]bool) {
	ids = map[kernel.Entity]bool{}
	var key uint64
	var last fixed.Vec2
	m.afterFrame = func() {
		bullets := &c.State().Bullets
		for id, b := range bullets.All() {
			ids[id] = true
			if key == 0 {
				key, last = replica.Key(c.Client, bullets, id), b.Pos
			}
			if bullets.Len() > 1 || replica.Key(c.Client, bullets, id) != key || b.Pos.Dist(last) > 2*bulletPace {
				m.t.Fatalf("of %d bullets, %v goes from %v to %v", bullets.Len(), id, last, b.Pos)
			}
			last = b.Pos
		}
	}
	return ids
}

func TestAPredictedBulletIsOneBulletWithNoJump(t *testing.T) {
	for name, meddle := range map[string]func(m *match){
		"as predicted": func(*match) {},
		"corrected before it is confirmed": func(m *match) {
			m.do(func(w *world) { w.Players.Get(w.Bodies[0]).Pos.Y += fixed.One })
		},
		"its command is late": func(m *match) { m.outage(1, serverID, 120*time.Millisecond) },
		"its slot has been used": func(m *match) {
			m.do(func(w *world) { w.Bullets.Add(bullet{Seat: nobody, Pos: at(900, 0), Fuse: 600}) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 1, oneWay(100*time.Millisecond, 0)).start()
			c := m.clients[0]
			ids := m.watchBullet(c)
			c.fireOnce()
			m.step()
			wantKinds(t, c.bullets, replica.Entered)
			provisional := c.bullets[0].ID
			meddle(m)
			m.run(time.Second / 2)
			if m.server.State().Bullets.Get(provisional) != nil || len(ids) < 2 {
				t.Fatalf("it has had the IDs %v, of which the server knows the first", ids)
			}
			m.run(2 * time.Second)
			wantKinds(t, c.bullets, replica.Entered, replica.Removed)
			if len(c.shots) != 1 || len(c.cancelled) != 0 {
				t.Fatalf("its events are %v, and cancelled %v", c.shots, c.cancelled)
			}
		})
	}
}

func TestAPredictedBulletThatDiesBeforeTheServersCopyComesStaysDead(t *testing.T) {
	m := newMatch(t, 1, oneWay(150*time.Millisecond, 0)).start()
	m.do(func(w *world) { w.Fuse = 8 })
	m.run(time.Second)
	c := m.clients[0]
	m.watchBullet(c)
	c.fireOnce()
	m.run(2 * time.Second)
	wantKinds(t, c.bullets, replica.Entered, replica.Removed)
}

func TestABulletWhoseCopyComesBeforeItIsPredictedIsOneBullet(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	m.do(func(w *world) { w.Players.Get(w.Bodies[0]).Ammo = 0 })
	m.run(time.Second)
	c := m.clients[0]
	m.watchBullet(c)
	c.fireOnce()
	m.step()
	m.do(func(w *world) { w.Players.Get(w.Bodies[0]).Ammo = 1 })
	wantKinds(t, c.bullets)
	m.run(2 * time.Second)
	wantKinds(t, c.bullets, replica.Entered, replica.Removed)
	if len(c.shots) != 1 {
		t.Fatalf("its events are %v", c.shots)
	}
}

func TestABulletThatTheServerNeverMakesIsWithdrawnAndItsEventCancelled(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	c := m.clients[0]
	c.fireOnce()
	m.do(func(w *world) { w.Players.Get(w.Bodies[0]).Ammo = 0 })
	m.run(time.Second)
	wantKinds(t, c.bullets, replica.Entered, replica.Withdrawn)
	if len(c.shots) != 1 || len(c.cancelled) != 1 || c.cancelled[0].ID != c.shots[0].ID || len(m.clients[1].shots) != 0 || c.Stats().Withdrawn != 1 {
		t.Fatalf("its events are %v, and cancelled %v", c.shots, c.cancelled)
	}
}

func TestAGameCanMoveAnEntityBetweenPredictedAndInterpolated(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	var id kernel.Entity
	m.do(func(w *world) { id = w.Bullets.Add(bullet{Seat: nobody, Fuse: 6000}) })
	start, c := float64(m.server.Tick()), m.clients[0]
	var last fixed.Q32
	m.afterFrame = func() {
		if b := c.State().Bullets.Get(id); b != nil {
			if (b.Pos.X - last).Abs() > 6*bulletPace {
				t.Fatalf("it jumps from %v to %v", last, b.Pos.X)
			}
			last = b.Pos.X
		}
	}
	want := func(predicted bool, see func(w *world, v *replica.View)) {
		t.Helper()
		m.see = see
		m.run(1500 * time.Millisecond)
		moment := c.ViewTick()
		if predicted {
			moment = float64(c.Tick())
		}
		if drawn := start + units(last)/units(bulletPace); math.Abs(drawn-moment) > 1.01 {
			t.Fatalf("it is drawn as on tick %v, want %v", drawn, moment)
		}
	}
	show := func(w *world, v *replica.View) { replica.Show(v, &w.Bullets, id, replica.Normal) }
	want(false, show)
	want(true, func(w *world, v *replica.View) { replica.Predict(v, &w.Bullets, id) })
	want(false, show)
	m.do(func(w *world) { w.Bullets.Get(id).Seat = 0 })
	want(true, show)
	want(false, func(w *world, v *replica.View) { replica.Interpolate(v, &w.Bullets, id) })
	wantKinds(t, c.bullets, replica.Entered)
}

func TestAPanicInPredictionIsCountedAndFallsBackToTheCore(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	c := m.clients[0]
	c.play = func(kernel.Tick) input { return input{X: 1} }
	m.do(func(w *world) { w.Trap = true })
	m.run(time.Second)
	if stats := c.Stats(); stats.Panics == 0 || stats.LastPanic != "the key is missing" || stats.Predicted != 0 || c.body().Pos.X < 40*pace {
		t.Fatalf("it is at %v with\n%v", c.body().Pos, stats)
	}
	m.do(func(w *world) { w.Trap = false })
	m.run(time.Second)
	if c.Stats().Predicted == 0 {
		t.Fatal("it has not begun to predict again")
	}
}

func TestEventsShowOnceToTheirAudienceWhenTheViewReachesThem(t *testing.T) {
	m := newMatch(t, 3, netsim.Link{Latency: 50 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2, Duplicate: 0.2}).start()
	var told [3][]int32
	number := int32(0)
	m.script = func(_ *world, f *kernel.Frame[input]) {
		count := 1
		if f.Tick%200 == 0 {
			count = 1000
		}
		for range count {
			number++
			kernel.Emit(f, rumour{Number: number, Audience: uint8(number % 4)})
			for seat := range told {
				if number%4>>seat&1 != 0 {
					told[seat] = append(told[seat], number)
				}
			}
		}
	}
	m.afterFrame = func() {
		for _, c := range m.clients {
			for _, e := range kernel.Events[rumour](c) {
				if float64(e.Tick) >= c.ViewTick() || e.Value.Audience != 0 {
					t.Fatalf("peer %d shows %+v on tick %v", c.id, e, c.ViewTick())
				}
			}
		}
	}
	m.run(10 * time.Second)
	m.script = nil
	m.run(5 * time.Second)
	for seat, c := range m.clients {
		if len(c.rumours) != len(told[seat]) {
			t.Fatalf("seat %d has heard %d of %d", seat, len(c.rumours), len(told[seat]))
		}
		for i, e := range c.rumours {
			if e.Value.Number != told[seat][i] {
				t.Fatalf("seat %d has heard %d in place of %d", seat, e.Value.Number, told[seat][i])
			}
		}
	}
}

func TestTheEventOfARemovalReachesThoseWhoSawTheEntity(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{})
	m.run(time.Second)
	m.order(func(w *world, f *kernel.Frame[input]) {
		w.Things.Remove(id)
		kernel.Emit(f, rumour{About: id})
		kernel.Emit(f, rumour{About: w.Things.Add(thing{Pos: at(900, 0)})})
	})
	m.run(time.Second)
	if heard := m.clients[0].rumours; len(heard) != 1 || heard[0].Value.About != id {
		t.Fatalf("it has heard %v", heard)
	}
}

func TestEveryShotIsPlayedOnceOrHandedBack(t *testing.T) {
	m := newMatch(t, 1, oneWay(50*time.Millisecond, 0.2)).start()
	c, given := m.clients[0], 0
	c.play = func(t kernel.Tick) input {
		if t%5 == 0 {
			given++
		}
		return input{Fire: t%5 == 0}
	}
	m.run(2 * time.Second)
	m.outage(1, serverID, 3500*time.Millisecond)
	m.run(6 * time.Second)
	c.play = nil
	m.run(4 * time.Second)
	if played := fullAmmo - int(c.body().Ammo); played+c.handedBack != given || c.handedBack == 0 || len(c.shots)-len(c.cancelled) != played {
		t.Fatalf("of %d shots, %d are played and %d handed back; %d are shown and %d cancelled", given, played, c.handedBack, len(c.shots), len(c.cancelled))
	}
}
