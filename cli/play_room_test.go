package cli_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
)

type playedMatch struct {
	Peer, Server, Ticks int
	Seats, Dropped      []int
	Hash, Replay        string
	Paths               map[int]string
	Replica             struct{ Snapshots int }
}

// played waits for the result of a play command.
func (c *command) played() (res playedMatch) {
	c.t.Helper()
	if code := c.exit(); code != 0 {
		c.t.Fatalf("exit code %d:\n%s", code, &c.stderr)
	}
	testkit.OK(c.t, json.Unmarshal([]byte(c.stdout.String()), &res))
	return res
}

// seatedTally is a tally of five seats that counts the seats for which its bots have been made.
func seatedTally(made chan<- kernel.Seat) cli.Game {
	demo := tallyDemo(5)
	newBot := demo.Bot
	demo.Bot = func(seat kernel.Seat, seed uint64) func(*tallyState) uint8 {
		made <- seat
		return newBot(seat, seed)
	}
	return cli.NewGame(tally).WithDemo(demo)
}

func TestBotsPlaySeveralSeatsBotSeatsAndALatecomersSeat(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--mode=rollback", "--mode=lockstep", "--mode=hosted", "--dedicated"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			made := make(chan kernel.Seat, 16)
			game := seatedTally(made)
			l := startLobby(t)
			l.hire(game)
			owner := l.bot(game, flag, "--room", "A", "--seconds", "4", "--bot-seats", "1", "--open-seats", "1")
			owner.says("1 of 3")
			pair := l.bot(game, "--room", "A", "--local-players", "2")
			owner.says("the match starts")
			late := l.bot(game, "--room", "A", "--name", "Late")

			first := owner.played()
			for bot, seats := range map[*command][]int{owner: {0, 3}, pair: {1, 2}, late: {4}} {
				if res := bot.played(); res.Ticks != 800 || res.Hash != first.Hash || !slices.Equal(res.Seats, seats) || len(res.Dropped) > 0 {
					t.Errorf("the player of seats %v has %+v, and the owner %+v", seats, res, first)
				}
			}
			if wantPaths := map[bool]int{true: 1, false: 2}[flag == "--dedicated"]; len(first.Paths) != wantPaths {
				t.Errorf("the owner's paths are %v", first.Paths)
			}
			if len(made) != 5 {
				t.Errorf("%d bots have played five seats", len(made))
			}
			if flag != "--dedicated" {
				return
			}
			_, replay := l.result()
			if names := replay.Info().Listing.Names; !slices.Equal(names, []string{"bot", "bot", "bot", "bot 3", "Late"}) {
				t.Errorf("the worker's replay names %q", names)
			}
		})
	}
}

func TestTheOwnerServesAReplicatedRoom(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	owner := l.bot(veiledWithBots, "--room", "A", "--mode", "replica", "--seconds", "0.3", "--out", t.TempDir())
	owner.says("1 of 2")
	client := l.bot(veiledWithBots, "--room", "A", "--out", t.TempDir()).played()
	server := owner.played()
	if client.Server != server.Peer || client.Replica.Snapshots == 0 || client.Replay != "" || server.Hash == "" || server.Ticks != 30 {
		t.Errorf("the client has %+v, and the server %+v", client, server)
	}
	if check := launch(t, veiledWithBots, "replay", "verify", server.Replay); check.exit() != 0 {
		t.Errorf("%s%s", &check.stdout, &check.stderr)
	}
}

func TestBotsMeetInAQuickMatchPastADeadNode(t *testing.T) {
	t.Parallel()
	l, dead := startLobby(t), startLobby(t)
	dead.stop()
	flags := []string{"--lobby", dead.URL, "--quick", "casual", "--seconds", "0.1"}
	one, two := l.bot(tallyWithBots, flags...), l.bot(tallyWithBots, flags...)
	if a, b := one.played(), two.played(); a.Hash != b.Hash || a.Peer == b.Peer {
		t.Errorf("%+v and %+v", a, b)
	}
}

func TestRoomsListsThePublicOnesThatPassItsFilters(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	l.bot(tallyWithBots, "--room", "A", "--public", "--title", "Friday night", "--tag", "map=dune,2", "--region", "eu").says("1 of 2")
	l.bot(tallyWithBots, "--room", "B", "--public", "--password", "sesame", "--mode", "hosted").says("1 of 2")
	l.bot(tallyWithBots, "--room", "PRIVATE").says("1 of 2")
	for flags, want := range map[string]string{
		"": "A B", "--region eu": "A", "--title FRIDAY": "A", "--tag map=dune,2": "A", "--unlocked": "A", "--waiting": "A B",
		"--vacancies 2": "", "--game-version 9": "", "--game chess": "", "--after A": "B", "--limit 1": "A more",
	} {
		list := launch(t, tallyWithBots, strings.Fields("rooms --json --lobby "+l.URL+" "+flags)...)
		var res struct {
			Rooms []struct{ Code string }
			More  bool
		}
		list.exit()
		testkit.OK(t, json.Unmarshal([]byte(list.stdout.String()), &res))
		var got []string
		for _, room := range res.Rooms {
			got = append(got, room.Code)
		}
		if res.More {
			got = append(got, "more")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q lists %q, want %q", flags, got, want)
		}
	}
	l.bot(tallyWithBots, "--room", "B").fails("password")
	l.bot(tallyWithBots, "--room", "B", "--password", "sesame").says("the match starts")
}

func TestRoomsReadsSeveralPages(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	for i := range 103 {
		enterReady(t, lobby.Config{Server: l.URL, Room: fmt.Sprintf("R%03d", i), Game: tally.Name, Listing: lobby.Listing{Public: true}})
	}
	list := launch(t, tallyWithBots, "rooms", "--lobby", l.URL, "--limit", "102")
	list.exit()
	if table := list.stdout.String(); strings.Count(table, " waiting ") != 102 || !strings.HasSuffix(table, "--after R101\n") {
		t.Errorf("%s%s", table, &list.stderr)
	}
}
