package cli

import (
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

func TestBugIsPlantedInASystemOfEitherHalfOfTheTick(t *testing.T) {
	system := func(name string) func(*string, *kernel.Frame[uint8]) {
		return func(log *string, f *kernel.Frame[uint8]) {
			f.Mark(name)
			*log += name + " "
		}
	}
	g := GameOf[string, uint8]{
		rules: kernel.Game[string, uint8]{
			Name: "log", TickRate: 1,
			Init: func(*string, kernel.Match) error { return nil },
			Step: system("move"), Decide: system("hit"),
		},
		setup: &Demo[string, uint8]{Bug: Bug[string]{Plant: func(log *string) { *log += "bug " }}},
	}
	for name, want := range map[string]string{"move": "bug move hit ", "hit": "move bug hit "} {
		sim := testkit.Must(kernel.New(g.rulesOf(buggyPeer, &plantedBug{system: name}), kernel.Match{Seats: 1}))
		sim.Step(nil)
		if got := *sim.State(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
