package saves

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/play/internal/words"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func snapshot(seats int) []byte {
	sim := testkit.Must(kernel.New(skirmish.Game, skirmish.Options{Units: 10}.Match(seats, 1)))
	return testkit.Must(sim.MarshalBinary())
}

func TestASaveComesBackWithItsSeat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "game.save")
	testkit.OK(t, Write(path, snapshot(2), 1))
	testkit.OK(t, Write(path, snapshot(3), 2))
	got := testkit.Must(Read(skirmish.Game, path))
	if !bytes.Equal(got.Snapshot, snapshot(3)) || got.Match.Seats != 3 || got.Seat != 2 {
		t.Errorf("got seat %d of %d", got.Seat, got.Match.Seats)
	}
	if files := testkit.Must(os.ReadDir(filepath.Dir(path))); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}

	// A friend's save of a smaller match is copied over ours.
	testkit.OK(t, os.WriteFile(path, snapshot(2), 0o600))
	if seat := testkit.Must(Read(skirmish.Game, path)).Seat; seat != 0 {
		t.Errorf("got seat %d of 2", seat)
	}
}

func TestASaveThatDoesNotLoadIsExplained(t *testing.T) {
	path := filepath.Join(t.TempDir(), "game.save")
	want := func(err error, part string) {
		t.Helper()
		if got := words.Error(err); !strings.Contains(got, part) {
			t.Errorf("%v: got %q, want %q", err, got, part)
		}
	}
	_, err := Read(skirmish.Game, path)
	want(err, "no saved game")

	testkit.OK(t, Write(path, snapshot(2), 0))
	_, err = Read(duel.Game, path)
	want(err, "another game")

	testkit.OK(t, Write(path, snapshot(2)[:100], 0))
	_, err = Read(skirmish.Game, path)
	want(err, "damaged")
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "taken")
	testkit.OK(t, os.Mkdir(path, 0o750))
	if Write(path, snapshot(2), 0) == nil {
		t.Error("a folder was replaced by a save")
	}
	if files := testkit.Must(os.ReadDir(folder)); len(files) != 1 {
		t.Errorf("the folder holds %v", files)
	}
}
