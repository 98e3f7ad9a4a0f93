package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/seats"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
)

// recordThrong writes a match of the most seats. Seats 900 on leave on tick 3, and seat 1000 gets a new owner on tick 5, on
// which the state is also off by fault.
func recordThrong(t *testing.T, g kernel.Game[arena.Tally, uint16], meta recorder.Meta, fault int64) (path string) {
	var file bytes.Buffer
	sim := testkit.Must(kernel.New(g, kernel.Match{Seats: kernel.SeatLimit}))
	rec := testkit.Must(recorder.New(&file, g, sim, meta))
	for tick := range 10 {
		for seat := kernel.Seat(900); tick == 3 && seat < kernel.SeatLimit; seat++ {
			sim.SetPresent(seat, false)
		}
		if tick == 5 {
			sim.SetFresh(1000)
			rec.SetFresh(seats.Of(1000))
			sim.State().Ticks += fault
		}
		sim.Step(nil)
		testkit.OK(t, rec.Tick(slices.Repeat([][]byte{{0, 0}}, kernel.SeatLimit), sim, sim.Hash()))
	}
	testkit.OK(t, rec.Close())
	path = filepath.Join(t.TempDir(), "throng.replay")
	testkit.OK(t, os.WriteFile(path, file.Bytes(), 0o600))
	return path
}

func TestToolIsBriefAboutTheMostSeats(t *testing.T) {
	g := arena.Counting(0)
	g.MaxSeats = kernel.SeatLimit
	expect := func(args []string, wants ...string) {
		t.Helper()
		var out bytes.Buffer
		code := cli.Run(t.Context(), args, &out, &out, cli.NewGame(g))
		for _, want := range wants {
			if code != 0 || out.Len() > 1500 || !strings.Contains(out.String(), want) {
				t.Errorf("%v gave code %d, and is long or lacks %q:\n%s", args, code, want, &out)
			}
		}
	}
	sound := recordThrong(t, g, recorder.Meta{Mode: "hosted", Self: 1, Owners: arena.Owners(kernel.SeatLimit)}, 0)
	faulty := recordThrong(t, g, recorder.Meta{Mode: "hosted", Self: 2, Owners: make([]peer.ID, kernel.SeatLimit)}, 1)
	scattered := recordThrong(t, g, recorder.Meta{Owners: slices.Repeat(arena.Owners(2), kernel.SeatLimit/2)}, 0)
	expect([]string{"replay", "info", scattered}, "peer 2 has seats 1, 3, 5, ", "... (512 in all)")
	expect([]string{"replay", "info", sound}, "at the start: 0-1023", "peer 8 has seat 7; and 1016 more",
		"seats 900-1023 on tick 3", "seat 1000 on tick 5, with a new owner")
	expect([]string{"replay", "info", faulty}, "none at the start")
	expect([]string{"replay", "state", sound}, "seats present: 0-899, 1000")

	for _, name := range []string{"script.csv", "script.jsonl"} {
		script := filepath.Join(t.TempDir(), name)
		expect([]string{"replay", "export", sound, "-o", script}, "10 ticks")
		expect([]string{"replay", "import", script, "--seats", "1024", "-o", script + ".replay"}, "1024 seats")
		expect([]string{"replay", "info", script + ".replay"}, "seat 1000 on tick 5, with a new owner")
		expect([]string{"replay", "compare", sound, script + ".replay"}, "of which 10 are shared")
	}

	page := filepath.Join(t.TempDir(), "report.html")
	expect([]string{"bisect", sound, faulty, "--html", page}, "first difference on tick 5")
	html := string(testkit.Must(os.ReadFile(page)))
	if strings.Count(html, "<th>seat ") != 16 || !strings.Contains(html, "<th>seat 1000 ") || !strings.Contains(html, "new owner: 0") {
		t.Error("the page should show 16 seats, and among them the one with a new owner")
	}
}
