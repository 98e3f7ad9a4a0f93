package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/cli"
	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

// runningLobby is a serve command that takes workers, and keeps their results in a folder.
type runningLobby struct {
	*command
	URL             string
	secret, results string
}

func startLobby(t *testing.T, flags ...string) *runningLobby {
	t.Helper()
	l := &runningLobby{secret: filepath.Join(t.TempDir(), "secret"), results: t.TempDir()}
	args := []string{"serve", "--listen", "127.0.0.1:0", "--json", "--countdown", "0", "--drain", "0", "--worker-secret-file", l.secret, "--results", l.results}
	l.command = launch(t, tallyWithBots, append(args, flags...)...)
	l.await(l.stdout.String, "}")
	testkit.OK(t, json.Unmarshal([]byte(l.stdout.String()), l))
	return l
}

// hire returns once the worker has registered.
func (l *runningLobby) hire(game cli.Game, flags ...string) *runningHost {
	l.t.Helper()
	args := []string{"host", "--lobby", l.URL, "--worker-secret-file", l.secret, "--http", "127.0.0.1:0", "--json", "--drain", "0", "--spool", l.t.TempDir()}
	w := &runningHost{command: launch(l.t, game, append(args, flags...)...)}
	w.await(w.stdout.String, "}")
	testkit.OK(l.t, json.Unmarshal([]byte(w.stdout.String()), w))
	return w
}

func (l *runningLobby) bot(game cli.Game, flags ...string) *command {
	return launch(l.t, game, append([]string{"play", "--lobby", l.URL, "--json"}, flags...)...)
}

// dedicatedTally is a room whose match never ends.
func (l *runningLobby) dedicatedTally(seats int) lobby.Config {
	return lobby.Config{
		Server: l.URL, Room: "A", Game: tally.Name, Version: tally.Version,
		Seats: seats, Options: []byte("0"), Netcode: lobby.Hosted, Dedicated: true,
	}
}

// result waits for the lobby's first result.
func (l *runningLobby) result() (result server.Result, replay *replays.Replay) {
	l.t.Helper()
	var files []string
	testkit.Eventually(l.t, "a result", func() bool {
		files = testkit.Must(filepath.Glob(filepath.Join(l.results, "*.json")))
		return len(files) > 0
	})
	testkit.OK(l.t, json.Unmarshal(testkit.Must(os.ReadFile(files[0])), &result))
	data := testkit.Must(os.ReadFile(strings.TrimSuffix(files[0], ".json") + ".replay"))
	replay, _ = replays.Open(bytes.NewReader(data), int64(len(data))) // A match that never started has none.
	return result, replay
}

// enterReady puts a player into a room, who never starts a session.
func enterReady(t *testing.T, config lobby.Config) *lobby.Room {
	t.Helper()
	room, err := lobby.Enter(t.Context(), config)
	testkit.OK(t, err)
	t.Cleanup(func() { _ = room.Close() })
	testkit.OK(t, room.SetReady(t.Context(), true))
	return room
}

// playIdly plays a hosted tally until it is done, or with stopsEarly until it has had a tick.
func playIdly(t *testing.T, conn *lobby.Connection, stopsEarly bool) *session.Session[tallyState, uint8] {
	t.Helper()
	config := session.Config[tallyState, uint8]{Input: func(kernel.Seat, kernel.Tick) uint8 { return 0 }}
	lobby.Configure(&config, conn)
	player := testkit.Must(hosted.Join(tally, config, hosted.Options{Server: conn.Server}))
	testkit.Eventually(t, "the match", func() bool {
		testkit.OK(t, player.Update(time.Now()))
		return player.Done() || stopsEarly && player.Confirmed() > 0
	})
	return player
}

func TestAWorkerServesAReplicatedRoomAndListsItsReplay(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	l.hire(veiledWithBots)
	flags := []string{"--room", "A", "--dedicated", "--seconds", "0.3"}
	ann := l.bot(veiledWithBots, append(flags, "--name", "Ann")...)
	ann.says("1 of 2")
	bob := l.bot(veiledWithBots, "--room", "A", "--name", "Bob")
	for _, bot := range []*command{ann, bob} {
		if res := bot.played(); res.Ticks != 30 || res.Hash != "" || res.Replica.Snapshots == 0 {
			t.Errorf("a client has %+v", res)
		}
	}
	result, replay := l.result()
	testkit.OK(t, replays.VerifyStrict(veiled, replay))
	if !result.Ended || result.Ticks != 30 || result.Hash != fmt.Sprintf("%016x", replay.Info().Hash) || !strings.HasPrefix(result.Outcome, "veiled") {
		t.Errorf("the result is %+v", result)
	}
	if listing := replay.Info().Listing; !slices.Equal(listing.Names, []string{"Ann", "Bob"}) || listing.Date.IsZero() || listing.Result == "" {
		t.Errorf("the listing is %+v", listing)
	}
}

func TestAWorkerFreesTheSeatOfAKickedPlayer(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	// With this timeout, only the kick can end the wait for a player.
	w := l.hire(tallyWithBots, "--timeout", "1h")
	owner := enterReady(t, l.dedicatedTally(2))
	guest := enterReady(t, l.dedicatedTally(2))
	w.page("/healthz", "200 OK\nok: 2 of 400 seats in use")
	w.page("/metrics", "\nisotick_worker_free_seats 0\n")
	members := guest.State().Members
	testkit.OK(t, owner.Kick(t.Context(), members[1].Fingerprint))
	w.page("/metrics", "\nisotick_worker_free_seats 1\n")
	playIdly(t, testkit.Must(owner.Wait(t.Context())), true)

	testkit.OK(t, owner.Close())
	w.says("every player has left")
	if result, _ := l.result(); result.Ended || result.Failure != "" || len(result.Players) != 2 {
		t.Errorf("the result is %+v", result)
	}
	w.page("/metrics", "\nisotick_worker_seats 0\n")
	w.page("/metrics", "\nisotick_worker_finished_matches_total 1\n")
}

func TestAWorkerGivesUpAMatchWithNobodyPresent(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	w := l.hire(tallyWithBots, "--abandon-after", "200ms")
	room := enterReady(t, l.dedicatedTally(1))
	conn, err := room.Wait(t.Context())
	testkit.OK(t, err)
	player := playIdly(t, conn, true)
	testkit.OK(t, player.Close()) // It stays in the room, so the match is not deserted.
	w.says("no player has been present for 200ms")
	result, replay := l.result()
	testkit.OK(t, replays.Verify(tally, replay))
	if result.Ended || result.Ticks == 0 || result.Failure != "" {
		t.Errorf("the result is %+v", result)
	}
}

func TestAMatchHasEndedEvenIfItsPlayersLeaveWithoutHearingOfThat(t *testing.T) {
	t.Parallel()
	var ended atomic.Bool
	watched := tally
	watched.Step = func(s *tallyState, f *kernel.Frame[uint8]) {
		tally.Step(s, f)
		ended.Store(f.Tick+1 == s.Limit)
	}
	l := startLobby(t)
	l.hire(cli.NewGame(watched), "--timeout", "1500ms")
	config := l.dedicatedTally(1)
	config.Options = []byte("60")
	room := enterReady(t, config)
	playIdly(t, testkit.Must(room.Wait(t.Context())), true)
	testkit.Eventually(t, "the last tick", ended.Load)
	testkit.OK(t, room.Close())
	if result, _ := l.result(); !result.Ended || result.Ticks != 60 {
		t.Errorf("the result is %+v", result)
	}
}

func TestAWorkerReportsOptionsThatTheGameRefuses(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	w := l.hire(tallyWithBots)
	config := l.dedicatedTally(1)
	config.Options = []byte("nonsense")
	enterReady(t, config)
	if result, _ := l.result(); !strings.Contains(result.Failure, "invalid character") {
		t.Errorf("the result is %+v", result)
	}
	w.page("/metrics", "\nisotick_worker_failed_matches_total 1\n")
}

func TestAWorkerReportsAPanicInTheGame(t *testing.T) {
	t.Parallel()
	broken := tally
	broken.Step = func(_ *tallyState, f *kernel.Frame[uint8]) {
		if f.Tick == 5 {
			panic("planted")
		}
	}
	l := startLobby(t)
	l.hire(cli.NewGame(broken))
	bot := l.bot(tallyWithBots, "--dedicated", "--local-players", "2")
	if result, replay := l.result(); !strings.Contains(result.Failure, "planted") || result.Ended || result.Ticks != 5 || replay == nil {
		t.Errorf("the result is %+v", result)
	}
	if code := bot.exit(); code != 1 {
		t.Errorf("exit code %d:\n%s", code, &bot.stderr)
	}
}

func TestAStoppedWorkerFinishesItsMatchAndTakesNoOther(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	w := l.hire(tallyWithBots, "--drain", "1h")
	config := l.dedicatedTally(1)
	config.Options = []byte("20")
	conn, err := enterReady(t, config).Wait(t.Context())
	testkit.OK(t, err)
	w.interrupt()
	w.page("/healthz", "503 Service Unavailable\nstopping: matches left: 1")
	w.page("/metrics", "\nisotick_worker_registered 0\n")
	l.bot(tallyWithBots, "--dedicated", "--local-players", "2").fails("no dedicated server is free")

	playIdly(t, conn, false)
	if code := w.exit(); code != 0 {
		t.Errorf("exit code %d:\n%s", code, &w.stderr)
	}
	if result, _ := l.result(); !result.Ended || result.Ticks != 20 {
		t.Errorf("the result is %+v", result)
	}
}

func TestAWorkerIsUnhealthyWithoutItsLobby(t *testing.T) {
	t.Parallel()
	l := startLobby(t)
	w := l.hire(tallyWithBots, "--capacity", "7")
	w.page("/healthz", "200 OK\nok: 0 of 7 seats in use")
	l.stop()
	w.page("/healthz", "503 Service Unavailable\nlooking for the lobby")
}

func TestAWorkerWithAnotherSecretIsRefused(t *testing.T) {
	t.Parallel()
	l, other := startLobby(t), startLobby(t)
	launch(t, tallyWithBots, "host", "--lobby", l.URL, "--worker-secret-file", other.secret, "--http", "127.0.0.1:0").fails("not the lobby's secret")
}
