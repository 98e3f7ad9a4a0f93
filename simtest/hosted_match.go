package simtest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

const (
	serverID peer.ID = 100
	joinerID peer.ID = 99

	// joinTicks is how long a match waits for its joiner, who may have a large state to download.
	joinTicks = 240
	// mostHostedFrames is several times what the longest wait for the joiner and the expiry of every command take.
	mostHostedFrames = 1200
)

// hostedMatch is one match under a server. A peer joins late, one client is cut off for a while, and then the players let
// go, so that every command is played or expires.
type hostedMatch[S, I any] struct {
	t    *testCase[S, I]
	open hostedOpener[S, I]
	// watched has every call of Step and Predict looked at, which costs too much until there is a fault to explain.
	watched bool

	stretch span // of the script, whose inputs the players give over and over
	config  session.Config[S, I]
	claim   []kernel.Seat // the joiner's
	net     *netsim.Network
	peers   []*hostedPeer[S, I] // the server, the clients that start, and then the joiner
	joiner  *hostedPeer[S, I]

	forward *kernel.Sim[S, I] // runs the log as it grows
	log     []loggedTick[I]
	book    commandBook[S, I]
	fault   *hostedFault // the first
	late    bool         // the test case's deadline has passed

	// These count the ticks of the log, and are 0 until they are known.
	arrivedAt int // the joiner has played, or has been waited for long enough
	settledAt int // no command is left to be played
}

// hostedPeer is one session of a hosted match.
type hostedPeer[S, I any] struct {
	*session.Session[S, I]
	id        peer.ID
	role      role
	confirmed int // ticks of the log, up to the last that it has confirmed

	// What a watched match has seen of the peer.
	ran        map[int]tick[I] // the last run of each tick of the log
	predicting bool
}

func (p *hostedPeer[S, I]) String() string {
	if p.id == joinerID {
		return fmt.Sprintf("on a %v that joined a hosted match late", p.role)
	}
	if p.role == asServer {
		return "on the server of a hosted match"
	}
	return fmt.Sprintf("on a %v of a hosted match", p.role)
}

func (t *testCase[S, I]) newHostedMatch(open hostedOpener[S, I], watched bool) *hostedMatch[S, I] {
	h := t.hosting
	first := min(h.first, len(t.ticks)-1)
	m := &hostedMatch[S, I]{
		t: t, open: open, watched: watched,
		stretch: span{first, min(first+hostedTicks, len(t.ticks))},
		net:     netsim.New(h.seed, h.link),
		book:    newCommandBook(t.game, t.inputType),
	}
	m.config = t.sessionConfig(m.stretch)
	var err error
	m.forward, err = t.open(&script[I]{origin: origin{saved: m.config.Resume}, match: t.match})
	if err != nil {
		t.fail(Network, "", fmt.Sprintf("a hosted match cannot start: %v", err))
	}
	m.config.Admit = func(peer.ID, []kernel.Seat) bool { return true }

	// A seat that comes into the script on this very tick may need to be fresh, and only the joiner's will be.
	present := control.Of(m.forward).Present
	if staying := present.Intersection(t.ticks[first].present); !staying.Empty() {
		present = staying
	}
	m.config.Owners, m.claim = h.shareSeats(present, t.match.Seats)
	return m
}

// start adds a peer. The joiner knows nothing of the match, and downloads it.
func (m *hostedMatch[S, I]) start(id peer.ID, r role) (*hostedPeer[S, I], error) {
	p := &hostedPeer[S, I]{id: id, role: r}
	c := m.config
	if id == joinerID {
		c.Match, c.Resume, c.Claim = kernel.Match{}, nil, m.claim
	}
	c.Transport = m.net.Endpoint(id)
	c.Input = func(seat kernel.Seat, tick kernel.Tick) I { return m.give(p, seat, tick) }
	c.OnOverBudget = m.book.handBack
	m.observe(p, &c)
	g := m.t.game
	g.TickRate = hostedRate
	if m.watched {
		m.watch(p, &g)
	}
	var err error
	p.Session, err = m.open(r, g, c)
	if err == nil {
		m.peers = append(m.peers, p)
	}
	return p, err
}

func (m *hostedMatch[S, I]) mustStart(id peer.ID, r role) *hostedPeer[S, I] {
	p, err := m.start(id, r)
	if err != nil {
		m.blame(sessionFault(p, err), len(m.log)-1)
	}
	return p
}

// inLog returns the place of a tick in the log.
func (m *hostedMatch[S, I]) inLog(tick kernel.Tick) int {
	return int(tick) - m.t.first - m.stretch.first
}

// give returns a player's input. A joiner gives none before it has the match, since that may end first.
func (m *hostedMatch[S, I]) give(p *hostedPeer[S, I], seat kernel.Seat, tick kernel.Tick) (in I) {
	if m.lettingGo() || p.id == joinerID && p.confirmed == 0 {
		return in
	}
	offset := m.inLog(tick) % (m.stretch.end - m.stretch.first)
	in = m.t.ticks[m.stretch.first+offset].inputs[seat]
	m.book.give(seat, tick, m.t.withoutLags(in))
	return in
}

func (m *hostedMatch[S, I]) lettingGo() bool {
	return m.forward.Ended() || m.arrivedAt > 0 && len(m.log) >= m.arrivedAt+3*m.t.hosting.act
}

func (m *hostedMatch[S, I]) play() {
	t := m.t
	// The other topology takes larger inputs, so a game that cannot be hosted is not at fault.
	if _, err := m.start(serverID, asServer); err != nil {
		t.tally.skip(Network, fmt.Sprintf("a hosted match cannot start: %v", err))
		return
	}
	for starter, r := range t.hosting.starters {
		if id := t.hosting.peerOf(starter); id != serverID && slices.Contains(m.config.Owners, id) {
			m.mustStart(id, r)
		}
	}
	for frame := 0; frame < mostHostedFrames && m.fault == nil && !m.finished(); frame++ {
		m.net.Advance(time.Second / hostedRate)
		for _, p := range m.peers {
			m.update(p)
		}
		if m.fault == nil {
			m.direct()
		}
	}
	if m.fault == nil {
		m.requireProgress()
	}
	if problem, tick := m.book.audit(); problem != "" {
		m.blame(&hostedFault{Failure: Failure{Property: Network, Detail: "in a hosted match " + problem}}, m.inLog(tick))
	}
}

func (m *hostedMatch[S, I]) update(p *hostedPeer[S, I]) {
	if m.fault != nil || m.missedTheMatch(p) {
		return
	}
	m.t.charge(1)
	m.t.system = ""
	err := p.Update(m.net.Now())
	if m.late {
		panic(stop{errLate})
	}
	if err == nil {
		return
	}
	fault := sessionFault(p, err)
	at := len(m.log) - 1
	if e, ok := errors.AsType[*session.PanicError](err); ok && m.fault == nil {
		at = m.inLog(e.Tick)
		m.adoptRuns(p, at)
	}
	if p.predicting {
		fault.Property, fault.System = NoPanic, inPredict
	}
	m.blame(fault, at)
}

// missedTheMatch reports whether a peer is a joiner that was still loading when the game ended, or was waited for in vain.
func (m *hostedMatch[S, I]) missedTheMatch(p *hostedPeer[S, I]) bool {
	return p.id == joinerID && p.confirmed == 0 && m.lettingGo()
}

// direct brings about the next event of the match, if it is due.
func (m *hostedMatch[S, I]) direct() {
	h := m.t.hosting
	ticks := len(m.log)
	switch {
	case m.lettingGo():
		if m.settledAt == 0 && m.book.settled() {
			m.settledAt = ticks
		}
	case m.joiner == nil && ticks >= h.act/2:
		m.joiner = m.mustStart(joinerID, h.joiner)
	case m.arrivedAt == 0 && (m.joined() || ticks >= joinTicks):
		m.arrivedAt = ticks
	}
	if len(m.peers) < 2 {
		return
	}
	sinceArrival := ticks - m.arrivedAt
	outage := m.arrivedAt > 0 && !m.lettingGo() && sinceArrival >= h.act/2 && sinceArrival < h.act/2+h.act
	change := m.net.Heal
	if outage {
		change = m.net.Cut
	}
	change(m.peers[1].id, serverID)
	change(serverID, m.peers[1].id)
}

// joined reports whether the joiner has confirmed a tick on which it played, or any tick if it only watches.
func (m *hostedMatch[S, I]) joined() bool {
	if m.joiner == nil || m.joiner.confirmed == 0 {
		return false
	}
	return len(m.claim) == 0 || m.log[m.joiner.confirmed-1].present.Has(int(m.claim[0]))
}

// laggard returns a peer that has not confirmed all the ticks that had commands, or nil.
func (m *hostedMatch[S, I]) laggard() *hostedPeer[S, I] {
	for _, p := range m.peers {
		if p.confirmed < max(m.settledAt, 1) && !m.missedTheMatch(p) {
			return p
		}
	}
	return nil
}

func (m *hostedMatch[S, I]) finished() bool { return m.settledAt > 0 && m.laggard() == nil }

// requireProgress fails a match in which the server or a client stood still. The game does not control the time that a
// download takes, so a joiner that is too late is only reported.
func (m *hostedMatch[S, I]) requireProgress() {
	problem := ""
	switch p := m.laggard(); {
	case !m.lettingGo():
		problem = fmt.Sprintf("in a hosted match the server played only %d ticks in %d frames", len(m.log), mostHostedFrames)
	case p != nil:
		problem = fmt.Sprintf("%v only %d of the server's %d ticks were confirmed", p, p.confirmed, len(m.log))
	case !m.joined() && !m.forward.Ended():
		m.t.tally.skip(Network, fmt.Sprintf("in a hosted match a late joiner was not playing after %d ticks", joinTicks))
	}
	if problem != "" {
		m.blame(&hostedFault{Failure: Failure{Property: Network, Detail: problem}}, len(m.log)-1)
	}
}

// blame keeps the first fault of the match, which was on a tick of the log.
func (m *hostedMatch[S, I]) blame(fault *hostedFault, at int) {
	if m.fault == nil {
		fault.Tick = kernel.Tick(m.stretch.first + max(at, 0))
		m.fault = fault
	}
}

// playedScript returns the script up to the hosted match, and then the log.
func (m *hostedMatch[S, I]) playedScript() script[I] {
	played := m.t.script
	if len(m.log) == 0 {
		return played
	}
	played.ticks = slices.Clone(played.ticks[:m.stretch.first])
	for _, logged := range m.log {
		played.ticks = append(played.ticks, logged.tick)
	}
	return played
}

// count adds a match that passed to the coverage.
func (m *hostedMatch[S, I]) count() {
	if m.settledAt == 0 {
		return
	}
	t := m.t
	t.tally.checked(Network, t.first+m.stretch.first+m.settledAt-1, m.settledAt)
	covered := &t.tally.hosted
	covered.Matches++
	covered.Ticks += m.settledAt
	covered.Replaced += int(m.peers[0].Stats().Server.Replaced)
	covered.Commands += m.book.playedCount
	covered.HandedBack += m.book.handedBackCount
	if len(m.claim) > 0 && m.joined() {
		covered.LateJoins++
	}
}
