package arena_test

import (
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type player = arena.Peer[arena.Tally, uint16]

func twoPeers(t *testing.T) *arena.Arena[arena.Tally, uint16] {
	a := arena.NewTally(t, 1, arena.With(rollback.New[arena.Tally, uint16], rollback.Options{}), netsim.Link{}, 1, 2)
	a.JoinAll()
	return a
}

// The engine's tests prove only as much as Verify notices.
func TestVerifyNoticesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*player){
		"peer 2: session: ":                       func(p *player) { p.Err = session.ErrDesync },
		"peer 2, tick 9: the hash":                func(p *player) { p.Ticks[9].Hash++ },
		"peer 2, tick 9: seat 1 has the input":    func(p *player) { p.Ticks[9].Inputs[1]++ },
		"peer 2, tick 9: seat 0 has the input":    func(p *player) { p.Ticks[9].Present = seats.Of(1) },
		"peer 2, tick 9: seats [1] are fresh":     func(p *player) { p.Ticks[9].Fresh = seats.Of(1) },
		"OnConfirm saw tick 9 after tick 9":       func(p *player) { p.Ticks = slices.Insert(p.Ticks, 9, p.Ticks[9]) },
		"OnConfirm saw tick 10 after tick 8":      func(p *player) { p.Ticks = slices.Delete(p.Ticks, 9, 10) },
		"OnConfirm stopped at tick 8":             func(p *player) { p.Ticks = p.Ticks[:9] },
		"pulled for seat 1 and tick 0 after tick": func(p *player) { p.Pulled[1] = []kernel.Tick{0, 0} },
		"pulled for seat 1 and tick 2 after tick": func(p *player) { p.Pulled[1] = []kernel.Tick{0, 2} },
	} {
		a := twoPeers(t)
		a.Reach(30, time.Second)
		testkit.OK(t, a.Verify())
		spoil(a.Peers[1])
		testkit.WantError(t, a.Verify(), want)
	}
}

func TestVerifyNeedsATick(t *testing.T) {
	a := twoPeers(t)
	testkit.WantError(t, a.Verify(), "no peer has confirmed")
	a.Reach(30, time.Second)
	for _, p := range a.Peers {
		p.Stopped = true
	}
	testkit.WantError(t, a.Verify(), "no peer has confirmed")
}

func TestVerifyNeedsTheFirstTick(t *testing.T) {
	a := twoPeers(t)
	a.Reach(30, time.Second)
	late := a.Peers[1]
	late.Ticks = late.Ticks[9:]
	testkit.OK(t, a.Verify())
	testkit.WantError(t, a.Verify(late), "peer 2 confirmed tick 9, which a forward run does not reach")
}
