package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// accounts returns a Config.Identify under which peer 1 has the first account, and so on.
func accounts(keys ...string) func(peer.ID) peer.Identity {
	return func(id peer.ID) peer.Identity {
		if int(id) > len(keys) {
			return peer.Identity{}
		}
		return peer.Identity{Key: keys[id-1]}
	}
}

// savedBy plays a match among some accounts, and gives the arena its saved game.
func savedBy(a *field, keys ...string) {
	earlier := arena.NewTally(a.T, 77, plain, near, arena.Owners(len(keys))...)
	earlier.Game = a.Game
	earlier.Config.Identify = accounts(keys...)
	peers := earlier.JoinAll()
	earlier.Reach(100, 10*time.Second)
	a.Config.Resume = testkit.Must(peers[0].Snapshot())
}

func withoutSave(s *setup) { s.Resume = nil }

func started(p *player) bool { return p.Started() }

func wantOwners(t *testing.T, peers []*player, owners ...peer.ID) {
	t.Helper()
	for _, p := range peers {
		if !slices.Equal(p.Owners(), owners) || !p.Resumed() {
			t.Errorf("peer %d has the owners %v; want %v", p.ID, p.Owners(), owners)
		}
		for seat := range p.Pulled {
			if owners[seat] != p.ID {
				t.Errorf("peer %d was asked for the input of seat %d", p.ID, seat)
			}
		}
	}
}

func TestOnePlayerBringsTheSaveAndEachGetsItsSeat(t *testing.T) {
	inBothModes(t, 4, rough, 4, func(t *testing.T, a *field) {
		savedBy(a, "ann", "bob", "cy", "di")
		a.Config.Identify = accounts("cy", "ann", "di", "bob")
		var file bytes.Buffer
		peers := []*player{a.Join(1, withoutSave, recording(&file)), a.Join(2, withoutSave), a.Join(3), a.Join(4, withoutSave)}
		testkit.OK(t, peers[0].Send(session.Everyone, []byte("again?")))
		a.Reach(300, 20*time.Second)
		wantOwners(t, peers, 2, 4, 1, 3)
		a.CheckWhole()
		for _, p := range peers[1:] {
			if len(p.Mail) != 1 || len(p.Told(session.Started)) != 1 || p.Told(session.Substituted) != nil {
				t.Errorf("peer %d got %v and %v", p.ID, p.Mail, p.Seen)
			}
		}
		if info := verifies(t, a, peers[0], &file).Info(); info.FromInit || !slices.Equal(info.Owners, peers[0].Owners()) {
			t.Errorf("the replay is %+v", info)
		}
	})
}

func TestASaveOfAResumedMatchKnowsThePlayersToo(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	savedBy(a, "ann", "bob")
	a.Config.Identify = accounts("bob", "ann")
	a.Join(1)
	taker := a.Join(2, withoutSave)
	a.Reach(200, 10*time.Second)

	next := arena.NewTally(t, 2, plain, near, 1, 2)
	next.Config.Resume, next.Config.Identify = testkit.Must(taker.Snapshot()), accounts("ann", "bob")
	next.JoinAll()
	next.Reach(300, 10*time.Second)
	wantOwners(t, next.Peers, 1, 2)
}

func TestAStrangerInASavedSeatIsAnnounced(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	savedBy(a, "ann", "bob", "cy")
	a.Config.Identify = accounts("cy", "eve", "bob")
	peers := []*player{a.Join(1, withoutSave), a.Join(2), a.Join(3)}
	a.Reach(200, 10*time.Second)
	wantOwners(t, peers, 2, 3, 1)
	for _, p := range peers {
		told := p.Told(session.Substituted)
		if len(told) != 1 || told[0].Peer != 2 || !slices.Equal(told[0].Seats, []kernel.Seat{0}) {
			t.Errorf("peer %d was told %v", p.ID, p.Seen)
		}
	}
}

func TestAPlayerWhoReturnsToAResumedMatchGetsItsSeat(t *testing.T) {
	for name, change := range map[string]func(*setup){
		"without the save": withoutSave,
		"with it":          func(*setup) {},
		"knowing nobody":   func(s *setup) { s.Identify = nil },
		"known to be late": func(s *setup) { s.Resume, s.Late = nil, true },
	} {
		t.Run(name, func(t *testing.T) {
			a := arena.NewTally(t, 1, plain, near, 1, 2)
			savedBy(a, "ann", "bob")
			a.Config.Identify = accounts("bob", "ann")
			peers := a.JoinAll()
			a.Reach(200, 10*time.Second)
			peers[1].Stopped = true
			back := a.Join(2, change)
			a.Until(10*time.Second, playing)
			a.Run(time.Second)
			wantOwners(t, []*player{peers[0], back}, 2, 1)
			a.Check()
		})
	}
}

func TestALargeSaveCrossesAThinLinkPastTheStartTimeout(t *testing.T) {
	a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 50 * ms, Loss: 0.02, Bandwidth: 10_000}, 1, 2, 3)
	a.Game = arena.WithBallast(a.Game, 400<<10)
	resumeAfter(a, 50)
	giver, bystander, taker := a.Join(1), a.Join(2), a.Join(3, withoutSave)
	a.Run(25 * time.Second)
	p := taker.Progress()
	if p.Phase != session.Loading || outside(p.Received, 150_000, 260_000) || outside(p.Size, 400_000, 430_000) || giver.Started() {
		t.Errorf("after 25 s the download is at %+v", p)
	}
	if told := bystander.Told(session.PeerArriving); len(told) != 1 || told[0].Peer != 3 {
		t.Errorf("a player that waits was told %v", bystander.Seen)
	}
	a.Reach(200, 25*time.Second)
	a.CheckWhole()
}

// downloading starts a handover that takes about eight seconds, and runs a quarter of it.
func downloading(t *testing.T, givers int) (a *field, taker *player) {
	a = arena.NewTally(t, 1, plain, netsim.Link{Latency: 20 * ms, Bandwidth: 50_000}, arena.Owners(givers+1)...)
	a.Game = arena.WithBallast(a.Game, 400<<10)
	resumeAfter(a, 50)
	for id := range peer.ID(givers) {
		a.Join(id + 1)
	}
	taker = a.Join(peer.ID(givers+1), withoutSave)
	a.Run(2 * time.Second)
	return a, taker
}

func TestAHandoverSurvivesWhatHappensToEitherEnd(t *testing.T) {
	t.Run("the giver dies and another has the save", func(t *testing.T) {
		a, taker := downloading(t, 2)
		giver := a.Peers[taker.Progress().Source-1]
		giver.Stopped = true
		cut(a, giver.ID, taker.ID)
		a.Reach(200, time.Minute)
		a.Check()
	})
	t.Run("the giver restarts", func(t *testing.T) {
		a, _ := downloading(t, 1)
		restart(a, a.Peers[0])
		a.Reach(200, 20*time.Second)
		a.CheckWhole()
	})
	t.Run("the taker restarts", func(t *testing.T) {
		a, taker := downloading(t, 1)
		taker.Stopped = true
		a.Join(taker.ID, withoutSave)
		a.Reach(200, 20*time.Second)
		a.CheckWhole()
	})
	t.Run("the taker dies", func(t *testing.T) {
		a, taker := downloading(t, 1)
		taker.Stopped = true
		a.Reach(200, 25*time.Second)
	})
	t.Run("the only giver dies", func(t *testing.T) {
		a, taker := downloading(t, 1)
		a.Peers[0].Stopped = true
		cut(a, 1, 2)
		a.Run(25 * time.Second)
		if !errors.Is(taker.Err, session.ErrUnreachable) || taker.Started() {
			t.Errorf("got %v", taker.Err)
		}
	})
}

func TestASaveReachesAPlayerWithNoLinkToTheOneThatBroughtIt(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, 3)
	resumeAfter(a, 50)
	heal := cut(a, 1, 3)
	a.Join(1)
	a.Join(2, withoutSave)
	far := a.Join(3, withoutSave)
	if !a.Try(5*time.Second, far.Resumed) {
		t.Fatalf("it is at %+v", far.Progress())
	}
	heal()
	a.Reach(200, 10*time.Second)
	a.CheckWhole()
}

func TestAPlayerWaitsForASaveThatItHasOnlyWordOf(t *testing.T) {
	chain := func() (a *field, far *player) {
		a = arena.NewTally(t, 1, plain, netsim.Link{Latency: 20 * ms, Bandwidth: 10_000}, 1, 2, 3)
		a.Game = arena.WithBallast(a.Game, 300<<10)
		resumeAfter(a, 50)
		cut(a, 1, 3)
		a.Join(1)
		a.Join(2, withoutSave)
		far = a.Join(3, withoutSave)
		if a.Run(25 * time.Second); far.Started() || far.Progress().Phase != session.Loading {
			t.Fatalf("it is at %+v", far.Progress())
		}
		return a, far
	}
	a, far := chain()
	if !a.Try(90*time.Second, far.Started) || !far.Resumed() || a.Peers[0].Err != nil || a.Peers[1].Err != nil {
		t.Errorf("it has %v, and the others %v and %v", far.Err, a.Peers[0].Err, a.Peers[1].Err)
	}
	a, far = chain()
	a.Peers[1].Stopped = true
	if a.Run(time.Minute); !errors.Is(far.Err, session.ErrUnreachable) {
		t.Errorf("with the save out of reach it has %v", far.Err)
	}
}

func TestASaveThatComesTooLateIsToldSo(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	a.Join(1)
	a.Reach(10, time.Minute)
	resumeAfter(a, 50)
	late := a.Join(2)
	a.Run(time.Second)
	testkit.WantError(t, late.Err, "peer 1 has begun the match without this peer's saved game")
}

func TestALatecomerClaimsTheEmptySeatWhereverTheSaveHasMovedIt(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, peer.None)
	savedBy(a, "ann", "bob", "cy")
	a.Config.Identify, a.Config.Admit = accounts("cy", "ann", "bob"), admitAll
	a.JoinAll()
	a.Reach(200, 10*time.Second)
	a.Join(3, withoutSave, func(s *setup) { s.Claim = []kernel.Seat{2} })
	a.Until(10*time.Second, playing)
	a.Run(time.Second)
	wantOwners(t, a.Peers, 2, 3, 1)
}

func TestASaveThatCannotBeUsedEndsInAMismatchForBoth(t *testing.T) {
	for want, change := range map[string]func(*setup){
		"version differs": func(s *setup) { s.Resume, s.Game.Version = nil, "2" },
		"Config.Repairs":  func(s *setup) { s.Resume, s.Repairs = nil, 1 },
		"other seats":     func(s *setup) { s.Identify = nil },
		"another first": func(s *setup) {
			sim := testkit.Must(kernel.Load(s.Game, s.Resume))
			sim.Step(nil)
			s.Resume = testkit.Must(sim.MarshalBinary())
		},
	} {
		a := arena.NewTally(t, 1, plain, near, 1, 2)
		savedBy(a, "ann", "bob")
		a.Config.Identify = accounts("bob", "ann")
		a.Join(1)
		a.Join(2, change)
		a.Run(2 * time.Second)
		for _, p := range a.Peers {
			testkit.WantError(t, p.Err, want)
		}
	}
}

func TestASaveThatIsNotTheOneAnnouncedIsRefused(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	resumeAfter(a, 50)
	giver, taker := a.Join(1), a.Join(2, withoutSave)
	giver.SpoilSnapshots(a.Game, func(s *tally) { s.Sum++ })
	a.Run(2 * time.Second)
	testkit.WantError(t, taker.Err, "peer 1 resumes a saved game that does not load here", "not the one that was agreed on")
	if !errors.Is(giver.Err, session.ErrMismatch) {
		t.Errorf("the giver has %v", giver.Err)
	}
}

// TestResumingUnderAnyOrderOfArrival gives the save to some of the players and spectators, and starts them at random moments.
func TestResumingUnderAnyOrderOfArrival(t *testing.T) {
	for seed := range testkit.SeedCount(40, 3000) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			keys := []string{"ann", "bob", "cy", "di", "eve"}[:2+r.IntN(4)]
			a := arena.NewTally(t, seed, pick(r, plain, modes["lockstep"], sparse["rollback"]), pick(r, near, rough), arena.Owners(len(keys))...)
			a.Game = arena.WithBallast(a.Game, pick(r, 0, 20<<10))
			savedBy(a, keys...)
			arrivals := slices.Clone(keys)
			r.Shuffle(len(arrivals), func(i, j int) { arrivals[i], arrivals[j] = arrivals[j], arrivals[i] })
			a.Config.Identify = accounts(arrivals...)
			bringer := r.IntN(len(keys))
			const spectators = 2
			for _, i := range r.Perm(len(keys) + spectators) {
				change := withoutSave
				if i == bringer || r.IntN(4) == 0 {
					change = func(*setup) {}
				}
				a.Join(peer.ID(i+1), change)
				a.Run(pick(r, 0, 0, 40*ms, 700*ms))
			}
			a.Until(30*time.Second, started)
			a.Reach(300, 30*time.Second)
			var owners []peer.ID
			for _, key := range keys {
				owners = append(owners, peer.ID(slices.Index(arrivals, key)+1))
			}
			wantOwners(t, a.Peers, owners...)
			a.CheckWhole()
		})
	}
}
