package natstest

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Cable carries a client's connections to one NATS server, and can be pulled out.
type Cable struct {
	listener net.Listener
	to       string

	mu    sync.Mutex
	out   bool
	conns []net.Conn
}

// NewCable lays a cable to a cluster of one. The client of a larger one would learn the servers' own addresses.
func NewCable(tb testing.TB, to *Cluster) *Cable {
	c := &Cable{listener: testkit.Must(net.Listen("tcp", "127.0.0.1:0")), to: strings.TrimPrefix(to.URL(), "nats://")}
	tb.Cleanup(func() { _ = c.listener.Close() })
	go func() {
		for near, err := c.listener.Accept(); err == nil; near, err = c.listener.Accept() {
			c.carry(near)
		}
	}()
	return c
}

// URL returns the address at which a client reaches the server through the cable.
func (c *Cable) URL() string { return "nats://" + c.listener.Addr().String() }

// Pull ends the cable's connections, and refuses new ones until Plug is called.
func (c *Cable) Pull() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = true
	for _, conn := range c.conns {
		_ = conn.Close()
	}
	c.conns = nil
}

// Plug lets the cable carry connections again.
func (c *Cable) Plug() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out = false
}

func (c *Cable) carry(near net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.out {
		_ = near.Close()
		return
	}
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		_ = near.Close()
		return
	}
	c.conns = append(c.conns, near)
	go forward(near, far)
	go forward(far, near)
}

func forward(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
