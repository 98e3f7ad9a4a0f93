package netns_test

import (
	"net"
	"testing"

	"github.com/isotick/isotick/internal/testing/netns"
)

func TestAServerRelaysAtAnAddressThatIsNotItsFirst(t *testing.T) {
	for name, c := range map[string]struct {
		public   string
		floating bool // The address comes to the machine after the server has started.
	}{
		"second IPv4":   {"198.51.100.2", false},
		"floating IPv4": {"198.51.100.2", true},
		"second IPv6":   {"2001:db8:9::2", false},
		"floating IPv6": {"2001:db8:9::2", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			// The kernel prefers the first IPv4 address, and the IPv6 one that is most like the player's.
			server := internet.Host(netns.Link{}, "198.51.100.1", "2001:db8:1::1")
			if !c.floating {
				server.AddAddress(c.public)
			}
			server.Tool("serve", "--listen", ":7780", "--public-address", c.public, "--countdown", "0").Await("listening")
			if c.floating {
				server.AddAddress(c.public)
			}

			hosts := []*netns.Host{
				internet.NAT(netns.Link{}, netns.RandomPorts, "203.0.113.1").Host(netns.Link{}, "192.168.1.2"),
				internet.NAT(netns.Link{}, netns.RandomPorts, "203.0.113.2").Host(netns.Link{}, "192.168.1.2"),
			}
			var flags []string
			if net.ParseIP(c.public).To4() == nil {
				hosts = []*netns.Host{firewalled(internet, "2001:db8:1::a"), firewalled(internet, "2001:db8:1::b")}
				flags = []string{"--relay-only"}
			}
			lobby := "ws://" + net.JoinHostPort(c.public, "7780")
			args := append([]string{"play", "--lobby", lobby, "--room", "A", "--seconds", "1", "--json"}, flags...)
			for _, result := range wantAgreement(t, hosts[0].Tool(args...), hosts[1].Tool(args...)) {
				if other := 3 - result.Peer; result.Paths[other] != "relay" {
					t.Errorf("peer %d has the paths %v", result.Peer, result.Paths)
				}
			}
		})
	}
}

// firewalled returns a host that takes UDP only from where it has sent some, as behind a home router for IPv6.
func firewalled(internet *netns.Router, address string) *netns.Host {
	host := internet.Host(netns.Link{}, address)
	host.Run("nft", "table inet home { chain input { type filter hook input priority 0; meta l4proto udp ct state new drop; }; }")
	return host
}

func TestAServerRelaysWhenItsNATForwardsToASecondAddress(t *testing.T) {
	t.Parallel()
	internet := netns.New(t)
	cloud := internet.NAT(netns.Link{}, netns.KeepPorts, "198.51.100.1")
	cloud.Outside.AddAddress("198.51.100.2")
	cloud.Run("nft", `table ip floating {
		chain arriving { type nat hook prerouting priority -100; ip daddr 198.51.100.2 dnat to 10.0.0.2; }
		chain leaving { type nat hook postrouting priority 90; ip saddr 10.0.0.2 snat to 198.51.100.2; }
	}`)
	server := cloud.Host(netns.Link{}, "10.0.0.1", "10.0.0.2")
	server.Tool("serve", "--listen", ":7780", "--public-address", "198.51.100.2", "--countdown", "0").Await("listening")

	var players []*netns.Process
	for _, public := range []string{"203.0.113.1", "203.0.113.2"} {
		host := internet.NAT(netns.Link{}, netns.RandomPorts, public).Host(netns.Link{}, "192.168.1.2")
		players = append(players, host.Tool("play", "--lobby", "ws://198.51.100.2:7780", "--room", "A", "--seconds", "1", "--json"))
	}
	wantAgreement(t, players...)
}
