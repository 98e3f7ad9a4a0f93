package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// world is a server on pipes in virtual time. A pipe has no buffer, so a client that stops reading is felt at once.
type world struct {
	*Server
	t     *testing.T
	conns chan net.Conn
	from  string // the X-Forwarded-For of the next connections
}

func (w *world) Accept() (net.Conn, error) {
	if conn, ok := <-w.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (w *world) Close() error {
	close(w.conns)
	return nil
}

func (*world) Addr() net.Addr { return &net.TCPAddr{} }

func run(t *testing.T, options Options, story func(t *testing.T, w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { story(t, newWorld(t, options)) })
}

func newWorld(t *testing.T, options Options) *world {
	s, err := New(options)
	testkit.OK(t, err)
	w := &world{Server: s, t: t, conns: make(chan net.Conn)}
	web := &http.Server{Handler: s}
	go func() { _ = web.Serve(w) }()
	synctest.Wait()
	t.Cleanup(func() {
		testkit.OK(t, s.Close())
		testkit.OK(t, web.Close())
		synctest.Wait()
		if len(s.clients)+len(s.queues) > 0 {
			t.Errorf("%d clients and %d queues outlive the server", len(s.clients), len(s.queues))
		}
	})
	return w
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func (w *world) get(path string) (int, string) {
	synctest.Wait()
	recorder := httptest.NewRecorder()
	w.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, path, nil))
	return recorder.Code, recorder.Body.String()
}

func (w *world) metric(lines ...string) {
	w.t.Helper()
	_, body := w.get("/metrics")
	for _, line := range lines {
		if !strings.Contains(body, "\nisotick_"+line+"\n") {
			w.t.Fatalf("the metrics lack %q:\n%s", line, body)
		}
	}
}

// user is a client that remembers what it has heard.
type user struct {
	t       *testing.T
	id      identity.Key
	conn    *websocket.Conn
	pipe    *mutablePipe // beneath conn
	events  chan protocol.Event
	packets chan []byte
	pause   chan struct{} // with a value in it, the user stops reading after the next message
	heard   heard
}

// mutablePipe can discard what the WebSocket library writes, so that a test can write frames of its own.
type mutablePipe struct {
	net.Conn
	muted atomic.Bool
}

func (p *mutablePipe) Write(data []byte) (int, error) {
	if p.muted.Load() {
		return len(data), nil
	}
	return p.Conn.Write(data)
}

type heard struct {
	protocol.Event // the newest of each kind
	signals        int
	closed         bool
}

func (w *world) connect(id identity.Key) *user {
	end, far := net.Pipe()
	near := &mutablePipe{Conn: end}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		w.conns <- far
		return near, nil
	}}
	conn, _, err := websocket.Dial(w.t.Context(), "ws://lobby.test", &websocket.DialOptions{ //nolint:bodyclose // Dial owns it
		HTTPClient: &http.Client{Transport: transport}, HTTPHeader: http.Header{"X-Forwarded-For": {w.from}},
	})
	testkit.OK(w.t, err)
	conn.SetReadLimit(protocol.MaxEvent)
	u := &user{t: w.t, id: id, conn: conn, pipe: near, events: make(chan protocol.Event, 1000), pause: make(chan struct{}, 1)}
	u.packets = make(chan []byte, 1000)
	w.t.Cleanup(func() { _ = conn.CloseNow() })
	go func() {
		defer close(u.events)
		for len(u.pause) == 0 {
			kind, data, err := conn.Read(context.Background())
			if kind == websocket.MessageBinary {
				u.packets <- data
				continue
			}
			var event protocol.Event
			if err != nil || json.Unmarshal(data, &event) != nil {
				return
			}
			u.events <- event
		}
	}()
	return u
}

// now returns what the user knows once the server has nothing left to do.
func (u *user) now() heard {
	synctest.Wait()
	for h := &u.heard; !h.closed; {
		select {
		case e, open := <-u.events:
			h.closed = !open
			h.Challenge = cmp.Or(e.Challenge, h.Challenge)
			h.Welcome = cmp.Or(e.Welcome, h.Welcome)
			h.Room = cmp.Or(e.Room, h.Room)
			h.Start = cmp.Or(e.Start, h.Start)
			h.ICE = cmp.Or(e.ICE, h.ICE)
			h.Error = cmp.Or(e.Error, h.Error)
			if e.Signal != nil {
				h.Signal = e.Signal
				h.signals++
			}
		default:
			return u.heard
		}
	}
	return u.heard
}

func (u *user) write(data []byte) {
	_ = u.conn.Write(context.Background(), websocket.MessageText, data) // it may have been refused
	synctest.Wait()
}

func (u *user) send(r protocol.Request) {
	data, err := json.Marshal(r)
	testkit.OK(u.t, err)
	u.write(data)
}

func (u *user) join(j protocol.Join) *user {
	signed, err := u.id.Sign(u.now().Challenge.Nonce)
	testkit.OK(u.t, err)
	j.Protocol = cmp.Or(j.Protocol, protocol.Protocol)
	j.Game = cmp.Or(j.Game, "duel")
	j.Version = cmp.Or(j.Version, "1.3")
	j.Proof = signed
	u.send(protocol.Request{Join: &j})
	return u
}

func (w *world) join(j protocol.Join) *user { return w.connect(identity.New()).join(j) }

// match starts one in a server that has no countdown.
func (w *world) match(code string) (a, b *user) {
	w.t.Helper()
	a, b = w.join(protocol.Join{Room: code, Ready: true}), w.join(protocol.Join{Room: code, Ready: true})
	if a.now().Start == nil || b.now().Start == nil {
		w.t.Fatalf("room %s has not started: %v, %v", code, a.now().Error, b.now().Error)
	}
	return a, b
}

func (u *user) signal(to *user, text string) {
	them := to.now().Welcome
	u.send(protocol.Request{Signal: &protocol.Signal{To: them.Self, ToGeneration: them.Generation, Ufrag: text}})
}

func (u *user) reaches(to *user) {
	u.t.Helper()
	before := to.now().signals
	u.signal(to, "hello")
	equal(u.t, "the count of signals", to.now().signals, before+1)
}

func (u *user) crash() {
	_ = u.conn.CloseNow()
	synctest.Wait()
}

func (u *user) quit() {
	_ = u.conn.Close(websocket.StatusNormalClosure, "")
	synctest.Wait()
}

func (u *user) refused(code protocol.Code, words ...string) {
	u.t.Helper()
	err := u.now().Error
	if err == nil || err.Code != code {
		u.t.Fatalf("the error is %+v, want %s", err, code)
	}
	for _, word := range words {
		if !strings.Contains(err.Message, word) {
			u.t.Fatalf("%q does not say %q", err.Message, word)
		}
	}
	u.heard.Error = nil
}
