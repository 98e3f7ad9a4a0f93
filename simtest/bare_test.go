package simtest_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

func TestSuiteBranchesOffAReplayWithoutKeyframes(t *testing.T) {
	g := vault(crashesOnAPress)
	s := suite(t, g)
	_, s.Replay = openVault(t, g)
	var stripped bytes.Buffer
	testkit.OK(t, replays.StripKeyframes(&stripped, openReplay(t, s.Replay)))
	testkit.OK(t, os.WriteFile(s.Replay, stripped.Bytes(), 0o600))
	if f := failure(t, s); f.Property != simtest.NoPanic || f.Start < 700 {
		t.Error("want a panic on a branch off the open vault")
	}
}
