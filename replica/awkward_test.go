package replica_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

func TestTheEventsOfTheFirstTickAreHeard(t *testing.T) {
	m := newMatch(t, 2, usualLink)
	m.script = func(_ *world, f *kernel.Frame[input]) {
		if f.Tick == 0 {
			kernel.Emit(f, rumour{Number: 7, Audience: 3})
		}
	}
	for _, c := range m.start().clients {
		if len(c.rumours) != 1 {
			t.Errorf("peer %d hears %v", c.id, c.rumours)
		}
	}
}

func TestAClientThatStallsWhileItReturnsGetsItsSeatBack(t *testing.T) {
	for frames := 0; frames < 20; frames += 2 {
		m := newMatch(t, 1, usualLink)
		m.config.Timeout = 2 * time.Second
		c := m.start().clients[0]
		stall := func(span time.Duration) {
			c.stuck = true
			m.run(span)
			c.stuck = false
		}
		stall(3 * time.Second)
		m.run(time.Duration(frames) * frame)
		stall(1500 * time.Millisecond)
		m.run(2 * time.Second)
		if behind := m.server.Tick() - c.Confirmed(); behind > 10 {
			t.Fatalf("after a stall %d frames into its return, it is %d ticks behind", frames, behind)
		}
	}
}

func TestAReturningClientIsLoadingUntilItHasTheStateAgain(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Timeout = time.Second
	c := m.start().clients[0]
	c.stuck = true
	m.run(2 * time.Second)
	c.stuck = false
	m.until("it has noticed", func() bool { return c.Progress().Phase != session.Playing })
	m.until("it plays again", func() bool { return c.Progress().Phase == session.Playing })
	if behind := m.server.Tick() - c.Confirmed(); behind > 10 {
		t.Fatalf("it says that it plays, and is %d ticks behind", behind)
	}
}

func TestInputsFlowBetweenSnapshotsThatAreFarApart(t *testing.T) {
	m := newMatch(t, 1, oneWay(10*time.Millisecond, 0))
	m.rules.Rate = 1
	c := m.start().clients[0]
	c.play = wander
	before := m.server.Stats().Peers[0].Replaced
	m.run(5 * time.Second)
	if late := m.server.Stats().Peers[0].Replaced - before; late > 0 || c.Stats().Corrections > 0 {
		t.Fatalf("%d inputs are late, and it is corrected %d times", late, c.Stats().Corrections)
	}
}

func TestAMatchThatIsPausedBeforeItsStartBeginsWhenItIsUnpaused(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Timeout = time.Second
	m.serve()
	m.server.Pause()
	c := m.join(1, replica.Options{})
	m.run(6 * time.Second)
	if m.server.Tick() != 0 || !c.Paused() || c.Started() {
		t.Fatalf("the server is on tick %d, and the client is %v", m.server.Tick(), c.Progress().Phase)
	}
	m.server.Unpause()
	m.run(time.Second)
	if c.Paused() || !c.Started() || c.body() == nil {
		t.Fatalf("the client is %v, after %v", c.Progress().Phase, c.notices)
	}
}

func TestClientsThatComeAfterTheEndAreDone(t *testing.T) {
	m := newMatch(t, 2, usualLink)
	m.config.Owners[1] = peer.None
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.start()
	m.order(func(w *world, f *kernel.Frame[input]) {
		w.Things.Add(thing{Vel: fixed.Vec2{X: pace}})
		w.Rows[1] = row{Score: 9, Plan: 4}
		f.End()
	})
	m.run(time.Second)
	spectator, stranger := m.join(7, replica.Options{}), m.join(8, replica.Options{AnySeat: true})
	m.until("both are done", func() bool { return spectator.Done() && stranger.Done() })
	for _, c := range []*client{spectator, stranger} {
		if got := c.State(); got.Clock != m.server.State().Clock || got.Rows[1] != (row{Score: 9}) {
			t.Errorf("peer %d ends on tick %d with %v", c.id, got.Clock, got.Rows)
		}
	}
	if spectator.State().Things.Len() != 1 {
		t.Error("the spectator has not been shown the last state")
	}
}

func TestAResumedMatchGoesOnWithItsOwnersAndKeepsItsSeed(t *testing.T) {
	saved := newMatch(t, 2, usualLink).start()
	id := saved.add(thing{Owner: 1, Code: 5})
	m := newMatch(t, 2, usualLink)
	m.config.Match, m.options.Seed = kernel.Match{}, 0
	m.config.Resume = testkit.Must(saved.server.Snapshot())
	c := m.start().clients[1]
	c.play = wander
	m.run(time.Second)
	if c.thing(id).Code != 5 || c.State().Bodies[1] != saved.server.State().Bodies[1] || c.Match().Seed != 0 || c.Stats().Corrections > 0 {
		t.Fatalf("it has %+v and the seed %d, and %v", c.thing(id), c.Match().Seed, c.Stats())
	}
	if !c.Resumed() {
		t.Error("it does not know that the match was resumed")
	}
}

func TestAListenHostPlaysSeveralSeatsBesideItsClients(t *testing.T) {
	for _, sparse := range []bool{false, true} {
		m := newMatch(t, 3, usualLink)
		m.options.Sparse = sparse
		m.config.Owners = []peer.ID{serverID, serverID, 3}
		m.config.Input = func(_ kernel.Seat, t kernel.Tick) input { return input{Fire: t == 70} }
		m.serve()
		c := m.join(3, replica.Options{})
		m.until("it has started", c.Started)
		c.fireOnce()
		m.run(4 * time.Second)
		if len(c.shots) != 3 || len(c.bullets) != 6 || c.State().Players.Len() != 3 || c.Stats().Withdrawn > 0 {
			t.Errorf("with Sparse %v it has the shots %v and the bullets %v", sparse, c.shots, c.bullets)
		}
	}
}

func TestAClientCannotBeMadeAStandby(t *testing.T) {
	m := newMatch(t, 2, usualLink)
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.start()
	m.until("the spectator has started", m.join(7, replica.Options{}).Started)
	testkit.OK(t, m.clients[1].Close())
	m.clients[1].stuck = true
	m.run(time.Second)
	for _, id := range []peer.ID{1, 2, 7} {
		testkit.WantError(t, m.server.SetSuccessors(standbyID, id), "sees everything", "replica.Standby")
	}
	testkit.OK(t, m.server.SetSuccessors(standbyID))
}

func TestAStandbyThatCallsJoinIsToldToCallStandby(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.options.Standbys = []peer.ID{standbyID}
	m.serve()
	mistaken := testkit.Must(replica.Join(m.game, m.rules, config{Transport: m.net.Endpoint(standbyID)}, replica.Options{Server: serverID}))
	testkit.WantError(t, m.failure(mistaken.Update), "replica.Standby")
}

func TestAClientWhoseSessionHasEndedReportsNoChangeAgain(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	c := m.clients[0]
	m.add(thing{})
	m.until("the thing has entered", func() bool { return len(c.things) > 0 })
	testkit.OK(t, c.Close())
	testkit.WantError(t, c.Update(m.net.Now()), "closed")
	wantKinds(t, replica.Changes(c.Client, &c.State().Things))
}

func TestOnceOnAFieldOfTheStateIsRefused(t *testing.T) {
	type door struct {
		Open bool `isotick:"once"`
	}
	type house struct{ Front door }
	_, err := replica.Exposure[door]()
	testkit.WantError(t, err, "door.Open is tagged once")
	_, err = replica.Serve(kernel.Game[house, int8]{}, replica.Rules[house]{}, session.Config[house, int8]{}, replica.ServerOptions{})
	testkit.WantError(t, err, "house.Front.Open is tagged once")
}

func TestTheEndOfAMatchHandsCommandsBackWithNoNotice(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Rules = session.Rules{NoPause: true}
	c := m.start().clients[0]
	c.play = func(kernel.Tick) input { return input{Fire: true} }
	m.run(time.Second)
	m.order(func(_ *world, f *kernel.Frame[input]) { f.End() })
	m.until("it is done", c.Done)
	if c.handedBack == 0 || c.told(session.OverBudget) > 0 || c.Resumed() {
		t.Errorf("it has %d commands back, and the notices %v", c.handedBack, c.notices)
	}
}
