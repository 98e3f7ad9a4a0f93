package kernel_test

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
	"github.com/isotick/isotick/simtest"
)

// look is view data. It holds what neither a state nor const data may.
type look struct {
	Colour string
	Scale  float32
	Draw   func()
	Frames int
}

type weapon struct {
	Damage int32
	Look   look `isotick:"-"`
}

// armoury has view data in each place that const data can: by value, and behind a slice, a map, a pointer and an interface.
type armoury struct {
	Fist    weapon             `isotick:"const"`
	List    []weapon           `isotick:"const"`
	ByName  map[string]*weapon `isotick:"const"`
	Special any                `isotick:"const"`
	Dealt   int64
}

func (a *armoury) looks() []*look {
	return []*look{&a.Fist.Look, &a.List[0].Look, &a.ByName["axe"].Look, &a.Special.(*weapon).Look}
}

// painted returns a build of one game with its own view data.
func painted(colour string, damage int32) kernel.Game[armoury, uint8] {
	w := weapon{Damage: damage, Look: look{Colour: colour, Scale: float32(len(colour)), Draw: func() {}}}
	first := armoury{Fist: w, List: []weapon{w}, ByName: map[string]*weapon{"axe": new(w)}, Special: new(w)}
	g := release("1", func(a *armoury) { *a = first })
	g.Step = func(a *armoury, f *kernel.Frame[uint8]) {
		for _, in := range f.Inputs {
			a.Dealt += int64(in) * int64(a.List[0].Damage)
		}
		if f.Tick == 59 {
			f.End()
		}
	}
	return g
}

func wantColour(t *testing.T, where string, state *armoury, want string) {
	t.Helper()
	for i, l := range state.looks() {
		if l.Colour != want || l.Draw == nil {
			t.Errorf("%s: look %d is %q, want %q", where, i, l.Colour, want)
		}
	}
}

func TestViewDataIsInNoSnapshotAndInEveryCopy(t *testing.T) {
	red := start(t, painted("red", 3), kernel.Match{Seats: 1})
	ring := kernel.NewRing(red, 1)
	ring.Save()
	red.Step([]uint8{2})
	saved := testkit.Must(red.MarshalBinary())

	blue, err := kernel.Load(painted("blue", 3), saved)
	testkit.OK(t, err)
	if blue.Hash() != red.Hash() || !bytes.Equal(testkit.Must(blue.MarshalBinary()), saved) {
		t.Error("view data changes the hash or the snapshot")
	}
	wantColour(t, "Load", blue.State(), "blue")
	testkit.OK(t, blue.UnmarshalBinary(saved))
	wantColour(t, "UnmarshalBinary", blue.State(), "blue")
	wantColour(t, "Clone", blue.Clone().State(), "blue")
	wantColour(t, "Migrate", testkit.Must(kernel.Migrate(painted("green", 4), saved, nil)).State(), "green")
	testkit.OK(t, ring.Restore(0))
	wantColour(t, "Restore", red.State(), "red")

	_, err = kernel.Load(painted("red", 4), saved)
	testkit.WantError(t, err, "const data")
}

func TestViewDataMayBeAddedToReleasedConstData(t *testing.T) {
	type plain struct {
		List []struct{ Damage int32 } `isotick:"const"`
	}
	type dressed struct {
		List []weapon `isotick:"const"`
	}
	saved := saveOfValue(plain{List: []struct{ Damage int32 }{{3}}})
	_, err := kernel.Load(release("1", func(s *dressed) { s.List = []weapon{{3, look{Colour: "red"}}} }), saved)
	testkit.OK(t, err)
}

// auditedMatch starts two peers whose view data differs. The first records. After each frame, each calls draw.
func auditedMatch(t *testing.T, file *bytes.Buffer, draw func(p *arena.Peer[armoury, uint8], colour string)) *arena.Arena[armoury, uint8] {
	mode := arena.With(rollback.New[armoury, uint8], rollback.Options{Delay: 1})
	a := arena.New(t, 1, painted("red", 3), mode, netsim.Link{Latency: 50 * time.Millisecond}, 1, 2)
	a.Config.Audit = true
	a.Input = func(seat kernel.Seat, tick kernel.Tick) uint8 { return uint8(tick/3) + uint8(seat) }
	red := a.Join(1, func(s *arena.Setup[armoury, uint8]) { s.Record = file })
	blue := a.Join(2, func(s *arena.Setup[armoury, uint8]) { s.Game = painted("blue", 3) })
	red.After = func() { draw(red, "red") }
	blue.After = func() { draw(blue, "blue") }
	return a
}

func TestPeersAndReplaysMayDifferInViewDataAndTheViewMayWriteIt(t *testing.T) {
	var file bytes.Buffer
	a := auditedMatch(t, &file, func(p *arena.Peer[armoury, uint8], colour string) {
		wantColour(t, "State", p.State(), colour)
		wantColour(t, "Previous", p.Previous(), colour)
		for _, l := range p.State().looks() {
			l.Frames++
		}
	})
	a.Until(time.Minute, func(p *arena.Peer[armoury, uint8]) bool { return p.Done() })
	for _, p := range a.Peers {
		testkit.OK(t, errors.Join(p.Err, p.Close()))
	}
	a.CheckWhole()

	replay := testkit.Must(replays.Open(bytes.NewReader(file.Bytes()), int64(file.Len())))
	testkit.OK(t, replays.VerifyStrict(painted("green", 3), replay))
	player := testkit.Must(replays.NewPlayer(painted("green", 3), replay))
	testkit.OK(t, player.Seek(40))
	wantColour(t, "Seek", player.State(), "green")
	testkit.WantError(t, replays.Verify(painted("red", 4), replay), "const data")
}

func TestAuditStillSeesAWriteBesideViewData(t *testing.T) {
	a := auditedMatch(t, new(bytes.Buffer), func(p *arena.Peer[armoury, uint8], _ string) { p.State().List[0].Damage++ })
	a.Until(time.Minute, func(p *arena.Peer[armoury, uint8]) bool { return errors.Is(p.Err, session.ErrWritten) })
}

func TestSimtestIgnoresViewData(t *testing.T) {
	run := func(write func(*weapon)) error {
		suite := simtest.New(painted("red", 3))
		suite.Runs, suite.Ticks, suite.ShrinkTime, suite.Dir, suite.SkipFreshProcess = 2, 30, -1, t.TempDir(), true
		suite.Invariant = func(a *armoury) error {
			wantColour(t, "simtest", a, "red")
			write(&a.List[0])
			return nil
		}
		return suite.Run()
	}
	testkit.OK(t, run(func(w *weapon) { w.Look.Frames++ }))
	if run(func(w *weapon) { w.Damage++ }) == nil {
		t.Error("a write to const data went unseen")
	}
}
