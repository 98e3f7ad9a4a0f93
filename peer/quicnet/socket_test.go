package quicnet

import (
	"net"
	"runtime"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

// firewalled drops the packets that come from anywhere but the address that was dialed, as a NAT does.
type firewalled struct {
	net.PacketConn
	dialed net.Addr
}

func (f firewalled) ReadFrom(data []byte) (int, net.Addr, error) {
	for {
		n, from, err := f.PacketConn.ReadFrom(data)
		if err != nil || from.String() == f.dialed.String() {
			return n, from, err
		}
	}
}

func TestListenerOnEveryInterfaceAnswersFromTheAddressThatWasDialed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs all of 127.0.0.0/8 on loopback")
	}
	for _, network := range []string{"udp", "udp4"} {
		t.Run(network, func(t *testing.T) {
			host := open(t, Config{Self: 1, Conn: testkit.Must(net.ListenPacket(network, ":0"))})
			// Each guest dials another address, and the system would answer both from 127.0.0.1.
			for id := peer.ID(2); id <= 3; id++ {
				target := host.Peer()
				target.Addr = &net.UDPAddr{IP: net.IPv4(127, 0, 0, byte(id)), Port: host.Addr().(*net.UDPAddr).Port}
				conn := firewalled{testkit.Must(net.ListenPacket("udp", "127.0.0.1:0")), target.Addr}
				guest := open(t, Config{Self: id, Conn: conn})
				testkit.OK(t, host.AddPeer(caller(guest)))
				testkit.OK(t, guest.AddPeer(target))
				testkit.OK(t, host.Send(id, peer.Reliable, []byte("welcome")))
				expect(t, guest, "welcome")
				wantUDPAddr(t, status(host, id).Addr, guest.Addr())
			}
		})
	}
}

func TestListenerOnEveryInterfaceGivesARefusedCallersUDPAddress(t *testing.T) {
	host, stranger := open(t, Config{Self: 1, Address: ":0"}), open(t, Config{Self: 2})
	target := host.Peer()
	target.Addr = &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: host.Addr().(*net.UDPAddr).Port}
	testkit.OK(t, stranger.AddPeer(target))
	testkit.Eventually(t, "a refusal", func() bool { return len(host.Refusals()) > 0 })
	wantUDPAddr(t, host.Refusals()[0].Addr, stranger.Addr())
}

func wantUDPAddr(t *testing.T, got, want net.Addr) {
	t.Helper()
	if _, ok := got.(*net.UDPAddr); !ok || got.String() != want.String() {
		t.Errorf("got the %T %v, want the *net.UDPAddr %v", got, got, want)
	}
}
