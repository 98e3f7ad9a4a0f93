package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/pion/turn/v5"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// connected takes packets only from the address that it speaks to, as a NAT does.
type connected struct{ *net.UDPConn }

func (c connected) WriteTo(p []byte, _ net.Addr) (int, error) { return c.Write(p) }

// iceFor returns the servers for a member whose WebSocket came to local.
func iceFor(s *Server, local string) []protocol.ICEServer {
	at := net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(local), 7780))
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, at)
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	m := &member{room: &liveRoom{server: s}, client: s.newClient(request.RemoteAddr, localAddr(request))}
	return s.credentials(m).Servers
}

func TestARelayOnAWildcardAnswersFromTheAddressThatWasSpokenTo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of 127.0.0.0/8 on loopback")
	}
	for _, network := range []string{"udp", "udp4"} {
		t.Run(network, func(t *testing.T) {
			s, err := New(Options{Relay: Relay{
				Listen: ":0", Allow: prefixes("127.0.0.0/8"),
				ListenPacket: func(_, address string) (net.PacketConn, error) { return net.ListenPacket(network, address) },
			}})
			testkit.OK(t, err)
			t.Cleanup(func() { testkit.OK(t, s.Close()) })
			second, third := allocateAt(t, s, "127.0.0.2"), allocateAt(t, s, "127.0.0.3")
			for _, relayed := range []net.PacketConn{second, third, second} {
				other, err := net.DialUDP("udp", nil, relayed.LocalAddr().(*net.UDPAddr))
				testkit.OK(t, err)
				defer func() { _ = other.Close() }()
				wantArrival(t, relayed, connected{other})
				wantArrival(t, connected{other}, relayed)
			}
		})
	}
}

func allocateAt(t *testing.T, s *Server, ip string) net.PacketConn {
	at := net.JoinHostPort(ip, fmt.Sprint(s.RelayAddr().Port()))
	conn, err := net.Dial("udp", at)
	testkit.OK(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	server := iceFor(s, ip)[1]
	client, err := turn.NewClient(&turn.ClientConfig{
		STUNServerAddr: at, TURNServerAddr: at, Username: server.Username, Password: server.Password,
		Conn: connected{conn.(*net.UDPConn)}, LoggerFactory: quiet,
	})
	testkit.OK(t, err)
	t.Cleanup(client.Close)
	testkit.OK(t, client.Listen())
	_, err = client.SendBindingRequest()
	testkit.OK(t, err)
	relayed, err := client.Allocate()
	testkit.OK(t, err)
	t.Cleanup(func() { _ = relayed.Close() })
	return relayed
}

func wantArrival(t *testing.T, from, to net.PacketConn) {
	t.Helper()
	_, err := from.WriteTo([]byte("hello"), to.LocalAddr())
	testkit.OK(t, err)
	testkit.OK(t, to.SetReadDeadline(time.Now().Add(testkit.Patience)))
	_, _, err = to.ReadFrom(make([]byte, 1500))
	testkit.OK(t, err)
}

func TestAPlayerBehindAProxyIsNeverHandedLoopback(t *testing.T) {
	s, err := New(Options{Proxied: true, Relay: Relay{Listen: ":0"}})
	testkit.OK(t, err)
	t.Cleanup(func() { testkit.OK(t, s.Close()) })
	equal(t, "the servers for a proxy on this machine", len(iceFor(s, "127.0.0.1")), 0)
	equal(t, "the servers for a proxy elsewhere", len(iceFor(s, "203.0.113.1")), 2)
}
