package replica_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// listen starts a match of three seats in which the server plays the first. The host is the first of the match's clients.
func listen(t testing.TB, change ...func(m *match)) (m *match, host *client) {
	m = newMatch(t, 3, usualLink)
	host = &client{id: serverID, drawn: map[uint64]bool{}}
	m.config.Owners[0] = serverID
	m.config.Input = func(_ kernel.Seat, t kernel.Tick) (in input) {
		if host.body() == nil {
			m.t.Errorf("Input is asked for tick %d, and the host's state has no body yet", t)
		}
		if host.play != nil {
			in = host.play(t)
		}
		return in
	}
	for _, apply := range change {
		apply(m)
	}
	m.serve()
	host.Client = testkit.Must(replica.Local(m.server, 0))
	m.clients, m.updatedByClient = append(m.clients, host), m.server
	m.join(2, replica.Options{})
	m.join(3, replica.Options{})
	m.run(time.Second)
	return m, host
}

// describe returns all that a state holds, whatever room its tables have.
func describe(w *world) string {
	text := fmt.Sprintln(w.Rand, w.Fuse, w.Key, hex.EncodeToString(w.Board), w.Bodies, w.Rows, w.Quarry.Len())
	for i := range w.Ground.Len() {
		text += fmt.Sprint(w.Ground.At(i))
	}
	for id, p := range w.Players.All() {
		text += fmt.Sprintln(id, *p)
	}
	for id, t := range w.Things.All() {
		text += fmt.Sprintln(id, *t)
	}
	return text
}

func TestAHostSeesWhatAClientWithTheSameViewSees(t *testing.T) {
	m, host := listen(t)
	// Seats 0 and 1 are allies and stand together, so that they are granted the same.
	m.see = func(w *world, v *replica.View) {
		seeNear(w, v)
		if v.Seat() < 2 {
			v.Share(1 - v.Seat())
		}
	}
	var ours, theirs, far kernel.Entity
	for name, change := range []func(w *world){
		func(w *world) {
			cargo := []parcel{{Label: 1, Contents: 2}}
			ours = w.Things.Add(thing{Owner: 0, Pos: at(5, 5), Code: 7, Diary: "ours", Cargo: cargo})
			theirs = w.Things.Add(thing{Owner: 2, Pos: at(6, 6), Code: 8, Diary: "theirs"})
			far = w.Things.Add(thing{Owner: 0, Pos: at(500, 0), Code: 9})
			w.Board, w.Rows = []byte{1, 2}, []row{{1, 2}, {3, 4}, {5, 6}}
			w.Ground.Resize(600)
			w.Quarry.Resize(5)
			*w.Ground.Edit(599) = cell{Height: 3, Gold: 4, Wall: true}
		},
		func(w *world) {
			w.Things.Get(ours).Owner, w.Things.Get(theirs).Owner = 2, 1
			w.Things.Get(far).Pos = at(7, 7)
			*w.Ground.Edit(3) = cell{Height: 5, Gold: 6}
			w.Rows = w.Rows[:2]
		},
		func(w *world) {
			w.Things.Remove(ours)
			w.Things.Add(thing{Owner: 2, Code: 10})
			w.Things.Get(theirs).Pos = at(-500, 0)
			w.Ground.Resize(2)
			w.Board, w.Rows = nil, append(w.Rows, row{7, 8})
		},
	} {
		m.do(change)
		m.run(time.Second)
		if got, want := describe(host.State()), describe(m.clients[1].State()); got != want {
			t.Fatalf("after change %d the host has\n%s\nand its ally\n%s", name, got, want)
		}
	}
	wantKinds(t, host.things, replica.Entered, replica.Entered, replica.Entered, replica.Removed, replica.Left, replica.Entered)
	if last := host.things[4].Value; last.Pos != at(6, 6) || last.Code != 8 {
		t.Errorf("what has left was last seen as %+v", last)
	}
	m.see = seeNear
	m.run(2 * frame)
	if w := host.State(); w.Bodies[1] != 0 || w.Rows[1].Plan != 0 || w.Rows[0].Plan != 2 || host.Match().Seed != 0 {
		t.Errorf("with no ally the host has %s", describe(w))
	}
}

func TestAHostHearsOnlyWhatItsSeatHears(t *testing.T) {
	m, host := listen(t)
	near, far := m.add(thing{}), m.add(thing{Pos: at(500, 0)})
	host.fireOnce()
	m.order(func(w *world, f *kernel.Frame[input]) {
		w.Things.Remove(near)
		kernel.Emit(f, rumour{Number: 1, Audience: 0b001})
		kernel.Emit(f, rumour{Number: 2, Audience: 0b110})
		kernel.Emit(f, rumour{Number: 3, About: near})
		kernel.Emit(f, rumour{Number: 4, About: far})
	})
	m.run(time.Second)
	var heard []rumour
	for _, e := range host.rumours {
		heard = append(heard, e.Value)
	}
	if want := []rumour{{Number: 1}, {Number: 3, About: near}}; !slices.Equal(heard, want) || len(host.shots) != 1 {
		t.Errorf("it has heard %v and %d shots, want %v and one", heard, len(host.shots), want)
	}
}

func TestAHostsStateMovesSmoothlyAtAnyFrameRate(t *testing.T) {
	for _, tickRate := range []int{20, 144} {
		m, host := listen(t, func(m *match) { m.game.TickRate = tickRate })
		id := m.add(thing{Vel: fixed.Vec2{X: pace}})
		start := float64(m.server.Tick()) - float64(m.server.State().Things.Get(id).Pos.X/pace)
		m.run(4 * frame)
		for range 20 {
			m.step()
			moment := float64(m.server.Tick()) - 1 + m.server.Alpha()
			want := (moment - start) / 8
			if got := float64(host.thing(id).Pos.X) / float64(fixed.One); math.Abs(got-want) > 1e-6 || math.Abs(host.ViewTick()-moment) > 1e-6 {
				t.Fatalf("at %d ticks a second, it is drawn at %v on tick %v, want %v on %v", tickRate, got, host.ViewTick(), want, moment)
			}
		}
		m.do(func(w *world) { *w.Things.Get(id) = thing{Pos: at(-50, 0), Life: 1} })
		if got := host.thing(id).Pos; got != at(-50, 0) {
			t.Errorf("after a teleport it is drawn at %v", got)
		}
	}
}

func TestAHostStartsAndEndsAsAClientDoes(t *testing.T) {
	m, host := listen(t)
	id := m.add(thing{Vel: fixed.Vec2{X: pace}})
	m.run(4 * frame)
	m.order(func(_ *world, f *kernel.Frame[input]) { f.End() })
	m.until("the host is done", host.Done)
	if got, want := host.thing(id).Pos, m.server.State().Things.Get(id).Pos; got != want {
		t.Errorf("at the end it is drawn at %v, and is at %v", got, want)
	}
	for _, c := range m.clients {
		at := slices.IndexFunc(c.notices, func(n session.Notice) bool { return n.Kind == session.Started })
		if c.told(session.Started) != 1 || c.notices[at].Tick != 1 {
			t.Errorf("peer %d has the notices %v", c.id, c.notices)
		}
	}
}

func TestALocalClientChangesNothingOfTheMatch(t *testing.T) {
	play := func(hasLocal bool) (hash uint64, sent session.ServerStats) {
		m := newMatch(t, 1, usualLink).start()
		if hasLocal {
			local := &client{Client: testkit.Must(replica.Local(m.server, -1)), drawn: map[uint64]bool{}}
			m.clients, m.updatedByClient = slices.Insert(m.clients, 0, local), m.server
		}
		m.add(thing{Vel: fixed.Vec2{X: pace}, Code: 1, Cargo: []parcel{{1, 2}}})
		m.do(func(w *world) { w.Ground.Resize(9) })
		m.do(func(w *world) { w.Ground.Edit(3).Gold = 5 })
		m.run(time.Second)
		return m.server.Hash(), *m.server.Stats().Server
	}
	hash, sent := play(true)
	if wantHash, wantSent := play(false); hash != wantHash || !reflect.DeepEqual(sent, wantSent) {
		t.Errorf("it ends with %x and %+v, want %x and %+v", hash, sent, wantHash, wantSent)
	}
}

func TestAStandbysLocalClientIsASpectatorAcrossATakeover(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.options.Standbys = []peer.ID{standbyID}
	m.start()
	watcher := &client{id: standbyID, Client: testkit.Must(replica.Local(m.standby, -1)), drawn: map[uint64]bool{}}
	m.clients, m.updatedByClient = append(m.clients, watcher), m.standby
	id := m.add(thing{Code: 4, Vel: fixed.Vec2{X: pace}})
	m.add(thing{Pos: at(500, 0)})
	m.run(2 * time.Second) // The script has run on the server alone, so the standby is repaired.
	testkit.OK(t, m.server.Close())
	m.server = nil
	m.run(2 * time.Second)
	got, want := watcher.thing(id), m.standby.State().Things.Get(id)
	if watcher.Server() != standbyID || got.Code != 0 || want.Pos.X-got.Pos.X > pace || watcher.State().Bodies[0] != 0 {
		t.Errorf("it has %s, and the thing is %+v", describe(watcher.State()), want)
	}
	wantKinds(t, watcher.things, replica.Entered)
}

func TestLocalRefusesASessionThatIsNoReplicas(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	_, err := replica.Local(testkit.Must(hosted.Serve(m.game, m.config, hosted.ServerOptions{})), -1)
	testkit.WantError(t, err, "Local", "Serve or Standby")
}

func TestAHostWithBotsSeesThroughTheSeatThatItNames(t *testing.T) {
	m := newMatch(t, 3, usualLink)
	m.config.Owners = []peer.ID{serverID, serverID, 2}
	m.config.Input = func(kernel.Seat, kernel.Tick) input { return input{} }
	m.serve()
	_, err := replica.Local(m.server, 2)
	testkit.WantError(t, err, "seat 2", "[0 1]")
	host := &client{Client: testkit.Must(replica.Local(m.server, 1)), drawn: map[uint64]bool{}}
	_, err = replica.Local(m.server, 0)
	testkit.WantError(t, err, "twice")

	m.clients, m.updatedByClient = append(m.clients, host), m.server
	m.join(2, replica.Options{})
	m.run(time.Second)
	if bodies := host.State().Bodies; !slices.Equal(host.LocalSeats(), []kernel.Seat{1}) || bodies[0] != 0 || bodies[1] == 0 {
		t.Errorf("it has the seats %v, and knows the private IDs %v", host.LocalSeats(), bodies)
	}
}

func TestAHostGetsAPagedThatHasNoSecrets(t *testing.T) {
	type land struct{ Map kernel.Paged[uint8] }
	game := kernel.Game[land, int8]{Name: "land", Version: "1", TickRate: 60}
	game.Init = func(l *land, _ kernel.Match) error {
		l.Map.Resize(5000)
		return nil
	}
	game.Step = func(l *land, f *kernel.Frame[int8]) { *l.Map.Edit(4000) = uint8(f.Tick + 1) }
	c := session.Config[land, int8]{Match: kernel.Match{Seats: 1}, Input: func(kernel.Seat, kernel.Tick) int8 { return 0 }}
	server := testkit.Must(replica.Serve(game, replica.Rules[land]{}, c, replica.ServerOptions{Seed: 1}))
	host := testkit.Must(replica.Local(server, 0))
	for now := time.Unix(0, 0); host.Tick() < 9; now = now.Add(frame) {
		testkit.OK(t, host.Update(now))
	}
	got := host.State().Map.At(4000)
	*host.State().Map.Edit(4000) = 0
	if got != uint8(host.Tick()) || server.State().Map.At(4000) != got {
		t.Errorf("before tick %d the host has %d, and after its edit the server has %d", host.Tick(), got, server.State().Map.At(4000))
	}
}

// walkingHost returns a function that runs one frame of a host and its clients. The host walks past things that stand a metre apart.
func walkingHost(tb testing.TB, clients, things int, hasLocal bool) (frame func()) {
	m := newMatch(tb, 1+clients, usualLink)
	m.config.Owners = []peer.ID{serverID, 2, 3, 4}[:1+clients]
	m.config.Input = func(_ kernel.Seat, t kernel.Tick) input { return input{X: 8 - 16*int8(t/32%2), Fire: t%8 == 0} }
	m.orders = append(m.orders, func(w *world, _ *kernel.Frame[input]) {
		w.Ground.Resize(2000)
		for i := range things {
			w.Things.Add(thing{Pos: at(i, 0)})
		}
	})
	m.script = func(w *world, f *kernel.Frame[input]) { w.Ground.Edit(7).Height = uint32(f.Tick) }
	m.serve()
	var live session.Live[world] = m.server
	if hasLocal {
		live = testkit.Must(replica.Local(m.server, 0))
	}
	for _, id := range m.config.Owners[1:] {
		m.join(id, replica.Options{})
	}
	return func() {
		m.net.Advance(time.Second / 60)
		testkit.OK(tb, live.Update(m.net.Now()))
		for _, c := range m.clients {
			testkit.OK(tb, c.Update(m.net.Now()))
		}
	}
}

func TestALocalClientAllocatesNothingInSteadyPlay(t *testing.T) {
	step := walkingHost(t, 0, 100, true)
	run := func() {
		for range 128 {
			step()
		}
	}
	for range 20 {
		run()
	}
	testkit.NoAllocs(t, run)
}

func BenchmarkLocal(b *testing.B) {
	for _, things := range []int{100, 10_000} {
		for _, hasLocal := range []bool{false, true} {
			b.Run(fmt.Sprintf("things=%d/local=%v", things, hasLocal), func(b *testing.B) {
				step := walkingHost(b, 3, things, hasLocal)
				for range 200 {
					step()
				}
				for b.Loop() {
					step()
				}
			})
		}
	}
}

func TestAuditFindsAWriteToAClientsState(t *testing.T) {
	for victim := range 2 {
		m, _ := listen(t, func(m *match) { m.config.Audit = true })
		m.add(thing{Vel: fixed.Vec2{X: pace}, Diary: "a"})
		m.do(func(w *world) { w.Ground.Resize(9) })
		m.clients[1].fireOnce()
		m.run(time.Second)
		c := m.clients[victim]
		c.State().Rows[0].Score++
		err := c.Update(m.net.Now())
		testkit.WantError(t, err, "State() was written", "Rows[0].Score")
		if again := c.Update(m.net.Now()); !errors.Is(again, session.ErrWritten) {
			t.Errorf("peer %d goes on with %v", c.id, again)
		}
	}
}
