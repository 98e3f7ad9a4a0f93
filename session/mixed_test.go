package session_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// TestFeaturesCombine has players pause, unpause, chat, think and change speed and delay at random, between updates and
// from callbacks, while links are re-made and one of them goes. The match must still end, as a forward run does.
func TestFeaturesCombine(t *testing.T) {
	for seed := range seedCount(40, 1000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := newMixed(t, seed)
			m.play()
			m.checkEnd()
		})
	}
}

// mixed is one seed's match.
type mixed struct {
	*field
	r    *rand.Rand
	wild bool  // the players still act at random
	sent []int // messages, by peer
}

func newMixed(t *testing.T, seed uint64) *mixed {
	r := rand.New(rand.NewPCG(seed, 7))
	peers := 2 + r.IntN(3)
	if seed%40 == 1 {
		peers = lockstep.MaxPeers
	}
	m := &mixed{arena.NewTally(t, seed, plain, rough, append(arena.Owners(peers), 1)...), r, true, make([]int, peers+1)}
	m.Game = arena.Counting(kernel.Tick(120 + r.IntN(100)))
	m.Game.TickRate = []int{5, 20, 60, 240, 1000}[r.IntN(5)]
	if r.IntN(3) == 0 {
		resumeAfter(m.field, 101)
	}
	for _, id := range arena.Owners(peers) {
		m.start(id, seed%2 == 0)
	}
	return m
}

func (m *mixed) start(id peer.ID, rolls bool) {
	var p *player
	p = m.Join(id, func(s *setup) {
		o := lockstep.Options{Turn: 1 + m.r.IntN(6), Slow: lockstep.Slow(m.r.IntN(2))}
		if m.r.IntN(3) == 0 {
			o.Turn, s.Ready = 1, func(kernel.Seat, kernel.Tick) bool { m.act(p); return !m.wild || m.r.IntN(4) > 0 }
		}
		if s.Mode = turns(o); rolls {
			s.Mode = rolling(rollback.Options{Window: 1 + m.r.IntN(20), Delay: m.r.IntN(4)})
		}
		input, confirm := s.Input, s.OnConfirm
		s.Input = func(seat kernel.Seat, t kernel.Tick) uint16 { m.act(p); return input(seat, t) }
		s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) { confirm(f, after); m.act(p) }
	})
	p.Frame = []time.Duration{4 * ms, arena.Frame, 33 * ms, 150 * ms}[m.r.IntN(4)]
	p.Jitter, p.After = p.Frame/5, func() { m.act(p) }
}

func (m *mixed) act(p *player) {
	switch n := m.r.IntN(100); {
	case !m.wild:
	case n < 2:
		p.Pause()
	case n < 6:
		p.Unpause()
	case n < 7:
		_ = p.SetSpeed([]float64{0.5, 1, 3, 16}[m.r.IntN(4)])
	case n < 8:
		_ = p.SetDelay(m.r.IntN(20))
	case n < 9:
		p.SetAutoDelay()
	case n < 12 && p.Send(session.Everyone, fmt.Append(nil, m.sent[p.ID])) == nil:
		m.sent[p.ID]++
	case n == 12:
		if _, err := p.Snapshot(); err != nil {
			m.T.Error(err)
		}
	}
}

func (m *mixed) play() {
	first, last := m.Peers[0], m.Peers[len(m.Peers)-1]
	m.Until(5*time.Second, (*player).Started)
	m.Run(time.Duration(m.r.IntN(2000)) * ms)
	m.Net.Reset(1, 2)
	m.Run(time.Duration(m.r.IntN(2000)) * ms)
	if last.Stopped = m.r.IntN(2) == 0; last.Stopped && m.r.IntN(2) == 0 {
		_ = last.Close()
	}
	m.Run(time.Second)
	m.wild = false
	first.After = func() { // one player alone can always get the match going again
		if first.Paused() {
			first.Unpause()
		}
	}
	m.Until(5*time.Minute, done)
	m.Run(10 * time.Second)
}

func (m *mixed) checkEnd() {
	if m.Peers[len(m.Peers)-1].Stopped {
		m.Check()
	} else {
		m.CheckWhole()
	}
	for _, p := range m.Peers {
		got := make([]int, len(m.sent))
		for _, letter := range p.Mail {
			if string(letter.Data) != fmt.Sprint(got[letter.From]) {
				m.T.Fatalf("peer %d's message %d from peer %d is %q", p.ID, got[letter.From], letter.From, letter.Data)
			}
			got[letter.From]++
		}
		if !p.Stopped && (p.ID != 1 && got[1] != m.sent[1] || p.Paused() || len(p.Waiting()) > 0) {
			m.T.Errorf("peer %d ends with %d of %d messages, paused %v, waiting for %v", p.ID, got[1], m.sent[1], p.Paused(), p.Waiting())
		}
	}
}
