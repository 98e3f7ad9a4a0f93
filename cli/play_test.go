package cli

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
)

func TestBotGoesOnWhenThePauserHasLeft(t *testing.T) {
	a := arena.NewTally(t, 1, arena.With(rollback.New[arena.Tally, uint16], rollback.Options{}), netsim.Link{}, 1, 2)
	a.Game = arena.Counting(20)
	person, bot := a.Join(1), a.Join(2)
	person.Pause()
	a.Until(time.Second, (*arena.Peer[arena.Tally, uint16]).Paused)
	if err := person.Close(); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	dropped, err := playOnline(ctx, demoPlan{}, botSession[arena.Tally, uint16]{Session: bot.Session}, newProgress(io.Discard, 20), func() {})
	if err != nil || len(dropped) != 1 {
		t.Errorf("it stands at tick %d, having dropped %v: %v", bot.Tick(), dropped, err)
	}
}

func TestProgressShowsAShareOnlyOfAKnownLength(t *testing.T) {
	plan := demoPlan{ask: DemoMatch{Ticks: 60}, match: kernel.Match{Options: []byte("60")}}
	for options, want := range map[string]string{"60": " 50%  tick 30\n", "20": "tick 30\n"} {
		var out strings.Builder
		bar := newProgress(&out, plan.ticksIn(kernel.Match{Options: []byte(options)}))
		bar.shown = bar.shown.Add(-time.Minute)
		bar.update(30, func() string { return "tick 30" })
		if out.String() != want {
			t.Errorf("in a room of %s ticks it shows %q, want %q", options, &out, want)
		}
	}
}
