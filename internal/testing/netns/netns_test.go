package netns_test

import (
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/netns"
)

func TestMain(m *testing.M) { netns.Main(m) }

// played is what isotick play --json prints.
type played struct {
	Peer, Ticks int
	Hash        string
	Paths       map[int]string
	Dropped     []int
}

// wantAgreement waits for the players, and checks that all of them played to the same end.
func wantAgreement(t *testing.T, players ...*netns.Process) []played {
	t.Helper()
	results := make([]played, len(players))
	for i, player := range players {
		player.Result(&results[i])
		got := results[i]
		agrees := got.Ticks > 0 && got.Ticks == results[0].Ticks && got.Hash == results[0].Hash
		if !agrees || len(got.Dropped) > 0 {
			t.Errorf("one player ended with %+v, and the first with %+v", got, results[0])
		}
	}
	return results
}

func TestPlayersBehindNATsFinishAMatchThroughALobby(t *testing.T) {
	for path, mapping := range map[string]netns.Mapping{"direct": netns.KeepPorts, "relay": netns.RandomPorts} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			internet := netns.New(t)
			server := internet.Host(netns.Link{}, "198.51.100.1")
			server.Tool("serve", "--listen", "198.51.100.1:7780", "--countdown", "0").Await("listening")

			var players []*netns.Process
			for _, public := range []string{"203.0.113.1", "203.0.113.2"} {
				home := internet.NAT(netns.Link{Delay: 10 * time.Millisecond}, mapping, public)
				host := home.Host(netns.Link{}, "192.168.1.2")
				players = append(players, host.Tool("play", "--lobby", "ws://198.51.100.1:7780", "--room", "NAT", "--seconds", "1", "--json"))
			}
			for _, result := range wantAgreement(t, players...) {
				other := 3 - result.Peer
				if result.Paths[other] != path {
					t.Errorf("peer %d has the paths %v", result.Peer, result.Paths)
				}
			}
		})
	}
}
