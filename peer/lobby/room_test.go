package lobby_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/peertest"
)

func TestAGuestSeesOptionsReadyFlagsAndEachStage(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		in.options.Countdown = 300 * time.Millisecond
		config, _ := in.serve()
		config.Room = ""
		config.Name = "Ada"
		config.Options = []byte("cave")
		owner := enter(t, config)
		var stages []lobby.Stage
		config.Room, config.Name = owner.State().Code, "Bo"
		config.OnProgress = func(p lobby.Progress) { stages = append(stages, p.Stage) }
		guest := enter(t, config)

		if err := guest.SetOptions(t.Context(), []byte("moon")); !errors.Is(err, lobby.ErrRefused) {
			t.Errorf("a guest set the options: %v", err)
		}
		testkit.OK(t, owner.SetOptions(t.Context(), nil))
		testkit.Eventually(t, "empty options", func() bool { return len(guest.State().Options) == 0 })
		testkit.OK(t, owner.SetOptions(t.Context(), []byte("dune")))
		testkit.OK(t, owner.SetReady(t.Context(), true))
		testkit.Eventually(t, "the owner's ready flag", func() bool { return guest.State().Members[0].Ready })
		s := guest.State()
		waitsForGuest := s.Stage == lobby.Waiting && !s.Members[1].Ready
		if !waitsForGuest || string(s.Options) != "dune" || s.Members[0].Name != "Ada" {
			t.Errorf("the guest sees %+v", s)
		}
		testkit.OK(t, guest.SetReady(t.Context(), true))
		c, err := guest.Wait(bounded(t))
		testkit.OK(t, err)
		if string(c.Match.Options) != "dune" || c.Match.Seats != 2 || c.Late {
			t.Errorf("got %+v", c)
		}
		want := []lobby.Stage{lobby.Dialing, lobby.Waiting, lobby.Counting, lobby.Connecting, lobby.Connected}
		if !slices.Equal(slices.Compact(slices.Clone(stages)), want) {
			t.Errorf("the stages were %v", stages)
		}
		testkit.OK(t, c.Close())
		if err := guest.SetReady(t.Context(), false); !errors.Is(err, lobby.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestAQuickMatchConnectsTwoStrangers(t *testing.T) {
	t.Parallel()
	config, _ := serve(t, server.Options{Relay: server.Relay{Listen: "127.0.0.1:0"}})
	config.Room = ""
	config.Quick = &lobby.Quick{Mode: "ranked", Rating: 1500}
	config.RelayOnly = true
	ctx, joined := bounded(t), make(chan *lobby.Connection, 2)
	for range 2 {
		go func() {
			c, err := lobby.Join(ctx, config)
			if err != nil {
				t.Error(err)
			} else {
				t.Cleanup(func() { _ = c.Close() })
			}
			joined <- c
		}()
	}
	a, b := <-joined, <-joined
	if a != nil && b != nil {
		talk(t, a, b, lobby.Relay)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	t.Parallel()
	base, _ := serve(t, server.Options{})
	dead, kill := serve(t, server.Options{})
	kill()
	enter(t, base)
	enter(t, base)
	for _, test := range []struct {
		change func(*lobby.Config)
		is     error
		says   string
	}{
		{func(*lobby.Config) {}, lobby.ErrFull, "TEST"},
		{func(c *lobby.Config) { c.Version = "2.7" }, lobby.ErrVersion, "2.7"},
		{func(c *lobby.Config) { c.Room, c.Existing = "TYPO", true }, lobby.ErrNoRoom, "TYPO"},
		{func(c *lobby.Config) { c.Room, c.Spectate = "TYPO", true }, lobby.ErrNoRoom, "TYPO"},
		{func(c *lobby.Config) {
			c.Server = dead.Server
			c.Room, c.Seats = "X", 1
		}, lobby.ErrServer, "stop"},
		{func(c *lobby.Config) { c.Server = "localhost:80" }, nil, "ws://HOST:PORT"},
		{func(c *lobby.Config) { c.Room = "a b" }, nil, "not a room code"},
		{func(c *lobby.Config) { c.Game = "" }, nil, "Config.Game"},
	} {
		config := base
		test.change(&config)
		_, err := lobby.Join(bounded(t), config)
		rightKind := test.is == nil || errors.Is(err, test.is)
		if err == nil || !rightKind || !strings.Contains(err.Error(), test.says) {
			t.Errorf("got %v, want %v with %q", err, test.is, test.says)
		}
	}
}

func TestLeavingFreesTheRoom(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		first := connect(t, config, config)
		for _, c := range first {
			testkit.OK(t, c.Close())
		}
		config.Existing = true
		testkit.Eventually(t, "the room to end", func() bool {
			_, err := lobby.Enter(bounded(t), config)
			return errors.Is(err, lobby.ErrNoRoom)
		})
	})
}

func TestASilentServerHangsNothing(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		if r.URL.Path == "/greets" {
			for _, event := range []string{`{"challenge":{}}`, `{"welcome":{"room":"A","self":1}}`, `{"room":{"code":"A"}}`} {
				_ = conn.Write(r.Context(), websocket.MessageText, []byte(event))
			}
		}
		<-release
		_ = conn.CloseNow()
	}))
	defer web.Close()
	defer close(release)
	config := lobby.Config{Server: "ws://" + web.Listener.Addr().String(), Game: "sum", Timeout: 100 * time.Millisecond}
	if _, err := lobby.Join(bounded(t), config); !errors.Is(err, lobby.ErrServer) {
		t.Errorf("got %v", err)
	}
	config.Server, config.Timeout = config.Server+"/greets", 0
	testkit.OK(t, enter(t, config).Close())
}

func TestEveryPlayerOfALargeRoomIsLinkedToEveryOther(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		config.Seats = 5
		if testkit.Soak() {
			config.Seats = 16 // 240 ICE agents in one process
		}
		c := connect(t, slices.Repeat([]lobby.Config{config}, config.Seats)...)
		for i, a := range c {
			for _, b := range c[:i] {
				if status, _ := a.Status(b.Transport.Self()); status.Connections == 0 {
					t.Errorf("peer %d has no link to %d", a.Transport.Self(), b.Transport.Self())
				}
			}
			pass(t, a, c[(i+1)%len(c)])
		}
	})
}

func TestTheMatchTransportConforms(t *testing.T) {
	t.Parallel()
	peertest.Run(t, func(t *testing.T) (network peertest.Network) {
		config, _ := serve(t, server.Options{})
		config.Seats = 3
		for _, c := range connect(t, config, config, config) {
			network.Transports = append(network.Transports, c.Transport)
		}
		return network
	})
}

// virtual fails the test if a goroutine outlives it.
func TestCancelLeavesNothingRunning(t *testing.T) {
	for _, stage := range []lobby.Stage{lobby.Dialing, lobby.Waiting, lobby.Connecting, lobby.Connected} {
		t.Run(stage.String(), func(t *testing.T) {
			virtual(t, func(t *testing.T, in *internet) {
				config, _ := in.serve()
				if stage >= lobby.Connecting {
					seat(t, config)
				}
				ctx, cancel := context.WithCancel(bounded(t))
				defer cancel()
				config.OnProgress = func(p lobby.Progress) {
					if p.Stage == stage {
						cancel()
					}
				}
				c, err := lobby.Join(ctx, config)
				if stage == lobby.Connected {
					testkit.OK(t, err)
					testkit.OK(t, c.Close())
				} else if !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}

func TestJoinStaysReadyWhenTheOptionsChange(t *testing.T) {
	virtual(t, func(t *testing.T, in *internet) {
		config, _ := in.serve()
		owner := enter(t, config)
		ctx := bounded(t)
		joined := make(chan error, 1)
		var c *lobby.Connection
		go func() {
			var err error
			c, err = lobby.Join(ctx, config)
			joined <- err
		}()
		testkit.Eventually(t, "the guest", func() bool { return len(owner.State().Members) == 2 })
		testkit.OK(t, errors.Join(owner.SetOptions(ctx, []byte("dune")), owner.SetReady(ctx, true), <-joined))
		testkit.OK(t, c.Close())
		if string(c.Match.Options) != "dune" {
			t.Errorf("the options are %q", c.Match.Options)
		}
	})
}

func TestCancelingIsNoFaultOfTheServer(t *testing.T) {
	t.Parallel()
	config, _ := serve(t, server.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := lobby.Join(ctx, config); !errors.Is(err, context.Canceled) || errors.Is(err, lobby.ErrServer) {
		t.Errorf("Join: %v", err)
	}
	room := enter(t, config)
	for range 20 {
		if err := room.SetReady(ctx, true); !errors.Is(err, context.Canceled) {
			t.Fatalf("SetReady: %v", err)
		}
	}
}
