package portable

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/skirmish"
	"github.com/isotick/isotick/fixed"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/sim/control"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

var zooHolders = []string{"ann", "\x00\xffbob"}

// zooSave returns the zoo of format 1 as a saved game of format 2.
func zooSave() []byte {
	sim := testkit.Must(kernel.Load(zooGame, testkit.Must(os.ReadFile("testdata/zoo.snapshot"))))
	var frozen snapshot.Frozen
	testkit.Must(0, control.Of(sim).Storage.Save(&frozen, zooHolders))
	return frozen.Bytes()
}

func TestSaveOfFormatTwoIsReadAndWrittenAlikeEverywhere(t *testing.T) {
	saved := golden(t, "zoo-saved.snapshot", zooSave)
	sim := testkit.Must(kernel.Load(zooGame, saved))
	if !bytes.Equal(keyframeOf(sim), testkit.Must(os.ReadFile("testdata/zoo.snapshot"))) {
		t.Error("the two formats hold different states")
	}
	if holders := control.Of(sim).Storage.Header().Holders; !slices.Equal(holders, zooHolders) {
		t.Errorf("the holders are %q", holders)
	}
	if !bytes.Equal(testkit.Must(sim.MarshalBinary()), saved) {
		t.Error("a save made here has other bytes than the one from amd64")
	}
}

func TestSnapshotsOfFormatOneMigrateWhileTheirTypesStay(t *testing.T) {
	migratesUnchanged(t, duel.Game)
	migratesUnchanged(t, skirmish.Game)
	migratesUnchanged(t, zooGame)
	migratesUnchanged(t, atlasGame)
	migratesUnchanged(t, crowdGame)
}

func migratesUnchanged[S, I any](t *testing.T, g kernel.Game[S, I]) {
	saved := testkit.Must(os.ReadFile("testdata/" + g.Name + ".snapshot"))
	loaded := testkit.Must(kernel.Load(g, saved))
	g.Version += ".1"
	sim, err := kernel.Migrate(g, saved, nil)
	testkit.OK(t, err)
	if sim.Hash() != loaded.Hash() {
		t.Errorf("%s migrates to another state", g.Name)
	}
}

// laterZoo changes a field of each kind. Its migration is part of the formats, since peers may each migrate one save.
type laterZoo struct {
	Rings  []ring
	Beasts kernel.Table[struct {
		Name   string
		Facing fixed.Q32
		Ring   ring
		Pos    fixed.Vec2
	}]
	ByCell map[struct{ X, Layer int64 }][]int
	ByInt  map[int32]*struct{ F, B int64 }
	Rows   [][]int64
	Words  kernel.Paged[uint32]
	Padded [4]struct{ D int32 }
	Int    int32
	Season uint8
}

func TestMigrationGivesOneStateEverywhere(t *testing.T) {
	later := kernel.Game[laterZoo, bool]{
		Name: "zoo", Version: "2", TickRate: 10, Step: func(*laterZoo, *kernel.Frame[bool]) {},
		Init: func(s *laterZoo, _ kernel.Match) error { s.Season, s.Padded[3].D = 2, -9; return nil },
	}
	saved := golden(t, "zoo-saved.snapshot", zooSave)
	sim, err := kernel.Migrate(later, saved, func(_ *laterZoo, old *kernel.Old) error { old.Drop(""); return nil })
	testkit.OK(t, err)
	was, now := testkit.Must(kernel.Load(zooGame, saved)).State(), sim.State()
	if now.Beasts.Len() != was.Beasts.Len() || len(now.ByCell) != len(was.ByCell) || now.Words.At(3) != uint32(was.Words[3]) || int(now.Int) != was.Int {
		t.Errorf("the zoo has become %+v", now)
	}
	hash := fmt.Sprintf("%d %016x\n", sim.Tick(), sim.Hash())
	if want := golden(t, "zoo-migrated.hashes", func() []byte { return []byte(hash) }); hash != string(want) {
		t.Errorf("the tick and hash are\n%sand on amd64\n%s", hash, want)
	}
}
