package quicnet

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

const ms = time.Millisecond

// TestMain holds every test to two rules: nothing on the global logger, and no goroutine left behind.
func TestMain(m *testing.M) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	code := m.Run()
	stacks := make([]byte, 1<<20)
	for end := time.Now().Add(testkit.Patience); ; time.Sleep(10 * ms) {
		all := stacks[:runtime.Stack(stacks, true)]
		if !bytes.Contains(all, []byte("quic-go")) && !bytes.Contains(all, []byte("quicnet.(")) {
			break
		}
		if time.Now().After(end) {
			fmt.Printf("goroutines were left behind:\n%s", all)
			os.Exit(1)
		}
	}
	if logged.Len() > 0 {
		fmt.Printf("the global logger got: %s", &logged)
		code = 1
	}
	os.Exit(code)
}

// virtual runs a test in virtual time, where a busy machine cannot make a link look silent.
func virtual(t *testing.T, test func(*testing.T)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Second) }) // QUIC keeps a closed connection for a few round trips
		test(t)
	})
}

func runVirtual(t *testing.T, name string, test func(*testing.T)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { virtual(t, test) })
}

// One network in memory serves all tests. No port is used twice, so a test reaches only its own sockets.
var (
	router   simnet.PerfectRouter
	lastPort atomic.Int32
)

// socket returns one in memory. It must be made in [virtual].
func socket(config lossy.Config) *lossy.Conn {
	addr := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(lastPort.Add(1))}
	return lossy.Wrap(simnet.NewBlockingSimConn(addr, &router), config)
}

// listen opens an endpoint in memory, a millisecond from the others.
func listen(t testing.TB, config Config) *Endpoint {
	t.Helper()
	if config.Conn == nil {
		config.Conn = socket(lossy.Config{Latency: ms})
	}
	return open(t, config)
}

func open(t testing.TB, config Config) *Endpoint {
	t.Helper()
	if config.Linger == 0 {
		config.Linger = -1
	}
	e, err := Listen(config)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, e.Close()) })
	return e
}

// caller describes e as a peer that must dial in.
func caller(e *Endpoint) Peer { return Peer{ID: e.Self(), Fingerprint: e.Peer().Fingerprint} }

// dial has a dial b, and waits for both to be up.
func dial(t testing.TB, a, b *Endpoint) {
	t.Helper()
	testkit.OK(t, b.AddPeer(caller(a)))
	testkit.OK(t, a.AddPeer(b.Peer()))
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	testkit.OK(t, a.Wait(ctx))
	testkit.OK(t, b.Wait(ctx))
}

// goroutinesIn counts the calls under way of functions whose names hold this text.
func goroutinesIn(function string) int {
	stacks := make([]byte, 1<<20)
	return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte(function))
}

func status(e *Endpoint, id peer.ID) Status {
	s, _ := e.Status(id)
	return s
}

func next(t testing.TB, e *Endpoint) (m peer.Message) {
	t.Helper()
	testkit.Eventually(t, "a message", func() (ok bool) {
		m, ok = e.Receive()
		return ok
	})
	return m
}

func expect(t testing.TB, e *Endpoint, want string) {
	t.Helper()
	if got := next(t, e).Data; string(got) != want {
		t.Fatalf("peer %d received %d bytes, %.40q, want %d, %.40q", e.Self(), len(got), got, len(want), want)
	}
}
