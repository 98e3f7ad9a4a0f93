package lobby_test

import (
	"context"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/quicnet"
)

// blockUDP drops the house's packets, and leaves its connections to the lobby alone.
func (h *house) blockUDP(blocked bool) {
	h.in.mu.Lock()
	defer h.in.mu.Unlock()
	h.in.blocked[h.public()] = blocked
}

func TestAPlayerWithoutUDPUsesTheWebSocketRelayUntilUDPPasses(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.delay = 25 * time.Millisecond
		config, _ := in.serve()
		office := in.house(config, "restricted")
		office.blockUDP(true)
		c := connect(t, in.house(config, "restricted").config, office.config)
		talk(t, c[0], c[1], lobby.WebSocket)
		time.Sleep(time.Minute)
		talk(t, c[0], c[1], lobby.WebSocket)

		office.blockUDP(false)
		time.Sleep(40 * time.Second)
		talk(t, c[0], c[1], lobby.Direct)
		before := office.frames.Load()
		time.Sleep(10 * time.Second)
		if pings := office.frames.Load() - before; pings > 8 {
			t.Errorf("%d frames went to the lobby in 10 s with a direct path", pings)
		}
	})
}

func TestNobodyIsDroppedWhenUDPIsBlockedInAMatch(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.delay = 25 * time.Millisecond
		config, _ := in.serve()
		office := in.house(config, "restricted")
		c := connect(t, in.house(config, "restricted").config, office.config)
		talk(t, c[0], c[1], lobby.Direct)
		office.blockUDP(true)
		began := time.Now()
		talk(t, c[0], c[1], lobby.WebSocket)
		if stall := time.Since(began); stall > 4*time.Second {
			t.Errorf("messages passed again after %v, which is too near the session's timeout", stall)
		}
	})
}

func TestTheLastMessagesGetThroughTheWebSocketRelay(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.options, in.delay = server.Options{}, 25*time.Millisecond
		config, _ := in.serve()
		config.RelayOnly = true
		c := connect(t, in.house(config, "restricted").config, in.house(config, "restricted").config)
		testkit.OK(t, c[0].Transport.Send(2, peer.Reliable, make([]byte, 20_000)))
		testkit.OK(t, c[0].Close())
		if m, _ := c[1].Transport.Receive(); len(m.Data) != 20_000 {
			t.Errorf("the last message has %d bytes", len(m.Data))
		}
		time.Sleep(200 * time.Millisecond)
		if status, _ := c[1].Status(1); status.State != quicnet.Left {
			t.Errorf("the link is %v", status.State)
		}
	})
}

func TestTheWebSocketRelayPassesBetweenNodes(t *testing.T) {
	t.Parallel()
	options := server.Options{NATS: server.NATS{URL: natstest.Start(t, 1).URL()}}
	one, _ := serve(t, options)
	two, _ := serve(t, options)
	one.RelayOnly, two.RelayOnly = true, true
	c := connect(t, one, two)
	talk(t, c[0], c[1], lobby.WebSocket)
}

func TestAStoppingServerDrainsTheWebSocketRelay(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.options = server.Options{}
		config, _ := in.serve()
		config.RelayOnly = true
		c := connect(t, config.On(in.home("restricted")), config.On(in.home("restricted")))
		drain, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		stopped := make(chan error)
		go func() { stopped <- in.lobby.Shutdown(drain) }()
		time.Sleep(10 * time.Second)
		talk(t, c[0], c[1], lobby.WebSocket)
		testkit.OK(t, c[0].Close())
		testkit.OK(t, <-stopped)
		if drain.Err() != nil {
			t.Error("the server waited for the whole drain, though the match had ended")
		}
	})
}
