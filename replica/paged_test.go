package replica_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// withGround makes Init lay out so many cells, which depend on the seed.
func (m *match) withGround(cells int) *match {
	init := m.game.Init
	m.game.Init = func(w *world, settings kernel.Match) error {
		err := init(w, settings)
		w.Ground.Resize(cells)
		w.landscape(0, cells)
		return err
	}
	return m
}

func (w *world) landscape(first, end int) {
	r := kernel.NewRand(w.Key * uint64(w.Clock+1))
	for i := first; i < end; i++ {
		noise := r.Uint64()
		*w.Ground.Edit(i) = cell{Height: uint32(noise), Gold: uint16(noise>>32) | 1}
	}
}

// compareGround returns the first way in which the ground that a client draws is not the public part of the server's.
func compareGround(got, w *world) error {
	if got.Ground.Len() != w.Ground.Len() || got.Quarry.Len() != 0 {
		return fmt.Errorf("it has %d cells and a quarry of %d, want %d and none", got.Ground.Len(), got.Quarry.Len(), w.Ground.Len())
	}
	for i := range w.Ground.Len() {
		want := w.Ground.At(i)
		want.Gold = 0
		if got.Ground.At(i) != want {
			return fmt.Errorf("it has cell %d as %+v, want %+v", i, got.Ground.At(i), want)
		}
	}
	return nil
}

// untilGroundIsDrawn runs until every client draws the ground of a server.
func (m *match) untilGroundIsDrawn(s *session.Session[world, input]) {
	m.t.Helper()
	m.until("all draw the ground", func() bool {
		return !slices.ContainsFunc(m.clients, func(c *client) bool { return compareGround(c.State(), s.State()) != nil })
	})
}

func dig(w *world, _ *kernel.Frame[input]) { w.Ground.Edit(w.Rand.IntN(w.Ground.Len())).Height++ }

func TestAClientStartsOnlyOnceItHasDownloadedThePaged(t *testing.T) {
	const cells = 60_000
	m := newMatch(t, 1, netsim.Link{Latency: 30 * time.Millisecond, Loss: 0.05, Bandwidth: 200_000}).withGround(cells)
	m.serve()
	c := m.join(1, replica.Options{})
	var steps []int
	m.until("it starts", func() bool {
		if p := c.Progress(); p.Size > 0 {
			if p.Phase != session.Loading || p.Size != 5*cells || m.server.Tick() > 0 {
				t.Fatalf("on tick %d its progress is %+v", m.server.Tick(), p)
			}
			steps = append(steps, p.Received)
		}
		return c.Started()
	})
	testkit.OK(t, compareGround(c.State(), m.server.State()))
	if !slices.IsSorted(steps) || len(slices.Compact(steps)) < 5 || c.Progress() != (session.Progress{Phase: session.Playing, Source: serverID}) {
		t.Errorf("its progress has been %v, and is %+v", steps, c.Progress())
	}
}

func TestLatecomersGetAPagedThatChangesWhileTheyDownloadIt(t *testing.T) {
	m := newMatch(t, 2, netsim.Link{Latency: 30 * time.Millisecond, Bandwidth: 100_000}).withGround(30_000)
	m.config.Owners[1] = peer.None
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.script = dig
	m.start()
	player, spectator := m.join(2, replica.Options{AnySeat: true}), m.join(3, replica.Options{})
	m.until("both start", func() bool {
		if player.Progress().Size > 0 && m.server.State().Bodies[1] != 0 {
			t.Fatal("the player is in the world while it downloads")
		}
		return player.Started() && spectator.Started()
	})
	m.script = nil
	m.untilGroundIsDrawn(m.server)
}

func TestASecretInAPagedSendsNothing(t *testing.T) {
	m := newMatch(t, 1, usualLink).withGround(5000)
	m.script = func(w *world, _ *kernel.Frame[input]) {
		w.Ground.Edit(w.Rand.IntN(5000)).Gold++
		w.Quarry.CopyFrom(&w.Ground)
	}
	m.start()
	groundBytes := func() int64 {
		fields := m.clients[0].Stats().Tables[0].Fields
		return fields[slices.IndexFunc(fields, func(f replica.FieldStats) bool { return f.Name == "Ground" })].Bytes
	}
	if groundBytes() != 0 {
		t.Errorf("the secrets have taken %d bytes", groundBytes())
	}
	m.do(func(w *world) { w.Ground.Edit(4000).Height++ })
	m.run(time.Second)
	testkit.OK(t, compareGround(m.clients[0].State(), m.server.State()))
	if size := groundBytes(); size == 0 || size > 12 {
		t.Errorf("one cell has taken %d bytes", size)
	}
}

func TestAPagedAndTheEntitiesShareTheCap(t *testing.T) {
	for _, bytes := range []int{(replica.DefaultRate + 1) * publish.LeastRound, replica.DefaultBytes, 60_000} {
		cells := bytes / 8
		m := newMatch(t, 1, oneWay(30*time.Millisecond, 0.05)).withGround(cells)
		m.rules.Bytes, m.see = bytes, seeAll
		m.start()
		m.do(func(w *world) {
			for range bytes / 40 {
				w.Things.Add(thing{})
			}
		})
		m.script = func(w *world, f *kernel.Frame[input]) {
			for i := int(f.Tick) % 8; i < cells; i += 8 {
				w.Ground.Edit(i).Height = uint32(f.Tick)
			}
			for _, t := range w.Things.All() {
				t.Count = int32(f.Tick)
			}
		}
		var sent []int // in each frame
		m.net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
			if from == serverID {
				sent[len(sent)-1] += len(data)
			}
			return netsim.Deliver
		})
		const span = 8 * time.Second
		began := m.server.Tick()
		for range span / frame {
			sent = append(sent, 0)
			m.step()
			if total := sum(sent[max(len(sent)-60, 0):]); total > bytes {
				t.Fatalf("a second holds %d bytes, and the cap is %d", total, bytes)
			}
		}
		// Everything must have been sent anew after the first second.
		drawn, oldest, now := m.clients[0].State(), began+60, m.server.Tick()
		for i := range cells {
			if tick := kernel.Tick(drawn.Ground.At(i).Height); tick < oldest || tick > now {
				t.Fatalf("under a cap of %d, cell %d starves", bytes, i)
			}
		}
		for id := range m.server.State().Things.All() {
			if got := drawn.Things.Get(id); got == nil || kernel.Tick(got.Count) < oldest {
				t.Fatalf("under a cap of %d, %v starves", bytes, id)
			}
		}
	}
}

func sum[N int | float64](values []N) (total N) {
	for _, value := range values {
		total += value
	}
	return total
}

func TestAPagedChangesInTheFrameThatDrawsItsTick(t *testing.T) {
	m := newMatch(t, 1, usualLink).withGround(100).start()
	m.script = func(w *world, _ *kernel.Frame[input]) { w.Ground.Edit(0).Height = uint32(w.Clock) }
	m.run(time.Second)
	m.afterFrame = func() {
		if w := m.clients[0].State(); kernel.Tick(w.Ground.At(0).Height) != w.Clock {
			t.Fatalf("the ground is of tick %d, and the rest of %d", w.Ground.At(0).Height, w.Clock)
		}
	}
	m.run(time.Second)
}

func TestPredictionReadsAPagedAndItsEditsDoNotLast(t *testing.T) {
	m := newMatch(t, 1, usualLink).withGround(5000)
	step := m.game.Step
	m.game.Step = func(w *world, f *kernel.Frame[input]) {
		if wall := w.Ground.At(9); wall.Wall {
			f.Inputs[0].X = 0
		}
		if predicts := w.Key == 0; predicts {
			w.Ground.Edit(4000).Height++
			w.Ground.Resize(4001)
		}
		step(w, f)
	}
	m.start()
	c := m.clients[0]
	m.do(func(w *world) { w.Ground.Edit(9).Wall = true })
	m.run(time.Second)
	c.play = func(kernel.Tick) input { return input{X: 1} }
	m.afterFrame = func() { testkit.OK(t, compareGround(c.State(), m.server.State())) }
	m.run(time.Second)
	if stats := c.Stats(); c.body().Pos != (fixed.Vec2{}) || stats.Corrections > 0 || stats.Panics > 0 {
		t.Errorf("it has walked to %v, with %v", c.body().Pos, stats)
	}
}

func TestClientsPlayOnWhileTheyDownloadAPagedFromAStandby(t *testing.T) {
	const cells = 30_000
	m := newMatch(t, 2, netsim.Link{Latency: 30 * time.Millisecond, Bandwidth: 100_000}).withGround(cells)
	m.options.Standbys, m.config.Timeout = []peer.ID{standbyID}, time.Second
	m.script = func(w *world, f *kernel.Frame[input]) {
		if f.Tick < 400 {
			dig(w, f)
		}
	}
	m.start()
	testkit.OK(t, m.server.Close())
	m.server = nil
	c := m.clients[0]
	m.until("it downloads", func() bool { return c.Progress().Size > 0 })
	before := c.Confirmed()
	m.until("it has the download", func() bool {
		if c.State().Ground.Len() != cells || c.State().Ground.At(cells-1) == (cell{}) {
			t.Fatal("it has lost the ground that it had")
		}
		return c.Progress().Size == 0
	})
	if c.Confirmed() < before+30 || c.told(session.PeerDropped) > 0 {
		t.Errorf("meanwhile it has gone from tick %d to %d, with %v", before, c.Confirmed(), c.notices)
	}
	m.until("the digging is over", func() bool { return m.standby.Tick() > 400 })
	m.untilGroundIsDrawn(m.standby)
}

func TestAClientThatWasDroppedReturnsToThePresentPaged(t *testing.T) {
	m := newMatch(t, 2, usualLink).withGround(20_000)
	m.config.Timeout = time.Second
	m.start()
	c := m.clients[0]
	c.stuck = true
	m.run(1500 * time.Millisecond)
	m.do(func(w *world) {
		w.Ground.Resize(15_000)
		w.landscape(0, 15_000)
	})
	before := m.server.Tick()
	c.stuck = false
	m.until("it is back", func() bool { return c.Confirmed() > before })
	testkit.OK(t, compareGround(c.State(), m.server.State()))
}

func TestTheEndingWaitsForAPagedOnlyAsLongAsItMay(t *testing.T) {
	for cells, arrives := range map[int]bool{2000: true, 50_000: false} {
		m := newMatch(t, 1, usualLink).withGround(cells)
		m.config.Timeout = 4 * time.Second
		m.start()
		m.order(func(w *world, f *kernel.Frame[input]) {
			w.landscape(0, cells)
			f.End()
		})
		m.until("both are done", func() bool { return m.clients[0].Done() && m.server.Done() })
		if err := compareGround(m.clients[0].State(), m.server.State()); (err == nil) != arrives {
			t.Errorf("of %d cells: %v", cells, err)
		}
	}
}
