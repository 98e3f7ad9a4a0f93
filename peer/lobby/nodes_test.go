package lobby_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/isotick/isotick/internal/testing/natstest"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/session"
)

// node is one process of a lobby.
type node struct {
	lobby.Config // for a room, through this node alone
	*server.Server
}

func startNodes(t *testing.T, nats *natstest.Cluster, count int, options server.Options) (nodes []node) {
	t.Helper()
	options.NATS.URL, options.Relay.Listen, options.WorkerSecret = nats.URL(), "127.0.0.1:0", workerSecret
	for range count {
		s, _ := start(t, options)
		web := httptest.NewServer(s)
		t.Cleanup(web.Close)
		nodes = append(nodes, node{roomAt(web.URL), s})
	}
	return nodes
}

// balanced is a load balancer that sends a member to one node, and to the next while that is down.
func balanced(nodes ...node) lobby.Config {
	config := nodes[0].Config
	dial := func(ctx context.Context, network, _ string) (net.Conn, error) {
		for _, n := range nodes {
			health := httptest.NewRecorder()
			if n.ServeHTTP(health, httptest.NewRequest(http.MethodGet, "/healthz", nil)); health.Code == http.StatusOK {
				return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(n.Config.Server, "ws://"))
			}
		}
		return nil, errors.New("every node is down")
	}
	config.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: dial}}
	return config
}

func patient(c *session.Config[total, uint8]) { c.Timeout = testkit.Patience }

func in(config lobby.Config, code string) lobby.Config {
	config.Room = code
	return config
}

func TestNodesShareRoomsQueuesAndWorkers(t *testing.T) {
	t.Parallel()
	results := make(chan delivery, 1)
	n := startNodes(t, natstest.Start(t, 1), 3, server.Options{OnResult: collect(results, 0)})

	t.Run("of players who race for a code, all get one match", func(t *testing.T) {
		for round := range 10 {
			var configs []lobby.Config
			for _, node := range n {
				config := in(node.Config, fmt.Sprint("RACE", round))
				config.Seats = len(n)
				configs = append(configs, config)
			}
			c := joinAll(t, configs...)
			if c[0].MatchID != c[1].MatchID || c[0].MatchID != c[2].MatchID {
				t.Fatalf("one code has the matches %d, %d and %d", c[0].MatchID, c[1].MatchID, c[2].MatchID)
			}
			for _, connection := range c {
				go func() { _ = connection.Close() }()
			}
		}
	})
	t.Run("a quick match", func(t *testing.T) {
		a, b := in(n[0].Config, ""), in(n[1].Config, "")
		a.Quick, b.Quick = &lobby.Quick{}, &lobby.Quick{}
		c := joinAll(t, a, b)
		watcher := in(n[2].Config, c[0].Room.State().Code)
		watcher.Spectate = true
		one, two := play(t, c[0]), play(t, c[1])
		agree(t, one, two, play(t, arrive(t, watcher, one, two)))
	})
	t.Run("the list, and a refusal", func(t *testing.T) {
		for i, node := range n {
			config := in(node.Config, fmt.Sprint("LISTED", i))
			config.Listing.Public, config.Password = true, "sesame"
			enter(t, config)
		}
		testkit.Eventually(t, "the rooms of every node", func() bool {
			rooms, more, err := lobby.List(bounded(t), n[1].Config, lobby.Filter{After: "LISTED0", Limit: 2})
			return err == nil && !more && len(rooms) == 2 && rooms[1].Code == "LISTED2"
		})
		if _, err := lobby.Enter(bounded(t), in(n[1].Config, "LISTED0")); !errors.Is(err, lobby.ErrPassword) {
			t.Errorf("through another node: %v", err)
		}
	})
	t.Run("a worker of another node", func(t *testing.T) {
		stop := hire(t, workerFor(n[2].Config))
		config := dedicated(n[0].Config, "SERVED")
		config.Seats = 1
		room := enter(t, config)
		var c *lobby.Connection
		testkit.Eventually(t, "word of the worker", func() bool {
			testkit.OK(t, room.SetReady(t.Context(), true))
			c, _ = room.Wait(bounded(t))
			return c != nil
		})
		agree(t, play(t, c))
		testkit.OK(t, stop())
		if got := receive(t, results); got.MatchID != c.MatchID {
			t.Errorf("the result is %+v", got.Result)
		}
	})
	t.Run("a code is free again everywhere", func(t *testing.T) {
		testkit.OK(t, enter(t, in(n[0].Config, "BRIEF")).Close())
		config := in(n[1].Config, "BRIEF")
		config.Spectate = true
		testkit.Eventually(t, "the room's end", func() bool {
			room, err := lobby.Enter(bounded(t), config)
			if err == nil {
				_ = room.Close()
			}
			return errors.Is(err, lobby.ErrNoRoom)
		})
		config.Spectate, config.Seats = false, 5
		if seats := enter(t, config).State().Seats; seats != 5 {
			t.Errorf("the new room has %d seats", seats)
		}
	})
}

func TestRoomsGoOnWhenTheirNodeAndANATSServerDie(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, 3)
	n := startNodes(t, nats, 3, server.Options{})
	home, away := balanced(n...), balanced(n[1], n[2])
	home.RelayOnly, away.RelayOnly = true, true
	c := connect(t, home, away)
	one, two := play(t, c[0], patient), play(t, c[1], patient)
	agree(t, one, two)

	host := in(home, "LOBBY")
	host.Password, host.Data, host.Seats = "sesame", "monk", 3
	guest := in(away, "LOBBY")
	guest.Password = "sesame"
	waiting := seat(t, host, guest)
	banned := guest
	banned.Identity = quicnet.NewIdentity()
	testkit.OK(t, waiting[0].Ban(t.Context(), banned.Identity.Fingerprint()))
	sees(t, waiting[1], "the ban", func(s lobby.State) bool { return len(s.Bans) == 1 })

	seeker := in(home, "")
	seeker.Quick = &lobby.Quick{}
	found := make(chan *lobby.Connection, 1)
	go func() {
		connection, _ := lobby.Join(bounded(t), seeker)
		found <- connection
	}()
	agree(t, one, two)

	generation, stalledAt := waiting[1].Generation(), one.last
	testkit.OK(t, n[0].Close())
	run(t, "a new relay", []*player{one, two}, func() bool { return one.last > stalledAt+60 })
	if path := c[0].Path(2); path != lobby.Relay {
		t.Errorf("the path is %v", path)
	}
	watcher := n[2].Config
	watcher.Spectate = true
	agree(t, one, two, play(t, arrive(t, watcher, one, two), patient))

	state := sees(t, waiting[1], "both members' return", func(s lobby.State) bool {
		return waiting[1].Generation() > generation && s.Members[0].Online && s.Members[1].Online
	})
	if state.Owner != 1 || state.Members[0].Data != "monk" || !state.Members[0].Ready {
		t.Errorf("the room that waited is %+v", state)
	}
	if _, err := lobby.Enter(bounded(t), banned); !errors.Is(err, lobby.ErrKicked) {
		t.Errorf("the banned player got %v", err)
	}
	opponent := in(n[2].Config, "")
	opponent.Quick = &lobby.Quick{}
	match := joinAll(t, opponent)[0].MatchID
	if seen := <-found; seen == nil || seen.MatchID != match {
		t.Fatalf("the player in the queue came to %+v", seen)
	} else {
		testkit.OK(t, seen.Close())
	}

	nats.Stop(nats.Leader("isotick_records"))
	var third *lobby.Room
	testkit.Eventually(t, "a new leader", func() bool {
		third, _ = lobby.Enter(bounded(t), guest)
		return third != nil
	})
	t.Cleanup(func() { _ = third.Close() })
	testkit.Eventually(t, "the start", func() bool {
		_ = third.SetReady(t.Context(), true) // It fails while the member is on its way back.
		return third.State().Stage >= lobby.Connecting
	})
	if owners := wait(t, waiting[0]).Owners; !slices.Equal(owners, wait(t, third).Owners) {
		t.Errorf("the owners are %v", owners)
	}
}

func TestANodeThatStopsHandsItsRoomsOver(t *testing.T) {
	t.Parallel()
	n := startNodes(t, natstest.Start(t, 1), 2, server.Options{})
	config := n[0].Config
	room := enter(t, balanced(n...))
	testkit.OK(t, room.SetOptions(t.Context(), []byte("dune")))
	sees(t, room, "the options", func(s lobby.State) bool { return len(s.Options) > 0 })
	testkit.OK(t, n[0].Shutdown(bounded(t)))
	config.Servers, config.Existing = []string{n[1].Config.Server}, true
	if state := enter(t, config).State(); string(state.Options) != "dune" || state.Self != 2 {
		t.Errorf("the room is %+v", state)
	}
}

func TestWhileNATSIsAwayMatchesGoOnAndNoneBegins(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, 1)
	n := startNodes(t, nats, 2, server.Options{})
	home, away := n[0].Config, n[1].Config
	home.RelayOnly, away.RelayOnly = true, true
	c := connect(t, home, away)
	one, two := play(t, c[0]), play(t, c[1])
	agree(t, one, two)
	waiting := []*lobby.Room{enter(t, in(home, "NEXT")), enter(t, in(home, "NEXT"))}

	nats.Stop(0)
	for _, room := range waiting {
		testkit.OK(t, room.SetReady(t.Context(), true))
	}
	run(t, "word of the wait", []*player{one, two}, func() bool { return waiting[0].State().Err != nil })
	testkit.WantError(t, waiting[0].State().Err, "NATS")
	refused := make(chan error, 3)
	for _, code := range []string{"NEW", "", "TEST"} { // The last room may have gone on at another node.
		go func() {
			_, err := lobby.Enter(bounded(t), in(home, code))
			refused <- err
		}()
	}
	run(t, "the refusals", []*player{one, two}, func() bool { return len(refused) == 3 })
	for range 3 {
		testkit.WantError(t, <-refused, "NATS", "try again later")
	}
	before := c[0].Room.Generation()
	c[0].Room.HangUp()
	run(t, "a return to the home", []*player{one, two}, func() bool { return c[0].Room.Generation() > before })
	agree(t, one, two)
	if stage := waiting[0].State().Stage; stage != lobby.Waiting {
		t.Errorf("the room that waited is %v", stage)
	}

	generation := c[1].Room.Generation()
	nats.Restart(0)
	run(t, "the return", []*player{one, two}, func() bool { return c[1].Room.Generation() > generation })
	agree(t, one, two)
	if wait(t, waiting[0]).MatchID != wait(t, waiting[1]).MatchID {
		t.Error("the two are in different matches")
	}
	enter(t, in(away, "NEW"))
}
