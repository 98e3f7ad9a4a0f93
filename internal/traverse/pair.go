package traverse

import (
	"context"
	"sync/atomic"

	"github.com/isotick/isotick/internal/signal"
	"github.com/isotick/isotick/peer"
)

const maxSignals = 32 // waiting, from one member

// pair decides when to look for a path to one member, and which to use.
type pair struct {
	mesh    *Mesh
	id      peer.ID
	onPath  func()
	ctx     context.Context
	cancel  context.CancelFunc
	signals chan signal.Signal
	woken   chan struct{}

	member  atomic.Pointer[Member]
	wanted  atomic.Bool
	route   atomic.Pointer[attempt] // carries the packets
	trouble atomic.Pointer[string]

	// Only run touches these.
	mine, theirs uint32
	latest       *attempt // between these two generations
}

func newPair(m *Mesh, id peer.ID, onPath func()) *pair {
	p := &pair{mesh: m, id: id, onPath: onPath, signals: make(chan signal.Signal, maxSignals), woken: make(chan struct{}, 1)}
	p.ctx, p.cancel = context.WithCancel(m.ctx)
	return p
}

func (p *pair) wake() { offer(p.woken, struct{}{}) }

func (p *pair) note(trouble string) { p.trouble.Store(&trouble) }

func (p *pair) run() {
	for {
		var heard *signal.Signal
		select {
		case <-p.ctx.Done():
			return
		case s := <-p.signals:
			heard = &s
		case <-p.woken:
		}
		p.promote()
		member := p.member.Load()
		if member.Mine != p.mine || member.Theirs != p.theirs {
			p.abandon()
			p.mine, p.theirs = member.Mine, member.Theirs
		}
		if heard != nil && heard.ToGeneration == p.mine && heard.FromGeneration == p.theirs {
			p.hear(*heard)
		}
		if member.Online && (!member.Lazy || p.wanted.Load()) && p.due() {
			p.begin(p.number() + 1)
		}
	}
}

// promote puts the latest attempt to use once it works.
func (p *pair) promote() {
	if p.latest == nil || p.latest == p.route.Load() || !p.latest.is(working) {
		return
	}
	if old := p.route.Swap(p.latest); old != nil {
		old.cancel()
	}
	p.onPath()
}

func (p *pair) hear(s signal.Signal) {
	p.wanted.Store(true)
	if s.Attempt > p.number() {
		p.begin(s.Attempt)
	}
	if p.latest != nil && s.Attempt == p.latest.number {
		offer(p.latest.signals, s)
	}
}

func (p *pair) due() bool {
	if p.latest == nil {
		return true
	}
	route := p.route.Load()
	return p.latest.is(broken) && (route == nil || !route.is(working))
}

func (p *pair) number() uint32 {
	if p.latest == nil {
		return 0
	}
	return p.latest.number
}

func (p *pair) begin(number uint32) {
	p.abandon()
	a := &attempt{pair: p, number: number, mine: p.mine, theirs: p.theirs, signals: make(chan signal.Signal, maxSignals)}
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
