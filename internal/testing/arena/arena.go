// Package arena plays whole matches over a virtual network, for the library's own tests and benchmarks.
package arena

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// Frame is the length of a frame at 60 Hz.
const Frame = time.Second / 60

// Mode makes a session: rollback.New or lockstep.New with its options.
type Mode[S, I any] func(kernel.Game[S, I], session.Config[S, I]) (*session.Session[S, I], error)

// With binds a constructor to its options.
func With[S, I, O any](f func(kernel.Game[S, I], session.Config[S, I], O) (*session.Session[S, I], error), o O) Mode[S, I] {
	return func(g kernel.Game[S, I], c session.Config[S, I]) (*session.Session[S, I], error) { return f(g, c, o) }
}

// Arena is a match and its network. Set the fields, then Join each peer.
type Arena[S, I any] struct {
	T      testing.TB
	Net    *netsim.Network
	Game   kernel.Game[S, I]
	Mode   Mode[S, I]
	Config session.Config[S, I]
	// Input must depend on its arguments alone, so that Check can ask again.
	Input func(seat kernel.Seat, t kernel.Tick) I
	Peers []*Peer[S, I]
	rand  *rand.Rand
}

// New returns an arena with one seat for each owner.
func New[S, I any](t testing.TB, seed uint64, g kernel.Game[S, I], mode Mode[S, I], l netsim.Link, owners ...peer.ID) *Arena[S, I] {
	return &Arena[S, I]{
		T: t, Net: netsim.New(seed, l), Game: g, Mode: mode, rand: rand.New(rand.NewPCG(seed, 1)),
		Config: session.Config[S, I]{Match: kernel.Match{Seats: len(owners), Seed: seed}, MatchID: 1, Owners: owners},
	}
}

// Owners returns the peers 1 to n.
func Owners(n int) []peer.ID {
	ids := make([]peer.ID, n)
	for i := range ids {
		ids[i] = peer.ID(i + 1)
	}
	return ids
}

// Peer is one process with a game loop.
type Peer[S, I any] struct {
	*session.Session[S, I]
	ID      peer.ID
	Frame   time.Duration // between updates
	Jitter  time.Duration // each update is up to this much early or late
	Drift   float64       // how much faster its clock runs, as a share
	Offset  time.Duration // how far its clock is ahead; a change makes the clock jump
	Stopped bool          // the process is dead or suspended
	Cost    time.Duration // of running one tick; a frame is as long as its ticks, if that is longer
	After   func()        // runs after each update

	// What the session has reported.
	Err    error
	Seen   []session.Notice
	Mail   []session.Message
	Ticks  []Confirmed[I]
	Pulled map[kernel.Seat][]kernel.Tick // the ticks for which Config.Input was called

	arena *Arena[S, I]
	born  time.Time
	beat  time.Time // of the next update, without jitter
	due   time.Time // of the next update
}

// Confirmed is what OnConfirm saw.
type Confirmed[I any] struct {
	Tick    kernel.Tick
	Inputs  []I
	Present seats.Set
	Fresh   seats.Set
	Hash    uint64
}

func confirmedOf[I any](f *kernel.Frame[I], hash uint64) Confirmed[I] {
	var present, fresh seats.Bitmap
	for seat := range f.Inputs {
		if f.Present(kernel.Seat(seat)) {
			present.Add(seat)
		}
		if f.Fresh(kernel.Seat(seat)) {
			fresh.Add(seat)
		}
	}
	return Confirmed[I]{Tick: f.Tick, Inputs: f.Inputs, Present: present.Set(), Fresh: fresh.Set(), Hash: hash}
}

// Setup is what may differ between peers.
type Setup[S, I any] struct {
	session.Config[S, I]
	Game kernel.Game[S, I]
	Mode Mode[S, I]
}

// Join starts a process at a random phase of its frame.
func (a *Arena[S, I]) Join(id peer.ID, change ...func(*Setup[S, I])) *Peer[S, I] {
	a.T.Helper()
	p := &Peer[S, I]{ID: id, Frame: Frame, Pulled: map[kernel.Seat][]kernel.Tick{}, arena: a, born: a.Net.Now()}
	p.Sleep(time.Duration(a.rand.Int64N(int64(Frame))))
	s := Setup[S, I]{a.Config, a.Game, a.Mode}
	s.Transport = a.Net.Endpoint(id)
	s.Input = func(seat kernel.Seat, t kernel.Tick) I {
		p.Pulled[seat] = append(p.Pulled[seat], t)
		return a.Input(seat, t)
	}
	s.OnConfirm = func(f *kernel.Frame[I], _ *S) {
		p.Ticks = append(p.Ticks, confirmedOf(f, p.Hash()))
	}
	for _, f := range change {
		f(&s)
	}
	var err error
	p.Session, err = s.Mode(s.Game, s.Config)
	if err != nil {
		a.T.Fatalf("peer %d: %v", id, err)
	}
	a.Peers = append(a.Peers, p)
	return p
}

// JoinAll starts every owner, and returns them in the order of their seats.
func (a *Arena[S, I]) JoinAll() []*Peer[S, I] {
	a.T.Helper()
	joined := map[peer.ID]bool{peer.None: true}
	for _, id := range a.Config.Owners {
		if !joined[id] {
			joined[id] = true
			a.Join(id)
		}
	}
	return a.Peers
}

// Sleep puts the next update off until d from now: a hitch.
func (p *Peer[S, I]) Sleep(d time.Duration) {
	p.beat = p.arena.Net.Now().Add(d)
	p.due = p.beat
}

// Step makes one update now.
func (p *Peer[S, I]) Step() {
	now := p.arena.Net.Now()
	p.beat = p.beat.Add(p.Frame)
	if p.beat.Before(now) {
		p.beat = now.Add(p.Frame)
	}
	p.due = p.beat
	if p.Jitter > 0 {
		p.due = p.beat.Add(time.Duration(p.arena.rand.Int64N(int64(2*p.Jitter))) - p.Jitter)
	}
	before := p.Tick()
	drift := time.Duration(float64(now.Sub(p.born)) * p.Drift)
	p.Err = p.Update(now.Add(p.Offset + drift))
	if busy := p.Cost * time.Duration(p.Tick()-before); busy > p.Frame {
		p.Sleep(busy)
	}
	p.Mail = append(p.Mail, p.Messages()...)
	p.Seen = append(p.Seen, p.Notices()...)
	if p.After != nil {
		p.After()
	}
}

// Told returns the notices of one kind that the peer has had.
func (p *Peer[S, I]) Told(kind session.NoticeKind) (notices []session.Notice) {
	for _, n := range p.Seen {
		if n.Kind == kind {
			notices = append(notices, n)
		}
	}
	return notices
}

// Run lets virtual time pass.
func (a *Arena[S, I]) Run(d time.Duration) { a.Try(d, func() bool { return false }) }

// Try runs until a condition holds, for at most limit, and reports whether it does.
func (a *Arena[S, I]) Try(limit time.Duration, holds func() bool) bool {
	end := a.Net.Now().Add(limit)
	for !holds() {
		next := a.nextDue()
		if next == nil || next.due.After(end) {
			a.Net.Advance(end.Sub(a.Net.Now()))
			return false
		}
		a.Net.Advance(next.due.Sub(a.Net.Now()))
		next.Step()
	}
	return true
}

// nextDue returns the running peer whose update comes first, or nil.
func (a *Arena[S, I]) nextDue() *Peer[S, I] {
	var next *Peer[S, I]
	for _, p := range a.Peers {
		if p.Stopped {
			continue
		}
		if next == nil || p.due.Before(next.due) {
			next = p
		}
	}
	return next
}

// Until runs until a condition holds for every running peer, and fails the test if that takes longer than limit.
func (a *Arena[S, I]) Until(limit time.Duration, holds func(*Peer[S, I]) bool) {
	a.T.Helper()
	all := func() bool {
		for _, p := range a.Peers {
			if !p.Stopped && !holds(p) {
				return false
			}
		}
		return true
	}
	if !a.Try(limit, all) {
		for _, p := range a.Peers {
			a.T.Logf("peer %d: tick %d, confirmed %d, error %v, notices %v", p.ID, p.Tick(), p.Confirmed(), p.Err, p.Seen)
		}
		a.T.Fatalf("the condition does not hold after %v", limit)
	}
}

// Reach runs until every running peer has confirmed a tick.
func (a *Arena[S, I]) Reach(tick kernel.Tick, limit time.Duration) {
	a.T.Helper()
	a.Until(limit, func(p *Peer[S, I]) bool { return p.Confirmed() >= tick })
}
