package simtest

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/kernel"
)

func TestRunThatIsCutOffEarlyDoesNotPass(t *testing.T) {
	c, err := newChecker(New(kernel.Game[int, bool]{
		Name: "slow", TickRate: 60,
		Init: func(*int, kernel.Match) error { return nil },
		Step: func(*int, *kernel.Frame[bool]) {},
	}), 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.explore(0, time.Nanosecond); err == nil || !strings.Contains(err.Error(), "too slow") {
		t.Errorf("got %v", err)
	}
}

func TestNetworkPassComparesThePeers(t *testing.T) {
	var alone *int // the state of the forward run, which comes first
	c, err := newChecker(New(kernel.Game[int, bool]{
		Name: "local", TickRate: 60,
		Init: func(*int, kernel.Match) error { return nil },
		Step: func(s *int, f *kernel.Frame[bool]) {
			if alone = cmp.Or(alone, s); s != alone && f.Tick == 40 {
				*s++
			}
		},
	}), 1)
	if err != nil {
		t.Fatal(err)
	}
	trial := c.newTrial(script[bool]{match: c.Match}, c.planFor(0))
	trial.source = trial.players()
	var f *Failure
	if err := trial.run(pass{Network, trial.network}); !errors.As(err, &f) || f.Property != Network || f.Tick != 40 {
		t.Errorf("got %v", err)
	}
}
