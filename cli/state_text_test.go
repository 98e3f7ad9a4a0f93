package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

type diver struct {
	Buddy kernel.Entity
	Bag   kernel.Table[int8]
}

// anchor saves itself as plain data.
type anchor struct {
	_      kernel.SavedAs[savedAnchor]
	holder kernel.Entity
}

type savedAnchor struct{ Holder kernel.Entity }

func (a *anchor) ExportState(to *savedAnchor)         { to.Holder = a.holder }
func (a *anchor) ImportState(from *savedAnchor) error { a.holder = from.Holder; return nil }

type reef struct {
	Divers kernel.Table[diver]
	Pearls uint64
	Named  map[string]*kernel.Entity
	Tiles  kernel.Paged[kernel.Entity]
	Anchor anchor
	// Arena has some of a table's fields, and is none.
	Arena struct{ generations, free []uint32 }
}

// reefGame begins with slot 0 in its second use, slot 1 vacated, slot 2 in use, and the other slots never used.
var reefGame = farm[reef, bool]("1", func(s *reef) {
	first, second, third := s.Divers.Add(diver{}), s.Divers.Add(diver{}), s.Divers.Add(diver{})
	s.Divers.Remove(first)
	first = s.Divers.Add(diver{Buddy: third})
	s.Divers.Remove(second)
	s.Divers.Get(third).Bag.Add(7)
	s.Pearls, s.Anchor.holder = uint64(first), first
	s.Named = map[string]*kernel.Entity{`a"].b`: &second}
	s.Tiles.Resize(1)
	*s.Tiles.Edit(0) = third
	s.Arena.generations, s.Arena.free = []uint32{2}, []uint32{0}
})

func TestStateShowsOnlyLiveEntitiesAndNamesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "reef.save")
	sim := testkit.Must(kernel.New(reefGame, kernel.Match{Seats: 1}))
	testkit.OK(t, os.WriteFile(path, testkit.Must(sim.MarshalBinary()), 0o600))
	show := func(game cli.Game, flags ...string) string {
		c := launch(t, game, append([]string{"snapshot", "state", path}, flags...)...)
		c.exit()
		return c.stdout.String() + c.stderr.String()
	}
	own := cli.NewGame(reefGame)
	want := `farm 1 before tick 0; seats present: 0
Divers has 2 entities
Divers.Items[0] is 0v2
Divers.Items[0].Buddy = 2v1
Divers.Items[0].Bag has no entities
Divers.Items[2] is 2v1
Divers.Items[2].Buddy = none
Divers.Items[2].Bag has 1 entity
Divers.Items[2].Bag.Items[0] is 0v1
Divers.Items[2].Bag.Items[0] = 7
Pearls = 12884901888
Named["a\"].b"] = 1v1
Tiles[0] = 2v1
Anchor.Holder = 0v2
Arena.generations[0] = 2
Arena.free[0] = 0
`
	if got := show(own); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	for _, c := range []struct{ got, want string }{
		{show(own, "--field", "Divers"), "Divers.Items[0].Bag has no entities\nDivers.Items[2] is 2v1\n"},
		{show(own, "--field", "Divers.Items"), "Divers.Items[7].Buddy = none\n"},
		{show(own, "--field", "Divers.generations"), "Divers.generations[1] = 2\n"},
		{show(own, "--json"), `{"path":"Divers.Items[0].Buddy","kind":"uint64","value":"4294967298"}`},
		{show(own, "--json"), `"Divers.Items[7].Buddy"`},
		{show(tallyWithBots), "Divers.Items[0] is 0v2\nDivers.Items[0].Buddy = 4294967298\n"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("there is no %q in:\n%s", c.want, c.got)
		}
	}
}
