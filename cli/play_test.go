package cli

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/peer"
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
	var dropped []peer.ID
	err := playOnline(ctx, demoPlan{}, botSession[arena.Tally, uint16]{Session: bot.Session}, newProgress(io.Discard, 20), func() {}, &dropped)
	if err != nil || len(dropped) != 1 {
		t.Errorf("it stands at tick %d, having dropped %v: %v", bot.Tick(), dropped, err)
	}
}
