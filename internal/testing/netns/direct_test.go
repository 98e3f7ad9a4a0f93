package netns_test

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/quicnet"
)

// farLink gives a round trip of 100 ms to a host whose own link has no delay.
var farLink = netns.Link{Delay: 50 * time.Millisecond}

func TestHostWithSeveralAddressesAnswersAGuestAtEach(t *testing.T) {
	for _, address := range []string{"198.51.100.1", "198.51.100.2", "2001:db8:1::1", "2001:db8:1::2"} {
		t.Run(address, func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			host := internet.Host(netns.Link{}, "198.51.100.1", "198.51.100.2", "2001:db8:1::1", "2001:db8:1::2")
			guest := internet.Host(netns.Link{}, "203.0.113.1", "2001:db8:2::1")
			// The guest's firewall lets in only answers.
			guest.Run("nft", "table inet firewall { chain input { type filter hook input priority 0; ct state new drop; }; }")
			wantAgreement(t, startInvited(10, host, net.JoinHostPort(address, "7777"), guest)...)
		})
	}
}

// QUIC pads its handshake to the size of quicnet's largest packet, so a match that starts has carried that size both ways.
func TestDirectMatchCrossesASmallMTU(t *testing.T) {
	for _, c := range []struct {
		mtu         int
		host, guest string
	}{
		{1280, "2001:db8:1::1", "2001:db8:2::1"},
		{1280, "198.51.100.1", "203.0.113.1"},
		{1000, "198.51.100.1", "203.0.113.1"},
	} {
		t.Run(fmt.Sprint(c.mtu, " to ", c.host), func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			host := internet.Host(netns.Link{}, c.host)
			guest := internet.Host(netns.Link{MTU: c.mtu}, c.guest)
			if c.mtu >= 1280 {
				// Such a path must work even if it loses fragments, and the news that a packet was too big.
				host.Drop("meta l4proto { icmp, ipv6-icmp }")
				internet.Run("nft", `table inet whole { chain arriving {
					type filter hook prerouting priority -500; ip frag-off & 0x3fff != 0 drop; exthdr frag exists drop; }; }`)
			}
			wantAgreement(t, startInvited(10, host, net.JoinHostPort(c.host, "7777"), guest)...)
		})
	}
}

func TestInvitedGuestKeepsItsSeatWhenItsAddressChanges(t *testing.T) {
	for _, c := range []struct {
		name, host, from, to string
		offline              time.Duration
	}{
		{"IPv4", "198.51.100.1", "203.0.113.1", "203.0.113.2", 0},
		{"IPv6", "2001:db8:1::1", "2001:db8:2::1", "2001:db8:3::1", 0},
		{"after two seconds with none", "198.51.100.1", "203.0.113.1", "203.0.113.2", 2 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			guest := internet.Host(farLink, c.from)
			players := startInvited(150, internet.Host(netns.Link{}, c.host), net.JoinHostPort(c.host, "7777"), guest)
			players[1].Await("playing")
			guest.RemoveAddress(c.from)
			time.Sleep(c.offline)
			guest.AddAddress(c.to)
			wantAgreement(t, players...)
			logStall(t, players[1])
		})
	}
}

func TestOneOfTwoInvitedGuestsKeepsItsSeatWhenItsNATGetsANewAddress(t *testing.T) {
	t.Parallel()
	internet := netns.New(t)
	host := internet.Host(netns.Link{}, "198.51.100.1")
	home := internet.NAT(farLink, netns.RandomPorts, "203.0.113.1")
	players := startInvited(150, host, "198.51.100.1:7777", home.Host(netns.Link{}, "192.168.1.2"), internet.Host(netns.Link{}, "203.0.113.9"))
	players[1].Await("playing")
	home.Outside.ChangeAddress("203.0.113.1", "203.0.113.2")
	wantAgreement(t, players...)
	logStall(t, players[1])
}

// Either player's dial may have made the connection in use, so each of the two takes a turn to move.
func TestPlayersWhoDialEachOtherKeepTheirSeatsWhenOneAddressChanges(t *testing.T) {
	addresses := []string{"198.51.100.1", "203.0.113.1"}
	for mover := range addresses {
		t.Run(fmt.Sprint("peer ", mover+1), func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			hosts := []*netns.Host{internet.Host(netns.Link{}, addresses[0]), internet.Host(farLink, addresses[1])}
			var keyFiles []string
			var contacts []contact
			for i, address := range addresses {
				keyFiles = append(keyFiles, filepath.Join(t.TempDir(), "player.key"))
				identity := testkit.Must(quicnet.LoadOrCreateIdentity(keyFiles[i]))
				contacts = append(contacts, contact{peer.ID(i + 1), identity.Fingerprint(), &net.UDPAddr{IP: net.ParseIP(address), Port: 7777}})
			}
			var players []*netns.Process
			for i, host := range hosts {
				other := contacts[1-i]
				setup := directSetup{Players: 2, Ticks: 150, Self: contacts[i].ID, KeyFile: keyFiles[i], Contacts: []contact{other}}
				players = append(players, startDirect(host, setup))
			}
			players[mover].Await("playing")
			hosts[mover].ChangeAddress(addresses[mover], "192.0.2.7")
			wantAgreement(t, players...)
			logStall(t, players[mover])
		})
	}
}
