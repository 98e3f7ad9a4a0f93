package lobby

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/peer"
)

const (
	// A machine that changes networks is told nothing about its old TCP connection. Only a ping finds out.
	pingEvery   = 2 * time.Second
	pingTimeout = 8 * time.Second
	// A node's machine may die without a word, and its members must be at another in seconds.
	nodePingEvery   = time.Second
	nodePingTimeout = 3 * time.Second
	// A probe is a ping for when the paths are silent too. Its answer may take two round trips and this long.
	probeSlack  = 300 * time.Millisecond
	goodbyeWait = time.Second
	maxUnsent   = 64
	// maxUnsentPackets is how many of the tunnel's packets wait for the connection before further ones are dropped.
	maxUnsentPackets = 256
)

// socket is one connection to the server.
type socket struct {
	server    string   // with its secrets
	addresses []string // this machine's, when it dialed
	nonce     []byte
	level     int  // the server's
	durable   bool // the server's rooms outlive it
	tunnels   bool // the server passes packets between members
	pace      pace
	conn      *webSocket
	unsent    chan []byte
	packets   chan []byte // unsent too; a nil one closes flushed
	flushed   chan struct{}
	// onPacket optionally takes the tunnel's packets, on the goroutine that reads.
	onPacket  func(from peer.ID, payload []byte)
	roundTrip atomic.Int64 // the latest, as a time.Duration
	ctx       context.Context
	cancel    context.CancelCauseFunc
	workers   sync.WaitGroup
}

func handshake(ctx context.Context, config Config, server string) (*socket, error) {
	s := &socket{server: server, addresses: config.addresses(), unsent: make(chan []byte, maxUnsent)}
	s.packets, s.flushed = make(chan []byte, maxUnsentPackets), make(chan struct{})
	began := time.Now()
	conn, advice, err := dialWebSocket(ctx, config, server)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", s.lost(err), advice)
	}
	s.roundTrip.Store(int64(time.Since(began) / 2)) // one for TCP and one for HTTP, until a ping knows better
	s.conn = conn
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	s.workers.Go(s.write)

	event, err := s.read(ctx)
	if err == nil && event.Challenge == nil {
		err = s.lost(errors.New("it does not greet like a lobby"))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.nonce, s.level, s.durable = event.Challenge.Nonce, max(event.Challenge.Level, 1), event.Challenge.Durable
	s.pace, s.tunnels = newPace(event.Challenge.Rate), event.Challenge.Tunnel
	s.workers.Go(s.keepPinging)
	return s, nil
}

// join proves the identity and asks for a place. If it fails, it closes the socket.
func (s *socket) join(key identity.Key, join protocol.Join) (err error) {
	join.Proof, err = key.Sign(s.nonce)
	if err == nil {
		err = s.send(context.Background(), protocol.Request{Join: &join}) // The queue is empty, so this does not wait.
	}
	if err != nil {
		s.close()
	}
	return err
}

func (s *socket) lost(cause error) error {
	return fmt.Errorf("lobby: %w at %s: %w", ErrServer, withoutSecrets(s.server), &redactedError{cause, s.server})
}

// read returns a fatal refusal as an error.
func (s *socket) read(ctx context.Context) (protocol.Event, error) {
	var event protocol.Event
	data, err := s.conn.read(ctx)
	for err == nil && protocol.IsPacket(data) {
		from, payload, malformed := protocol.ParsePacket(data)
		if malformed == nil && s.onPacket != nil {
			s.onPacket(from, payload)
		}
		data, err = s.conn.read(ctx)
	}
	if err != nil {
		if cause := context.Cause(s.ctx); cause != nil {
			err = cause
		}
		return event, s.lost(err)
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return event, s.lost(fmt.Errorf("it does not speak like a lobby: %w", err))
	}
	if event.Error != nil && event.Error.Fatal {
		return event, (*refusal)(event.Error)
	}
	return event, nil
}

// send queues a request, so that a slow server holds up no frame.
func (s *socket) send(ctx context.Context, request protocol.Request) error {
	if err := request.Check(); err != nil {
		return err
	}
	if request.Level() > s.level {
		return fmt.Errorf("lobby: %w: the server at %s is from the first release, and has only plain rooms and quick match; update it",
			ErrVersion, withoutSecrets(s.server))
	}
	data, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.ctx.Err() == nil {
		select {
		case s.unsent <- data:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-s.ctx.Done():
		}
	}
	return s.lost(context.Cause(s.ctx))
}

// sendPacket queues a packet for the tunnel, or drops it if the connection is behind.
func (s *socket) sendPacket(to peer.ID, payload []byte) {
	if !s.tunnels || len(payload) > protocol.MaxPacket {
		return
	}
	select {
	case s.packets <- protocol.AppendPacket(nil, to, payload):
	default:
	}
}

func (s *socket) write() {
	defer s.conn.drop()
	for {
		var data []byte
		select {
		case <-s.ctx.Done():
			return
		case data = <-s.unsent:
		case data = <-s.packets:
		}
		if data == nil {
			close(s.flushed)
			continue
		}
		s.within(pingTimeout, func(ctx context.Context) error { return s.conn.write(ctx, data) })
	}
}

func (s *socket) keepPinging() {
	interval, timeout := pingEvery, pingTimeout
	if s.durable {
		interval, timeout = nodePingEvery, nodePingTimeout
	}
	for sleep(s.ctx, interval) {
		s.within(timeout, s.ping)
	}
}

// probe ends the connection unless the server answers as quickly as it used to.
func (s *socket) probe() { s.within(2*time.Duration(s.roundTrip.Load())+probeSlack, s.ping) }

func (s *socket) ping(ctx context.Context) error {
	began := time.Now()
	err := s.conn.ping(ctx)
	if err == nil {
		s.roundTrip.Store(int64(time.Since(began)))
	}
	return err
}

// within ends the connection if an exchange takes too long. Other errors are left to read, which may yet find the
// server's reason for closing.
func (s *socket) within(limit time.Duration, exchange func(context.Context) error) {
	overdue := time.AfterFunc(limit, func() {
		s.cancel(fmt.Errorf("it has not answered for %v", limit.Round(time.Millisecond)))
	})
	defer overdue.Stop()
	_ = exchange(s.ctx)
}

// goodbye tells the server that the member is not coming back, so that it frees a spectator's place and an empty room.
// The packets that wait go first, since the match's own goodbyes may be among them. It is called at most once.
func (s *socket) goodbye() {
	select {
	case s.packets <- nil:
	case <-s.ctx.Done():
	}
	select {
	case <-s.flushed:
		s.conn.goodbye()
	case <-s.ctx.Done():
	}
}

func (s *socket) close() {
	s.cancel(errors.New("the connection was closed"))
	s.workers.Wait()
}
