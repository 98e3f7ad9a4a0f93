package ice

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

const (
	maxSignals = 32 // waiting, from one member

	// Each attempt costs signals and allocations, so the other member can ask for only so many.
	attemptEvery = time.Second
	attemptBurst = 4

	// quietAfter is longer than the gap between a QUIC link's keep-alives.
	quietAfter = 500 * time.Millisecond
	// A path that has been silent for longer than this is no longer an emergency.
	urgentFor = 20 * time.Second
	// A search may settle for the relay while a direct path is only briefly out, or just as UDP begins to pass. One more follows after this.
	retryDirectAfter = 5 * time.Second
)

// pair decides when to look for a path to one member, and which to use.
type pair struct {
	mesh     *Mesh
	id       peer.ID
	addr     net.Addr
	onPath   func()
	ctx      context.Context
	cancel   context.CancelFunc
	signals  chan protocol.Signal
	woken    chan struct{}
	attempts *rate.Limiter

	member    atomic.Pointer[Member]
	route     atomic.Pointer[attempt] // carries the packets
	diagnosis atomic.Pointer[string]
	failed    atomic.Bool // the diagnosis is that of an attempt that has ended
	tunnel    tunnel

	wantedAt, heardAt, promotedAt moment
	searchedAt, offlineAt         moment // when the first attempt began, and since when signals cannot pass

	// Only run touches these.
	mine, theirs uint32
	latest       *attempt         // between these two generations
	retryDirect  <-chan time.Time // nil unless such a search is planned
}

func newPair(m *Mesh, id peer.ID, onPath func()) *pair {
	p := &pair{mesh: m, id: id, addr: Addr(id), onPath: onPath, signals: make(chan protocol.Signal, maxSignals), woken: make(chan struct{}, 1)}
	p.tunnel.mesh = m
	p.attempts = rate.NewLimiter(rate.Every(attemptEvery), attemptBurst)
	p.ctx, p.cancel = context.WithCancel(m.ctx)
	return p
}

func (p *pair) wake() { trySend(p.woken, struct{}{}) }

func (p *pair) setDiagnosis(diagnosis string) { p.diagnosis.Store(&diagnosis) }

func (p *pair) run() {
	var tunnelDue <-chan time.Time
	for {
		var received *protocol.Signal
		retry := false
		select {
		case <-p.ctx.Done():
			return
		case s := <-p.signals:
			received = &s
		case <-p.woken:
		case <-tunnelDue:
		case <-p.retryDirect:
			retry = p.latest == p.route.Load()
		}
		p.promote()
		member := p.member.Load()
		if member.Mine != p.mine || member.Theirs != p.theirs {
			p.abandon()
			p.mine, p.theirs = member.Mine, member.Theirs
		}
		if received != nil && received.ToGeneration == p.mine && received.FromGeneration == p.theirs {
			p.handleSignal(*received)
		}
		if member.Left {
			p.abandon() // The search would hold its allocations until it timed out.
		}
		due := retry || p.due()
		if member.Online && p.needed() && due {
			p.begin(p.number() + 1)
		}
		tunnelDue = p.tendTunnel(member)
	}
}

// needed reports whether there should be a path. A lazy member needs one only if something that was sent to it may not
// have arrived.
func (p *pair) needed() bool {
	wantedAt := p.wantedAt.get()
	return !p.member.Load().Lazy || wantedAt != 0 && wantedAt > p.heardAt.get()-quietAfter
}

// silence returns for how long a member that has had a path has not been heard.
func (p *pair) silence() time.Duration {
	if p.promotedAt.get() == 0 {
		return 0
	}
	return p.mesh.now() - max(p.heardAt.get(), p.promotedAt.get())
}

func (p *pair) interrupted() bool {
	silence := p.silence()
	return silence > quietAfter && silence < urgentFor
}

// promote puts the latest attempt to use once it works.
func (p *pair) promote() {
	if p.latest == nil || p.latest == p.route.Load() || !p.latest.is(working) {
		return
	}
	p.promotedAt.set(p.mesh.now())
	p.failed.Store(false)
	p.tunnel.hopeless.Store(false)
	old := p.route.Swap(p.latest)
	p.retryDirect = nil
	mayHaveMissedDirect := p.tunnel.inUse() || old != nil && p.latest.hurried && !old.relayed()
	if mayHaveMissedDirect && p.latest.relayed() {
		p.retryDirect = time.After(retryDirectAfter)
	}
	if old != nil {
		old.cancel()
	}
	p.onPath()
}

func (p *pair) handleSignal(s protocol.Signal) {
	if s.Attempt > p.number() {
		p.begin(s.Attempt)
	}
	if p.latest != nil && s.Attempt == p.latest.number {
		trySend(p.latest.signals, s)
	}
}

// due reports whether a new attempt is needed: there has been none, or the latest has failed and no older path works.
func (p *pair) due() bool {
	if p.latest == nil {
		return true
	}
	return p.latest.is(broken) && !p.hasWorkingRoute()
}

func (p *pair) hasWorkingRoute() bool {
	route := p.route.Load()
	return route != nil && route.is(working)
}

func (p *pair) number() uint32 {
	if p.latest == nil {
		return 0
	}
	return p.latest.number
}

func (p *pair) begin(number uint32) {
	p.abandon()
	if p.searchedAt.get() == 0 {
		p.searchedAt.set(p.mesh.now())
	}
	a := &attempt{pair: p, number: number, mine: p.mine, theirs: p.theirs, signals: make(chan protocol.Signal, maxSignals)}
	member := p.member.Load()
	a.spectator, a.webRTC = member.Spectator, InBrowser || member.Browser
	a.hurried = p.interrupted()
	a.ctx, a.cancel = context.WithCancel(p.ctx)
	p.latest = a
	p.mesh.workers.Go(a.run)
}

// abandon ends the latest attempt, unless it carries the packets.
func (p *pair) abandon() {
	if p.latest != nil && p.latest != p.route.Load() {
		p.latest.cancel()
	}
	p.latest = nil
}
