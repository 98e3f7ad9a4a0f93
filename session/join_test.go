package session_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func TestRestartedPeerGetsItsSeatsBack(t *testing.T) {
	inBothModes(t, 6, rough, 3, func(t *testing.T, a *field) {
		a.Config.Owners, a.Config.Match.Seats = []peer.ID{1, 2, 3, 3}, 4
		var files [2]bytes.Buffer
		one := a.Join(1, recording(&files[0]))
		two, three := a.Join(2), a.Join(3)
		_ = one.SetSpeed(1.5)
		a.Run(3 * time.Second)
		three.Stopped = true
		a.Run(time.Duration(a.Config.Match.Seed) * 1500 * ms) // before the timeout, and after it
		again := a.Join(3, recording(&files[1]))
		a.Until(8*time.Second, playing)
		a.Run(2 * time.Second)
		dropped, joined := dropOf(t, 3, one, two), again.Told(session.PeerJoined)[0]
		for _, p := range []*player{one, two} {
			if told := p.Told(session.PeerJoined); len(told) != 1 || told[0].String() != joined.String() || joined.Tick <= dropped {
				t.Errorf("peer %d was told %v, and the joiner %v", p.ID, told, joined)
			}
		}
		if again.Pulled[2][0] != joined.Tick || again.Ticks[0].Tick != joined.Tick {
			t.Errorf("peer 3 joined on tick %d; its inputs begin on %d and its ticks on %d", joined.Tick, again.Pulled[2][0], again.Ticks[0].Tick)
		}
		if again.Speed() != 1.5 {
			t.Errorf("the joiner runs at speed %v", again.Speed())
		}
		before, after := one.Ticks[joined.Tick-1].Present, one.Ticks[joined.Tick].Present
		if before != seats.First(2) || after != seats.First(4) {
			t.Errorf("the seats %v are present before the join, and %v after it", before, after)
		}
		a.Check()
		verifies(t, a, one, &files[0])
		verifies(t, a, again, &files[1])
	})
}

type heavy struct {
	Tally arena.Tally
	Map   []byte
}

// heavyMatch has a state of 1 MiB that does not compress.
func heavyMatch(t *testing.T, rolls bool, l netsim.Link) *arena.Arena[heavy, uint16] {
	counting := arena.Counting(0)
	mode := arena.With(lockstep.New[heavy, uint16], lockstep.Options{})
	if rolls {
		mode = arena.With(rollback.New[heavy, uint16], rollback.Options{Delay: 1})
	}
	terrain := noise(0, 0, 1<<20)
	a := arena.New(t, 1, kernel.Game[heavy, uint16]{
		Name: "heavy", Version: "1", TickRate: 20,
		Init: func(s *heavy, _ kernel.Match) error { s.Map = bytes.Clone(terrain); return nil },
		Step: func(s *heavy, f *kernel.Frame[uint16]) { counting.Step(&s.Tally, f) },
	}, mode, l, 1, 2, 3)
	a.Input = arena.Held(1, 6)
	return a
}

func TestReturnWithALargeStateShowsProgressAndStallsNobody(t *testing.T) {
	for _, rolls := range []bool{false, true} {
		a := heavyMatch(t, rolls, netsim.Link{Latency: 50 * ms, Loss: 0.05, Bandwidth: 500_000})
		ps := a.JoinAll()
		a.Run(time.Second)
		ps[2].Stopped = true
		a.Run(10 * time.Second)
		a.Net.Restart(3)
		again := a.Join(3)
		before := ps[0].Stats().StallTime
		var seen []session.Progress
		again.After = func() { seen = append(seen, again.Progress()) }
		a.Until(8*time.Second, func(p *arena.Peer[heavy, uint16]) bool { return p.Progress().Phase == session.Playing })
		a.Run(time.Second)
		halfway := slices.ContainsFunc(seen, func(p session.Progress) bool {
			return p.Phase == session.Loading && p.Size > 1<<20 && p.Received > p.Size/3 && p.Received < p.Size*2/3
		})
		if stalled := ps[0].Stats().StallTime - before; !halfway || stalled > 250*ms || len(again.Pulled[2]) < 20 {
			t.Errorf("progress was shown: %v; the others stalled for %v", halfway, stalled)
		}
		a.Check()
	}
}

func TestJoinerFindsAnotherSourceWhenItsOwnDies(t *testing.T) {
	a := heavyMatch(t, false, netsim.Link{Latency: 30 * ms, Bandwidth: 500_000})
	ps := a.JoinAll()
	a.Run(time.Second)
	ps[2].Stopped = true
	again := a.Join(3)
	a.Try(5*time.Second, func() bool { return again.Progress().Received > 300_000 })
	ps[again.Progress().Source-1].Stopped = true
	a.Until(12*time.Second, func(p *arena.Peer[heavy, uint16]) bool { return p.Progress().Phase == session.Playing })
	a.Run(time.Second)
	a.Check()
}

func TestSnapshotIsCheckedBeforeUse(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	ps := a.JoinAll()
	a.Run(time.Second)
	ps[2].Stopped = true
	ps[0].SpoilSnapshots(a.Game, func(s *tally) { s.Sum++ })
	heal := cut(a, 2, 3)
	again := a.Join(3)
	snapshots := 0
	a.Net.Filter(func(_, _ peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if packet.KindOf(data) == packet.KindFragment && bytes.Contains(data, []byte("tally")) {
			snapshots++
		}
		return netsim.Deliver
	})
	a.Run(2 * time.Second)
	if snapshots == 0 || again.Started() || again.Stats().Rejected == 0 {
		t.Errorf("%d snapshots were sent, and the joiner has started: %v", snapshots, again.Started())
	}
	heal()
	a.Until(5*time.Second, playing)
	a.Check()
}

func TestJoiningTakesNoLongerInAnOldMatch(t *testing.T) {
	var took []time.Duration
	for _, age := range []time.Duration{time.Second, 10 * time.Minute} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		two := a.JoinAll()[1]
		a.Run(age)
		two.Stopped = true
		start := a.Net.Now()
		a.Join(2)
		a.Until(3*time.Second, playing)
		took = append(took, a.Net.Now().Sub(start))
	}
	if (took[1] - took[0]).Abs() > 300*ms {
		t.Errorf("after a second and after ten minutes, it took %v", took)
	}
}

func TestOnlyOneAdmittedClaimantGetsAnEmptySeat(t *testing.T) {
	inBothModes(t, 3, near, 2, func(t *testing.T, a *field) {
		a.Config.Owners, a.Config.Match.Seats = []peer.ID{1, peer.None, 2}, 3
		a.Config.Admit = func(id peer.ID, seats []kernel.Seat) bool { return id != 5 && len(seats) == 1 }
		one := a.JoinAll()[0]
		a.Run(time.Second)
		claim := func(id peer.ID, seat kernel.Seat) *player {
			return a.Join(id, func(s *setup) { s.Claim = []kernel.Seat{seat} })
		}
		unwanted := claim(5, 1)
		usurper := claim(6, 0)
		watcher := a.Join(7)
		rivals := []*player{claim(3, 1), claim(4, 1)}
		a.Run(5 * time.Second)
		winner := int(one.Owners()[1]) - 3
		for p, why := range map[*player]string{unwanted: "Admit", watcher: "Admit", usurper: "holds its seats", rivals[1-winner]: "holds its seats"} {
			testkit.WantError(t, p.Err, why)
			if !errors.Is(p.Err, session.ErrRemoved) {
				t.Errorf("peer %d has the error %v", p.ID, p.Err)
			}
			p.Stopped = true
		}
		if joined := one.Told(session.PeerJoined); len(joined) != 1 || !playing(rivals[winner]) || one.Ticks[0].Present != seats.Of(0, 2) {
			t.Errorf("told %v", joined)
		}
		a.CheckWhole()
	})
}

func TestNobodyTakesASeatByDefault(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None)
	a.Join(1)
	late := a.Join(2, func(s *setup) { s.Claim = []kernel.Seat{1} })
	a.Run(time.Second)
	testkit.WantError(t, late.Err, "Config.Admit")
}

func TestOwnerReturnsToALatecomer(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None, 3)
	a.Config.Admit = admitAll
	owners := a.JoinAll()
	late := a.Join(2, func(s *setup) { s.Claim = []kernel.Seat{1} })
	a.Until(3*time.Second, playing)
	owners[0].Stopped, owners[1].Stopped = true, true
	a.Run(time.Second)
	a.Join(1, func(s *setup) { s.Sources = []peer.ID{2} })
	a.Until(10*time.Second, playing)
	if len(late.Told(session.PeerJoined)) != 2 {
		t.Errorf("the latecomer was told %v", late.Seen)
	}
}

func TestJoinerKeepsToTheBudget(t *testing.T) {
	a := flood(t)
	one, two := a.Join(1), a.Join(2)
	a.Run(3 * time.Second)
	one.Stopped = true
	again := a.Join(1)
	a.Run(10 * time.Second)
	if told := two.Told(session.PeerDropped); len(told) != 1 || again.Err != nil || len(again.Told(session.OverBudget)) < 200 {
		t.Errorf("the other was told %v; the joiner has the error %v", told, again.Err)
	}
}

func TestTurnBasedPlayerRejoinsWhileTheOtherThinks(t *testing.T) {
	a := arena.NewTally(t, 1, modes["lockstep"], near, 1, 2)
	moves := kernel.Tick(4)
	a.Config.Ready = func(seat kernel.Seat, t kernel.Tick) bool { return seat != kernel.Seat(t%2) || t < moves }
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	two.Stopped = true
	again := a.Join(2)
	for ; moves < 12; moves++ {
		a.Run(10 * time.Second)
	}
	// The admission travels with a move, and the joiner plays within a few more.
	joined := one.Told(session.PeerJoined)
	joinedSoon := len(joined) == 1 && joined[0].Tick <= 8
	if !joinedSoon || one.Confirmed() != 11 || again.Confirmed() != 11 {
		t.Errorf("on ticks %d and %d, told %v", one.Confirmed(), again.Confirmed(), one.Seen)
	}
	a.Check()
}

func TestTurnBasedRestartLosesNoMoveOfAGameThatWaits(t *testing.T) {
	for who := range 2 { // on its own move, and on the other's
		a := arena.NewTally(t, 1, modes["lockstep"], near, 1, 2)
		a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
			if f.Present(kernel.Seat(s.Ticks % 2)) {
				s.Ticks++ // the moves
			}
		}
		moves := int64(4)
		join := func(id peer.ID) *player {
			return a.Join(id, func(s *setup) {
				own := len(a.Peers)
				s.Ready = func(seat kernel.Seat, _ kernel.Tick) bool {
					made := a.Peers[own].State().Ticks
					return int64(seat) != made%2 || made < moves
				}
			})
		}
		ps := []*player{join(1), join(2)}
		a.Run(time.Second)
		ps[who].Stopped = true
		ps[who] = join(ps[who].ID)
		for ; moves < 10; moves++ {
			a.Run(10 * time.Second)
			if ps[1-who].State().Ticks != moves {
				t.Fatalf("peer %d restarted, and %d of %d moves are made", who+1, ps[1-who].State().Ticks, moves)
			}
		}
		a.Check()
	}
}

// What is sent to a joiner before it learns of its admission is lost, and the repeats grow further and further apart.
func TestJoinerThatLearnsLateCatchesUpAtOnce(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		a.Input = arena.Held(1, 1) // too many changes for a datagram
		ps := a.JoinAll()
		a.Run(time.Second)
		again := restart(a, ps[1])
		a.Try(3*time.Second, func() bool { return len(ps[0].Told(session.PeerJoined)) > 0 })
		if again.Progress().Source == peer.None {
			t.Fatal("the joiner has its seats already")
		}
		a.Net.Reset(1, 2) // the batch with the admission is lost, and each repeat of it for a while
		a.Net.Filter(func(_, _ peer.ID, lane peer.Lane, _ []byte) netsim.Verdict {
			if lane == peer.Bulk {
				return netsim.Drop
			}
			return netsim.Deliver
		})
		a.Run(1800 * ms)
		a.Net.Filter(nil)
		a.Try(3*time.Second, func() bool {
			return again.Progress().Source == peer.None && again.Progress().Phase == session.CatchingUp
		})
		a.Until(700*ms, playing)
		a.Check()
	})
}

func TestJoinerOutlivesOneThatWasAdmittedJustBeforeItAndDied(t *testing.T) {
	inBothModes(t, 2, near, 3, func(t *testing.T, a *field) {
		one := a.JoinAll()[0]
		a.Run(time.Second)
		joiners := map[peer.ID]*player{2: restart(a, a.Peers[1]), 3: restart(a, a.Peers[2])}
		a.Try(3*time.Second, func() bool { return len(one.Told(session.PeerJoined)) > 0 })
		dead := one.Told(session.PeerJoined)[0].Peer
		survivor := joiners[5-dead] // the other of peers 2 and 3
		joiners[dead].Stopped = true
		a.Run(8 * time.Second)
		if len(one.Told(session.PeerDropped)) != 3 || !playing(survivor) {
			t.Errorf("peer %d died, and peer 1 was told %v", dead, one.Seen)
		}
		a.Check()
	})
}
