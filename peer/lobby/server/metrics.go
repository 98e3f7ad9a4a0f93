package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics has a registry of its own, so that a process can hold several servers. No label comes from a client.
type metrics struct {
	handler                                                          http.Handler
	connections, rooms, queued, allocations, tunnels, workers, piped prometheus.Gauge
	joins, matches, messages, relayed, adopted, results              prometheus.Counter
	refusals, relayRefusals                                          *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Namespace: "isotick", Name: name, Help: help})
	}
	total := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Namespace: "isotick", Name: name + "_total", Help: help}
	}
	return &metrics{
		handler:       promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}),
		connections:   gauge("lobby_connections", "Open WebSocket connections."),
		rooms:         gauge("lobby_rooms", "Open rooms."),
		queued:        gauge("lobby_queued", "Players waiting for a quick match."),
		allocations:   gauge("relay_allocations", "Open TURN allocations."),
		tunnels:       gauge("relay_websockets", "Members who send through the WebSocket relay."),
		workers:       gauge("lobby_workers", "Workers that are registered at this node."),
		piped:         gauge("lobby_forwarded", "Clients of this node whose room or queue is at another."),
		adopted:       with.NewCounter(total("lobby_adopted_rooms", "Rooms taken over from another node.")),
		results:       with.NewCounter(total("lobby_results", "Results delivered by workers.")),
		joins:         with.NewCounter(total("lobby_joins", "Entries into a room, with returns.")),
		matches:       with.NewCounter(total("lobby_matches", "Matches started.")),
		messages:      with.NewCounter(total("lobby_messages", "Messages from clients.")),
		relayed:       with.NewCounter(total("relay_bytes", "Bytes through allocations and the WebSocket relay, in and out.")),
		refusals:      with.NewCounterVec(total("lobby_refusals", "Errors sent to clients."), []string{"code"}),
		relayRefusals: with.NewCounterVec(total("relay_refusals", "TURN requests and packets refused."), []string{"reason"}),
	}
}
