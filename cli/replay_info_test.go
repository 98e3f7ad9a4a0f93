package cli_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/kernel"
)

func TestInfoOfAnEventfulMatch(t *testing.T) {
	g := tally
	g.Name = "evil\x1b[2J\nfile"
	var file bytes.Buffer
	sim, err := kernel.New(g, kernel.Match{Seats: 2, Options: []byte("999")})
	if err != nil {
		t.Fatal(err)
	}
	rec, err := recorder.New(&file, g, sim, recorder.Meta{})
	for tick := 0; tick < 30 && err == nil; tick++ {
		sim.SetPresent(1, tick < 5 || tick >= 12)
		sim.Step(nil)
		write := rec.Tick
		if tick == 20 {
			sim.State().Sum = 77
			write = rec.Repair
		}
		err = write([][]byte{{0}, {0}}, sim, sim.Hash())
	}
	path := filepath.Join(t.TempDir(), "a.replay")
	if err := errors.Join(err, rec.Close()); err != nil {
		t.Fatal(err)
	}
	expect := func(code int, args string, wants ...string) {
		t.Helper()
		if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		got := cli.Run(t.Context(), append(strings.Fields(args), path), &out, &out) // a tool with no game
		for _, want := range wants {
			if text := strings.Join(strings.Fields(out.String()), " "); got != code || !strings.Contains(text, want) {
				t.Errorf("%s gave code %d and lacks %q: %s", args, got, want, &out)
			}
		}
	}
	expect(0, "replay info", `"evil\x1b[2J\nfile"`, "drop seat 1 on tick 5 join seat 1 on tick 12", "after ticks 20", "30 ticks", "closed")
	expect(0, "replay state --tick 21", "Sum = 77")
	expect(1, "replay state --tick 22", "--tick 21 is a keyframe")
	file.Bytes()[file.Len()-30] ^= 1
	expect(1, "replay info", "21 ticks", "damaged from byte")
}
