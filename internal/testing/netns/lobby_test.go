package netns_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

var natsByPath = map[string]netns.Mapping{"direct": netns.KeepPorts, "relay": netns.RandomPorts}

// lobbyPlayer plays 150 ticks through the lobby, and says how long joining and closing took.
var lobbyPlayer = netns.NewProgram("lobby player", func([]string) error {
	began := time.Now()
	c, err := lobby.Join(context.Background(), lobby.Config{
		Server: "ws://198.51.100.1:7780", Room: "A", Game: "counting",
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "joined after:", time.Since(began))
	fmt.Fprintln(os.Stderr, "path:", c.Path(3-c.Transport.Self()))
	err = playCounting(c.Transport, 2, 150)
	began = time.Now()
	_ = c.Close()
	fmt.Fprintln(os.Stderr, "closed after:", time.Since(began))
	return err
})

// lobbyServer offers the outside servers that its arguments name, beside its own relay.
var lobbyServer = netns.NewProgram("lobby server", func(urls []string) error {
	s, err := server.New(server.Options{Relay: server.Relay{Listen: "198.51.100.1:7780"}, Countdown: -1, ICEServers: urls, ICESecret: "test"})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "198.51.100.1:7780")
	if err != nil {
		return err
	}
	fmt.Println("listening")
	return http.Serve(listener, s)
})

func startLobby(internet *netns.Router, urls ...string) *netns.Host {
	host := internet.Host(netns.Link{}, "198.51.100.1")
	host.Start(lobbyServer, urls...).Await("listening")
	return host
}

func wantWithin(t *testing.T, player *netns.Process, label string, limit time.Duration) {
	t.Helper()
	took := testkit.Must(time.ParseDuration(player.Await(label + ": ")))
	t.Log(label, took.Round(10*time.Millisecond))
	if took >= limit {
		t.Errorf("the limit is %v", limit)
	}
}

func TestLobbyPlayerKeepsItsSeatWhenItsAddressChanges(t *testing.T) {
	for name, change := range map[string]func(*netns.NAT, *netns.Host){
		"its own": func(_ *netns.NAT, h *netns.Host) { h.ChangeAddress("192.168.1.2", "192.168.1.3") },
		"its own, after two seconds with none": func(_ *netns.NAT, h *netns.Host) {
			h.RemoveAddress("192.168.1.2")
			time.Sleep(2 * time.Second)
			h.AddAddress("192.168.1.3")
		},
		"its router's": func(n *netns.NAT, _ *netns.Host) { n.Outside.ChangeAddress("203.0.113.1", "203.0.113.3") },
	} {
		for path, mapping := range natsByPath {
			t.Run(name+", "+path, func(t *testing.T) {
				t.Parallel()
				internet := netns.New(t)
				startLobby(internet)
				home := internet.NAT(farLink, mapping, "203.0.113.1")
				host := home.Host(netns.Link{}, "192.168.1.2")
				other := internet.NAT(farLink, mapping, "203.0.113.2").Host(netns.Link{}, "192.168.2.2").Start(lobbyPlayer)
				mover := host.Start(lobbyPlayer)
				mover.Await("playing")
				change(home, host)
				wantAgreement(t, mover, other)
				logStall(t, mover)
			})
		}
	}
}

func TestFarPlayersWithSixPrivateAddressesJoinQuickly(t *testing.T) {
	for path, mapping := range natsByPath {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			startLobby(internet)
			var hosts []*netns.Host
			for i := 1; i <= 2; i++ {
				var addresses []string
				for _, network := range []string{"192.168", "172.17", "172.18", "172.19", "10.8", "10.9"} {
					addresses = append(addresses, fmt.Sprintf("%s.%d.2", network, i))
				}
				home := internet.NAT(netns.Link{Delay: 100 * time.Millisecond}, mapping, fmt.Sprint("203.0.113.", i))
				hosts = append(hosts, home.Host(netns.Link{}, addresses...))
			}
			players := []*netns.Process{hosts[0].Start(lobbyPlayer), hosts[1].Start(lobbyPlayer)}
			for _, player := range players {
				wantWithin(t, player, "joined after", 5*time.Second)
				if got := player.Await("path: "); got != path {
					t.Errorf("the path is %s", got)
				}
			}
		})
	}
}

func TestClosingDoesNotWaitForARelayWhosePortIsDropped(t *testing.T) {
	t.Parallel()
	internet := netns.New(t)
	startLobby(internet, "turn:198.51.100.1:3478?transport=tcp").Drop("tcp dport 3478")
	one := internet.Host(netns.Link{}, "203.0.113.1").Start(lobbyPlayer)
	two := internet.Host(netns.Link{}, "203.0.113.2").Start(lobbyPlayer)
	wantWithin(t, one, "closed after", 2*time.Second)
	wantAgreement(t, one, two)
}
