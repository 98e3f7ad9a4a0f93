package main

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/examples/brawl"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/hunt"
	"github.com/isotick/isotick/examples/skirmish"
)

func TestPlantedBugsAreFound(t *testing.T) {
	for field, game := range map[string]cli.Game{
		"Fighters[1].Health": cli.NewGame(duel.Game).WithDemo(duelDemo),
		"].HP":               cli.NewGame(skirmish.Game).WithDemo(skirmishDemo),
		"Scores[1].Deaths":   cli.NewGame(hunt.Game).WithDemo(huntDemo),
		"Fighters[1].Stocks": cli.NewGame(brawl.Game).WithDemo(brawlDemo),
	} {
		for _, mode := range []string{"rollback", "lockstep", "hosted"} {
			t.Run(mode+" "+field, func(t *testing.T) {
				t.Parallel()
				var stdout, stderr strings.Builder
				args := []string{"demo", "--desync", "--mode", mode, "--seconds", "0.3", "--latency", "0", "--loss", "0", "--out", t.TempDir()}
				code := cli.Run(t.Context(), args, &stdout, &stderr, game)
				if out := stdout.String(); code != 0 || !strings.Contains(out, `, in "combat"`) || !strings.Contains(out, field) {
					t.Errorf("exit code %d\n%s%s", code, out, &stderr)
				}
			})
		}
	}
}

func TestACrowdGetsTheGameThatTakesIt(t *testing.T) {
	t.Parallel()
	var stdout, stderr strings.Builder
	args := []string{"demo", "--mode", "hosted", "--players", "200", "--seconds", "0.5", "--desync", "--out", t.TempDir()}
	code := cli.Run(t.Context(), args, &stdout, &stderr, games...)
	out := stdout.String()
	if code != 0 || !strings.Contains(stderr.String(), "turf: 200 bots") || strings.Count(out, "\n") > 40 {
		t.Fatalf("exit code %d\n%s%s", code, out, &stderr)
	}
	for _, want := range []string{"200 clients", "2000, of which", "Players[1].Cells", "reloaded peer 2"} {
		if !strings.Contains(out, want) {
			t.Errorf("the summary lacks %q:\n%s", want, out)
		}
	}
}
