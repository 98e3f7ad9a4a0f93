package server

import (
	"context"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

// cable carries one node's connections to NATS, and can be pulled out.
type cable struct {
	net.Listener
	to string

	mu    sync.Mutex
	out   bool
	conns []net.Conn
}

func newCable(t *testing.T, natsURL string) *cable {
	c := &cable{Listener: testkit.Must(net.Listen("tcp", "127.0.0.1:0")), to: strings.TrimPrefix(natsURL, "nats://")}
	t.Cleanup(func() { _ = c.Close() })
	go func() {
		for near, err := c.Accept(); err == nil; near, err = c.Accept() {
			c.carry(near)
		}
	}()
	return c
}

func (c *cable) carry(near net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		_ = near.Close()
		return
	}
	c.conns = append(c.conns, near, far)
	if c.out {
		c.cut()
	}
	go func() { _, _ = io.Copy(near, far) }()
	go func() { _, _ = io.Copy(far, near) }()
}

func (c *cable) pull(out bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = out
	c.cut()
}

func (c *cable) cut() {
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
}

// TestANodeThatIsCutOffStartsNoSecondMatch lets one room fill up on both sides of a partition.
func TestANodeThatIsCutOffStartsNoSecondMatch(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	nats := natstest.Start(t, 1)
	line := newCable(t, nats.URL())
	node := func(natsURL string) lobby.Config {
		s := testkit.Must(New(Options{Countdown: -1, NATS: NATS{URL: natsURL}}))
		web := httptest.NewServer(s)
		t.Cleanup(web.Close)
		t.Cleanup(func() { _ = s.Close() })
		return lobby.Config{Server: "ws" + strings.TrimPrefix(web.URL, "http"), Room: "A", Game: "duel", Timeout: testkit.Patience}
	}
	enter := func(config lobby.Config) *lobby.Room {
		room, err := lobby.Enter(ctx, config)
		testkit.OK(t, err)
		t.Cleanup(func() { _ = room.Close() })
		return room
	}
	island, mainland := node("nats://"+line.Addr().String()), node(nats.URL())
	ann := enter(island)

	line.pull(true)
	bob, cat := enter(island), enter(mainland)
	testkit.OK(t, ann.SetReady(ctx, true))
	testkit.OK(t, bob.SetReady(ctx, true))
	testkit.Eventually(t, "word of the wait", func() bool { return ann.State().Err != nil })
	if stage := ann.State().Stage; stage != lobby.Waiting {
		t.Fatalf("on the node that is cut off the room is %v", stage)
	}

	line.pull(false)
	testkit.Eventually(t, "the first player's move", func() bool { return cat.State().Members[0].Online })
	testkit.OK(t, cat.SetReady(ctx, true))
	testkit.Eventually(t, "the start", func() bool {
		_ = ann.SetReady(ctx, true) // It fails while the member is on its way back.
		return cat.State().Stage >= lobby.Connecting
	})
	if testkit.Must(ann.Wait(ctx)).MatchID != testkit.Must(cat.Wait(ctx)).MatchID {
		t.Error("the code has two matches")
	}
	_, err := bob.Wait(ctx)
	testkit.WantError(t, err, "no longer holds")
}
