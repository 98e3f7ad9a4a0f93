package portable

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/simtest"
)

func TestDuelPlaysAlikeEverywhere(t *testing.T) {
	bots := []*duel.Bot{duel.NewBot(0, 1), duel.NewBot(1, 2)}
	sameEverywhere(t, duel.Game, duel.Options{Rematch: true}.Match(1), 3600,
		func(s *duel.State, seat kernel.Seat, _ kernel.Tick) duel.Input { return bots[seat].Input(s) })
}

func TestSkirmishPlaysAlikeEverywhere(t *testing.T) {
	bots := []*skirmish.Bot{skirmish.NewBot(1), skirmish.NewBot(2)}
	sameEverywhere(t, skirmish.Game, skirmish.Options{Units: 60}.Match(2, 1), 1200,
		func(s *skirmish.State, seat kernel.Seat, _ kernel.Tick) skirmish.Input {
			return bots[seat].Input(s, seat)
		})
}

func TestEveryKindOfTypeIsSavedAlikeEverywhere(t *testing.T) {
	sameEverywhere(t, zooGame, kernel.Match{Seats: 2, Seed: 1<<63 + 5}, 250,
		func(_ *zoo, seat kernel.Seat, t kernel.Tick) zooInput { return zooBot(seat, t) })
}

// sameEverywhere checks a game's replay, and a snapshot from the middle of it. The match and the bot serve only to
// record them.
func sameEverywhere[S, I any](t *testing.T, g kernel.Game[S, I], m kernel.Match, ticks kernel.Tick, bot func(*S, kernel.Seat, kernel.Tick) I) {
	file := golden(t, g.Name+".replay", func() []byte { return play(g, m, ticks, bot) })
	replay := testkit.Must(replays.Open(bytes.NewReader(file), int64(len(file))))
	simtest.Golden(t, g, filepath.Join("testdata", g.Name+".replay"))
	if t.Failed() {
		return
	}
	if info := replay.Info(); info.Cut || info.End != ticks {
		t.Fatalf("the replay has %d ticks (cut: %t), want %d", info.End, info.Cut, ticks)
	}

	if !replay.Info().FromInit {
		t.Error("the replay does not say that it began from Init")
	}

	player := testkit.Must(replays.NewPlayer(g, replay))
	testkit.Must(0, player.Seek(ticks/2+7))
	own := keyframeOf(testkit.Must(kernel.Load(g, testkit.Must(player.Snapshot()))))
	snapshot := golden(t, g.Name+".snapshot", func() []byte { return own })
	if !bytes.Equal(own, snapshot) {
		t.Error("a snapshot made here has other bytes than the one from amd64")
	}
	sim := testkit.Must(kernel.Load(g, snapshot))
	hashes := fmt.Sprintf("%d %016x\n", sim.Tick(), sim.Hash())

	// Copies go by other code than hashes and snapshots do, so run each tick, take it back and run it again.
	ring := kernel.NewRing(sim, 2)
	for player.Tick() < ticks {
		testkit.Must(0, player.Step())
		ring.Save()
		sim.Step(nil)
		testkit.Must(0, ring.Restore(player.Tick()-1))
		sim.Step(player.Inputs())
		if sim.Hash() != player.Hash() {
			t.Fatalf("the loaded snapshot parts from the replay on tick %d", sim.Tick()-1)
		}
	}
	hashes += fmt.Sprintf("%d %016x\n", sim.Tick(), sim.Hash())
	if want := golden(t, g.Name+".hashes", func() []byte { return []byte(hashes) }); hashes != string(want) {
		t.Errorf("the ticks and hashes are\n%sand on amd64\n%s", hashes, want)
	}
}

// keyframeOf returns a snapshot of format 1, as replays, captures and the wire have it.
func keyframeOf[S, I any](sim *kernel.Sim[S, I]) []byte {
	var frozen snapshot.Frozen
	testkit.Must(0, control.Of(sim).Storage.Freeze(&frozen))
	return frozen.Bytes()
}

func TestCaptureIsReadAlikeEverywhere(t *testing.T) {
	capture := testkit.Must(desync.ReadCapture(bytes.NewReader(golden(t, "zoo.capture", func() []byte { return zooDesync(t) }))))
	for name, r := range map[string]*desync.Report{"Bisect": testkit.Must(desync.Bisect(zooGame, capture)), "Inspect": testkit.Must(capture.Inspect())} {
		var fields strings.Builder
		for _, d := range r.Fields {
			fmt.Fprintf(&fields, "%s %s %s\n", d.Path, d.Values[0].Text, d.Values[1].Text)
		}
		if want := golden(t, "zoo.fields", func() []byte { return []byte(fields.String()) }); fields.String() != string(want) {
			t.Errorf("%s finds\n%sand on amd64\n%s", name, &fields, want)
		}
		if r.Tick != badTick || len(r.Fields) != 5 || !strings.Contains(r.Peers[0].Platform, "amd64") {
			t.Errorf("%s reports\n%v", name, r)
		}
		if name == "Bisect" && (r.Kind != desync.PeerDiffers || fmt.Sprint(r.Suspects) != "[2]") {
			t.Errorf("a re-run here should match peer 1 alone:\n%v", r)
		}
	}
}
