// Package natstest runs real NATS servers with JetStream on loopback, inside a test's own process.
package natstest

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/isotick/isotick/internal/testing/testkit"
)

// Cluster is one server, or several that replicate each other.
type Cluster struct {
	tb      testing.TB
	options []*server.Options
	servers []*server.Server
}

// Start starts so many servers, which stop with the test.
func Start(tb testing.TB, size int) *Cluster {
	tb.Helper()
	c := &Cluster{tb: tb, servers: make([]*server.Server, size)}
	ports := freePorts(tb, 2*size)
	var routes []string
	for _, port := range ports[size:] {
		routes = append(routes, fmt.Sprintf("nats://127.0.0.1:%d", port))
	}
	for i := range size {
		o := &server.Options{
			ServerName: fmt.Sprint("nats-", i), Host: "127.0.0.1", Port: ports[i],
			JetStream: true, StoreDir: tb.TempDir(), NoLog: true, NoSigs: true,
		}
		if size > 1 {
			o.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: ports[size+i]}
			o.Routes = server.RoutesFromStr(strings.Join(routes, ","))
		}
		c.options = append(c.options, o)
		c.Restart(i)
	}
	tb.Cleanup(func() {
		for i := range size {
			c.Stop(i)
		}
	})
	return c
}

func freePorts(tb testing.TB, count int) (ports []int) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.OK(tb, err)
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

// URL returns the addresses of all the servers, with commas between.
func (c *Cluster) URL() string {
	var urls []string
	for _, o := range c.options {
		urls = append(urls, fmt.Sprintf("nats://127.0.0.1:%d", o.Port))
	}
	return strings.Join(urls, ",")
}

// Stop stops one server.
func (c *Cluster) Stop(i int) {
	c.servers[i].Shutdown()
	c.servers[i].WaitForShutdown()
}

// Restart starts a server that has been stopped, on its ports and its files.
func (c *Cluster) Restart(i int) {
	c.tb.Helper()
	s, err := server.NewServer(c.options[i].Clone())
	testkit.OK(c.tb, err)
	s.Start()
	if !s.ReadyForConnections(30 * time.Second) {
		c.tb.Fatal("a NATS server has not started")
	}
	c.servers[i] = s
}

// Leader returns the server that leads a bucket.
func (c *Cluster) Leader(bucket string) (leader int) {
	c.tb.Helper()
	testkit.Eventually(c.tb, "a leader", func() bool {
		for i, s := range c.servers {
			if s.Running() && s.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "KV_"+bucket) {
				leader = i
				return true
			}
		}
		return false
	})
	return leader
}
