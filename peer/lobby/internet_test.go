package lobby_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

var nats = map[string]vnet.NATType{
	"full-cone":       {},
	"restricted":      {FilteringBehavior: vnet.EndpointAddrDependent},
	"port-restricted": {FilteringBehavior: vnet.EndpointAddrPortDependent},
	"symmetric":       {FilteringBehavior: vnet.EndpointAddrPortDependent, MappingBehavior: vnet.EndpointAddrPortDependent},
}

const (
	wan       = "203.0.113.0/24"
	relayHost = "203.0.113.1"
	// maxPayload is what fits, over IPv4, in a tunnel with IPv6's least MTU.
	maxPayload = 1280 - 28
)

var quiet = &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}

// internet is a virtual network with a lobby, its relay and any number of homes.
type internet struct {
	t         *testing.T
	root      *vnet.Router
	homes     int
	options   server.Options // for serve
	lobby     *server.Server // the latest that serve has started
	noDirect  atomic.Bool    // drop what does not go by the relay
	delay     time.Duration  // each way, on the line of each home that is made from now on
	oversized atomic.Int32   // packets dropped for their size

	mu      sync.Mutex
	sockets map[string]bool // the public addresses that have sent a packet, and whether each still works
	offline map[string]bool // by public IP address
	blocked map[string]bool // likewise, for UDP alone
}

// virtual runs a story in virtual time. The choice of a path is a race against the clock, which in real time a busy machine
// loses to the relay. A goroutine that outlives the story fails it. No two may run at once, since vnet numbers its
// interfaces from an unguarded global.
func virtual(t *testing.T, story func(*testing.T, *internet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		root, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: wan, MinDelay: 5 * time.Millisecond, LoggerFactory: quiet})
		testkit.OK(t, err)
		in := &internet{t: t, root: root, sockets: map[string]bool{}, offline: map[string]bool{}, blocked: map[string]bool{}}
		in.options.Relay = server.Relay{
			Listen: relayHost + ":3478", ListenPacket: in.machine(root, relayHost).ListenPacket, Allow: []netip.Prefix{netip.MustParsePrefix(wan)},
		}
		root.AddChunkFilter(in.passes)
		testkit.OK(t, root.Start())
		t.Cleanup(func() {
			time.Sleep(testkit.Patience) // pion's retransmissions run out
			testkit.OK(t, root.Stop())
			if n := in.oversized.Load(); n > 0 {
				t.Errorf("%d packets were larger than %d bytes", n, maxPayload)
			}
		})
		story(t, in)
	})
}

func (in *internet) passes(c vnet.Chunk) bool {
	if len(c.UserData()) > maxPayload {
		in.oversized.Add(1)
		return false
	}
	if in.isLost(c) {
		return false
	}
	isRelay := func(a net.Addr) bool { return strings.HasPrefix(a.String(), relayHost+":") }
	return !in.noDirect.Load() || isRelay(c.SourceAddr()) || isRelay(c.DestinationAddr())
}

func (in *internet) machine(router *vnet.Router, ip string) *vnet.Net {
	n, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip}})
	testkit.OK(in.t, err)
	testkit.OK(in.t, router.AddNet(n))
	return n
}

// home returns a new machine behind a NAT of its own.
func (in *internet) home(kind string) *vnet.Net {
	in.homes++
	router, err := vnet.NewRouter(&vnet.RouterConfig{
		CIDR: fmt.Sprintf("192.168.%d.0/24", in.homes), StaticIPs: []string{fmt.Sprintf("203.0.113.%d", 10+in.homes)},
		NATType: new(nats[kind]), MinDelay: in.delay, LoggerFactory: quiet,
	})
	testkit.OK(in.t, err)
	testkit.OK(in.t, in.root.AddRouter(router))
	n := in.machine(router, fmt.Sprintf("192.168.%d.2", in.homes))
	testkit.OK(in.t, router.Start())
	return n
}

// serve starts the lobby, and returns a configuration for one of its rooms, on a machine that has a public address.
func (in *internet) serve() (config lobby.Config, kill func()) {
	s, kill := start(in.t, in.options)
	in.lobby = s
	listener := &pipes{conns: make(chan net.Conn), closed: make(chan struct{})}
	web := &http.Server{Handler: s}
	var serving sync.WaitGroup
	serving.Go(func() { _ = web.Serve(listener) })
	in.t.Cleanup(func() {
		_ = web.Close()
		serving.Wait()
	})
	config = roomAt("ws://lobby.test").On(in.machine(in.root, "203.0.113.2"))
	config.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: listener.dial}}
	return config, kill
}

// pipes is a listener in memory.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (*pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipes) Close() error {
	close(p.closed)
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

// dial puts a buffer between the two ends, as TCP does. On one pipe, two pongs at once would wait for each other.
func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, a := net.Pipe()
	far, b := net.Pipe()
	select {
	case p.conns <- far:
	case <-p.closed:
		return nil, net.ErrClosed
	}
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go forward(a, b)
	go forward(b, a)
	return near, nil
}
