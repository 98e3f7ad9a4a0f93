package quicnet

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/peer"
)

const ms = time.Millisecond

// TestMain holds every test to two rules: nothing on the global logger, and no goroutine left behind.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "16") // these tests mostly sleep; the command line still overrides it
	var logged bytes.Buffer
	log.SetOutput(&logged)
	code := m.Run()
	stacks := make([]byte, 1<<20)
	for end := time.Now().Add(5 * time.Second); ; time.Sleep(10 * ms) {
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

func listen(t testing.TB, config Config) *Endpoint {
	t.Helper()
	if config.Linger == 0 {
		config.Linger = -1
	}
	e, err := Listen(config)
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, e.Close()) })
	return e
}

func badSocket(t testing.TB, config lossy.Config) *lossy.Conn {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.OK(t, err)
	return lossy.Wrap(conn, config)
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
