package lobby_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"

	"github.com/isotick/isotick/internal/testkit"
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

// internet is a virtual network with a relay, and a home behind each NAT.
type internet struct {
	options   server.Options
	homes     []*vnet.Net
	noDirect  atomic.Bool  // drop what does not go by the relay
	oversized atomic.Int32 // packets dropped for their size
}

// building guards the global counter from which vnet takes its MAC addresses.
var building sync.Mutex

func newInternet(t *testing.T, kinds ...string) *internet {
	building.Lock()
	defer building.Unlock()
	logs := &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}
	machine := func(router *vnet.Router, ip string) *vnet.Net {
		n, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip}})
		testkit.OK(t, err)
		testkit.OK(t, router.AddNet(n))
		return n
	}
	root, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: wan, MinDelay: 5 * time.Millisecond, LoggerFactory: logs})
	testkit.OK(t, err)
	in := &internet{options: server.Options{Relay: server.Relay{
		Listen: relayHost + ":3478", ListenPacket: machine(root, relayHost).ListenPacket, Allow: []netip.Prefix{netip.MustParsePrefix(wan)},
	}}}
	for i, kind := range kinds {
		nat := nats[kind]
		home, err := vnet.NewRouter(&vnet.RouterConfig{
			CIDR: fmt.Sprintf("192.168.%d.0/24", i), StaticIPs: []string{fmt.Sprintf("203.0.113.%d", 10+i)}, NATType: &nat, LoggerFactory: logs,
		})
		testkit.OK(t, err)
		testkit.OK(t, root.AddRouter(home))
		in.homes = append(in.homes, machine(home, fmt.Sprintf("192.168.%d.2", i)))
	}
	isRelay := func(a net.Addr) bool { return strings.HasPrefix(a.String(), relayHost+":") }
	root.AddChunkFilter(func(c vnet.Chunk) bool {
		if len(c.UserData()) > maxPayload {
			in.oversized.Add(1)
			return false
		}
		return !in.noDirect.Load() || isRelay(c.SourceAddr()) || isRelay(c.DestinationAddr())
	})
	testkit.OK(t, root.Start())
	t.Cleanup(func() {
		testkit.OK(t, root.Stop())
		if n := in.oversized.Load(); n > 0 {
			t.Errorf("%d packets were larger than %d bytes", n, maxPayload)
		}
	})
	return in
}

// The choice of path is a race in real time, which a starved process loses to the relay. So this test runs by itself,
// and a few pairs at once.
func TestEveryPairOfNATs(t *testing.T) {
	turns := make(chan struct{}, 4)
	tests := map[string]func(*testing.T){}
	for first := range nats {
		for second := range nats {
			// Behind a symmetric NAT each destination sees a new port, which a filter by port then does not expect.
			want := lobby.Direct
			byPort := func(kind string) bool { return kind == "symmetric" || kind == "port-restricted" }
			if byPort(first) && byPort(second) && (first == "symmetric" || second == "symmetric") {
				want = lobby.Relay
			}
			tests[first+" to "+second] = func(t *testing.T) {
				turns <- struct{}{}
				defer func() { <-turns }()
				in := newInternet(t, first, second)
				config, _ := serve(t, in.options)
				c := connect(t, config.On(in.homes[0]), config.On(in.homes[1]))
				talk(t, c[0], c[1], want)
			}
		}
	}
	together(t, tests)
}

func TestBadNetworks(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"a failed path gives way to the relay, with new credentials": func(t *testing.T) {
			in := newInternet(t, "full-cone", "restricted")
			in.options.CredentialTTL = 3 * time.Second
			config, _ := serve(t, in.options)
			c := connect(t, config.On(in.homes[0]), config.On(in.homes[1]))
			talk(t, c[0], c[1], lobby.Direct)
			in.noDirect.Store(true)
			testkit.Eventually(t, "the relay to take over", func() bool { return c[0].Path(c[1].Transport.Self()) == lobby.Relay })
			talk(t, c[0], c[1], lobby.Relay)
		},
		"a path comes back from a blackout without the server": func(t *testing.T) {
			in := newInternet(t, "port-restricted", "port-restricted")
			config, kill := serve(t, in.options)
			c := connect(t, config.On(in.homes[0]), config.On(in.homes[1]))
			kill()
			in.noDirect.Store(true)
			testkit.Eventually(t, "the path to go silent", func() bool { return c[0].Path(c[1].Transport.Self()) == lobby.NoPath })
			in.noDirect.Store(false)
			talk(t, c[0], c[1], lobby.Direct)
		},
		"one end hides behind the relay": func(t *testing.T) {
			in := newInternet(t, "full-cone", "full-cone")
			config, _ := serve(t, in.options)
			hidden := config.On(in.homes[1])
			hidden.RelayOnly = true
			c := connect(t, config.On(in.homes[0]), hidden)
			talk(t, c[0], c[1], lobby.Relay)
		},
		"no path is named": func(t *testing.T) {
			in := newInternet(t, "symmetric", "symmetric")
			config, _ := serve(t, server.Options{})
			config.Timeout, config.Name = 3*time.Second, "Ada"
			_, err := seat(t, config.On(in.homes[0]), config.On(in.homes[1]))[0].Wait(bounded(t))
			if !errors.Is(err, lobby.ErrNoPath) || !strings.Contains(err.Error(), `("Ada"): no packet passes`) {
				t.Errorf("got %v", err)
			}
		},
	})
}
