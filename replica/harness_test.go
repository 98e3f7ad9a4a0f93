package replica_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

const (
	serverID   peer.ID = 2000
	standbyID  peer.ID = 2001
	frame              = time.Second / 60
	sight              = 100 * fixed.One
	secretSeed         = 0x5ec2e75eed5ec2e7
)

func oneWay(latency time.Duration, loss float64) netsim.Link {
	return netsim.Link{Latency: latency, Loss: loss}
}

// usualLink has a round trip of 100 ms.
var usualLink = oneWay(50*time.Millisecond, 0)

type config = session.Config[world, input]

// match is a server and its clients on a virtual network. Set its fields, and then call start.
type match struct {
	t       testing.TB
	net     *netsim.Network
	game    kernel.Game[world, input]
	rules   replica.Rules[world]
	config  config
	options replica.ServerOptions
	// see is Rules.See, and may change in play. script runs at the end of each tick.
	see    func(w *world, v *replica.View)
	script func(w *world, f *kernel.Frame[input])
	// afterFrame runs when every session has had its Update.
	afterFrame func()

	server, standby *session.Session[world, input]
	// updatedByClient is the one of those that has a local client, if any has.
	updatedByClient *session.Session[world, input]
	clients         []*client
	orders          []func(w *world, f *kernel.Frame[input])
}

// client is one client, with all that it has been told.
type client struct {
	*replica.Client[world, input]
	id    peer.ID
	play  func(t kernel.Tick) input
	stuck bool // it gets no Update

	things     []replica.Change[thing]
	bullets    []replica.Change[bullet]
	players    []replica.Change[player]
	shots      []kernel.Event[fired]
	cancelled  []kernel.Event[fired]
	rumours    []kernel.Event[rumour]
	notices    []session.Notice
	handedBack int
	drawn      map[uint64]bool // the keys that have entered and not gone
}

// newMatch returns a match in which peer i+1 owns seat i.
func newMatch(t testing.TB, seats int, l netsim.Link) *match {
	m := &match{t: t, net: netsim.New(1, l), see: seeNear, options: replica.ServerOptions{Seed: secretSeed}}
	m.game = newGame(func(w *world, f *kernel.Frame[input]) {
		orders := m.orders
		m.orders = nil
		for _, order := range orders {
			order(w, f)
		}
		if m.script != nil {
			m.script(w, f)
		}
	})
	m.rules = replica.Rules[world]{
		See: func(w *world, v *replica.View) { m.see(w, v) },
		Events: []replica.EventRule[world]{
			replica.Event[world, fired](nil),
			replica.Event(func(w *world, v *replica.View, e rumour) bool {
				if e.About != 0 {
					return replica.Sees(v, &w.Things, e.About) || replica.Saw(v, &w.Things, e.About)
				}
				return v.Seat() >= 0 && e.Audience>>v.Seat()&1 != 0
			}),
		},
	}
	m.config = config{Match: kernel.Match{Seats: seats}, Transport: m.net.Endpoint(serverID)}
	for seat := range seats {
		m.config.Owners = append(m.config.Owners, peer.ID(seat+1))
	}
	return m
}

func seeNear(w *world, v *replica.View) {
	var centre fixed.Vec2
	if v.Seat() >= 0 {
		centre = w.Players.Get(w.Bodies[v.Seat()]).Pos
	}
	replica.ShowNear(v, &w.Players, centre, sight, nil)
	replica.ShowNear(v, &w.Bullets, centre, sight, nil)
	replica.ShowNear(v, &w.Things, centre, sight, nil)
}

func seeAll(w *world, v *replica.View) {
	replica.ShowAll(v, &w.Players, replica.Normal)
	replica.ShowAll(v, &w.Things, replica.Normal)
}

func (m *match) serve() { m.server = testkit.Must(replica.Serve(m.game, m.rules, m.config, m.options)) }

// start serves, joins every owner, and runs until all have had a second of play.
func (m *match) start() *match {
	m.t.Helper()
	m.serve()
	if len(m.options.Standbys) > 0 {
		c := config{Transport: m.net.Endpoint(standbyID), Admit: m.config.Admit}
		m.standby = testkit.Must(replica.Standby(m.game, m.rules, c, replica.Options{Server: serverID}))
	}
	for _, id := range m.config.Owners {
		if id != peer.None {
			m.join(id, replica.Options{})
		}
	}
	m.until("all have started", func() bool {
		return !slices.ContainsFunc(m.clients, func(c *client) bool { return !c.Started() })
	})
	m.run(time.Second)
	return m
}

func (m *match) join(id peer.ID, o replica.Options) *client {
	c := &client{id: id, drawn: map[uint64]bool{}}
	o.Server = serverID
	c.Client = testkit.Must(replica.Join(m.game, m.rules, config{
		Transport: m.net.Endpoint(id),
		Timeout:   m.config.Timeout,
		Audit:     m.config.Audit,
		Input: func(seat kernel.Seat, t kernel.Tick) (in input) {
			if int(seat) >= len(c.State().Bodies) {
				m.t.Errorf("peer %d is asked for its input on tick %d, and its state has no row for it yet", id, t)
			}
			if c.play != nil {
				in = c.play(t)
			}
			return in
		},
		OnOverBudget: func(kernel.Seat, kernel.Tick, input) { c.handedBack++ },
	}, o))
	m.clients = append(m.clients, c)
	return c
}

// do changes the world at the end of the next tick, and runs until then.
func (m *match) do(change func(w *world)) {
	m.order(func(w *world, _ *kernel.Frame[input]) { change(w) })
}

func (m *match) order(change func(w *world, f *kernel.Frame[input])) {
	m.t.Helper()
	m.orders = append(m.orders, change)
	m.until("the order is carried out", func() bool { return len(m.orders) == 0 })
}

func (m *match) add(t thing) (id kernel.Entity) {
	m.do(func(w *world) { id = w.Things.Add(t) })
	return id
}

func (m *match) step() {
	m.t.Helper()
	m.net.Advance(frame)
	for _, s := range []*session.Session[world, input]{m.server, m.standby} {
		if s != nil && s != m.updatedByClient {
			testkit.OK(m.t, s.Update(m.net.Now()))
		}
	}
	for _, c := range m.clients {
		if !c.stuck {
			testkit.OK(m.t, c.Update(m.net.Now()))
			c.note(m.t)
		}
	}
	if m.afterFrame != nil {
		m.afterFrame()
	}
}

func (m *match) run(span time.Duration) {
	m.t.Helper()
	for range span / frame {
		m.step()
	}
}

func (m *match) until(what string, done func() bool) {
	m.t.Helper()
	for range 30 * time.Second / frame {
		if done() {
			return
		}
		m.step()
	}
	m.t.Fatalf("after 30 s it is not so that %s", what)
}

func (c *client) note(t testing.TB) {
	t.Helper()
	w := c.State()
	c.things = noteChanges(t, c, &w.Things, c.things)
	c.bullets = noteChanges(t, c, &w.Bullets, c.bullets)
	c.players = noteChanges(t, c, &w.Players, c.players)
	if held := w.Things.Len() + w.Bullets.Len() + w.Players.Len(); held != len(c.drawn) {
		t.Fatalf("peer %d has %d entities, and its changes add up to %v", c.id, held, slices.Sorted(maps.Keys(c.drawn)))
	}
	c.shots = append(c.shots, kernel.Events[fired](c)...)
	c.cancelled = append(c.cancelled, kernel.CancelledEvents[fired](c)...)
	c.rumours = append(c.rumours, kernel.Events[rumour](c)...)
	c.notices = append(c.notices, c.Notices()...)
	if len(kernel.Events[aside](c)) > 0 {
		t.Fatalf("peer %d has an event of a type that is not listed", c.id)
	}
}

// noteChanges checks that entries and exits alternate.
func noteChanges[T any](t testing.TB, c *client, table *kernel.Table[T], seen []replica.Change[T]) []replica.Change[T] {
	t.Helper()
	changes := replica.Changes(c.Client, table)
	for _, change := range changes {
		enters := change.Kind == replica.Entered
		if c.drawn[change.Key] == enters {
			t.Fatalf("peer %d is told twice in a row that %v has %v", c.id, change.ID, change.Kind)
		}
		c.drawn[change.Key] = true
		if !enters {
			delete(c.drawn, change.Key)
		} else if replica.Key(c.Client, table, change.ID) != change.Key {
			t.Fatalf("%v has entered with key %d, which the state does not have", change.ID, change.Key)
		}
	}
	return append(seen, changes...)
}

func (c *client) thing(id kernel.Entity) *thing { return c.State().Things.Get(id) }

func (c *client) body() *player { return c.State().Players.Get(c.State().Bodies[c.LocalSeats()[0]]) }

// fireOnce makes the next input a shot.
func (c *client) fireOnce() {
	before, done := c.play, false
	c.play = func(t kernel.Tick) (in input) {
		if before != nil {
			in = before(t)
		}
		in.Fire, done = !done, true
		return in
	}
}

func (c *client) told(kind session.NoticeKind) int {
	count := 0
	for _, n := range c.notices {
		if n.Kind == kind {
			count++
		}
	}
	return count
}

func wantKinds[T any](t testing.TB, changes []replica.Change[T], want ...replica.ChangeKind) {
	t.Helper()
	var got []replica.ChangeKind
	for _, c := range changes {
		got = append(got, c.Kind)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the changes are %v, want %v", got, want)
	}
}

// lose drops the datagrams from one peer to another while a condition holds.
func (m *match) lose(from, to peer.ID, when func() bool) {
	m.net.Filter(func(sender, receiver peer.ID, lane peer.Lane, _ []byte) netsim.Verdict {
		if sender == from && receiver == to && lane == peer.Datagram && when() {
			return netsim.Drop
		}
		return netsim.Deliver
	})
}

// outage drops the datagrams from one peer to another for a while.
func (m *match) outage(from, to peer.ID, span time.Duration) {
	end := m.net.Now().Add(span)
	m.lose(from, to, func() bool { return m.net.Now().Before(end) })
}

// near reports whether two points are within half a step in each axis.
func near(a, b fixed.Vec2) bool {
	const half = fixed.One / 64
	return (a.X-b.X).Abs() <= half && (a.Y-b.Y).Abs() <= half
}

// wantThings checks that a client has just the things within its sight, as they stand on a server.
func (m *match) wantThings(s *session.Session[world, input], c *client) {
	m.t.Helper()
	w, count := s.State(), 0
	centre := w.Players.Get(w.Bodies[c.LocalSeats()[0]]).Pos
	for id, want := range w.Things.All() {
		if !want.Pos.Within(centre, sight) {
			continue
		}
		count++
		got := c.thing(id)
		if got == nil || !near(got.Pos, want.Pos) || got.Count != want.Count || len(got.Cargo) != len(want.Cargo) {
			m.t.Fatalf("peer %d has %v as %+v, and the server as %+v", c.id, id, got, want)
		}
	}
	if got := c.State().Things.Len(); got != count {
		m.t.Fatalf("peer %d has %d things, and sees %d", c.id, got, count)
	}
}
