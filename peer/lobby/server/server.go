package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/lobby/cluster"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

// sweepEvery is how often rooms expire and quick matches widen.
const sweepEvery = time.Second

// Server is a lobby. Its methods are safe for concurrent use.
type Server struct {
	options    Options
	log        *slog.Logger
	metrics    *metrics
	warnings   *warnings
	origins    origins
	relay      *relay
	node       *cluster.Node   // nil without Options.NATS
	life       context.Context // ends when the server is told to stop
	stop       context.CancelFunc
	saving     context.Context // ends when a node has saved its rooms for the last time
	stopSaving context.CancelFunc
	serving    sync.WaitGroup

	// mu guards the fields below, and all rooms, members and tickets. Nothing waits for a socket while it is held.
	mu        sync.Mutex
	stopping  bool
	clients   map[*client]struct{}
	refusing  int // connections that are being told of a limit
	addresses map[netip.Prefix]*address
	rooms     map[string]*liveRoom
	queues    map[queueKey][]*ticket
	workers   map[string]*worker // those that are connected to this node, by ID
	offered   map[string][]offer // the latest jobs, by the ID of the worker
	claims    map[string]*claim  // what this node is the home of, by the key of its record
}

// New returns a lobby, whose relay is already listening. End it with [Server.Shutdown] or [Server.Close].
func New(options Options) (*Server, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	origins, err := parseOrigins(options.AllowOrigins)
	if err != nil {
		return nil, err
	}
	s := &Server{
		options: options, origins: origins, log: options.Logger, metrics: newMetrics(),
		warnings: &warnings{byMessage: map[string]*warning{}},
		clients:  map[*client]struct{}{}, addresses: map[netip.Prefix]*address{},
		rooms: map[string]*liveRoom{}, queues: map[queueKey][]*ticket{},
		workers: map[string]*worker{}, offered: map[string][]offer{}, claims: map[string]*claim{},
	}
	s.relay, err = listenRelay(options, s.metrics, s.warnings)
	if err != nil {
		return nil, err
	}
	s.life, s.stop = context.WithCancel(context.Background())
	if options.NATS.URL != "" {
		if err := s.joinCluster(); err != nil {
			_ = s.Close() // err is the failure to report
			return nil, fmt.Errorf("server: %w", err)
		}
	}
	s.serving.Go(s.sweepUntilStopped)
	return s, nil
}

// RelayAddr returns where STUN and TURN listen, or the zero value if they do not.
func (s *Server) RelayAddr() netip.AddrPort { return s.relay.addr }

// ServeHTTP answers /healthz and /metrics. On any other path it takes a lobby connection, or a worker's result.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/healthz":
		s.serveHealth(w)
	case r.URL.Path == "/metrics":
		s.metrics.handler.ServeHTTP(w, r)
	case r.Header.Get(protocol.ResultHeader) != "":
		s.serveResult(w, r)
	default:
		s.serveClient(w, r)
	}
}

// serveHealth calls a node without NATS healthy. Otherwise a load balancer would cut all of them off in an outage, and with
// them the players who come back to running matches.
func (s *Server) serveHealth(w http.ResponseWriter) {
	switch {
	case s.life.Err() != nil:
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	case s.node != nil && !s.node.Leased():
		_, _ = io.WriteString(w, "ok, but NATS is away\n")
	default:
		_, _ = io.WriteString(w, "ok\n")
	}
}

// Shutdown tells every client that the lobby stops, and waits until they have gone and the relay has fallen silent.
// When ctx ends it cuts off what is left. Matches on direct paths go on. With Options.NATS its rooms go on at the other nodes.
func (s *Server) Shutdown(ctx context.Context) error {
	s.mu.Lock()
	first := !s.stopping
	if first {
		s.stopping = true
		s.stop()
	}
	s.mu.Unlock()
	// A match through the tunnel needs its members' connections, unless another node takes those over.
	s.dismiss(func(c *client) bool { return s.node != nil || c.member == nil || !c.member.grant.hasTunnel() })

	stop := context.AfterFunc(ctx, s.abortClients)
	defer stop()
	if first && s.node != nil {
		s.leaveCluster(ctx)
	}
	err := s.relay.shutdown(ctx)
	s.dismiss(func(*client) bool { return true })
	s.serving.Wait()
	return err
}

// dismiss tells some of the clients that the server is stopping.
func (s *Server) dismiss(chosen func(*client) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.clients {
		if chosen(c) {
			c.send(protocol.Event{Error: stoppingError()})
		}
	}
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
		case <-s.life.Done():
			s.logWarnings()
			return
		case <-ticker.C:
			s.mu.Lock()
			s.expireRooms()
			s.sweepQueues()
			s.forgetAddresses()
			s.forgetOffers()
			s.refreshClaims()
			s.mu.Unlock()
			s.relay.releaseSilent()
			s.logWarnings()
		}
	}
}
