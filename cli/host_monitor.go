package cli

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/session"
)

// hostPhase is what a host is doing, in the words of its health check.
type hostPhase string

const (
	hostWaiting    hostPhase = "waiting for players"
	hostServing    hostPhase = "serving"
	hostFollowing  hostPhase = "standing by"
	hostConnecting hostPhase = "looking for the server"
	hostStopping   hostPhase = "stopping"
)

// stuckAfter is how old a reading may be before the loop that takes them counts as stuck.
const stuckAfter = 2 * time.Second

// reading is how a host stood at one moment. A session is for one goroutine, so HTTP sees only these.
type reading struct {
	at    time.Time
	phase hostPhase
	tick  kernel.Tick
	session.ServerStats
	step                  time.Duration
	seats, freeSeats      int
	rejected, wrongTokens int64
}

func newReading(now time.Time, match hostSession, stats session.Stats) *reading {
	r := &reading{at: now, tick: match.Confirmed(), step: stats.Step.Value, rejected: stats.Rejected}
	if stats.Server != nil {
		r.ServerStats = *stats.Server
	}
	for _, owner := range match.Owners() {
		r.seats++
		if owner == peer.None {
			r.freeSeats++
		}
	}
	return r
}

// monitorPages returns the handler of /healthz and /metrics.
func monitorPages(health func() (text string, healthy bool), own []prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(own...)
	pages := http.NewServeMux()
	pages.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	pages.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		text, healthy := health()
		if !healthy {
			http.Error(w, text, http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintf(w, "ok: %s\n", text)
	})
	return pages
}

// serveMonitor serves those pages until stop is called.
func serveMonitor(listener net.Listener, pages http.Handler, log *slog.Logger) (stop func()) {
	web := newWebServer(pages, log)
	go func() { _ = web.Serve(listener) }() // a monitor sees for itself if this ends early, and the matches should go on
	return func() { _ = web.Close() }       // they have their results by then
}

// monitor answers /healthz and /metrics for one match. No label comes from a client.
type monitor struct {
	http.Handler
	tickRate int
	latest   atomic.Pointer[reading]
}

func newMonitor(tickRate int) *monitor {
	m := &monitor{tickRate: tickRate}
	m.Handler = monitorPages(m.health, m.collectors())
	return m
}

func (m *monitor) health() (text string, healthy bool) {
	if problem := m.problem(time.Now()); problem != "" {
		return problem, false
	}
	return string(m.latest.Load().phase), true
}

// problem returns why the host is not healthy, or "".
func (m *monitor) problem(now time.Time) string {
	r := m.latest.Load()
	switch age := now.Sub(r.at); {
	case r.phase == hostStopping || r.phase == hostConnecting:
		return string(r.phase)
	case age > stuckAfter:
		return fmt.Sprintf("stuck: no tick has finished for %.0f s", age.Seconds())
	case r.Overloaded:
		return fmt.Sprintf("overloaded: %.1f of %d ticks a second", r.TickRate.Value, m.tickRate)
	}
	return ""
}

func (m *monitor) collectors() []prometheus.Collector {
	gauge := func(name, help string, value func(*reading) float64) prometheus.Collector {
		options := prometheus.GaugeOpts{Namespace: "isotick", Subsystem: "host", Name: name, Help: help}
		return prometheus.NewGaugeFunc(options, func() float64 { return value(m.latest.Load()) })
	}
	total := func(name, help string, value func(*reading) int64) prometheus.Collector {
		options := prometheus.CounterOpts{Namespace: "isotick", Subsystem: "host", Name: name + "_total", Help: help}
		return prometheus.NewCounterFunc(options, func() float64 { return float64(value(m.latest.Load())) })
	}
	return []prometheus.Collector{
		gauge("healthy", "1 while /healthz says ok.", func(*reading) float64 { return oneIf(m.problem(time.Now()) == "") }),
		gauge("serving", "1 while this process is the server.", func(r *reading) float64 { return oneIf(r.phase == hostServing || r.phase == hostWaiting) }),
		gauge("overloaded", "1 while the server cannot keep its tick rate.", func(r *reading) float64 { return oneIf(r.Overloaded) }),
		gauge("tick", "The next tick.", func(r *reading) float64 { return float64(r.tick) }),
		gauge("tick_rate", "Ticks in the last second of play.", func(r *reading) float64 { return r.TickRate.Value }),
		gauge("target_tick_rate", "The game's ticks a second.", func(*reading) float64 { return float64(m.tickRate) }),
		gauge("step_seconds", "Mean time of the game's Step.", func(r *reading) float64 { return r.step.Seconds() }),
		gauge("seats", "Seats in the match.", func(r *reading) float64 { return float64(r.seats) }),
		gauge("free_seats", "Seats that nobody owns.", func(r *reading) float64 { return float64(r.freeSeats) }),
		gauge("players", "Players who are present.", func(r *reading) float64 { return float64(r.Players) }),
		gauge("joiners", "Players who are loading, or waiting for their first tick.", func(r *reading) float64 { return float64(r.Joiners) }),
		gauge("spectators", "Spectators, standbys among them.", func(r *reading) float64 { return float64(r.Spectators) }),
		total("lost_ticks", "Ticks that the server was too slow for.", func(r *reading) int64 { return r.LostTicks }),
		total("inputs", "Ticks that clients' seats have played.", func(r *reading) int64 { return r.Inputs }),
		total("replaced_inputs", "Inputs that were not in time.", func(r *reading) int64 { return r.Replaced }),
		total("commands", "Commands that were played.", func(r *reading) int64 { return r.Commands }),
		total("expired_commands", "Commands that were handed back.", func(r *reading) int64 { return r.Expired }),
		total("reloads", "Snapshots for clients that had desynced or fallen behind.", func(r *reading) int64 { return r.Reloads }),
		total("snapshots", "Snapshots for the clients of a replicated match.", func(r *reading) int64 { return r.Snapshots }),
		total("snapshot_bytes", "Bytes in those snapshots.", func(r *reading) int64 { return r.Bytes }),
		total("updates", "Updates of entities and rows in those snapshots.", func(r *reading) int64 { return r.Updates }),
		total("deferred_updates", "Updates that had to wait for room.", func(r *reading) int64 { return r.Deferred }),
		total("split_cores", "Cores that did not fit in a snapshot.", func(r *reading) int64 { return r.SplitCores }),
		total("rejected_messages", "Messages that were malformed, or past their sender's share.", func(r *reading) int64 { return r.rejected }),
		total("wrong_tokens", "Requests to join with a wrong token.", func(r *reading) int64 { return r.wrongTokens }),
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
