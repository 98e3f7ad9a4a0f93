package lobby_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

func TestEveryPairOfNATsConnectsByTheBestPath(t *testing.T) {
	byPort := func(kind string) bool { return kind == "symmetric" || kind == "port-restricted" }
	for first := range nats {
		for second := range nats {
			// Behind a symmetric NAT each destination sees a new port, which a filter by port then does not expect.
			want := lobby.Direct
			anySymmetric := first == "symmetric" || second == "symmetric"
			if anySymmetric && byPort(first) && byPort(second) {
				want = lobby.Relay
			}
			t.Run(first+" to "+second, func(t *testing.T) {
				virtual(t, func(t *testing.T, in *internet) {
					config, _ := in.serve()
					c := connect(t, config.On(in.home(first)), config.On(in.home(second)))
					talk(t, c[0], c[1], want)
				})
			})
		}
	}
}

func TestAFailedPathGivesWayToTheRelayWithNewCredentials(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.options.CredentialTTL = 3 * time.Second
		config, _ := in.serve()
		c := connect(t, config.On(in.home("full-cone")), config.On(in.home("restricted")))
		talk(t, c[0], c[1], lobby.Direct)
		time.Sleep(2 * in.options.CredentialTTL)
		in.noDirect.Store(true)
		testkit.Eventually(t, "the relay to take over", func() bool { return c[0].Path(c[1].Transport.Self()) == lobby.Relay })
		talk(t, c[0], c[1], lobby.Relay)
	})
}

func TestAPathComesBackFromABlackoutWithoutTheServer(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, kill := in.serve()
		c := connect(t, config.On(in.home("port-restricted")), config.On(in.home("port-restricted")))
		kill()
		in.noDirect.Store(true)
		testkit.Eventually(t, "the path to go silent", func() bool { return c[0].Path(c[1].Transport.Self()) == lobby.NoPath })
		in.noDirect.Store(false)
		talk(t, c[0], c[1], lobby.Direct)
	})
}

func TestOneEndHidesBehindTheRelay(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		hidden := config.On(in.home("full-cone"))
		hidden.RelayOnly = true
		c := connect(t, config.On(in.home("full-cone")), hidden)
		talk(t, c[0], c[1], lobby.Relay)
	})
}

func TestNoPathIsNamed(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.options = server.Options{NoWebSocketRelay: true}
		config, _ := in.serve()
		config.Timeout, config.Name = 3*time.Second, "Ada"
		_, err := seat(t, config.On(in.home("symmetric")), config.On(in.home("symmetric")))[0].Wait(bounded(t))
		if !errors.Is(err, lobby.ErrNoPath) || !strings.Contains(err.Error(), `("Ada"): no packet passes`) {
			t.Errorf("got %v", err)
		}
	})
}

func TestThePlayerWhoTimesOutSecondHearsTheSameCause(t *testing.T) {
	for _, timeout := range []time.Duration{2 * time.Second, 11100 * time.Millisecond, lobby.DefaultTimeout} {
		t.Run(timeout.String(), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				in.options = server.Options{NoWebSocketRelay: true}
				in.delay = 100 * time.Millisecond
				config, _ := in.serve()
				config.Timeout = timeout
				for _, room := range seat(t, in.house(config, "symmetric").config, in.house(config, "symmetric").config) {
					_, err := room.Wait(bounded(t))
					if !errors.Is(err, lobby.ErrNoPath) || !strings.Contains(err.Error(), "the server offers no relay") {
						t.Errorf("got %v", err)
					}
					testkit.OK(t, room.Close())
				}
			})
		})
	}
}

func TestAShortBlackoutDoesNotLeaveAMatchOnTheRelay(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		c := connect(t, config.On(in.home("port-restricted")), config.On(in.home("port-restricted")))
		in.noDirect.Store(true)
		time.Sleep(2500 * time.Millisecond)
		talk(t, c[0], c[1], lobby.Relay)
		in.noDirect.Store(false)
		time.Sleep(10 * time.Second)
		talk(t, c[0], c[1], lobby.Direct)
	})
}
