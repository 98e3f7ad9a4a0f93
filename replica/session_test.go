package replica_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

func TestAMatchEndsWithEveryClientOnTheLastStateAndItsReplayVerifies(t *testing.T) {
	m := newMatch(t, 3, oneWay(50*time.Millisecond, 0.1))
	var recorded bytes.Buffer
	m.config.Record = &recorded
	m.script = func(w *world, f *kernel.Frame[input]) {
		w.Rows[0].Score += int32(f.Inputs[0].Lag)
		if f.Tick == 300 {
			kernel.Emit(f, rumour{Audience: 7})
			f.End()
		}
	}
	m.start()
	for _, c := range m.clients {
		c.play = wander
	}
	first := m.clients[0]
	m.until("one hears of the end", first.Ended)
	if first.Done() || first.Confirmed() != 301 {
		t.Errorf("it hears of the end with %d ticks confirmed, and is done: %t; the drawing should still be behind", first.Confirmed(), first.Done())
	}
	m.until("all are done", func() bool {
		return m.server.Done() && m.clients[0].Done() && m.clients[1].Done() && m.clients[2].Done()
	})
	for _, c := range m.clients {
		if w := c.State(); w.Clock != 301 || len(c.rumours) != 1 || w.Rows[0].Score != m.server.State().Rows[0].Score || w.Rows[0].Score == 0 {
			t.Errorf("peer %d ends on tick %d with %v and the events %v", c.id, w.Clock, w.Rows, c.rumours)
		}
	}
	testkit.OK(t, m.server.Close())
	replay := testkit.Must(replays.Open(bytes.NewReader(recorded.Bytes()), int64(recorded.Len())))
	testkit.OK(t, replays.Verify(m.game, replay))
}

func TestAStandbyTakesOver(t *testing.T) {
	for name, fail := range map[string]func(m *match){
		"from a server that closes":  func(m *match) { testkit.OK(m.t, m.server.Close()) },
		"from a server that crashes": func(*match) {},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMatch(t, 3, oneWay(40*time.Millisecond, 0.03))
			m.options.Standbys, m.config.Timeout = []peer.ID{standbyID}, time.Second
			m.script = func(w *world, f *kernel.Frame[input]) {
				if f.Tick == 0 {
					w.Things.Add(thing{Owner: 1, Code: 5, Pos: at(1, 1)})
				}
			}
			m.start()
			c, given := m.clients[0], 0
			c.play = func(t kernel.Tick) input {
				in := wander(t)
				in.Fire = t%10 == 0
				if in.Fire {
					given++
				}
				return in
			}
			m.run(2 * time.Second)
			fail(m)
			m.server = nil
			m.run(8 * time.Second)
			c.play = nil
			m.run(3 * time.Second)
			w := m.standby.State()
			played := fullAmmo - int(w.Players.Get(w.Bodies[0]).Ammo)
			if played+c.handedBack != given || c.body().Pos != w.Players.Get(w.Bodies[0]).Pos || w.Key == 0 {
				t.Errorf("of %d shots %d are played and %d handed back, and it is at %v", given, played, c.handedBack, c.body().Pos)
			}
			for _, c := range m.clients {
				m.wantThings(m.standby, c)
				wantKinds(t, c.things, replica.Entered)
				if c.Server() != standbyID || c.told(session.ServerChanged) != 1 || c.told(session.PeerDropped) != 0 {
					t.Errorf("peer %d follows %d, after %v", c.id, c.Server(), c.notices)
				}
			}
		})
	}
}

// failure runs a session of its own until that fails.
func (m *match) failure(update func(time.Time) error) (err error) {
	m.t.Helper()
	m.until("it fails", func() bool {
		err = update(m.net.Now())
		return err != nil
	})
	return err
}

func TestOnlyAStandbyGetsTheWholeMatch(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.options.Standbys = []peer.ID{standbyID}
	m.start()
	stranger := testkit.Must(replica.Standby(m.game, m.rules, config{Transport: m.net.Endpoint(7)}, replica.Options{Server: serverID}))
	testkit.WantError(t, m.failure(stranger.Update), "standbys")
	if stranger.Started() || m.standby.State().Key != m.server.State().Key {
		t.Fatal("the stranger has the match, or the standby has not")
	}
	former := m.standby
	m.standby = nil
	testkit.OK(t, m.server.SetSuccessors())
	testkit.WantError(t, m.failure(former.Update), "standbys")
}

func TestASpectatorNeedsAdmitAndSeesWhatSeeShowsIt(t *testing.T) {
	m := newMatch(t, 1, usualLink).start()
	refused := testkit.Must(replica.Join(m.game, m.rules, config{Transport: m.net.Endpoint(7)}, replica.Options{Server: serverID}))
	if err := m.failure(refused.Update); !errors.Is(err, session.ErrRemoved) {
		t.Fatalf("with no Admit it gets %v", err)
	}

	m = newMatch(t, 1, usualLink)
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	m.start()
	id := m.add(thing{Owner: 0, Code: 4, Vel: fixed.Vec2{X: pace}})
	spectator := m.join(7, replica.Options{})
	m.clients[0].fireOnce()
	m.run(2 * time.Second)
	w := spectator.State()
	if got := spectator.thing(id); got.Code != 0 || got.Pos.X == 0 || w.Bodies[0] != 0 || spectator.Progress().Phase != session.Watching {
		t.Fatalf("it has %+v and the bodies %v", got, w.Bodies)
	}
}

func TestAClientThatIsDroppedReturnsToWhatHasChanged(t *testing.T) {
	m := newMatch(t, 2, usualLink)
	m.config.Timeout = time.Second
	m.start()
	c := m.clients[0]
	stays, goes := m.add(thing{Count: 1}), m.add(thing{Count: 2})
	m.run(time.Second)
	c.stuck = true
	m.run(2 * time.Second)
	m.do(func(w *world) {
		w.Things.Get(stays).Count = 3
		w.Things.Remove(goes)
	})
	c.stuck = false
	m.run(3 * time.Second)
	m.wantThings(m.server, c)
	wantKinds(t, c.things, replica.Entered, replica.Entered, replica.Left)
	if other := m.clients[1]; other.told(session.PeerDropped) != 1 || other.told(session.PeerJoined) != 1 {
		t.Fatalf("the other client is told %v", other.notices)
	}
}

func TestPausesSpeedAndMessagesReachAClient(t *testing.T) {
	m := newMatch(t, 2, usualLink).start()
	c := m.clients[0]
	c.play = wander
	m.add(thing{Vel: fixed.Vec2{X: pace}})
	m.run(time.Second)
	m.server.Pause()
	m.run(2 * time.Second)
	m.wantThings(m.server, c)
	w := m.server.State()
	if !c.Paused() || c.State().Clock != w.Clock || c.body().Pos != w.Players.Get(w.Bodies[0]).Pos {
		t.Fatalf("in the pause it is on tick %d and the server on %d", c.State().Clock, w.Clock)
	}
	testkit.OK(t, c.Send(2, []byte("back soon")))
	m.until("the message has come", func() bool { return len(m.clients[1].Messages()) == 1 })
	m.server.Unpause()
	testkit.OK(t, m.server.SetSpeed(2))
	m.run(3 * time.Second)
	behind := float64(m.server.Tick()) - c.ViewTick()
	if c.Paused() || c.Speed() != 2 || behind < 12 || behind > 28 || c.told(session.Unpaused) != 1 || c.told(session.SpeedChanged) != 1 {
		t.Fatalf("it is %v ticks behind, after %v", behind, c.notices)
	}
}

func TestBuildsWhoseEventsDifferAreToldSo(t *testing.T) {
	m := newMatch(t, 1, usualLink)
	m.serve()
	m.rules.Events = m.rules.Events[:1]
	other := testkit.Must(replica.Join(m.game, m.rules, config{Transport: m.net.Endpoint(1)}, replica.Options{Server: serverID}))
	testkit.WantError(t, m.failure(other.Update), "isotick tags", "Rules.Events")
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	for want, spoil := range map[string]func(m *match){
		"ServerOptions.Seed":         func(m *match) { m.options.Seed = 0 },
		"ServerOptions.MaxLag":       func(m *match) { m.options.MaxLag = -1 },
		"ServerOptions.CommandBytes": func(m *match) { m.options.CommandBytes = -1 },
		"ServerOptions.Standbys":     func(m *match) { m.options.Standbys = []peer.ID{serverID} },
		"is a standby":               func(m *match) { m.options.Standbys = []peer.ID{1} },
		"several seats":              func(m *match) { m.config.Owners = []peer.ID{1, 1} },
		"Rules.Rate":                 func(m *match) { m.rules.Rate = 61 },
		"Rules.Bytes":                func(m *match) { m.rules.Bytes = 100 },
		"listed twice":               func(m *match) { m.rules.Events = append(m.rules.Events, m.rules.Events[0]) },
		"zero rule":                  func(m *match) { m.rules.Events = make([]replica.EventRule[world], 1) },
		"float64":                    func(m *match) { m.rules.Events[0] = replica.Event[world, float64](nil) },
		"Game.Step is nil":           func(m *match) { m.game.Step = nil },
		"Init with seed 0": func(m *match) {
			m.game.Init = func(_ *world, settings kernel.Match) error {
				if settings.Seed == 0 {
					return errors.New("no seed")
				}
				return nil
			}
		},
	} {
		m := newMatch(t, 2, usualLink)
		spoil(m)
		_, err := replica.Serve(m.game, m.rules, m.config, m.options)
		testkit.WantError(t, err, want)
	}
	m := newMatch(t, 1, usualLink)
	for want, c := range map[string]config{
		"Config.Record":     {Record: new(bytes.Buffer)},
		"Config.WatchDelay": {WatchDelay: time.Second},
		"Config.Claim":      {Claim: []kernel.Seat{0, 1}},
		"Config.Transport":  {},
	} {
		_, err := replica.Join(m.game, m.rules, c, replica.Options{Server: serverID})
		testkit.WantError(t, err, want)
	}
}
