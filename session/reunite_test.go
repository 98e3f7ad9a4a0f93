package session_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// split cuts the links between the sides, and returns a function that heals them.
func split(a *field, sides ...[]peer.ID) (heal func()) {
	var heals []func()
	for i, side := range sides {
		for _, x := range side {
			for _, y := range slices.Concat(sides[:i]...) {
				heals = append(heals, cut(a, x, y))
			}
		}
	}
	return func() {
		for _, heal := range heals {
			heal()
		}
	}
}

// together reports whether a peer plays with every other running one.
func together(a *field) func(*player) bool {
	return func(p *player) bool {
		links := slices.DeleteFunc(p.Stats().Peers, func(s session.PeerStats) bool { return s.Dropped })
		running := slices.DeleteFunc(slices.Clone(a.Peers), func(p *player) bool { return p.Stopped })
		return playing(p) && len(links) == len(running)-1
	}
}

// expectWinners checks that these peers never reloaded, that all others did, and that all confirm the same ticks now.
func expectWinners(t *testing.T, a *field, winners ...peer.ID) {
	t.Helper()
	a.Until(20*time.Second, together(a))
	a.Run(2 * time.Second)
	reference := a.Peers[winners[0]-1]
	for _, p := range a.Peers {
		if p.Stopped {
			continue
		}
		reloaded := len(p.Told(session.Started)) > 1
		if reloaded == slices.Contains(winners, p.ID) || p.Err != nil {
			t.Errorf("peer %d has the error %v, and was told %v", p.ID, p.Err, p.Seen)
		}
		recent := p.Ticks[len(p.Ticks)-30]
		if recent.Hash != reference.Ticks[recent.Tick].Hash {
			t.Errorf("peer %d differs from peer %d on tick %d", p.ID, reference.ID, recent.Tick)
		}
	}
	a.Check(reference)
}

func TestTwoPlayersReuniteAfterAnOutageAndTheLosersReplayEnds(t *testing.T) {
	inBothModes(t, 4, rough, 2, func(t *testing.T, a *field) {
		a.Config.Reunite = true
		a.Config.Repairs = int(a.Config.Match.Seed / 2)
		var won, lost bytes.Buffer
		one, two := a.Join(1, recording(&won)), a.Join(2, recording(&lost))
		for range 2 {
			a.Run(2 * time.Second)
			heal := cut(a, 1, 2)
			a.Run(6 * time.Second)
			heal()
			expectWinners(t, a, 1)
		}
		verifies(t, a, one, &won)
		testkit.OK(t, two.Close())
		replay := open(t, &lost)
		if err := replays.Verify(a.Game, replay); err != nil || replay.End() > two.Told(session.Started)[1].Tick+60 {
			t.Errorf("the loser's replay ends on tick %d: %v", replay.End(), err)
		}
	})
}

func TestLargerSideWinsAndOfEqualSidesTheOneWithTheLowestID(t *testing.T) {
	for _, c := range []struct {
		sides   [][]peer.ID
		winners []peer.ID
	}{
		{[][]peer.ID{{1}, {2, 3}}, []peer.ID{2, 3}},
		{[][]peer.ID{{2, 3}, {1, 4}}, []peer.ID{1, 4}},
		{[][]peer.ID{{1}, {2}, {3}, {4}}, []peer.ID{1}},
		{[][]peer.ID{{1}, {2, 3}, {4, 5, 6}}, []peer.ID{4, 5, 6}},
	} {
		t.Run(fmt.Sprint(c.sides), func(t *testing.T) {
			inBothModes(t, 2, near, len(slices.Concat(c.sides...)), func(t *testing.T, a *field) {
				a.Config.Reunite = true
				a.JoinAll()
				a.Run(time.Second)
				heal := split(a, c.sides...)
				a.Run(8 * time.Second)
				heal()
				a.Run(time.Second)
				expectWinners(t, a, c.winners...)
			})
		})
	}
}

func TestPausedSidesReunite(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Config.Reunite = true
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	heal := cut(a, 1, 2)
	awaitNotice(a, one, session.PeerDropped)
	one.Pause()
	awaitNotice(a, two, session.PeerDropped)
	two.Pause()
	a.Run(time.Minute)
	heal()
	awaitNotice(a, one, session.PeerReady)
	one.Unpause()
	expectWinners(t, a, 1)
}

func TestSidesStayApartWhenTheyMayNotReunite(t *testing.T) {
	for name, c := range map[string]struct {
		reunite   bool
		lastTick  int
		meanwhile func(one, two *player)
	}{
		"without the setting":      {},
		"the winner removed it":    {reunite: true, meanwhile: func(one, _ *player) { _ = one.Remove(2) }},
		"the loser removed it":     {reunite: true, meanwhile: func(_, two *player) { _ = two.Remove(1) }},
		"the winner's match ended": {reunite: true, lastTick: 200},
	} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Config.Reunite = c.reunite
		one := a.Join(1, func(s *setup) {
			if c.lastTick > 0 {
				s.Game = arena.Counting(200)
			}
		})
		two := a.Join(2)
		a.Run(time.Second)
		heal := cut(a, 1, 2)
		a.Run(10 * time.Second)
		if c.meanwhile != nil {
			c.meanwhile(one, two)
		}
		heal()
		a.Run(30 * time.Second)
		for _, p := range a.Peers {
			if p.Err != nil || len(p.Told(session.Started)) != 1 || !playing(p) {
				t.Errorf("%s: peer %d has the error %v, and was told %v", name, p.ID, p.Err, p.Seen)
			}
		}
	}
}

func TestPeersMustAgreeOnReunite(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one := a.Join(1, func(s *setup) { s.Reunite = true })
	a.Join(2)
	a.Until(time.Second, failed)
	testkit.WantError(t, one.Err, "Config.Reunite is false there and true here")
}

// This is the advice of the manual for a match without Reunite.
func TestAfterASplitOnlyThePlayerWithTheHigherIDRestarts(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	heal := cut(a, 1, 2)
	awaitNotice(a, two, session.PeerDropped)
	leave(two)
	again := a.Join(2, func(s *setup) { s.Late = true })
	a.Run(time.Second)
	heal()
	a.Until(5*time.Second, together(a))
	a.Run(time.Second)
	a.Check(one, again)
}

func TestPlayerThatGivesWayIsToldOfAMessageThatMayBeLost(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3, 4)
	a.Config.Reunite = true
	ps := a.JoinAll()
	a.Run(time.Second)
	heal := split(a, []peer.ID{1, 2}, []peer.ID{3, 4})
	a.Run(8 * time.Second)
	lose(a, packet.KindFragment, 3, 4)
	testkit.OK(t, ps[2].Send(4, []byte("lost")))
	heal()
	a.Run(4 * time.Second)
	if !toldOf(ps[2], session.PeerLeaving, 4) && !toldOf(ps[2], session.PeerDropped, 4) {
		t.Errorf("peer 3 was told %v", ps[2].Seen)
	}
}

func TestSecondOutageAtAnyMomentOfAReunionIsSurvived(t *testing.T) {
	for after := 400 * ms; after < 1800*ms; after += 100 * ms {
		for _, outage := range []time.Duration{7 * time.Second, 40 * time.Second} {
			a := arena.NewTally(t, 1, plain, near, 1, 2)
			a.Config.Reunite = true
			_, two := a.Join(1), a.Join(2, recording(new(bytes.Buffer)))
			a.Run(time.Second)
			heal := cut(a, 1, 2)
			a.Run(6 * time.Second)
			heal()
			a.Run(after)
			heal = cut(a, 1, 2)
			a.Run(outage)
			if outage > 30*time.Second && !playing(two) {
				t.Fatalf("cut after %v: peer 2 is %v with the error %v", after, two.Progress().Phase, two.Err)
			}
			heal()
			expectWinners(t, a, 1)
		}
	}
}

func TestPlayerThatHasGivenWayFeedsNobodyUntilItHasLoaded(t *testing.T) {
	a := ballastedMatch(t, 100_000, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 30_000}, 1, 2)
	a.Config.Reunite, a.Config.Timeout = true, time.Second
	_, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	a.Net.Cut(1, 2)
	a.Run(3 * time.Second)
	a.Net.Heal(1, 2)
	a.Try(5*time.Second, func() bool { return two.Progress().Received > 0 })
	watcher := a.Join(9, func(s *ballastedSetup) {
		s.Sources = []peer.ID{2}
		s.StartTimeout = time.Minute
	})
	a.Run(20 * time.Second)
	a.Check(a.Peers[0], watcher)
	if watcher.Progress().Phase != session.Watching {
		t.Errorf("the spectator is %v", watcher.Progress().Phase)
	}
}
