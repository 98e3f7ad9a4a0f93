package desync_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/desync"
	"github.com/isotick/isotick/internal/format/capture"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

type move struct{ Damage, Uses int32 }

type moveTable struct {
	Moves []move
	Tiles []byte
}

func newMoveTable() *moveTable { return &moveTable{Moves: []move{{Damage: 10}, {Damage: 20}}} }

type bout struct {
	Table *moveTable `isotick:"const"`
	Sum   uint16
	HP    int32
}

type boutGame = kernel.Game[bout, uint16]

// fight runs bug in "stale", and reads the table in "hit". Init attaches what table returns.
func fight(table func() *moveTable, bug func(*bout, *frame)) boutGame {
	return boutGame{
		Name: "fight", TickRate: 60,
		Init: func(s *bout, _ kernel.Match) error { s.Table = table(); return nil },
		Step: func(s *bout, f *frame) {
			f.Mark("move")
			s.Sum += f.Inputs[0] + f.Inputs[1]
			f.Mark("stale")
			bug(s, f)
			f.Mark("hit")
			if f.Tick >= bad {
				s.HP -= s.Table.Moves[1].Damage
			}
		},
	}
}

// process returns a table as a package variable gives it: the same for every Init.
func process(table *moveTable) func() *moveTable { return func() *moveTable { return table } }

func stale(s *bout, _ *frame) { s.Table.Moves[1].Damage++ }

func innocent(*bout, *frame) {}

func boutArena(t *testing.T, first, second boutGame, change func(*arena.Setup[bout, uint16])) *arena.Arena[bout, uint16] {
	mode := arena.With(rollback.New[bout, uint16], rollback.Options{})
	a := arena.New(t, 1, first, mode, netsim.Link{Latency: 50 * time.Millisecond}, 1, 2)
	a.Input = arena.Held(1, 6)
	for i, g := range []boutGame{first, second} {
		a.Join(a.Config.Owners[i], change, func(s *arena.Setup[bout, uint16]) { s.Game = g })
	}
	return a
}

func boutCapture(t *testing.T, first, second boutGame) *desync.Capture {
	return captures(boutArena(t, first, second, func(*arena.Setup[bout, uint16]) {}))[0]
}

func TestWriteToConstDataIsNamedAndNotLeftBehind(t *testing.T) {
	played := fight(process(newMoveTable()), stale)
	c := boutCapture(t, played, fight(process(newMoveTable()), stale))
	shared := newMoveTable()
	for where, g := range map[string]boutGame{
		"in a new process":            fight(process(shared), stale),
		"with a table from each Init": fight(newMoveTable, stale),
		"in the process that played":  played,
	} {
		r := bisect(g, c)
		if r.Kind != desync.OutsideSnapshot || r.Systems[0] != "stale" || r.Reproduced || len(r.Suspects) > 0 {
			t.Errorf("%s: %s\n%v", where, verdict(r), r)
		}
		wantText(t, r.Finding, `Step writes to const data in "stale": Table.Moves[1].Damage went from`)
		if text := r.String(); strings.Contains(text, "same game data") || strings.Contains(text, "among themselves") {
			t.Errorf("%s: %v", where, r)
		}
		wantText(t, desync.Recheck(g, c), "const data", "Table.Moves[1].Damage")
	}
	if shared.Moves[1].Damage != 20 {
		t.Errorf("the re-runs left the damage at %d", shared.Moves[1].Damage)
	}
	wantText(t, testkit.Must(c.Inspect()).Finding, "on peers 1 and 2: Table.Moves[1].Damage went from 20 to")
	testkit.OK(t, desync.Recheck(fight(newMoveTable, innocent), c))

	capture.Of(c).ConstWrites = nil // as in a capture of an earlier release
	wantText(t, bisect(played, c).Finding, `const data in "stale"`)
	wantText(t, bisect(fight(newMoveTable, stale), c).Finding, `const data in "stale"`)
}

func TestWriteToConstDataThatNoRerunRepeatsIsNamedByThePeer(t *testing.T) {
	once := func(s *bout, f *frame) {
		if f.Tick == 3 {
			s.Table.Moves[1].Damage = 25
		}
	}
	c := boutCapture(t, fight(newMoveTable, innocent), fight(newMoveTable, once))
	r := bisect(fight(newMoveTable, innocent), c)
	wantVerdict(t, r, "40 outside the snapshot[HP] [hit] false [2]")
	wantText(t, r, "on peer 2: Table.Moves[1].Damage went from 20 to 25", "only read", "Config.Audit")
}

func TestWriteToConstDataTooLargeToCopyIsStillSeen(t *testing.T) {
	large := func() *moveTable {
		table := newMoveTable()
		table.Tiles = make([]byte, 1<<20)
		return table
	}
	dig := func(s *bout, f *frame) {
		s.Table.Tiles[5] = 1
		s.HP += int32(f.Tick / bad)
	}
	c := boutCapture(t, fight(large, innocent), fight(large, dig))
	wantText(t, testkit.Must(c.Inspect()).Finding, "const data was written during the match on peer 2; no rollback")
}

func TestHarmlessWriteToConstDataDoesNotHideTheFault(t *testing.T) {
	memo := func(s *bout, _ *frame) { s.Table.Moves[0].Uses = 1 }
	faulty := func(s *bout, f *frame) {
		memo(s, f)
		if f.Tick == bad {
			s.HP++
		}
	}
	r := bisect(fight(newMoveTable, memo), boutCapture(t, fight(newMoveTable, memo), fight(newMoveTable, faulty)))
	wantVerdict(t, r, "40 peer differs[HP] [stale] true [2]")
	wantText(t, r, "note: Step writes to const data")
}

func TestOtherConstDataIsStillRefused(t *testing.T) {
	faulty := func(s *bout, f *frame) { s.HP += int32(f.Tick / bad) }
	c := boutCapture(t, fight(newMoveTable, innocent), fight(newMoveTable, faulty))
	_, err := desync.Bisect(fight(process(&moveTable{Moves: make([]move, 2)}), innocent), c)
	testkit.WantError(t, err, "load the same game data")
}

func TestReplaysOfAGameThatWritesToConstDataNameTheWrite(t *testing.T) {
	var files []*bytes.Buffer
	record := func(s *arena.Setup[bout, uint16]) {
		files = append(files, new(bytes.Buffer))
		s.Record = files[len(files)-1]
	}
	a := boutArena(t, fight(newMoveTable, stale), fight(newMoveTable, stale), record)
	captures(a)
	var both []*replays.Replay
	for i, p := range a.Peers {
		testkit.OK(t, p.Close())
		both = append(both, testkit.Must(replays.Open(bytes.NewReader(files[i].Bytes()), int64(files[i].Len()))))
	}
	shared := newMoveTable()
	g := fight(process(shared), stale)
	r := bisect(g, readBack(testkit.Must(desync.FromReplays(g, both[0], both[1]))))
	wantText(t, r.Finding, "Step writes to const data", "Table.Moves[1].Damage")
	if shared.Moves[1].Damage != 20 {
		t.Errorf("the re-runs left the damage at %d", shared.Moves[1].Damage)
	}
}

func TestAuditNamesAWriteToConstData(t *testing.T) {
	large := func() *moveTable { return &moveTable{Moves: make([]move, 200_000)} }
	once := func(s *bout, f *frame) {
		if f.Tick == 10 {
			s.Table.Moves[199_999].Uses = 1
		}
	}
	a := boutArena(t, fight(large, once), fight(large, innocent), func(s *arena.Setup[bout, uint16]) { s.Audit = true })
	a.Try(time.Second, func() bool { return a.Peers[0].Err != nil })
	if !errors.Is(a.Peers[0].Err, session.ErrWritten) || a.Peers[1].Err != nil {
		t.Fatalf("the errors are %v and %v", a.Peers[0].Err, a.Peers[1].Err)
	}
	wantText(t, a.Peers[0].Err, fmt.Sprint("const data was written before tick ", a.Peers[0].Tick()), "Table.Moves[199999].Uses from 0 to 1")
}
