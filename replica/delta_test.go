package replica_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
)

// addCrowd adds things that wander within sight, until stop is called.
func (m *match) addCrowd(count int) (stop func()) {
	random := kernel.NewRand(2)
	m.do(func(w *world) {
		for range count {
			w.Things.Add(thing{Owner: nobody, Pos: at(random.Range(-50, 50), random.Range(-50, 50))})
		}
	})
	m.script = func(w *world, _ *kernel.Frame[input]) {
		for _, th := range w.Things.All() {
			if random.Chance(1, 20) {
				th.Vel = fixed.Vec2{X: random.FixedRange(-pace, pace), Y: random.FixedRange(-pace, pace)}
			}
		}
	}
	return func() {
		m.script = nil
		m.do(func(w *world) {
			for _, th := range w.Things.All() {
				th.Vel = fixed.Vec2{}
			}
		})
	}
}

// watchCap fails the test if any second brings a peer more than a cap, and returns the most so far.
func (m *match) watchCap(to peer.ID, limit int64) (most *int64) {
	most = new(int64)
	var totals []int64
	m.afterFrame = func() {
		totals = append(totals, m.net.Traffic(serverID, to).Bytes)
		*most = max(*most, totals[len(totals)-1]-totals[max(len(totals)-61, 0)])
		if *most > limit {
			m.t.Fatalf("a second has %d bytes, and the cap is %d", *most, limit)
		}
	}
	return most
}

func (m *match) bytesIn(span time.Duration, to peer.ID) int64 {
	before := m.net.Traffic(serverID, to).Bytes
	m.run(span)
	return m.net.Traffic(serverID, to).Bytes - before
}

func TestEntitiesAtRestCostNothing(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	stop := m.addCrowd(500)
	m.run(time.Second)
	stop()
	m.run(2 * time.Second)
	updates := func() int64 { return m.clients[0].Stats().Tables[5].Updates }
	before := updates()
	if sent := m.bytesIn(time.Second, 1); updates() != before || before < 500 || sent > 20*45 {
		t.Fatalf("after %d updates, a second of rest takes %d more and %d bytes", before, updates()-before, sent)
	}
	m.wantThings(m.server, m.clients[0])
}

func TestAnEntitySettlesOnItsLastValueThoughItsStopIsLost(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{Vel: fixed.Vec2{X: pace}})
	m.run(time.Second)
	m.outage(serverID, 1, 600*time.Millisecond)
	m.do(func(w *world) { w.Things.Get(id).Vel = fixed.Vec2{} })
	m.run(2 * time.Second)
	m.wantThings(m.server, m.clients[0])
}

func TestAValueThatChangesAndChangesBackBeforeItsAckConverges(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{Count: 1})
	m.run(time.Second)
	m.outage(1, serverID, 500*time.Millisecond)
	m.do(func(w *world) { w.Things.Get(id).Count = 2 })
	m.run(300 * time.Millisecond)
	m.do(func(w *world) { w.Things.Get(id).Count = 1 })
	m.run(time.Second)
	m.wantThings(m.server, m.clients[0])
}

func TestAClientConvergesThoughPacketsAreLostRepeatedAndOvertaken(t *testing.T) {
	rough := netsim.Link{Latency: 80 * time.Millisecond, Jitter: 70 * time.Millisecond, Loss: 0.25, Burst: 3, Duplicate: 0.1, Reorder: 0.2}
	for _, bytes := range []int{4000, 0, 200_000} {
		m := newMatch(t, 1, rough)
		m.rules.Bytes = bytes
		m.start()
		rejected := func() int64 { return m.clients[0].Stats().Rejected + m.server.Stats().Rejected }
		inHandshake := rejected()
		stop := m.addCrowd(800)
		m.run(5 * time.Second)
		stop()
		m.net.SetAll(usualLink)
		m.run(20 * time.Second)
		m.wantThings(m.server, m.clients[0])
		if rejected() > inHandshake {
			t.Errorf("%d packets are rejected under a cap of %d", rejected()-inHandshake, bytes)
		}
	}
}

func TestReplicationGoesOnAfterFifteenIdleMinutesAndALongOutage(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Timeout = time.Minute
	m.start()
	id := m.add(thing{Count: 1})
	m.run(15 * time.Minute)
	m.outage(1, serverID, 10*time.Second)
	m.do(func(w *world) { w.Things.Get(id).Vel.X = pace / 8 })
	m.run(8 * time.Second)
	m.do(func(w *world) { *w.Things.Get(id) = thing{Count: 2} })
	m.run(4 * time.Second)
	m.wantThings(m.server, m.clients[0])
	wantKinds(t, m.clients[0].things, replica.Entered)
}

func TestAPositionAMillionUnitsOutInThousandthsDoesNotWrap(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	id := m.add(thing{})
	for _, far := range []fixed.Q32{1_000_000*fixed.One + 12345678, -2_000_000_000 * fixed.One, 1<<63 - 1, -1 << 63} {
		m.do(func(w *world) { w.Things.Get(id).Far = far })
		m.run(4 * time.Second)
		if got := m.clients[0].thing(id).Far; (got-far).Abs() > fixed.One/2000 || got < 0 != (far < 0) {
			t.Errorf("%v has come as %v", far, got)
		}
	}
}

func TestUnderTheCapEntitiesAreSentAsOftenAsTheirWeightsSay(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.rules.Bytes = 8000
	m.start()
	stop := m.addCrowd(1000)
	m.see = func(w *world, v *replica.View) {
		for id := range w.Things.All() {
			weight := replica.Normal
			if id.Index() < 20 {
				weight = 250
			}
			replica.Show(v, &w.Things, id, weight)
		}
	}
	most := m.watchCap(1, 8000)
	m.run(8 * time.Second)
	c := m.clients[0]
	if stats := c.Stats().Tables[5]; stats.Entities != 1000 || stats.MaxAge > 3*time.Second || stats.MeanAge < 200*time.Millisecond || *most < 7000 {
		t.Fatalf("with at most %d bytes in a second, it has %v", *most, stats)
	}
	// Count marks the tick of each entity's news.
	wander := m.script
	m.script = func(w *world, f *kernel.Frame[input]) {
		wander(w, f)
		for _, th := range w.Things.All() {
			th.Count = int32(f.Tick)
		}
	}
	m.run(5 * time.Second)
	var heavy, light float64
	for id, th := range c.State().Things.All() {
		if age := c.ViewTick() - float64(th.Count); id.Index() < 20 {
			heavy += age / 20
		} else {
			light += age / 980
		}
	}
	if light < 6*heavy {
		t.Errorf("heavy entities are %.1f ticks old, and light ones %.1f", heavy, light)
	}
	stop()
	m.run(5 * time.Second)
	m.wantThings(m.server, c)
}

func TestACongestedLinkGetsLessAndThenMoreAgain(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	m.addCrowd(1500)
	m.run(2 * time.Second)
	m.net.SetLink(serverID, 1, netsim.Link{Latency: 50 * time.Millisecond, Bandwidth: 8000})
	m.run(10 * time.Second)
	c := m.clients[0]
	sent, slowest := int64(0), time.Duration(0)
	for range 20 {
		sent += m.bytesIn(time.Second/2, 1)
		slowest = max(slowest, c.Stats().Link.RoundTrip.Value)
	}
	if sent/10 > 8200 || sent/10 < 5500 || slowest > 350*time.Millisecond {
		t.Fatalf("a link of 8,000 bytes a second is sent %d, and its round trip reaches %v", sent/10, slowest)
	}
	m.net.SetAll(usualLink)
	m.run(10 * time.Second)
	if sent := m.bytesIn(time.Second, 1); sent < 19_000 {
		t.Fatalf("a link that has recovered is sent %d bytes a second", sent)
	}
}

func TestAcksThatQueueDoNotCountAsLoss(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.rules.Bytes = 400_000
	m.start()
	m.addCrowd(5000)
	m.run(time.Second)
	m.net.SetLink(1, serverID, oneWay(600*time.Millisecond, 0))
	m.run(4 * time.Second)
	allowance, things := m.server.Stats().Peers[0].Allowance, m.clients[0].Stats().Tables[5]
	if allowance.Value != 1 || things.Entities != 5000 || things.MeanAge > 50*time.Millisecond {
		t.Fatalf("it is allowed %v of the cap, and has %v", allowance, things)
	}
}

func TestALargeCoreGoesInPiecesUnderTheCapAndIsAppliedWhole(t *testing.T) {
	m := newMatch(t, 1, oneWay(50*time.Millisecond, 0.05))
	random := kernel.NewRand(3)
	fill := func(w *world, size int) {
		w.Board = make([]byte, size)
		for i := range w.Board {
			w.Board[i] = byte(random.Uint64())
		}
		w.Rows[0].Score = int32(size)
	}
	m.script = func(w *world, f *kernel.Frame[input]) {
		if f.Tick == 0 {
			fill(w, 200_000)
		}
	}
	m.start()
	c := m.clients[0]
	if !bytes.Equal(c.State().Board, m.server.State().Board) || m.server.Tick() > 180 || c.Stats().SplitCores != 0 {
		t.Fatalf("on tick %d it has %d bytes of the first core", m.server.Tick(), len(c.State().Board))
	}
	m.watchCap(1, replica.DefaultBytes)
	mover := m.add(thing{Vel: fixed.Vec2{X: pace}})
	m.do(func(w *world) { fill(w, 50_000) })
	m.run(2 * time.Second)
	if len(c.State().Board) != 200_000 || c.State().Rows[0].Score != 200_000 || c.thing(mover).Pos.X < 10*fixed.One {
		t.Fatalf("meanwhile it has %d bytes, the score %d and %+v", len(c.State().Board), c.State().Rows[0].Score, c.thing(mover))
	}
	m.run(3 * time.Second)
	if !bytes.Equal(c.State().Board, m.server.State().Board) || c.Stats().SplitCores != 1 || m.server.Stats().Server.SplitCores != 1 {
		t.Fatalf("it has %d bytes, after %d split cores", len(c.State().Board), c.Stats().SplitCores)
	}
	// One byte of it costs little.
	m.do(func(w *world) { w.Board[30_000]++ })
	if sent := m.bytesIn(time.Second, 1); sent > 1200 || !bytes.Equal(c.State().Board, m.server.State().Board) {
		t.Fatalf("a change of one byte takes %d", sent)
	}
}

func TestOnlyTheFirstCoreIsOutsideTheCap(t *testing.T) {
	m := newMatch(t, 1, oneWay(200*time.Millisecond, 0))
	m.script = func(w *world, f *kernel.Frame[input]) {
		// This is after the first core has been sent, and before it is acknowledged.
		if f.Tick == 6 {
			w.Board = make([]byte, 100_000)
		}
	}
	m.watchCap(1, replica.DefaultBytes)
	m.start()
	m.until("the board has come", func() bool { return len(m.clients[0].State().Board) > 0 })
}

func TestAnEntityThatIsLargerThanASnapshotArrivesAmongACrowd(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	m.addCrowd(1500)
	m.watchCap(1, replica.DefaultBytes)
	ids := map[kernel.Entity]int{}
	for _, size := range []int{500, 1000, 1050, 20_000} {
		ids[m.add(thing{Owner: nobody, Cargo: make([]parcel, size)})] = size
	}
	m.run(8 * time.Second)
	for id, size := range ids {
		if got := m.clients[0].thing(id); got == nil || len(got.Cargo) != size {
			t.Errorf("the thing with %d parcels has not come", size)
		}
	}
}

func TestClientsAreServedInTurnsAtTheRate(t *testing.T) {
	for _, rate := range []int{1, 7, 20, 60} {
		m := newMatch(t, 6, usualLink)
		m.rules.Rate = rate
		m.start()
		perTick := map[kernel.Tick]int{}
		m.see = func(w *world, _ *replica.View) { perTick[w.Clock]++ }
		m.run(4 * time.Second)
		total, busiest := 0, 0
		for _, count := range perTick {
			total, busiest = total+count, max(busiest, count)
		}
		achieved := m.clients[0].Stats().Rate.Value
		if total != 6*4*rate || busiest > (6*rate+59)/60 || achieved < float64(rate)-1 || achieved > float64(rate)+1 {
			t.Errorf("at a rate of %d there are %d snapshots, up to %d on one tick, and a client has %.1f a second", rate, total, busiest, achieved)
		}
	}
}

func TestAClientThatNeverAcknowledgesCostsBoundedMemory(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Timeout = -1
	m.start()
	m.addCrowd(500)
	// The client gets nothing either, so that only the server's memory can grow.
	m.net.Filter(func(peer.ID, peer.ID, peer.Lane, []byte) netsim.Verdict { return netsim.Drop })
	m.run(10 * time.Second)
	before := testkit.LiveHeap()
	m.run(time.Minute)
	if grown := testkit.LiveHeap() - before; grown > 64<<10 {
		t.Fatalf("a minute takes %d bytes more", grown)
	}
	m.step()
}
