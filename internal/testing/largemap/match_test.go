package largemap_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type (
	state  = largemap.Paged
	input  = largemap.Input
	field  = arena.Arena[state, input]
	player = arena.Peer[state, input]
	setup  = arena.Setup[state, input]
	mode   = arena.Mode[state, input]
)

var near = netsim.Link{Latency: 30 * time.Millisecond}

// star makes peer 1 the server.
func star(g kernel.Game[state, input], c session.Config[state, input]) (*session.Session[state, input], error) {
	if c.Transport.Self() == 1 {
		return hosted.Serve(g, c, hosted.ServerOptions{JoinBytes: 50 << 20})
	}
	c.Match = kernel.Match{}
	return hosted.Join(g, c, hosted.Options{Server: 1})
}

var modes = map[string]mode{
	"rollback": arena.With(rollback.New[state, input], rollback.Options{}),
	"sparse":   arena.With(rollback.New[state, input], rollback.Options{Sparse: true}),
	"lockstep": arena.With(lockstep.New[state, input], lockstep.Options{}),
	"hosted":   star,
}

func newField(tb testing.TB, m mode, size, peers int) *field {
	a := arena.New(tb, 1, largemap.PagedGame(size), m, near, arena.Owners(peers)...)
	held := arena.Held(1, 6)
	a.Input = func(seat kernel.Seat, t kernel.Tick) input { return input{Paint: uint8(held(seat, t))} }
	return a
}

func playing(p *player) bool { return p.Progress().Phase == session.Playing }

// wrongOn makes a peer's own build of the game do something more on one tick.
func wrongOn(tick kernel.Tick, fault func(s *state)) func(*setup) {
	return func(s *setup) {
		step := s.Game.Step
		s.Game.Step = func(s *state, f *kernel.Frame[input]) {
			step(s, f)
			if f.Tick == tick {
				fault(s)
			}
		}
	}
}

func flipOneByte(s *state) { *s.Cells.Edit(200_000) ^= 1 }

func scramble(s *state) {
	for i := range s.Cells.Len() {
		*s.Cells.Edit(i) = uint32(s.Rand.Uint64())
	}
}

// checkAgreement fails the test unless all that run are well, and have confirmed the same newest tick.
func checkAgreement(tb testing.TB, a *field) {
	tb.Helper()
	var first *player
	tick := a.Peers[0].Confirmed() + 20
	a.Reach(tick+1, 5*time.Second)
	hashOf := func(p *player) uint64 { return p.Ticks[len(p.Ticks)-int(p.Confirmed()-tick)].Hash }
	for _, p := range a.Peers {
		if p.Stopped {
			continue
		}
		if first == nil {
			first = p
		}
		if p.Err != nil || hashOf(p) != hashOf(first) {
			tb.Errorf("peer %d has the hash %x for %x, and the error %v", p.ID, hashOf(p), hashOf(first), p.Err)
		}
	}
}

func TestPagedMatchIsJoinedAndRecordedWithoutInitInAFrame(t *testing.T) {
	for name, m := range modes {
		t.Run(name, func(t *testing.T) {
			a := newField(t, m, 5<<20, 3) // enough to take several frames to send and to load
			game, inits := a.Game, 0
			a.Game.Init = func(s *state, m kernel.Match) error {
				inits++
				return game.Init(s, m)
			}
			var files [2]bytes.Buffer
			one := a.Join(1, func(s *setup) { s.Record, s.KeyframeInterval = &files[0], time.Second })
			a.Join(2)
			three := a.Join(3)
			a.Reach(130, 5*time.Second)
			testkit.OK(t, three.Close())
			three.Stopped = true
			again := a.Join(3, func(s *setup) { s.Record = &files[1] })
			inits = 0
			a.Until(10*time.Second, playing)
			a.Run(time.Second)
			// A client learns the match from its server, so its one run of Init comes in a frame.
			if want := map[string]int{"hosted": 1}[name]; inits != want {
				t.Errorf("Init ran %d times in the frames", inits)
			}
			checkAgreement(t, a)
			for i, p := range []*player{one, again} {
				testkit.OK(t, p.Close())
				r := testkit.Must(replays.Open(bytes.NewReader(files[i].Bytes()), int64(files[i].Len())))
				if err := replays.Verify(game, r); err != nil || r.Info().Hash != p.Hash() || r.Info().FromInit != (p == one) {
					t.Errorf("peer %d's replay: %v, %+v", p.ID, err, r.Info())
				}
			}
		})
	}
}

func TestOpenSnapshotIsReadOnAnotherGoroutineWhileTheMatchGoesOn(t *testing.T) {
	a := newField(t, modes["rollback"], 256<<10, 2)
	one := a.JoinAll()[0]
	a.Reach(20, 5*time.Second)
	want, r := testkit.Must(one.Snapshot()), testkit.Must(one.OpenSnapshot())
	var got bytes.Buffer
	var saving sync.WaitGroup
	testkit.Must(io.CopyN(&got, r, 100_001))
	a.Reach(40, 5*time.Second)
	saving.Go(func() {
		testkit.Must(io.Copy(&got, iotest.HalfReader(r)))
		testkit.OK(t, r.Close())
	})
	a.Reach(60, 5*time.Second)
	saving.Wait()
	if _, err := r.Read(make([]byte, 1)); !bytes.Equal(got.Bytes(), want) || !errors.Is(err, fs.ErrClosed) {
		t.Errorf("%d bytes differ from the snapshot's %d, or a read after Close gives %v", got.Len(), len(want), err)
	}
	a.CheckWhole()
}

func TestPreviousShowsThePagesOfTheTickBefore(t *testing.T) {
	for _, name := range []string{"rollback", "sparse", "lockstep"} {
		a := newField(t, modes[name], 256<<10, 2)
		one := a.JoinAll()[0]
		one.After = func() { one.Previous() }
		a.Reach(60, 5*time.Second)
		changed := 0
		for i := range one.State().Cells.Len() {
			if one.State().Cells.At(i) != one.Previous().Cells.At(i) {
				changed++
			}
		}
		if changed < largemap.Writes*9/10 || changed > largemap.Writes {
			t.Errorf("%s: %d cells differ from the tick before", name, changed)
		}
		a.CheckWhole()
	}
}

const badTick = 40

// repairOneByte plays a match in which the last peer goes wrong by one byte. It returns the captures, and the most that any
// peer uploads in all from ten ticks before that until thirty after.
func repairOneByte(tb testing.TB, m mode, size, peers int) (a *field, captures map[peer.ID]*desync.Capture, upload int64) {
	a = newField(tb, m, size, peers)
	a.Config.Repairs = 1
	captures = map[peer.ID]*desync.Capture{}
	for _, id := range a.Config.Owners {
		changes := []func(*setup){func(s *setup) { s.OnDesync = func(c *desync.Capture) { captures[id] = c } }}
		if int(id) == peers {
			changes = append(changes, wrongOn(badTick, flipOneByte))
		}
		a.Join(id, changes...)
	}
	uploaded := func(from peer.ID) (bytes int64) {
		for _, to := range a.Config.Owners {
			bytes += a.Net.Traffic(from, to).Bytes
		}
		return bytes
	}
	a.Reach(badTick-10, 5*time.Second)
	before := map[peer.ID]int64{}
	for _, id := range a.Config.Owners {
		before[id] = uploaded(id)
	}
	a.Reach(badTick+30, 10*time.Second)
	for _, id := range a.Config.Owners {
		upload = max(upload, uploaded(id)-before[id])
	}
	checkAgreement(tb, a)
	return a, captures, upload
}

func TestOneDifferingByteMovesLittleAndLeavesAWholeCapture(t *testing.T) {
	for name, peers := range map[string]int{"rollback": 8, "sparse": 3, "lockstep": 2, "hosted": 3} {
		t.Run(name, func(t *testing.T) {
			a, captures, upload := repairOneByte(t, modes[name], 4<<20, peers)
			if upload > 100_000 {
				t.Errorf("a peer uploads %d bytes", upload)
			}
			sides, witnesses := peers, []peer.ID{1, peer.ID(peers)}
			if name == "hosted" {
				sides, witnesses = 2, witnesses[1:]
			}
			for _, id := range witnesses {
				report := testkit.Must(desync.Bisect(a.Game, captures[id]))
				whole := len(report.Fields) == 1 && len(report.Fields[0].Values) == sides && len(report.Lacks) == 0
				if report.Tick != badTick || !whole || report.Fields[0].Path != "Cells[200000]" {
					t.Errorf("peer %d's capture gives:\n%v", id, report)
				}
			}
		})
	}
}

func TestStatesThatDifferEverywhereAreRepairedOverAThinLink(t *testing.T) {
	for _, name := range []string{"rollback", "hosted"} {
		t.Run(name, func(t *testing.T) {
			a := newField(t, modes[name], 1<<20, 3)
			a.Config.Repairs = 1
			a.Join(1)
			a.Join(2)
			faulty := a.Join(3, wrongOn(badTick, scramble))
			a.Reach(badTick-10, 5*time.Second)
			a.Net.SetAll(netsim.Link{Latency: near.Latency, Bandwidth: 50_000})
			var progress []int
			faulty.After = func() {
				if p := faulty.Progress(); p.Phase == session.Resyncing && p.Size > 500_000 {
					progress = append(progress, 100*p.Received/p.Size)
				}
			}
			a.Until(time.Minute, func(*player) bool { return len(faulty.Told(session.Repaired)) > 0 })
			a.Until(time.Minute, playing)
			checkAgreement(t, a)
			if half := progress[len(progress)/2]; half < 30 || half > 70 || len(faulty.Told(session.PeerDropped)) > 0 {
				t.Errorf("half way through, the progress is %d%%, and the peer is told %v", half, faulty.Seen)
			}
		})
	}
}

func TestRepairSurvivesAPeerThatDiesInTheExchange(t *testing.T) {
	for frames := 0; frames < 24; frames += 4 {
		t.Run(fmt.Sprint(frames), func(t *testing.T) {
			a := newField(t, modes["rollback"], 1<<20, 4)
			a.Config.Repairs, a.Config.Timeout = 1, time.Second
			a.Join(2)
			one := a.Join(1)
			a.Join(3)
			faulty := a.Join(4, wrongOn(badTick, flipOneByte))
			a.Until(5*time.Second, func(*player) bool { return one.Progress().Phase == session.Resyncing && one.Progress().Size > 0 })
			a.Run(time.Duration(frames) * arena.Frame)
			one.Stopped = true
			a.Reach(badTick+60, 20*time.Second)
			checkAgreement(t, a)
			if len(faulty.Told(session.Repaired)) != 1 || len(faulty.Told(session.PeerDropped)) != 1 {
				t.Errorf("the faulty peer is told %v", faulty.Seen)
			}
		})
	}
}

// The cap counts what a snapshot does not share, so it holds the bad tick although it could not hold two whole states.
func TestEvidenceCapCountsOnlyThePagesThatChange(t *testing.T) {
	a := newField(t, modes["lockstep"], 4<<20, 2)
	a.Config.MaxEvidence = 6 << 20
	a.Net.SetAll(netsim.Link{Latency: 150 * time.Millisecond})
	once := true
	one := a.Join(1, wrongOn(badTick, func(s *state) {
		if once {
			flipOneByte(s)
		}
		once = false
	}))
	a.Join(2)
	a.Until(20*time.Second, func(p *player) bool { return p.Err != nil })
	failure, _ := errors.AsType[*session.DesyncError](one.Err)
	if failure == nil || len(failure.Capture.Lacks()) > 0 {
		t.Fatalf("the error is %v", one.Err)
	}
}

func TestAuditReportsAWriteThroughAnOldPointer(t *testing.T) {
	a := newField(t, modes["lockstep"], 1<<20, 1)
	var kept *uint32
	one := a.Join(1, func(s *setup) { s.Audit = true },
		wrongOn(5, func(s *state) { kept = s.Cells.Edit(200_000) }),
		wrongOn(6, func(*state) { *kept++ }))
	a.Run(time.Second)
	testkit.WantError(t, one.Err, "before tick 7", "Cells[199936] to Cells[200191]", "call Edit again")
	if !errors.Is(one.Err, session.ErrWritten) {
		t.Errorf("%v is not ErrWritten", one.Err)
	}
}

func TestPagedClonesPlayOnSeveralGoroutines(t *testing.T) {
	root := testkit.Must(kernel.New(largemap.PagedGame(1<<20), kernel.Match{Seats: 1}))
	var hashes [4]uint64
	var group sync.WaitGroup
	for i := range hashes {
		group.Go(func() {
			sim := root.Clone()
			for tick := range 110 {
				if tick%20 == 0 {
					sim.CopyFrom(root)
				}
				sim.Step(nil)
			}
			hashes[i] = sim.Hash()
		})
	}
	group.Wait()
	for range 10 {
		root.Step(nil)
	}
	if want := root.Hash(); hashes != [4]uint64{want, want, want, want} {
		t.Errorf("the hashes are %x, and not all %x", hashes, want)
	}
}
