package rematch

import (
	"slices"
	"testing"

	"github.com/isotick/isotick/examples/play/internal/lobbytest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

func TestThePollFollowsEachPlayerAndNoOneElse(t *testing.T) {
	config := lobby.Config{Server: lobbytest.Start(t), Game: "g", Room: "R", Seats: 3}
	var players []*lobby.Room
	for _, config.Name = range []string{"Ann", "Bob", "Cy"} {
		room := lobbytest.Enter(t, config)
		testkit.OK(t, room.SetReady(t.Context(), true))
		players = append(players, room)
	}
	config.Spectate = true
	watcher := lobbytest.Enter(t, config)
	var poll Poll
	await := func(want ...Answer) {
		t.Helper()
		testkit.Eventually(t, "the answers are as wanted", func() bool {
			poll.Observe(watcher.State())
			return slices.EqualFunc(poll.Players, want, func(p Player, a Answer) bool { return p.Answer == a })
		})
	}
	testkit.Must(players[0].Wait(t.Context()))
	await(Undecided, Undecided, Undecided)

	next := testkit.Must(players[0].Rematch(t.Context()))
	defer func() { _ = next.Close() }()
	testkit.OK(t, players[2].Close())
	await(Wants, Undecided, Left)

	testkit.OK(t, next.Close())
	await(Left, Undecided, Left)
	if poll.Played() || poll.Unanimous() || poll.Players[0].Name != "Ann" {
		t.Errorf("the spectator's poll is %+v", poll)
	}
}
