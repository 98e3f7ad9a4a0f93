package simtest_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

var password = pad{0x9d37, 71, -45}

// vault opens after 700 ticks of the password. Then it runs inside.
func vault(inside func(*world, *padFrame)) kernel.Game[world, pad] {
	return rules(nil, func(s *world, f *padFrame) {
		if s.Sum >= 700 {
			inside(s, f)
		} else if f.Inputs[0] == password {
			s.Sum++
		}
		s.Scratch = 1
	})
}

// openVault plays until the vault has been open for 300 ticks, with the third of three seats absent.
func openVault(t *testing.T, g kernel.Game[world, pad]) (snapshot []byte, replay string) {
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 3, Seed: 5}))
	sim.SetPresent(2, false)
	var file bytes.Buffer
	rec := testkit.Must(recorder.New(&file, g, sim, recorder.Meta{}))
	for range 1000 {
		sim.Step([]pad{password})
		testkit.OK(t, rec.Tick([][]byte{{0x37, 0x9d, 71, 211}, make([]byte, 4), nil}, sim, sim.Hash()))
	}
	testkit.OK(t, rec.Close())
	replay = filepath.Join(t.TempDir(), "vault.replay")
	testkit.OK(t, os.WriteFile(replay, file.Bytes(), 0o600))
	return testkit.Must(sim.MarshalBinary()), replay
}

func crashesOnAPress(s *world, f *padFrame) {
	if f.Inputs[1].X < 0 {
		s.A[0]++
	}
}

func TestSuiteStartsFromASnapshot(t *testing.T) {
	g := vault(crashesOnAPress)
	s := suite(t, g)
	s.Snapshot, _ = openVault(t, g)
	f := failure(t, s)
	if f.Start != 1000 || f.Tick != 1000 || f.Match.Seats != 3 || !strings.HasPrefix(f.Inputs[0], "tick 1000: ") {
		t.Error("want one tick, counted from the snapshot's")
	}
	testkit.WantError(t, replays.Verify(g, openReplay(t, f.Replay)), "1000", "panic")
}

func TestSuiteFollowsAReplay(t *testing.T) {
	g := vault(func(s *world, f *padFrame) {
		if f.Tick == 800 && f.Inputs[0] == password {
			s.Sum += s.Scratch
		}
	})
	s := suite(t, g)
	s.ShrinkTime = -1
	_, s.Replay = openVault(t, g)
	if f := failure(t, s); f.Property != simtest.Scratch || f.Tick != 800 || f.Start != 0 {
		t.Error("want scratch on tick 800")
	}
}

func TestSuiteBranchesOffAReplay(t *testing.T) {
	g := vault(crashesOnAPress)
	s := suite(t, g)
	_, replay := openVault(t, g)
	s.Replay = filepath.Dir(replay)
	if f := failure(t, s); f.Property != simtest.NoPanic || f.Start < 700 || !strings.Contains(f.Error(), replay) {
		t.Error("want a panic on a branch off the open vault")
	}
}

func TestReplayOfAFailureRepeatsIt(t *testing.T) {
	for _, g := range []kernel.Game[arena, pad]{thrice, when(func(_ *arena, f *padFrame) bool { return f.Inputs[0].X == -93 })} {
		found := failure(t, suite(t, g))
		s := suite(t, g)
		s.Replay, s.Runs, s.ShrinkTime = found.Replay, 1, -1
		if again := failure(t, s); again.Property != found.Property || again.Tick != found.Tick {
			t.Errorf("want %q on tick %d", found.Property, found.Tick)
		}
	}
}

func TestCorrectGamePassesFromASnapshotAndAReplay(t *testing.T) {
	g := vault(func(s *world, f *padFrame) {
		if f.Present(2) {
			s.Sum++
		}
	})
	fromSnapshot, fromReplay := suite(t, g), suite(t, g)
	fromSnapshot.Snapshot, fromReplay.Replay = openVault(t, g)
	for _, s := range []*simtest.Suite[world, pad]{fromSnapshot, fromReplay} {
		s.Runs, s.Ticks = 3, 50
		c, err := s.Cover()
		if err != nil || c.Of(simtest.Network).Furthest < 999 || len(c.Notes) > 0 {
			t.Errorf("%v\n%v", err, c)
		}
	}
}

func TestBadStartsAreNamed(t *testing.T) {
	g := vault(func(*world, *padFrame) {})
	snapshot, replay := openVault(t, g)
	ended, _ := openVault(t, vault(func(_ *world, f *padFrame) {
		if f.Tick == 999 {
			f.End()
		}
	}))
	newer := g
	newer.Version = "2"
	for want, c := range map[string]struct {
		game     kernel.Game[world, pad]
		snapshot []byte
		replay   string
	}{
		"both set":               {g, snapshot, replay},
		"not a snapshot":         {g, []byte{}, ""},
		"has ended":              {g, ended, ""},
		"no replay at":           {g, nil, t.TempDir()},
		"version that saved it":  {newer, snapshot, ""},
		"version that recorded ": {newer, nil, replay},
	} {
		s := suite(t, c.game)
		s.Snapshot, s.Replay = c.snapshot, c.replay
		testkit.WantError(t, s.Run(), "Suite.", want)
	}
}
