package main

import (
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/examples/duel"
	"github.com/isotick/isotick/examples/skirmish"
)

func TestPlantedBugsAreFound(t *testing.T) {
	for field, game := range map[string]cli.Game{
		"Fighters[1].Health": cli.NewGame(duel.Game).WithDemo(duelDemo),
		"].HP":               cli.NewGame(skirmish.Game).WithDemo(skirmishDemo),
	} {
		for _, mode := range []string{"rollback", "lockstep"} {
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
