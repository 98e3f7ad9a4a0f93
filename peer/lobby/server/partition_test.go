package server

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

// TestANodeThatIsCutOffStartsNoSecondMatch lets one room fill up on both sides of a partition.
func TestANodeThatIsCutOffStartsNoSecondMatch(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	nats := natstest.Start(t, 1)
	line := natstest.NewCable(t, nats)
	node := func(natsURL string) lobby.Config {
		s := testkit.Must(New(Options{Countdown: -1, NATS: NATS{URL: natsURL}}))
		web := httptest.NewServer(s)
		t.Cleanup(web.Close)
		t.Cleanup(func() { _ = s.Close() })
		return lobby.Config{Server: "ws" + strings.TrimPrefix(web.URL, "http"), Room: "A", Game: "duel", Timeout: testkit.Patience}
	}
	enter := func(config lobby.Config) *lobby.Room {
		room, err := lobby.Enter(ctx, config)
		testkit.OK(t, err)
		t.Cleanup(func() { _ = room.Close() })
		return room
	}
	island, mainland := node(line.URL()), node(nats.URL())
	ann := enter(island)

	line.Pull()
	bob, cat := enter(island), enter(mainland)
	testkit.OK(t, ann.SetReady(ctx, true))
	testkit.OK(t, bob.SetReady(ctx, true))
	testkit.Eventually(t, "word of the wait", func() bool { return ann.State().Err != nil })
	if stage := ann.State().Stage; stage != lobby.Waiting {
		t.Fatalf("on the node that is cut off the room is %v", stage)
	}

	line.Plug()
	testkit.Eventually(t, "the first player's move", func() bool { return cat.State().Members[0].Online })
	testkit.OK(t, cat.SetReady(ctx, true))
	testkit.Eventually(t, "the start", func() bool {
		_ = ann.SetReady(ctx, true) // It fails while the member is on its way back.
		return cat.State().Stage >= lobby.Connecting
	})
	if testkit.Must(ann.Wait(ctx)).MatchID != testkit.Must(cat.Wait(ctx)).MatchID {
		t.Error("the code has two matches")
	}
	_, err := bob.Wait(ctx)
	testkit.WantError(t, err, "no longer holds")
}
