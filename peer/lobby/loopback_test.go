package lobby_test

import (
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

func TestAServerOnLoopbackIsRecognized(t *testing.T) {
	for address, want := range map[string]bool{
		"ws://127.0.0.1:1": true, "ws://[::1]:1": true, "wss://LocalHost": true, "ws://0.0.0.0:1": true,
		"ws://192.0.2.1:1": false, "ws://localhost.example": false, "ws://notlocalhost": false,
	} {
		if got := (lobby.Config{Server: address}).Loopback(); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

func TestPlayersConnectOverIPv6Loopback(t *testing.T) {
	t.Parallel()
	for want, options := range map[lobby.Path]server.Options{lobby.Direct: {}, lobby.Relay: {Relay: server.Relay{Listen: "[::1]:0"}}} {
		t.Run(want.String(), func(t *testing.T) {
			listener, err := net.Listen("tcp6", "[::1]:0")
			if err != nil {
				t.Skipf("this machine has no IPv6 loopback: %v", err)
			}
			s, _ := start(t, options)
			web := httptest.NewUnstartedServer(s)
			testkit.OK(t, web.Listener.Close())
			web.Listener = listener
			web.Start()
			t.Cleanup(web.Close)
			config := roomAt(web.URL)
			config.RelayOnly = want == lobby.Relay
			c := connect(t, config, config)
			talk(t, c[0], c[1], want)
		})
	}
}

// serveTLS is serve with a certificate that only the configuration's HTTPClient trusts. Both ends offer HTTP/2, as most do.
func serveTLS(t *testing.T) lobby.Config {
	s, _ := start(t, server.Options{})
	web := httptest.NewUnstartedServer(s)
	web.EnableHTTP2, web.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	web.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	web.StartTLS()
	t.Cleanup(web.Close)
	config := roomAt(web.URL)
	config.HTTPClient = web.Client()
	return config
}

func TestPlayersJoinAndReconnectOverTLS(t *testing.T) {
	t.Parallel()
	config := serveTLS(t)
	c := connect(t, config, config)
	talk(t, c[0], c[1], lobby.Direct)
	before := c[0].Room.Generation()
	c[0].Room.HangUp()
	testkit.Eventually(t, "its return", func() bool { return c[0].Room.Generation() > before })
}

func TestTLSMistakesNameTheRemedy(t *testing.T) {
	t.Parallel()
	secure := serveTLS(t)
	plain, _ := serve(t, server.Options{})
	for remedy, config := range map[string]lobby.Config{
		"Config.HTTPClient": roomAt(secure.Server),
		"use wss://":        roomAt(strings.Replace(secure.Server, "wss", "ws", 1)),
		"use ws://":         roomAt(strings.Replace(plain.Server, "ws", "wss", 1)),
	} {
		_, err := lobby.Join(bounded(t), config)
		if !errors.Is(err, lobby.ErrServer) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("got %v, want ErrServer with %q", err, remedy)
		}
	}
}
