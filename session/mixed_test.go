package session_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// TestFeaturesCombine has players pause, unpause, chat, think and change speed and delay at random, between updates and
// from callbacks, while links are re-made and one of them goes. The match must still end, as a forward run does.
func TestFeaturesCombine(t *testing.T) {
	for seed := range testkit.SeedCount(40, 1000) {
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
	r      *rand.Rand
	acting bool  // the players still act at random
	sent   []int // messages, by peer
}

func newMixed(t *testing.T, seed uint64) *mixed {
	r := rand.New(rand.NewPCG(seed, 7))
	peers := 2 + r.IntN(3)
	if seed%40 == 1 {
		peers = lockstep.MaxPeers
	}
	owners := append(arena.Owners(peers), 1)
	m := &mixed{field: arena.NewTally(t, seed, plain, rough, owners...), r: r, acting: true, sent: make([]int, peers+1)}
	m.Game = arena.Counting(kernel.Tick(120 + r.IntN(100)))
	m.Game.TickRate = pick(r, 5, 20, 60, 240, 1000)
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
			o.Turn = 1
			s.Ready = func(kernel.Seat, kernel.Tick) bool {
				m.act(p)
				return !m.acting || m.r.IntN(4) > 0
			}
		}
		s.Mode = turns(o)
		if rolls {
			s.Mode = rolling(rollback.Options{Window: 1 + m.r.IntN(20), Delay: m.r.IntN(4)})
		}
		input, confirm := s.Input, s.OnConfirm
		s.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
			m.act(p)
			return input(seat, t)
		}
		s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) {
			confirm(f, after)
			m.act(p)
		}
	})
	p.Frame = pick(m.r, 4*ms, arena.Frame, 33*ms, 150*ms)
	p.Jitter = p.Frame / 5
	p.After = func() { m.act(p) }
}

// act makes a player do one random thing, or most often nothing.
func (m *mixed) act(p *player) {
	switch n := m.r.IntN(100); {
	case !m.acting:
	case n < 2:
		p.Pause()
	case n < 6:
		p.Unpause()
	case n < 7:
		_ = p.SetSpeed(pick(m.r, 0.5, 1, 3, 16))
	case n < 8:
		_ = p.SetDelay(m.r.IntN(20))
	case n < 9:
		p.SetAutoDelay()
	case n < 12:
		if err := p.Send(session.Everyone, fmt.Append(nil, m.sent[p.ID])); err == nil {
			m.sent[p.ID]++
		}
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
	last.Stopped = m.r.IntN(2) == 0
	if last.Stopped && m.r.IntN(2) == 0 {
		_ = last.Close()
	}
	m.Run(time.Second)
	m.acting = false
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
		for _, message := range p.Mail {
			if string(message.Data) != fmt.Sprint(got[message.From]) {
				m.T.Fatalf("peer %d's message %d from peer %d is %q", p.ID, got[message.From], message.From, message.Data)
			}
			got[message.From]++
		}
		if p.Stopped {
			continue
		}
		missesMessages := p.ID != 1 && got[1] != m.sent[1]
		if missesMessages || p.Paused() || len(p.Waiting()) > 0 {
			m.T.Errorf("peer %d ends with %d of %d messages, paused %v, waiting for %v", p.ID, got[1], m.sent[1], p.Paused(), p.Waiting())
		}
	}
}
