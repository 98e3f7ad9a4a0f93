package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

func toldOf(p *player, kind session.NoticeKind, id peer.ID) bool {
	return slices.ContainsFunc(p.Told(kind), func(n session.Notice) bool { return n.Peer == id })
}

func TestPlayerThatGoesInAPauseIsAnnouncedAtOnce(t *testing.T) {
	inBothModes(t, 1, near, 4, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		a.Run(time.Second)
		ps[1].Pause()
		a.Until(time.Second, paused)
		a.Run(time.Minute)
		leave(ps[1])
		ps[2].Stopped = true
		a.Run(200 * ms)
		if told := ps[0].Told(session.PeerLeaving); len(told) != 1 || told[0].Peer != 2 || told[0].Reason != session.Left {
			t.Errorf("of the one that closed, peer 1 was told %v", ps[0].Seen)
		}
		a.Run(2 * time.Second)
		if !toldOf(ps[0], session.LinkInterrupted, 3) {
			t.Errorf("of the one that crashed, peer 1 was told %v", ps[0].Seen)
		}
		a.Run(time.Minute)
		if told := ps[0].Told(session.PeerLeaving); len(told) != 2 || told[1].Peer != 3 || told[1].Reason != session.TimedOut {
			t.Errorf("after the timeout, peer 1 was told %v", ps[0].Seen)
		}
		ps[0].Unpause()
		expectToPlayOnWithout(t, a, ps[0], 6*time.Second, 2, 3)
		if toldOf(ps[0], session.LinkResumed, 3) {
			t.Error("the unpause passed for an answer")
		}
	})
}

func texts(p *player, from peer.ID) []string {
	var got []string
	for _, m := range p.Mail {
		if m.From == from {
			got = append(got, string(m.Data))
		}
	}
	return got
}

func TestGameCanPauseUntilAPlayerIsBack(t *testing.T) {
	inBothModes(t, 3, rough, 3, func(t *testing.T, a *field) {
		ps := a.JoinAll()
		a.Run(2 * time.Second)
		leave(ps[2])
		awaitNotice(a, ps[0], session.PeerDropped)
		ps[0].Pause()
		a.Until(5*time.Second, paused)

		back := a.Join(3)
		testkit.OK(t, back.Send(session.Everyone, []byte("loading")))
		for _, p := range ps[:2] {
			if n := awaitNotice(a, p, session.PeerReady); n.Peer != 3 || !toldOf(p, session.PeerArriving, 3) {
				t.Fatalf("peer %d was told %v", p.ID, p.Seen)
			}
			testkit.OK(t, p.Send(session.Everyone, []byte("welcome")))
		}
		await(a, "the returner has both messages", func() bool { return len(back.Mail) == 2 })
		await(a, "the players have its message", func() bool { return len(texts(ps[0], 3)) == 1 && len(texts(ps[1], 3)) == 1 })

		// Messages go on through the admission, and none is lost or repeated.
		ps[1].Unpause()
		want := []string{"loading"}
		for i := range 300 {
			want = append(want, fmt.Sprint(i))
			testkit.OK(t, errors.Join(back.Send(1, []byte(fmt.Sprint(i))), ps[0].Send(3, []byte(fmt.Sprint(i)))))
			a.Run(20 * ms)
		}
		a.Run(3 * time.Second)
		if !playing(back) || !slices.Equal(texts(ps[0], 3), want) || !slices.Equal(texts(back, 1)[1:], want[1:]) {
			t.Errorf("the returner is %v; %d and %d messages came", back.Progress().Phase, len(texts(ps[0], 3)), len(texts(back, 1)))
		}
		a.Check()
	})
}

func TestReturnerThatGoesAgainInThePauseIsAnnounced(t *testing.T) {
	for reason, end := range map[session.DropReason]func(*player){
		session.Left:     leave,
		session.TimedOut: func(p *player) { p.Stopped = true },
	} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		one, two := a.Join(1), a.Join(2)
		a.Run(time.Second)
		leave(two)
		one.Pause()
		a.Run(time.Second)
		back := a.Join(2)
		awaitNotice(a, one, session.PeerReady)
		a.Run(time.Minute)
		testkit.OK(t, back.Err)
		before := len(one.Told(session.PeerLeaving))
		end(back)
		a.Run(7 * time.Second)
		if told := one.Told(session.PeerLeaving)[before:]; len(told) != 1 || told[0].Reason != reason || one.Send(2, nil) == nil {
			t.Errorf("peer 1 was told %v, want that peer 2 %v", one.Seen, reason)
		}
	}
}

func TestSpectatorIsToldWhoHoldsThePlayersUp(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Config.Timeout = time.Minute
	ps := a.JoinAll()
	watcher := a.Join(9, func(s *setup) { s.Sources = []peer.ID{1} })
	a.Run(time.Second)
	ps[1].Sleep(30 * time.Second)
	a.Run(25 * time.Second)
	expectWaiting(t, watcher, 2, session.CauseLink)
	a.Run(10 * time.Second)
	a.CheckWhole()
}

func TestDesyncOnTheLastTickIsNeverSilentWhenTheLinkIsCut(t *testing.T) {
	for cutAfter := range 30 {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		a.Game = arena.Counting(100)
		a.Config.Repairs = 1
		one, two := a.Join(1), a.Join(2, plant(99))
		await(a, "peer 1 has the end", func() bool { return one.Confirmed() == 100 })
		a.Run(time.Duration(cutAfter) * arena.Frame)
		cut(a, 1, 2)
		a.Until(20*time.Second, func(p *player) bool { return p.Done() || failed(p) })
		for _, p := range a.Peers {
			told := failed(p) || len(p.Told(session.PeerLeaving))+len(p.Told(session.Desynced))+len(dropped(p)) > 0
			if one.Hash() != two.Hash() && !told {
				t.Errorf("cut after %d frames: the states differ, and peer %d was told %v", cutAfter, p.ID, p.Seen)
			}
		}
	}
}

func TestStrayHelloOfTheMatchBeforeHidesNoDesync(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(100)
	var stray []byte
	a.Net.Filter(func(from, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if from == 2 && stray == nil && packet.KindOf(data) == packet.KindHello {
			stray = bytes.Clone(data)
		}
		return netsim.Deliver
	})
	a.JoinAll()
	a.Until(5*time.Second, done)
	leave(a.Peers[0])
	leave(a.Peers[1])

	a.Config.MatchID++
	one, two := a.Join(1), a.Join(2, plant(99))
	await(a, "the end is near", func() bool { return two.Tick() == 100 })
	two.Sleep(time.Second)
	one.After = func() { testkit.OK(t, a.Net.Endpoint(2).Send(1, peer.Datagram, stray)) }
	a.Until(5*time.Second, func(p *player) bool { return p.Done() || failed(p) })
	if !errors.Is(one.Err, session.ErrDesync) || !errors.Is(two.Err, session.ErrDesync) {
		t.Errorf("the errors are %v and %v", one.Err, two.Err)
	}
}

func TestSpectatorThatReloadsFromFurtherBackSeesEachTickOnce(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Config.Timeout = time.Second
	emitEachTick(a)
	one, two := a.Join(1), a.Join(2)
	heal := cut(a, 2, 9)
	watcher := a.Join(9)
	a.Run(time.Second)

	// After the split, peer 2 falls far behind peer 1. Then the spectator has only peer 2 left.
	cut(a, 1, 2)
	a.Run(2 * time.Second)
	two.Sleep(4 * time.Second)
	a.Run(4 * time.Second)
	leave(one)
	heal()
	a.Run(8 * time.Second)
	if len(watcher.Told(session.Started)) != 2 || behind(watcher, two) > 60 {
		t.Fatalf("the spectator is %d ticks behind, and was told %v", behind(watcher, two), watcher.Seen)
	}
	for i, c := range watcher.Ticks {
		if c.Tick != kernel.Tick(i) {
			t.Fatalf("OnConfirm gave tick %d after tick %d", c.Tick, i-1)
		}
	}
}

func TestInputPastTheSizeLimitIsHandedBack(t *testing.T) {
	game := kernel.Game[int, []kernel.Entity]{
		Name: "select", Version: "1", TickRate: 20,
		Init: func(*int, kernel.Match) error { return nil },
		Step: func(s *int, f *kernel.Frame[[]kernel.Entity]) { *s += len(f.Inputs[0]) },
	}
	for _, budget := range []int{0, 4000} {
		a := arena.New(t, 1, game, arena.With(lockstep.New[int, []kernel.Entity], lockstep.Options{}), near, 1, 2)
		a.Config.Budget = budget
		a.Input = func(seat kernel.Seat, t kernel.Tick) []kernel.Entity {
			if seat == 0 && t == 5 {
				return make([]kernel.Entity, 8200)
			}
			return nil
		}
		handedBack := 0
		a.Config.OnOverBudget = func(_ kernel.Seat, _ kernel.Tick, in []kernel.Entity) { handedBack += len(in) }
		one := a.JoinAll()[0]
		a.Reach(20, 2*time.Second)
		if handedBack != 8200 || *one.State() != 0 || len(one.Told(session.OverBudget)) != 1 {
			t.Errorf("%d entities came back and %d were played; peer 1 was told %v", handedBack, *one.State(), one.Seen)
		}
	}
}

func TestPeerWithoutTheSaveOfAResumedMatchDownloadsASnapshot(t *testing.T) {
	for _, savedAfter := range []int{0, 500} {
		a := arena.NewTally(t, 1, plain, near, 1, 2, peer.None)
		a.Config.Admit = admitAll
		resumeAfter(a, savedAfter)
		two := a.JoinAll()[1]
		a.Run(time.Second)

		// The newcomers have the seed of their room, which is not that of the saved game.
		lacksTheSave := func(s *setup) {
			s.Resume = nil
			s.Match.Seed = 77
		}
		var replay bytes.Buffer
		watcher := a.Join(9, lacksTheSave, recording(&replay))
		latecomer := a.Join(3, lacksTheSave, func(s *setup) { s.Claim = []kernel.Seat{2} })
		two.Stopped = true
		returner := a.Join(2, lacksTheSave)
		a.Join(10, lacksTheSave, func(s *setup) { s.Sources = []peer.ID{9} })
		a.Until(10*time.Second, arrived)
		a.Run(time.Second)
		a.Check()
		verifies(t, a, watcher, &replay)
		if !playing(latecomer) || !playing(returner) {
			t.Errorf("they are %v and %v", latecomer.Progress().Phase, returner.Progress().Phase)
		}
	}
}

func TestMessageSentJustBeforeTheEndArrivesBeforeAnyoneIsDone(t *testing.T) {
	inBothModes(t, 2, netsim.Link{Latency: 30 * ms, Bandwidth: 20_000}, 2, func(t *testing.T, a *field) {
		a.Game = arena.Counting(100)
		one, two := a.Join(1), a.Join(2)
		await(a, "the end is near", func() bool { return one.Tick() >= 98 })
		testkit.OK(t, one.Send(2, make([]byte, session.MaxMessage)))
		for _, p := range a.Peers {
			p.After = func() {
				if p.Done() {
					leave(p)
				}
			}
		}
		a.Run(3 * time.Second)
		if len(two.Mail) != 1 || !one.Stopped || !two.Stopped {
			t.Errorf("%d messages came; done: %v and %v", len(two.Mail), one.Stopped, two.Stopped)
		}
	})
}

func TestGameThatSendsOnEveryFrameStillGetsDone(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Game = arena.Counting(100)
	for _, p := range a.JoinAll() {
		p.After = func() { testkit.OK(t, p.Send(session.Everyone, []byte("cursor"))) }
	}
	a.Until(3*time.Second, done)
}

func TestPauseTellsOfAMessageThatIsNotTakenAndOfASilenceThatEnds(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	one, two := a.Join(1), a.Join(2)
	joinEditing(a, 3, withholding(packet.KindAck))
	a.Run(time.Second)
	one.Pause()
	a.Until(time.Second, paused)
	testkit.OK(t, one.Send(session.Everyone, []byte("hello")))
	two.Sleep(20 * time.Second)
	a.Run(15 * time.Second)
	if !toldOf(one, session.PeerLeaving, 2) || !toldOf(one, session.PeerLeaving, 3) {
		t.Errorf("peer 1 was told %v", one.Seen)
	}
	a.Run(7 * time.Second)
	if !toldOf(one, session.PeerReady, 2) || len(two.Mail) != 1 {
		t.Errorf("peer 2 has %d messages, and peer 1 was told %v", len(two.Mail), one.Seen)
	}
}
