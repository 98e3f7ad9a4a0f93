package lobby_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

func TestEveryPairOfNATs(t *testing.T) {
	byPort := func(kind string) bool { return kind == "symmetric" || kind == "port-restricted" }
	for first := range nats {
		for second := range nats {
			// Behind a symmetric NAT each destination sees a new port, which a filter by port then does not expect.
			want := lobby.Direct
			if byPort(first) && byPort(second) && (first == "symmetric" || second == "symmetric") {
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
		in.options = server.Options{}
		config, _ := in.serve()
		config.Timeout, config.Name = 3*time.Second, "Ada"
		_, err := seat(t, config.On(in.home("symmetric")), config.On(in.home("symmetric")))[0].Wait(bounded(t))
		if !errors.Is(err, lobby.ErrNoPath) || !strings.Contains(err.Error(), `("Ada"): no packet passes`) {
			t.Errorf("got %v", err)
		}
	})
}
