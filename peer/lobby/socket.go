package lobby

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/proof"
	"github.com/isotick/isotick/internal/signal"
)

const (
	// A machine that changes networks is told nothing about its old TCP connection. Only a ping finds out.
	pingEvery   = 2 * time.Second
	pingTimeout = 8 * time.Second
	goodbyeWait = time.Second
	maxUnsent   = 64
)

// socket is one connection to the server.
type socket struct {
	server string
	conn   *websocket.Conn
	unsent chan []byte
	ctx    context.Context
	cancel context.CancelCauseFunc
	done   chan struct{}
}

// dial connects, proves the identity and asks for a place. ctx bounds only that.
func dial(ctx context.Context, config Config, join signal.Join) (*socket, error) {
	bounded, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	s, err := greet(bounded, config, join)
	if err != nil && ctx.Err() != nil {
		return nil, stopped(ctx, Progress{Stage: Dialing})
	}
	return s, err
}

func greet(ctx context.Context, config Config, join signal.Join) (*socket, error) {
	server := withoutSecrets(config.Server)
	conn, response, err := websocket.Dial(ctx, config.Server, &websocket.DialOptions{HTTPClient: config.HTTPClient}) //nolint:bodyclose // Dial closes it
	if err != nil {
		if request, ok := errors.AsType[*url.Error](err); ok {
			err = request.Err // without its copy of the address
		}
		return nil, fmt.Errorf("lobby: %w at %s: %w; %s", ErrServer, server, err, advise(response, err))
	}
	conn.SetReadLimit(signal.MaxEvent)
	s := &socket{server: server, conn: conn, unsent: make(chan []byte, maxUnsent), done: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	go s.write()

	event, err := s.read(ctx)
	if err == nil && event.Challenge == nil {
		err = s.lost(errors.New("it does not greet like a lobby"))
	}
	if err == nil {
		join.Proof, err = proof.Sign(config.Identity, event.Challenge.Nonce)
	}
	if err == nil {
		err = s.send(ctx, signal.Request{Join: &join})
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// withoutSecrets returns an address that is fit for a log: a query or a password may be what lets this player in.
func withoutSecrets(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "an address that is no URL"
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

// advise says what to do about a dial that failed.
func advise(response *http.Response, err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "check the host's name and this machine's clock, or trust a private authority through Config.HTTPClient"
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return "the server has no TLS, so use ws://"
	}
	if response == nil || response.Body == nil || response.StatusCode < 400 {
		return "check the address, and that a lobby runs there"
	}
	body, _ := io.ReadAll(response.Body) // Dial keeps a kilobyte at most
	text := strings.TrimSpace(string(body))
	if response.StatusCode == http.StatusBadRequest && response.TLS == nil && strings.Contains(text, "HTTPS") {
		return "the server wants TLS, so use wss://"
	}
	return fmt.Sprintf("it says %.200q", text)
}

func (s *socket) lost(cause error) error {
	return fmt.Errorf("lobby: %w at %s: %w", ErrServer, s.server, cause)
}

// read returns a fatal refusal as an error.
func (s *socket) read(ctx context.Context) (signal.Event, error) {
	var event signal.Event
	_, data, err := s.conn.Read(ctx)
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
func (s *socket) send(ctx context.Context, request signal.Request) error {
	if err := request.Check(); err != nil {
		return err
	}
	data, err := json.Marshal(request)
	if err = cmp.Or(err, ctx.Err()); err != nil {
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

func (s *socket) write() {
	defer close(s.done)
	defer func() { _ = s.conn.CloseNow() }()
	ping := time.NewTicker(pingEvery)
	defer ping.Stop()
	for {
		var data []byte
		select {
		case <-s.ctx.Done():
			return
		case data = <-s.unsent:
		case <-ping.C:
		}
		ctx, cancel := context.WithTimeout(s.ctx, pingTimeout)
		// Other errors are left to read, which may yet find the server's reason for closing.
		if data != nil {
			_ = s.conn.Write(ctx, websocket.MessageText, data)
		} else {
			_ = s.conn.Ping(ctx)
		}
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			s.cancel(fmt.Errorf("it has not answered for %v", pingTimeout))
		}
		cancel()
	}
}

// goodbye tells the server that the member is not coming back, so that it frees a spectator's place and an empty room.
func (s *socket) goodbye() { _ = s.conn.Close(websocket.StatusNormalClosure, "") }

func (s *socket) close() {
	s.cancel(errors.New("the connection was closed"))
	<-s.done
}
