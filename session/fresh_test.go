package session_test

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func claiming(claim ...kernel.Seat) func(*setup) { return func(s *setup) { s.Claim = claim } }

func recordingTo(file *bytes.Buffer) func(*setup) { return func(s *setup) { s.Record = file } }

// freshTicks returns the fresh seats of each tick on which a peer confirmed some.
func freshTicks(p *player) map[kernel.Tick]seats.Set {
	fresh := map[kernel.Tick]seats.Set{}
	for _, c := range p.Ticks {
		if !c.Fresh.Empty() {
			fresh[c.Tick] = c.Fresh
		}
	}
	return fresh
}

func expectFresh(t *testing.T, p *player, want map[kernel.Tick]seats.Set) {
	t.Helper()
	if got := freshTicks(p); !maps.Equal(got, want) {
		t.Errorf("peer %d saw the fresh seats %v, want %v", p.ID, got, want)
	}
}

// enter starts a peer, lets it play for a moment, and returns it with its first tick.
func enter(a *field, id peer.ID, change ...func(*setup)) (*player, kernel.Tick) {
	a.T.Helper()
	p := a.Join(id, change...)
	if !a.Try(10*time.Second, func() bool { return len(p.Ticks) > 30 }) {
		a.T.Fatalf("peer %d does not play: %v, %v", id, p.Err, p.Seen)
	}
	return p, p.Ticks[0].Tick
}

func exit(a *field, p *player) {
	leave(p)
	a.Run(time.Second)
}

// closedReplay closes a peer, and opens what it has recorded.
func closedReplay(p *player, file *bytes.Buffer) *replays.Replay {
	leave(p)
	return testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
}

func TestSeatIsFreshForANewOwnerAndNotForOneThatReturns(t *testing.T) {
	for name, mode := range map[string]arena.Mode[tally, uint16]{
		"rollback":        plain,
		"sparse rollback": rolling(rollback.Options{Sparse: true, RunAhead: 2}),
		"lockstep":        turns(lockstep.Options{Turn: 3, RunAhead: 2}),
	} {
		t.Run(name, func(t *testing.T) {
			a := arena.NewTally(t, 1, mode, near, 1, 2, peer.None)
			a.Config.Admit = admitAll
			var file bytes.Buffer
			one, two, watcher := a.Join(1, recordingTo(&file)), a.Join(2), a.Join(9)
			a.Run(time.Second)
			three, claimed := enter(a, 3, claiming(2))
			exit(a, two)
			exit(a, three)
			two, _ = enter(a, 2)
			three, _ = enter(a, 3, claiming(2))
			exit(a, two)
			exit(a, three)
			_, widened := enter(a, 3, claiming(1, 2))
			a.Run(time.Second)
			a.Check()
			want := map[kernel.Tick]seats.Set{0: seats.Of(0, 1), claimed: seats.Of(2), widened: seats.Of(1)}
			expectFresh(t, one, want)
			expectFresh(t, watcher, want)
			testkit.OK(t, replays.VerifyStrict(a.Game, closedReplay(one, &file)))
		})
	}
}

// The player that admits the late owner has come later than the start, and so knows of the absence only by its snapshot.
func TestOwnerThatMissedTheStartIsFreshOnce(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, peer.None)
	a.Config.Admit, a.Config.StartTimeout = admitAll, 2*time.Second
	one := a.Join(1)
	a.Run(4 * time.Second)
	three, claimed := enter(a, 3, claiming(2))
	exit(a, one)
	viaThree := func(s *setup) { s.Sources = []peer.ID{3} }
	two, first := enter(a, 2, viaThree)
	exit(a, two)
	enter(a, 2, viaThree)
	expectFresh(t, three, map[kernel.Tick]seats.Set{claimed: seats.Of(2), first: seats.Of(1)})
}

func TestClaimantThatIsDroppedBeforeItsFirstTickIsStillNew(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, peer.None)
	a.Config.Admit, a.Config.Timeout = admitAll, time.Second
	one := a.Join(1)
	a.Run(time.Second)
	crashed := a.Join(2, claiming(1))
	a.Try(5*time.Second, func() bool { return len(one.Told(session.PeerJoined)) > 0 })
	crashed.Stopped = true
	a.Run(6 * time.Second)
	if drops := one.Told(session.PeerDropped); len(drops) != 1 || drops[0].Tick != one.Told(session.PeerJoined)[0].Tick {
		t.Fatalf("the claimant was not dropped on its first tick: %v", one.Seen)
	}
	_, first := enter(a, 2, claiming(1))
	expectFresh(t, one, map[kernel.Tick]seats.Set{0: seats.Of(0), first: seats.Of(1)})
}

func TestOwnersOfASavedGameAreNotFresh(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	saved := testkit.Must(kernel.New(a.Game, a.Config.Match))
	saved.Step(nil)
	a.Config.Resume, a.Config.StartTimeout = testkit.Must(saved.MarshalBinary()), 2*time.Second
	one := a.Join(1)
	a.Run(3 * time.Second)
	enter(a, 2)
	a.Check()
	expectFresh(t, one, nil)
}

// Peer 2's build goes wrong only on a fresh tick, so no re-run explains the desync unless it has the new owner too.
func TestDesyncOnAFreshTickIsExplainedByCaptureAndByReplays(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2, peer.None)
	a.Game.MaxSeats, a.Config.Match.Seats = 200, 200
	a.Config.Owners = append(a.Config.Owners, make([]peer.ID, 197)...)
	a.Config.Admit = admitAll
	var files [2]bytes.Buffer
	var captured bytes.Buffer
	one := a.Join(1, recordingTo(&files[0]), func(s *setup) {
		s.OnDesync = func(c *desync.Capture) { testkit.Must(c.WriteTo(&captured)) }
	})
	two := a.Join(2, recordingTo(&files[1]), func(s *setup) {
		s.Game.Step = func(state *tally, f *kernel.Frame[uint16]) {
			a.Game.Step(state, f)
			if f.Fresh(199) {
				state.Ticks++
			}
		}
	})
	a.Run(time.Second)
	a.Join(3, claiming(199))
	a.Try(20*time.Second, func() bool { return one.Err != nil && two.Err != nil })
	fromReplays := testkit.Must(desync.FromReplays(a.Game, closedReplay(one, &files[0]), closedReplay(two, &files[1])))
	for name, c := range map[string]*desync.Capture{"capture": testkit.Must(desync.ReadCapture(&captured)), "replays": fromReplays} {
		r := testkit.Must(desync.Bisect(a.Game, c))
		if r.Tick != one.Told(session.PeerJoined)[0].Tick || r.Kind != desync.PeerDiffers || !slices.Equal(r.Suspects, []peer.ID{2}) {
			t.Errorf("from the %s:\n%v", name, r)
		}
	}
}

func TestThreePeersPlayTheMostSeatsWithDefaultSettings(t *testing.T) {
	const each = 300
	owners := slices.Concat(slices.Repeat([]peer.ID{1, 2}, each), make([]peer.ID, kernel.SeatLimit-2*each))
	rest := seats.First(kernel.SeatLimit).Difference(seats.First(2 * each))
	for name, mode := range modes {
		t.Run(name, func(t *testing.T) {
			a := arena.NewTally(t, 1, mode, near, owners...)
			a.Game.MaxSeats, a.Config.Admit = kernel.SeatLimit, admitAll
			var file bytes.Buffer
			one := a.Join(1, recordingTo(&file))
			a.Join(2)
			a.Run(time.Second / 2)
			_, claimed := enter(a, 3, claiming(seats.List[kernel.Seat](rest)...))
			a.CheckWhole()
			expectFresh(t, one, map[kernel.Tick]seats.Set{0: seats.First(2 * each), claimed: rest})
			testkit.OK(t, replays.VerifyStrict(a.Game, closedReplay(one, &file)))
		})
	}
}
