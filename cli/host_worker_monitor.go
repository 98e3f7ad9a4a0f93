package cli

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// workerMonitor answers a worker's /healthz and /metrics. No label comes from a client. It is safe for concurrent use.
type workerMonitor struct {
	http.Handler
	capacity   int
	stopping   <-chan struct{}
	registered atomic.Bool

	mu               sync.Mutex
	readings         map[uint64]*reading // by match ID
	finished, failed int
}

// workerLoad is the sum over a worker's matches.
type workerLoad struct {
	matches, overloaded, stuck int
	seats, freeSeats           int
	players, spectators        int
	finished, failed           int
}

func newWorkerMonitor(capacity int, stopping <-chan struct{}) *workerMonitor {
	m := &workerMonitor{capacity: capacity, stopping: stopping, readings: map[uint64]*reading{}}
	m.Handler = monitorPages(m.health, m.collectors())
	return m
}

func (m *workerMonitor) note(matchID uint64, r *reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.readings[matchID] = r
}

func (m *workerMonitor) finish(matchID uint64, failed bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.readings, matchID)
	m.finished++
	if failed {
		m.failed++
	}
}

func (m *workerMonitor) load() workerLoad {
	m.mu.Lock()
	defer m.mu.Unlock()
	l := workerLoad{matches: len(m.readings), finished: m.finished, failed: m.failed}
	for _, r := range m.readings {
		l.seats += r.seats
		l.freeSeats += r.freeSeats
		l.players += r.Players
		l.spectators += r.Spectators
		if r.Overloaded {
			l.overloaded++
		}
		if time.Since(r.at) > stuckAfter {
			l.stuck++
		}
	}
	return l
}

func (m *workerMonitor) health() (text string, healthy bool) {
	l := m.load()
	select {
	case <-m.stopping:
		return fmt.Sprintf("stopping: matches left: %d", l.matches), false
	default:
	}
	switch {
	case !m.registered.Load():
		return "looking for the lobby", false
	case l.stuck > 0:
		return fmt.Sprintf("stuck: %d of %d matches", l.stuck, l.matches), false
	case l.overloaded > 0:
		return fmt.Sprintf("overloaded: %d of %d matches", l.overloaded, l.matches), false
	}
	return fmt.Sprintf("%d of %d seats in use", l.seats, m.capacity), true
}

func (m *workerMonitor) collectors() []prometheus.Collector {
	named := func(name, help string) prometheus.Opts {
		return prometheus.Opts{Namespace: "isotick", Subsystem: "worker", Name: name, Help: help}
	}
	flag := func(name, help string, value func() bool) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts(named(name, help)), func() float64 { return oneIf(value()) })
	}
	gauge := func(name, help string, value func(workerLoad) int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts(named(name, help)), func() float64 { return float64(value(m.load())) })
	}
	total := func(name, help string, value func(workerLoad) int) prometheus.Collector {
		return prometheus.NewCounterFunc(prometheus.CounterOpts(named(name+"_total", help)), func() float64 { return float64(value(m.load())) })
	}
	isHealthy := func() bool {
		_, healthy := m.health()
		return healthy
	}
	return []prometheus.Collector{
		flag("healthy", "1 while /healthz says ok.", isHealthy),
		flag("registered", "1 while the lobby can give this worker matches.", m.registered.Load),
		gauge("capacity", "Most seats in all matches together.", func(workerLoad) int { return m.capacity }),
		gauge("matches", "Matches that are being served.", func(l workerLoad) int { return l.matches }),
		gauge("overloaded_matches", "Matches that cannot keep their tick rate.", func(l workerLoad) int { return l.overloaded }),
		gauge("seats", "Seats in those matches, which count against the capacity.", func(l workerLoad) int { return l.seats }),
		gauge("free_seats", "Seats that nobody owns.", func(l workerLoad) int { return l.freeSeats }),
		gauge("players", "Players who are present.", func(l workerLoad) int { return l.players }),
		gauge("spectators", "Spectators.", func(l workerLoad) int { return l.spectators }),
		total("finished_matches", "Matches that are over, for any reason.", func(l workerLoad) int { return l.finished }),
		total("failed_matches", "Matches that could not start or go on.", func(l workerLoad) int { return l.failed }),
	}
}
