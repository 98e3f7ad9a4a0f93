package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// sweepEvery is how often rooms expire and quick matches widen.
const sweepEvery = time.Second

// Server is a lobby. Its methods are safe for concurrent use.
type Server struct {
	options  Options
	log      *slog.Logger
	metrics  *metrics
	warnings *warnings
	relay    *relay // nil if there is none
	stopped  chan struct{}
	serving  sync.WaitGroup

	// mu guards the fields below, and all rooms, members and tickets. Nothing waits for a socket while it is held.
	mu        sync.Mutex
	stopping  bool
	clients   map[*client]struct{}
	refusing  int // connections that are being told of a limit
	addresses map[netip.Prefix]*address
	rooms     map[string]*liveRoom
	queues    map[queueKey][]*ticket
}

// New returns a lobby, whose relay is already listening. End it with [Server.Shutdown] or [Server.Close].
func New(options Options) (*Server, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	s := &Server{
		options: options, log: options.Logger, metrics: newMetrics(), stopped: make(chan struct{}),
		warnings: &warnings{byMessage: map[string]*warning{}},
		clients:  map[*client]struct{}{}, addresses: map[netip.Prefix]*address{},
		rooms: map[string]*liveRoom{}, queues: map[queueKey][]*ticket{},
	}
	if options.Relay.Listen != "" {
		relay, err := listenRelay(options, s.metrics, s.warnings)
		if err != nil {
			return nil, err
		}
		s.relay = relay
	}
	s.serving.Go(s.sweepUntilStopped)
	return s, nil
}

// RelayAddr returns where STUN and TURN listen, or the zero value if they do not.
func (s *Server) RelayAddr() netip.AddrPort {
	if s.relay == nil {
		return netip.AddrPort{}
	}
	return s.relay.addr
}

// ServeHTTP answers /healthz and /metrics, and takes a lobby connection on any other path.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/healthz":
		select {
		case <-s.stopped:
			http.Error(w, "stopping", http.StatusServiceUnavailable)
		default:
			_, _ = io.WriteString(w, "ok\n")
		}
	case "/metrics":
		s.metrics.handler.ServeHTTP(w, r)
	default:
		s.serveClient(w, r)
	}
}

// Shutdown tells every client that the lobby stops, and waits until they have gone and the relay has fallen silent.
// When ctx ends it cuts off what is left. Matches on direct paths go on.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	if !s.stopping {
		s.stopping = true
		close(s.stopped)
		for c := range s.clients {
			c.send(protocol.Event{Error: stoppingError()})
		}
	}
	s.mu.Unlock()

	stop := context.AfterFunc(ctx, s.abortClients)
	defer stop()
	var err error
	if s.relay != nil {
		err = s.relay.shutdown(ctx)
	}
	s.serving.Wait()
	return err
}

func (s *Server) abortClients() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.clients {
		c.abort()
	}
}

// Close stops the server without waiting for anyone.
func (s *Server) Close() error {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return s.Shutdown(ctx)
}

func stoppingError() *protocol.Error {
	return protocol.Fatalf(protocol.Stopping, "the server is stopping; try again later")
}

func (s *Server) sweepUntilStopped() {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-s.stopped:
			s.logWarnings()
			return
		case <-ticker.C:
			s.mu.Lock()
			s.expireRooms()
			s.sweepQueues()
			s.forgetAddresses()
			s.mu.Unlock()
			if s.relay != nil {
				s.relay.releaseSilentOrphans()
			}
			s.logWarnings()
		}
	}
}
