package lobby_test

import (
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/vnet"
	"github.com/pion/turn/v5"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

const outsideHost, outsideSecret = "203.0.113.5", "only for this test"

// outsideRelay is a TURN server for UDP and TCP that is not the lobby's own.
type outsideRelay struct {
	listener *pipes
	ports    atomic.Int32
	dropped  atomic.Bool // new connections get no answer
	silent   atomic.Bool // open ones are no longer read
}

// outside starts the relay, and has the lobby offer it alone.
func (in *internet) outside(protocol string) *outsideRelay {
	r := &outsideRelay{listener: &pipes{conns: make(chan net.Conn), closed: make(chan struct{})}}
	machine := in.machine(in.root, outsideHost)
	ports := &turn.RelayAddressGeneratorStatic{RelayAddress: net.ParseIP(outsideHost), Address: outsideHost, Net: machine}
	udp := testkit.Must(machine.ListenPacket("udp4", outsideHost+":3478"))
	s := testkit.Must(turn.NewServer(turn.ServerConfig{
		Realm: "test", LoggerFactory: quiet, AuthHandler: turn.LongTermTURNRESTAuthHandler(outsideSecret, quiet.NewLogger("")),
		ListenerConfigs:   []turn.ListenerConfig{{Listener: r.listener, RelayAddressGenerator: ports}},
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: udp, RelayAddressGenerator: ports}},
	}))
	in.t.Cleanup(func() { _ = s.Close() })
	urls := []string{"stun:" + outsideHost + ":3478", "turn:" + outsideHost + ":3478?transport=" + protocol}
	in.options = server.Options{ICEServers: urls, ICESecret: outsideSecret}
	return r
}

// withTCP is a virtual machine that can reach an outside relay over TCP.
type withTCP struct {
	*vnet.Net
	relay *outsideRelay
}

func (n withTCP) CreateDialer(d *net.Dialer) transport.Dialer {
	return relayDialer{n.relay, d.Cancel} //nolint:staticcheck // pion's dialer takes no context
}

type relayDialer struct {
	relay  *outsideRelay
	cancel <-chan struct{}
}

func (d relayDialer) Dial(string, string) (net.Conn, error) {
	if d.relay.dropped.Load() {
		select {
		case <-d.cancel:
		case <-time.After(2 * time.Minute):
		}
		return nil, errors.New("connection timed out")
	}
	near, far := net.Pipe()
	client := &net.TCPAddr{IP: net.IPv4(203, 0, 113, 200), Port: int(d.relay.ports.Add(1))}
	d.relay.listener.conns <- relayEnd{far, d.relay, client}
	return near, nil
}

type relayEnd struct {
	net.Conn
	relay  *outsideRelay
	client net.Addr
}

func (e relayEnd) LocalAddr() net.Addr  { return &net.TCPAddr{IP: net.ParseIP(outsideHost), Port: 3478} }
func (e relayEnd) RemoteAddr() net.Addr { return e.client }

func (e relayEnd) Read(buf []byte) (int, error) {
	if e.relay.silent.Load() {
		<-e.relay.listener.closed
		return 0, net.ErrClosed
	}
	return e.Conn.Read(buf)
}

func TestCloseDoesNotWaitForARelayOverTCP(t *testing.T) {
	for _, fault := range []string{"dropped", "silent from the start", "silent in the match"} {
		t.Run(fault, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				relay := in.outside("tcp")
				relay.dropped.Store(fault == "dropped")
				relay.silent.Store(fault == "silent from the start")
				config, _ := in.serve()
				h := in.house(config, "full-cone")
				h.config = h.config.On(withTCP{h.machine, relay})
				path := lobby.Direct
				if fault == "silent in the match" {
					h.config.RelayOnly = true
					path = lobby.Relay
				}
				c := connect(t, h.config, config.On(withTCP{in.home("full-cone"), relay}))
				talk(t, c[0], c[1], path)

				// The lobby falls silent too, and a message is left unsent, so that Close meets each of its waits.
				relay.silent.Store(true)
				h.setOnline(false)
				testkit.OK(t, c[0].Transport.Send(2, peer.Reliable, make([]byte, 5000)))
				time.Sleep(300 * time.Millisecond)
				began := time.Now()
				testkit.OK(t, c[0].Close())
				took := time.Since(began)
				t.Log("Close took", took)
				if took > 2*time.Second {
					t.Error("that is too long")
				}
			})
		})
	}
}

func TestARelayThatRefusesTheCredentialsIsNamed(t *testing.T) {
	for name, relayOnly := range map[string]bool{"any path": false, "relay only": true} {
		t.Run(name, func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				in.outside("udp")
				in.options.ICESecret = "another"
				config, _ := in.serve()
				config.Timeout, config.RelayOnly = 3*time.Second, relayOnly
				_, err := seat(t, config.On(in.home("symmetric")), config.On(in.home("symmetric")))[0].Wait(bounded(t))
				if !errors.Is(err, lobby.ErrNoPath) || !strings.Contains(err.Error(), "TURN secret") || strings.Contains(err.Error(), "UDP") {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}
