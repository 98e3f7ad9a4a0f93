package cli

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/isotick/isotick/peer/lobby"
)

// worker serves the matches that a lobby gives it, each on a goroutine of its own.
type worker struct {
	flags   *hostFlags
	games   map[lobby.Game]Game
	log     *slog.Logger
	monitor *workerMonitor
}

// workerResult says that a worker has registered.
type workerResult struct {
	Games    []string `json:"games"`
	Capacity int      `json:"capacity"`
	HTTP     string   `json:"http"`
}

func (r workerResult) text() string {
	return fmt.Sprintf("registered for %d seats of %s\nhealth and metrics on %s\n", r.Capacity, strings.Join(r.Games, ", "), r.HTTP)
}

// offerOf returns a game as a worker offers it. A replicated game is never hosted, which would show every client everything.
func offerOf(g Game) lobby.Game {
	offer := lobby.Game{Name: g.identity().name, Version: g.identity().version, Netcode: lobby.Hosted}
	if g.replicated() {
		offer.Netcode = lobby.Replica
	}
	return offer
}

// work is the host command with --lobby.
func (t *tool) work(ctx context.Context, f *hostFlags, log *slog.Logger) error {
	games, err := t.servedGames(f.games, f.version)
	if err != nil {
		return err
	}
	if f.given("max-lag") && !slices.ContainsFunc(games, Game.replicated) {
		return usageErrorf("--max-lag is for a replicated game, and this worker serves none; leave it out")
	}
	plan, err := f.planWorker(ctx)
	if err != nil {
		return err
	}
	listener, err := f.listenForMonitor()
	if err != nil {
		return err
	}
	w := &worker{flags: f, games: map[lobby.Game]Game{}, log: log, monitor: newWorkerMonitor(plan.Capacity, ctx.Done())}
	defer serveMonitor(listener, w.monitor, log)()

	where := workerResult{Games: gameLabels(games), Capacity: plan.Capacity, HTTP: "http://" + listener.Addr().String()}
	for _, g := range games {
		offer := offerOf(g)
		if w.games[offer] == nil {
			w.games[offer] = g
			plan.Games = append(plan.Games, offer)
		}
	}
	log.Info("working for a lobby", "games", strings.Join(where.Games, ","), "http", where.HTTP)
	announce := sync.OnceFunc(func() {
		if err := t.print(where); err != nil {
			log.Warn("stdout cannot be written", "error", err)
		}
	})
	plan.Serve, plan.Logger = w.serve, log
	plan.OnRegistered = func(registered bool) {
		w.monitor.registered.Store(registered)
		announce() // The first call is that of a registration.
	}
	stopWatching := context.AfterFunc(ctx, func() { log.Info("stopping", "matches", w.monitor.load().matches, "drain", plan.Drain) })
	defer stopWatching()
	return plan.Run(ctx)
}
