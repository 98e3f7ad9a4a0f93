package lobby_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/replays"
	"github.com/isotick/isotick/session"
)

const workerSecret = "a secret of some length"

// serveSum plays until the players have gone.
func serveSum(ctx context.Context, m *lobby.Match) (lobby.Result, error) {
	config := session.Config[total, uint8]{Record: m.Replay}
	lobby.Configure(&config, m.Connection)
	s, err := hosted.Serve(sum, config, hosted.ServerOptions{})
	if err != nil {
		return lobby.Result{}, err
	}
	for ctx.Err() == nil && !m.Deserted() && err == nil {
		err = s.Update(time.Now())
		time.Sleep(4 * time.Millisecond)
	}
	return lobby.Result{Ticks: s.Confirmed(), Hash: s.Hash(), Outcome: "a draw"}, errors.Join(err, s.Close())
}

func workerFor(config lobby.Config) lobby.Worker {
	return lobby.Worker{
		Server: config.Server, Secret: workerSecret, Serve: serveSum,
		Games: []lobby.Game{{Name: "sum", Version: "1", Netcode: lobby.Hosted}},
	}
}

// hire runs a worker until stop is called or the test ends, and returns once it has registered.
func hire(t *testing.T, w lobby.Worker) (stop func() error) {
	t.Helper()
	var registered atomic.Bool
	w.OnRegistered = registered.Store
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- w.Run(ctx) }()
	stop = sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	t.Cleanup(func() { _ = stop() })
	testkit.Eventually(t, "the worker", registered.Load)
	return stop
}

func dedicated(config lobby.Config, code string) lobby.Config {
	config.Room, config.Netcode, config.Dedicated = code, lobby.Hosted, true
	return config
}

type delivery struct {
	server.Result
	replay []byte
}

// collect returns a hook that fails so many times first.
func collect(results chan<- delivery, failures int32) func(context.Context, server.Result, io.Reader) error {
	var calls atomic.Int32
	return func(_ context.Context, result server.Result, replay io.Reader) error {
		if calls.Add(1) <= failures {
			return errors.New("the database is down")
		}
		data, err := io.ReadAll(replay)
		results <- delivery{result, data}
		return err
	}
}

func receive(t *testing.T, results <-chan delivery) delivery {
	t.Helper()
	testkit.Eventually(t, "a result", func() bool { return len(results) > 0 })
	return <-results
}

func TestAWorkerServesAMatchAndItsRematchAndReportsBoth(t *testing.T) {
	t.Parallel()
	results := make(chan delivery, 4)
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret, OnResult: collect(results, 1)})
	w := workerFor(config)
	w.Spool = t.TempDir()
	stop := hire(t, w)
	config = dedicated(config, "TEST")
	config.Name = "Ann"
	c := connect(t, config, config)
	one, two := play(t, c[0]), play(t, c[1])
	agree(t, one, two)
	config.Spectate = true
	agree(t, one, two, play(t, arrive(t, config, one, two)))
	if path := c[0].Path(c[0].Server); path != lobby.Direct || len(c[0].Room.State().Members) != 3 {
		t.Errorf("the path to the server is %v, in %+v", path, c[0].Room.State())
	}

	testkit.OK(t, errors.Join(one.Close(), two.Close()))
	next := []*lobby.Room{keep(t)(c[0].Room.Rematch(bounded(t))), keep(t)(c[1].Room.Rematch(bounded(t)))}
	got := receive(t, results)
	replay := testkit.Must(replays.Open(bytes.NewReader(got.replay), int64(len(got.replay))))
	testkit.OK(t, replays.VerifyStrict(sum, replay))
	if got.MatchID != c[0].MatchID || got.Hash != fmt.Sprintf("%016x", replay.Info().Hash) || got.Outcome != "a draw" || got.Failure != "" ||
		len(got.Players) != 2 || got.Players[1].Name != "Ann" || got.Players[1].Seats[0] != 1 {
		t.Errorf("the result is %+v", got.Result)
	}

	testkit.OK(t, errors.Join(next[0].SetReady(t.Context(), true), next[1].SetReady(t.Context(), true)))
	second := wait(t, next[0])
	agree(t, play(t, second), play(t, wait(t, next[1])))
	testkit.OK(t, stop())
	if got := receive(t, results); got.MatchID != second.MatchID || len(testkit.Must(os.ReadDir(w.Spool))) > 0 {
		t.Errorf("a worker that was stopped has reported %+v", got.Result)
	}
}

func TestAMatchThatItsPlayersHaveLeftInAnyWayEndsAndNamesThemAll(t *testing.T) {
	t.Parallel()
	results := make(chan delivery, 1)
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret, OnResult: collect(results, 0)})
	hire(t, workerFor(config).Impatient(2*time.Second))
	rooms := seat(t, dedicated(config, "TEST"), dedicated(config, "TEST"))
	// One player runs from its defeat, and the other never dials the server.
	testkit.OK(t, keep(t)(wait(t, rooms[1]).Room.Rematch(bounded(t))).Close())
	if got := receive(t, results); len(got.Players) != 2 {
		t.Errorf("the result is %+v", got.Result)
	}
}

func TestMatchesGoToTheWorkersByLoad(t *testing.T) {
	t.Parallel()
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret})
	var served [3]atomic.Int32
	for i, capacity := range []int{2, 6, 100} {
		w := workerFor(config)
		w.Capacity, w.Region = capacity, []string{"", "eu", "us"}[i]
		w.Serve = func(ctx context.Context, _ *lobby.Match) (lobby.Result, error) {
			served[i].Add(1)
			<-ctx.Done()
			return lobby.Result{}, nil
		}
		hire(t, w)
	}
	config.Seats, config.Region = 1, "eu"
	for i := range 8 {
		connect(t, dedicated(config, fmt.Sprint(i)))
		if i == 3 && (served[0].Load() > 1 || served[1].Load() < 2) {
			t.Errorf("of four matches, workers of 2 and 6 seats have %d and %d", served[0].Load(), served[1].Load())
		}
	}
	_, err := lobby.Join(bounded(t), dedicated(config, "MORE"))
	if !errors.Is(err, lobby.ErrNoWorker) || served[2].Load() != 0 {
		t.Errorf("past the region's capacity: %v", err)
	}
}

func TestAWorkersFailureReachesThePlayersAndTheHook(t *testing.T) {
	t.Parallel()
	results := make(chan delivery, 1)
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret, OnResult: collect(results, 0)})
	w := workerFor(config)
	w.Serve = func(context.Context, *lobby.Match) (lobby.Result, error) { panic("no such map") }
	hire(t, w)
	config.Seats = 1
	room := seat(t, dedicated(config, "TEST"))[0]
	if got := receive(t, results); !strings.Contains(got.Failure, "no such map") {
		t.Errorf("the result is %+v", got.Result)
	}
	_, err := room.Wait(bounded(t))
	if testkit.WantError(t, err, "no such map"); !errors.Is(err, lobby.ErrNoWorker) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkerDeliversWhatOneThatDiedHasLeft(t *testing.T) {
	t.Parallel()
	results := make(chan delivery, 2)
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret, OnResult: collect(results, 0)})
	first, second := workerFor(config), workerFor(config)
	first.Spool, second.Spool = t.TempDir(), t.TempDir()
	hire(t, first)
	config.Seats = 1
	c := connect(t, dedicated(config, "TEST"))[0]
	agree(t, play(t, c))
	testkit.OK(t, os.CopyFS(second.Spool, os.DirFS(first.Spool))) // the disk as it would be after a crash
	hire(t, second)
	if got := receive(t, results); got.MatchID != c.MatchID || !strings.Contains(got.Failure, "process ended") || len(got.replay) == 0 {
		t.Errorf("the result is %+v, with %d bytes of replay", got.Result, len(got.replay))
	}
}

func TestOnlyTheSecretMakesAWorker(t *testing.T) {
	t.Parallel()
	with, _ := serve(t, server.Options{WorkerSecret: workerSecret})
	without, _ := serve(t, server.Options{})
	guess := workerFor(with)
	guess.Secret = "another secret of some length"
	for _, w := range []lobby.Worker{guess, workerFor(without)} {
		testkit.WantError(t, w.Run(bounded(t)), "not the lobby's secret")
	}
	if _, err := lobby.Enter(bounded(t), dedicated(without, "TEST")); !errors.Is(err, lobby.ErrNoWorker) {
		t.Errorf("in a lobby with no secret: %v", err)
	}
}

func TestAWorkersSettingsAreChecked(t *testing.T) {
	for want, change := range map[string]func(*lobby.Worker){
		"Worker.Secret":    func(w *lobby.Worker) { w.Secret += "\n" },
		"Worker.Serve":     func(w *lobby.Worker) { w.Serve = nil },
		"1 to 64 games":    func(w *lobby.Worker) { w.Games = nil },
		"not \"rollback\"": func(w *lobby.Worker) { w.Games[0].Netcode = lobby.Rollback },
		"public address":   func(w *lobby.Worker) { w.Bind = "0.0.0.0" },
		"with no port":     func(w *lobby.Worker) { w.Bind = "127.0.0.1:7790" },
		"not a range":      func(w *lobby.Worker) { w.MinPort = 9 },
		"ws://HOST:PORT":   func(w *lobby.Worker) { w.Server = "lobby.test" },
	} {
		w := workerFor(roomAt("ws://lobby.test"))
		change(&w)
		testkit.WantError(t, w.Run(t.Context()), want)
	}
}

// fullRoom is 200 members with the soak switch, and otherwise more than a mesh takes.
var fullRoom = int(testkit.SeedCount(17, 200))

func playTogether(t *testing.T, configs []lobby.Config) {
	began := time.Now()
	connections := joinAll(t, configs...)
	t.Logf("%d members were linked after %v", len(configs), time.Since(began))
	var players []*player
	for _, c := range connections {
		players = append(players, play(t, c, patient))
	}
	agree(t, players...)
	var leaving sync.WaitGroup
	for _, c := range connections {
		leaving.Go(func() { _ = c.Close() })
	}
	leaving.Wait()
}

func TestAFullRoomPlaysOnAWorker(t *testing.T) {
	config, _ := serve(t, server.Options{WorkerSecret: workerSecret})
	hire(t, workerFor(config))
	config.Seats = fullRoom
	playTogether(t, slices.Repeat([]lobby.Config{dedicated(config, "TEST")}, fullRoom))
}

// TestAFullRoomPlaysOnAMembersMachine puts each member behind a NAT. Half of those leave only the relay to the owner's.
func TestAFullRoomPlaysOnAMembersMachine(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		config.Netcode, config.Seats = lobby.Hosted, fullRoom
		var configs []lobby.Config
		for i := range fullRoom {
			configs = append(configs, config.On(in.home([]string{"port-restricted", "symmetric"}[i%2])))
		}
		playTogether(t, configs)
	})
}
