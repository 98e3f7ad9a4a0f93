package replicacheck

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

const (
	serverID peer.ID = iota + 1
	spectatorID
	newcomerID
	firstClientID
)

// match is a server and its clients on a virtual network.
type match[S, I any] struct {
	*game[S, I]
	Result[I]
	net     *netsim.Network
	server  *session.Session[S, I]
	clients []*client[S, I]
	inputs  []I // by seat, what the players are giving
	// onInput and afterPrediction, if they are set, see each input of a client and each tick that it predicts.
	onInput         func(tick kernel.Tick, in I)
	afterPrediction func(state *S, tick kernel.Tick)

	// frozen says that Step and Decide do nothing from the end of the log on, so that the clients can converge.
	frozen bool

	viewers map[int]*viewer // by seat, the newest
	rounds  []*round        // of all the viewers, in order
	emitted [][]probe.Event // by rule
	looking int             // the seat for which the rules are running, or layout.Nobody
}

type client[S, I any] struct {
	*replica.Client[S, I]
	audit
	meter
	id   peer.ID
	gone bool
	// firstCore is the tick of its first core, once it has started.
	firstCore int64
}

func newMatch[S, I any](s *Setup[S, I]) (*match[S, I], error) {
	g, err := newGame(s)
	if err != nil {
		return nil, err
	}
	m := &match[S, I]{game: g, net: netsim.New(s.Seed, calmLink), viewers: map[int]*viewer{}, looking: layout.Nobody}
	m.inputs = make([]I, g.seats)
	m.emitted = make([][]probe.Event, len(s.Rules.Events))
	return m, nil
}

// tick returns the tick after the last of the log.
func (m *match[S, I]) tick() int64 { return int64(m.start.Tick()) + int64(len(m.Log)) }

// freezable returns the game that the sessions play.
func (m *match[S, I]) freezable(afterStep func(state *S, tick kernel.Tick)) kernel.Game[S, I] {
	runs := func(f *kernel.Frame[I]) bool { return !m.frozen || int64(f.Tick) < m.tick() }
	g := m.Game
	g.Step = func(state *S, f *kernel.Frame[I]) {
		if runs(f) {
			m.Game.Step(state, f)
		}
		if afterStep != nil {
			afterStep(state, f.Tick)
		}
	}
	g.Decide = func(state *S, f *kernel.Frame[I]) {
		if runs(f) {
			m.decide(state, f)
			m.Ended = control.Of(f).Ended // Only the server runs Decide.
		}
	}
	return g
}

func (m *match[S, I]) config(id peer.ID) session.Config[S, I] {
	return session.Config[S, I]{
		MatchID: 1, Transport: m.net.Endpoint(id), Timeout: -1, StartTimeout: -1,
		Input: func(seat kernel.Seat, tick kernel.Tick) I {
			if m.onInput != nil {
				m.onInput(tick, m.inputs[seat])
			}
			return m.inputs[seat]
		},
		OnOverBudget: func(kernel.Seat, kernel.Tick, I) {}, // With this set, an input that is too large does not end the session.
	}
}

// open starts the server, and a client for each of the other owners.
func (m *match[S, I]) open(owners []peer.ID, rules replica.Rules[S]) (err error) {
	c := m.config(serverID)
	c.Match, c.Resume, c.Owners = m.Match, m.Resume, owners
	c.Admit = func(peer.ID, []kernel.Seat) bool { return true }
	c.OnConfirm = m.log
	rules.See = m.see
	if m.Sabotage.Server != nil {
		m.Sabotage.Server(&rules)
	}
	m.server, err = replica.Serve(m.freezable(nil), rules, c, replica.ServerOptions{Seed: m.Match.Seed, ReleaseAfter: time.Millisecond})
	if err != nil {
		return err
	}
	m.readRules()
	for seat, id := range owners {
		if id >= firstClientID {
			err = errors.Join(err, m.join(id, seat))
		}
	}
	return err
}

func (m *match[S, I]) join(id peer.ID, seat int) error {
	config := m.config(id)
	if id == newcomerID {
		config.Claim = []kernel.Seat{kernel.Seat(seat)}
	}
	joined, err := replica.Join(m.freezable(m.afterPrediction), m.Rules, config, replica.Options{Server: serverID})
	if err != nil {
		return err
	}
	m.viewers[seat] = &viewer{seat: seat, hearsFrom: m.tick()}
	c := &client[S, I]{Client: joined, id: id}
	c.audit = audit{subject: &m.subject, viewer: m.viewers[seat], source: joined, truth: plan.AddressOf(m.server.State())}
	c.entered = map[uint64]entry{}
	c.owed = make([][]owedEvent, len(m.rules))
	for range m.rules {
		c.stages = append(c.stages, map[uint64]bool{})
	}
	m.clients = append(m.clients, c)
	return nil
}

func (m *match[S, I]) log(f *kernel.Frame[I], after *S) {
	if m.frozen {
		return
	}
	var present, fresh seats.Bitmap
	for seat := range f.Inputs {
		if f.Present(kernel.Seat(seat)) {
			present.Add(seat)
		}
		if f.Tick > 0 && f.Fresh(kernel.Seat(seat)) {
			fresh.Add(seat)
		}
	}
	m.Log = append(m.Log, Tick[I]{Inputs: f.Inputs, Present: present.Set(), Fresh: fresh.Set(), hash: m.stateType.Hash(after)})
}

// collect takes the server's events of the present Update, unless it has them.
func (m *match[S, I]) collect() {
	for i, rule := range m.rules {
		for _, e := range rule.Read(m.server, kernel.Shown) {
			if known := m.emitted[i]; len(known) == 0 || e.ID > known[len(known)-1].ID {
				m.emitted[i] = append(known, e)
			}
		}
	}
}

// eventsIn returns, by rule, the events from one tick up to another.
func (m *match[S, I]) eventsIn(from, end int64) (events [][]probe.Event) {
	byTick := func(e probe.Event, tick int64) int { return int(e.Tick - tick) }
	for _, emitted := range m.emitted {
		first, _ := slices.BinarySearchFunc(emitted, from, byTick)
		after, _ := slices.BinarySearchFunc(emitted, end, byTick)
		events = append(events, emitted[first:after])
	}
	return events
}

// see is the server's Rules.See. It asks the game's rules, and records the round.
func (m *match[S, I]) see(state *S, v *replica.View) {
	m.collect()
	m.looking = int(v.Seat())
	viewer, tick := m.viewers[m.looking], int64(m.server.Tick())
	before := m.stateType.Hash(state)
	if m.Rules.See != nil {
		m.Rules.See(state, v)
	}
	r := m.observe(state, (*publish.View)(v), tick, m.eventsIn(viewer.hearsFrom, tick))
	if m.stateType.Hash(state) != before {
		m.blame(faultf(ReadOnly, viewer.seat, tick, "", "See, or the rule of an event, has changed the state"))
	}
	m.looking = layout.Nobody
	r.viewer, viewer.hearsFrom = viewer, tick
	viewer.rounds = append(viewer.rounds, r)
	m.rounds = append(m.rounds, r)
}

// frame lets some time pass, updates every session and checks the clients.
func (m *match[S, I]) frame(elapsed time.Duration) {
	m.net.Advance(elapsed)
	ticks := len(m.Log)
	m.blame(m.sessionFault(layout.Nobody, m.server.Update(m.net.Now())))
	m.collect()
	if len(m.Log) > ticks && m.Fault == nil {
		m.inputs = m.Players(m.server.State())
	}
	for _, c := range m.clients {
		if m.Fault == nil && !c.gone {
			m.blame(m.update(c))
		}
	}
}

func (m *match[S, I]) update(c *client[S, I]) *Fault {
	if err := c.Update(m.net.Now()); err != nil {
		return m.sessionFault(c.seat, err)
	}
	if !c.Started() {
		return nil
	}
	if c.held == nil {
		c.held, c.drawn, c.firstCore = probe.SceneOf(c.Client), plan.AddressOf(c.State()), int64(c.Confirmed())
	}
	if m.Sabotage.Client != nil {
		m.Sabotage.Client(c.State(), c.held, c.Client)
	}
	return c.checkFrame()
}

// sessionFault returns nil for no error.
func (m *match[S, I]) sessionFault(seat int, err error) *Fault {
	if e, ok := errors.AsType[*session.PanicError](err); ok {
		return m.panicked(e.Value, []byte(e.Stack))
	}
	if err != nil {
		return faultf(Convergence, seat, m.tick(), "", "a session has ended: %v", err)
	}
	return nil
}

// frameTime returns the mean length of a frame, which is longer in a game that has few ticks.
func (s *subject) frameTime() time.Duration {
	return min(max(time.Second/time.Duration(2*s.tickRate), time.Second/60), time.Second/10)
}

// patience is how long a match waits for what must come, besides the time that its bytes take. A link that has been congested
// takes about eight seconds to get the whole cap back.
const patience = 20 * time.Second

// playThrough plays the game in bad weather. Then the network calms and the game freezes, until every client has converged.
func (m *match[S, I]) playThrough(w *weather) *Fault {
	m.net.Filter(m.measure)
	frameUntil := func(limit time.Duration, done func() bool) {
		for end := m.net.Now().Add(limit); m.Fault == nil && !done() && m.net.Now().Before(end); {
			m.frame(w.between(m.frameTime()/2, m.frameTime()*3/2))
		}
	}
	frameUntil(patience, func() bool { return len(m.Log) > 0 })
	frameUntil(patience+time.Duration(m.Ticks)*time.Second/time.Duration(m.tickRate), func() bool {
		m.direct(w)
		return m.Ended || len(m.Log) >= m.Ticks
	})

	// A seat that came in after the freeze would never have its fresh tick.
	m.net.SetAll(calmLink)
	frameUntil(patience, func() bool { return m.Ended || m.unserved() == nil })
	if c := m.unserved(); c != nil && !m.Ended {
		return faultf(Convergence, c.seat, m.tick(), "", "the client has had no snapshot after %v on a good network", patience)
	}
	m.frozen = true
	limit := patience
	for _, c := range m.served() {
		// A core in pieces may be on its way already, and any part of a round may get only a quarter of the cap.
		limit = max(limit, patience+8*time.Duration(c.backlog())*time.Second/time.Duration(m.bytes))
	}
	frameUntil(limit, func() bool { return m.unconverged() == nil })
	if f := m.unconverged(); f != nil {
		f.Detail += fmt.Sprintf("\n%v after the game stood still on tick %d, on a good network", limit.Round(time.Second), m.tick())
		return f
	}
	for _, p := range []Property{TrueValues, Convergence, Entries, Audience, ByteCap, ReadOnly, NoPanic} {
		m.Checked[p] = len(m.Log)
	}
	return nil
}

// direct changes the links, and lets clients come and go.
func (m *match[S, I]) direct(w *weather) {
	for _, c := range m.clients {
		w.stir(m.net, c.id, m.bytes)
		if c.seat == w.leaver && c.seat != layout.Nobody && len(m.Log) >= w.leavesAt {
			m.blame(m.sessionFault(c.seat, c.Close()))
			c.gone, w.leaver = true, layout.Nobody
		}
	}
	if m.Ended {
		return
	}
	if m.Spectator && m.viewers[layout.Nobody] == nil {
		m.blame(m.sessionFault(layout.Nobody, m.join(spectatorID, layout.Nobody)))
	}
	if w.newcomer != layout.Nobody && len(m.Log) >= w.arrivesAt && m.server.Owners()[w.newcomer] == peer.None {
		m.blame(m.sessionFault(w.newcomer, m.join(newcomerID, w.newcomer)))
		w.newcomer = layout.Nobody
	}
}

// served returns the clients that are in the match and have had a round.
func (m *match[S, I]) served() []*client[S, I] {
	return slices.DeleteFunc(slices.Clone(m.clients), func(c *client[S, I]) bool { return c.gone || len(c.rounds) == 0 })
}

// unserved returns a client that is in the match and has had no round, or nil.
func (m *match[S, I]) unserved() *client[S, I] {
	for _, c := range m.clients {
		if !c.gone && len(c.rounds) == 0 {
			return c
		}
	}
	return nil
}

// unconverged returns what keeps some client from showing the state after the log, or nil.
func (m *match[S, I]) unconverged() *Fault {
	for _, c := range m.served() {
		if !c.Started() || int64(c.Confirmed()) < m.tick() {
			return faultf(Convergence, c.seat, m.tick(), "", "the client has no core of this tick or a later one")
		}
		if f := c.unconverged(); f != nil {
			return f
		}
		if m.Ended && !c.Done() {
			return faultf(Convergence, c.seat, m.tick(), "", "the match has ended, and the client is not done")
		}
	}
	return nil
}

// measure holds all that the server sends to the cap. The reliable lanes count once a second core has come, since they carry the
// first.
func (m *match[S, I]) measure(from, to peer.ID, lane peer.Lane, data []byte) netsim.Verdict {
	for _, c := range m.clients {
		pastFirstCore := c.held != nil && int64(c.Confirmed()) > c.firstCore
		if from != serverID || to != c.id || lane != peer.Datagram && !pastFirstCore {
			continue
		}
		if total := c.add(m.net.Now(), len(data)); total > m.bytes {
			m.blame(faultf(ByteCap, c.seat, int64(m.server.Tick()), "", "the client was sent %d bytes in a second, and the cap is %d", total, m.bytes))
		}
	}
	return netsim.Deliver
}
