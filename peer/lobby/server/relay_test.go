package server

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pion/logging"
	"github.com/pion/transport/v5/vnet"
	"github.com/pion/turn/v5"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

const relayIP, playerIP = "203.0.113.1", "203.0.113.2"

var quiet = &logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}

// relayWorld puts the relay and the players on a virtual network, so no packet is real.
type relayWorld struct {
	*world
	players *vnet.Net
}

func runRelay(t *testing.T, options Options, story func(t *testing.T, w relayWorld)) {
	synctest.Test(t, func(t *testing.T) {
		router, err := vnet.NewRouter(&vnet.RouterConfig{CIDR: "203.0.113.0/24", LoggerFactory: quiet})
		testkit.OK(t, err)
		host := func(ip string) *vnet.Net {
			n, err := vnet.NewNet(&vnet.NetConfig{StaticIPs: []string{ip}})
			testkit.OK(t, err)
			testkit.OK(t, router.AddNet(n))
			return n
		}
		options.Countdown = -1
		options.Relay.Listen = relayIP + ":3478"
		options.Relay.ListenPacket = host(relayIP).ListenPacket
		players := host(playerIP)
		testkit.OK(t, router.Start())
		t.Cleanup(func() {
			testkit.OK(t, router.Stop())
			time.Sleep(time.Minute) // pion's retransmissions run out
		})
		story(t, relayWorld{newWorld(t, options), players})
	})
}

func (w relayWorld) socket() net.PacketConn {
	conn, err := w.players.ListenPacket("udp", playerIP+":0")
	testkit.OK(w.t, err)
	w.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (w relayWorld) turnClient(ice protocol.ICE) *turn.Client {
	server := ice.Servers[1]
	equal(w.t, "the URL", server.URL, "turn:"+relayIP+":3478?transport=udp")
	client, err := turn.NewClient(&turn.ClientConfig{
		STUNServerAddr: relayIP + ":3478", TURNServerAddr: relayIP + ":3478", Username: server.Username, Password: server.Password,
		Conn: w.socket(), Net: w.players, LoggerFactory: quiet,
	})
	testkit.OK(w.t, err)
	testkit.OK(w.t, client.Listen())
	w.t.Cleanup(client.Close)
	return client
}

func (w relayWorld) allocate(ice protocol.ICE) (net.PacketConn, error) {
	conn, err := w.turnClient(ice).Allocate()
	if err == nil {
		w.t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func (w relayWorld) allocation(u *user) net.PacketConn {
	w.t.Helper()
	conn, err := w.allocate(u.now().Start.ICE)
	testkit.OK(w.t, err)
	return conn
}

func (w relayWorld) cannotAllocate(ice protocol.ICE, why string) {
	w.t.Helper()
	if _, err := w.allocate(ice); err == nil {
		w.t.Fatal("the relay allocates " + why)
	}
}

// arrives tells whether a packet gets through within a tenth of a second.
func arrives(from, to net.PacketConn) bool {
	_, _ = from.WriteTo(make([]byte, 1000), to.LocalAddr())
	_ = to.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	n, _, _ := to.ReadFrom(make([]byte, 1500))
	return n == 1000
}

func TestAnAllocationOutlivesItsCredentialsButNotItsRoom(t *testing.T) {
	runRelay(t, Options{}, func(t *testing.T, w relayWorld) {
		ann, bob := w.match("A")
		relayed, other := w.allocation(ann), w.socket()
		time.Sleep(70 * time.Minute) // past the life of credentials, allocations, permissions and nonces
		equal(t, "a packet arriving", arrives(relayed, other), true)
		equal(t, "a reply arriving", arrives(other, relayed), true)
		w.cannotAllocate(ann.now().Start.ICE, "on expired credentials")
		ann.send(protocol.Request{Refresh: &struct{}{}})
		fresh := *ann.now().ICE
		_, err := w.allocate(fresh)
		testkit.OK(t, err)

		ann.quit()
		bob.quit()
		w.cannotAllocate(fresh, "after the room has ended")
		equal(t, "a last packet arriving", arrives(relayed, other), true)
		time.Sleep(revokeAfter + time.Second)
		equal(t, "a packet arriving after the room", arrives(relayed, other), false)
		w.metric("relay_allocations 0")
	})
}

func TestRelayedPacketsKeepADesertedRoom(t *testing.T) {
	runRelay(t, Options{Limits: Limits{Deserted: 5 * time.Second}}, func(t *testing.T, w relayWorld) {
		ann, bob := w.match("A")
		relayed, other := w.allocation(ann), w.socket()
		ann.crash()
		bob.crash()
		for range 30 {
			equal(t, "a packet arriving", arrives(relayed, other), true)
			time.Sleep(time.Second)
		}
		time.Sleep(6 * time.Second)
		w.metric("lobby_rooms 0")
	})
}

func TestOnlyMembersOfAMatchGetTheRelay(t *testing.T) {
	runRelay(t, Options{}, func(t *testing.T, w relayWorld) {
		waiting := w.join(protocol.Join{})
		waiting.send(protocol.Request{Refresh: &struct{}{}})
		waiting.refused(protocol.NotAllowed)

		ann, _ := w.match("A")
		ice := ann.now().Start.ICE
		server := &ice.Servers[1]
		server.Username = "9" + server.Username
		w.cannotAllocate(ice, "on a changed expiry")
		server.Username = "9999999999:stranger"
		w.cannotAllocate(ice, "for a stranger")
		mapped, err := w.turnClient(ice).SendBindingRequest()
		testkit.OK(t, err)
		equal(t, "the address that STUN reports", addrPort(mapped).Addr().String(), playerIP)
	})
}

func TestTheRelayEnforcesItsQuotas(t *testing.T) {
	options := Options{Relay: Relay{MinPort: 7000, MaxPort: 7009}, Limits: Limits{Allocations: 3, AllocationsPerMember: 2, RelayRate: 3000}}
	runRelay(t, options, func(t *testing.T, w relayWorld) {
		ann, bob := w.match("A")
		first, second := w.allocation(ann), w.allocation(ann)
		w.cannotAllocate(ann.now().Start.ICE, "past a member's quota")
		bobs := w.allocation(bob)
		equal(t, "the port's range", addrPort(bobs.LocalAddr()).Port()/10, 700)
		w.cannotAllocate(bob.now().Start.ICE, "past the server's quota")
		testkit.OK(t, second.Close())
		time.Sleep(time.Second)
		w.allocation(bob)

		other := w.socket()
		got := fmt.Sprint(arrives(first, other), arrives(first, other), arrives(first, other), arrives(first, other), arrives(bobs, other))
		equal(t, "the packets that arrive", got, "true true true false true")
		if _, err := w.turnClient(ann.now().Start.ICE).AllocateTCP(); err == nil {
			t.Fatal("the relay allocates TCP")
		}
	})
}

func TestTheRelayAppliesTheAddressRule(t *testing.T) {
	runRelay(t, Options{}, func(t *testing.T, w relayWorld) {
		ann, bob := w.match("A")
		a, b := w.allocation(ann), w.allocation(bob)
		for _, to := range []string{"10.0.0.1:9", "127.0.0.1:9"} {
			if _, err := a.WriteTo([]byte{0}, net.UDPAddrFromAddrPort(netip.MustParseAddrPort(to))); err == nil {
				t.Errorf("the relay permits %s", to)
			}
		}
		service, err := w.relay.ListenPacket("udp", relayIP+":53")
		testkit.OK(t, err)
		equal(t, "a packet reaching another service of the relay's machine", arrives(a, service), false)
		equal(t, "a packet from relay to relay", arrives(b, a), true)
		testkit.OK(t, service.Close())
	})
}

func TestShutdownLetsRelayedMatchesGoOnUntilTheDeadline(t *testing.T) {
	runRelay(t, Options{}, func(t *testing.T, w relayWorld) {
		ann, _ := w.match("A")
		relayed, other := w.allocation(ann), w.socket()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		go func() { _ = w.Shutdown(ctx) }()
		began := time.Now()
		for arrives(relayed, other) && time.Since(began) < 2*time.Minute {
			time.Sleep(silence / 3)
		}
		equal(t, "the time for which packets arrived", time.Since(began).Round(time.Second), time.Minute)
	})
}

func TestOutsideServersGetSharedSecretCredentials(t *testing.T) {
	options := Options{Countdown: -1, ICEServers: []string{"stun:ice.test:3478", "turn:ice.test:3478"}, ICESecret: "sesame"}
	run(t, options, func(t *testing.T, w *world) {
		ann, _ := w.match("A")
		servers := ann.now().Start.ICE.Servers
		equal(t, "the STUN server", servers[0], protocol.ICEServer{URL: "stun:ice.test:3478"})
		_, user, _ := strings.Cut(servers[1].Username, ":")
		name, password, err := turn.GenerateLongTermTURNRESTCredentials("sesame", user, 10*time.Minute)
		testkit.OK(t, err)
		equal(t, "the TURN server", servers[1], protocol.ICEServer{URL: "turn:ice.test:3478", Username: name, Password: password})
	})
}
