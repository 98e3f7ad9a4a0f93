package badnet_test

import (
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/badnet"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type (
	setup  = arena.Setup[arena.Tally, uint16]
	player = arena.Peer[arena.Tally, uint16]
)

var poorLink = badnet.Link{Latency: 50 * ms, Jitter: 10 * ms, Loss: 0.05}

// loopbackMatch is a rollback match of two players on a perfect network.
type loopbackMatch struct {
	*arena.Arena[arena.Tally, uint16]
	players    [2]*player
	transports [2]*badnet.Transport
}

func newLoopbackMatch(t *testing.T, l badnet.Link, game func() kernel.Game[arena.Tally, uint16]) *loopbackMatch {
	mode := arena.With(rollback.New[arena.Tally, uint16], rollback.Options{Delay: 2})
	m := &loopbackMatch{Arena: arena.NewTally(t, 1, mode, netsim.Link{}, 1, 2)}
	buttons := m.Input
	m.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
		if t < 30 {
			return 0 // The first ticks are predicted on any link, until the peers are abreast.
		}
		return buttons(seat, t)
	}
	for i, id := range m.Config.Owners {
		m.transports[i] = wrap(m.Net, id, 1, l)
		m.players[i] = m.Join(id, func(s *setup) {
			s.Game = game()
			s.Transport = m.transports[i]
		})
	}
	return m
}

func soundGame() kernel.Game[arena.Tally, uint16] { return arena.Counting(0) }

// leakyGame counts its steps outside the state, so a tick that is run again has another result.
func leakyGame() kernel.Game[arena.Tally, uint16] {
	game := soundGame()
	step := game.Step
	var steps uint64
	game.Step = func(s *arena.Tally, f *kernel.Frame[uint16]) {
		steps++
		s.Sum += steps
		step(s, f)
	}
	return game
}

func TestADesyncThatNeedsARollbackShowsOnlyOnABadLink(t *testing.T) {
	m := newLoopbackMatch(t, badnet.Link{}, leakyGame)
	m.Reach(1200, 30*time.Second)
	for _, p := range m.players {
		if rollbacks := p.Stats().Rollbacks; p.Err != nil || rollbacks > 0 {
			t.Fatalf("on a perfect link peer %d has %d rollbacks and the error %v", p.ID, rollbacks, p.Err)
		}
	}

	m = newLoopbackMatch(t, poorLink, leakyGame)
	m.Until(5*time.Second, func(p *player) bool { return errors.Is(p.Err, session.ErrDesync) })
}

func TestASoundGameSurvivesABadLinkAndAnOutage(t *testing.T) {
	m := newLoopbackMatch(t, poorLink, soundGame)
	m.Reach(120, 5*time.Second)
	m.transports[0].SetOutage(true)
	m.Run(time.Second)
	m.transports[0].SetOutage(false)
	m.Reach(360, 10*time.Second)
	for _, p := range m.players {
		noticed := len(p.Told(session.LinkInterrupted)) == 1 && len(p.Told(session.LinkResumed)) == 1
		if !noticed || p.Err != nil || p.Stats().Rollbacks == 0 {
			t.Errorf("peer %d has the error %v, the notices %v and %v", p.ID, p.Err, p.Seen, p.Stats())
		}
	}
}

func TestTheGoodbyeOfAGameThatExitsArrives(t *testing.T) {
	m := newLoopbackMatch(t, poorLink, soundGame)
	m.Reach(120, 5*time.Second)
	if err := m.players[0].Close(); err != nil {
		t.Fatal(err)
	}
	m.players[0].Stopped = true
	m.Until(500*ms, func(p *player) bool { return len(p.Told(session.PeerDropped)) == 1 })
}
