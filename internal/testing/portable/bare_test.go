package portable

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

func TestReplayWithoutAFirstKeyframePlaysAlikeEverywhere(t *testing.T) {
	whole := testkit.Must(os.ReadFile(filepath.Join("testdata", "zoo.replay")))
	keyed := testkit.Must(replays.Open(bytes.NewReader(whole), int64(len(whole))))
	var stripped bytes.Buffer
	testkit.OK(t, replays.StripKeyframes(&stripped, keyed))
	file := golden(t, "zoo-bare.replay", stripped.Bytes)
	replay := testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))
	testkit.OK(t, replays.VerifyStrict(zooGame, replay))
	simtest.Golden(t, zooGame, filepath.Join("testdata", "zoo-bare.replay"))
	if info := replay.Info(); info.Format != 2 || info.Hash != keyed.Info().Hash {
		t.Errorf("the replay from amd64 has format %d and ends on %016x", info.Format, info.Hash)
	}

	// A seek in units loads and copies every kind of type, and each tick after that is checked against the recording.
	for _, r := range []*replays.Replay{keyed, replay} {
		player := testkit.Must(replays.NewPlayer(zooGame, r))
		for _, tick := range []kernel.Tick{r.End() - 1, r.End() / 2, 0} {
			seek := testkit.Must(player.BeginSeek(tick))
			for done := false; !done; {
				done = testkit.Must(seek.Work())
			}
			testkit.OK(t, player.Step())
		}
	}
}
