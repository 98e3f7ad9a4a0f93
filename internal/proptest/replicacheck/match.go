package replicacheck

import (
	"cmp"
	"errors"
	"runtime/debug"
	"time"

	"github.com/isotick/isotick/internal/replication/probe"
	"github.com/isotick/isotick/internal/schema/plan"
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
	looking int             // the seat for which the rules are running, or noClient
}

type client[S, I any] struct {
	*replica.Client[S, I]
	audit
	meter
	id   peer.ID
	gone bool
}

func newMatch[S, I any](s *Setup[S, I]) (*match[S, I], error) {
	g, err := newGame(s)
	if err != nil {
		return nil, err
	}
	m := &match[S, I]{game: g, net: netsim.New(s.Seed, calmLink), viewers: map[int]*viewer{}, looking: noClient}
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
	m.notePages(m.server.State())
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

// frame lets some time pass, updates every session and checks the clients.
func (m *match[S, I]) frame(elapsed time.Duration) {
	m.net.Advance(elapsed)
	ticks := len(m.Log)
	m.blame(m.sessionFault(noClient, m.server.Update(m.net.Now())))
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
	// A client that the end of the match finds without its seat is sent the public part, and See is not asked.
	if !c.Started() || m.Ended && len(c.rounds) == 0 {
		return nil
	}
	if c.held == nil {
		c.held, c.drawn = probe.SceneOf(c.Client), plan.AddressOf(c.State())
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

// guard runs a check unless there is a fault already. The game's panic is one.
func (m *match[S, I]) guard(check func() *Fault) {
	defer func() {
		if p := recover(); p != nil {
			m.blame(m.panicked(p, debug.Stack()))
		}
	}()
	if m.Fault == nil {
		m.blame(check())
	}
}

func (m *match[S, I]) panicked(value any, stack []byte) *Fault {
	f := faultf(NoPanic, m.looking, m.tick(), "", "panic: %v", value)
	f.Panic, f.Stack = value, stack
	return f
}

// blame keeps the first fault that is not nil.
func (m *match[S, I]) blame(f *Fault) { m.Fault = cmp.Or(m.Fault, f) }
