package lobby_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/lobby"
	"github.com/isotick/isotick/peer/lobby/server"
)

// start makes a lobby, without a countdown unless the options have one.
func start(t testing.TB, options server.Options) (s *server.Server, kill func()) {
	t.Helper()
	options.Countdown = cmp.Or(options.Countdown, -1)
	s, err := server.New(options)
	testkit.OK(t, err)
	kill = func() { _ = s.Close() }
	t.Cleanup(kill)
	return s, kill
}

// serve starts a lobby on loopback, and returns a configuration for one of its rooms. After kill the port stays
// this test's, so that returning clients reach nobody else.
func serve(t testing.TB, options server.Options) (config lobby.Config, kill func()) {
	t.Helper()
	s, kill := start(t, options)
	web := httptest.NewServer(s)
	t.Cleanup(web.Close)
	return roomAt(web.URL), kill
}

func roomAt(url string) lobby.Config {
	return lobby.Config{Server: strings.Replace(url, "http", "ws", 1), Room: "TEST", Game: "sum", Version: "1", Timeout: testkit.Patience}
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	t.Cleanup(cancel)
	return ctx
}

func enter(t testing.TB, config lobby.Config) *lobby.Room {
	t.Helper()
	room, err := lobby.Enter(bounded(t), config)
	testkit.OK(t, err)
	t.Cleanup(func() { _ = room.Close() })
	return room
}

// seat has the players enter in order, so that the first has the lowest ID, and makes them ready.
func seat(t testing.TB, configs ...lobby.Config) (rooms []*lobby.Room) {
	t.Helper()
	for _, config := range configs {
		room := enter(t, config)
		testkit.OK(t, room.SetReady(t.Context(), true))
		rooms = append(rooms, room)
	}
	return rooms
}

func connect(t testing.TB, configs ...lobby.Config) (connections []*lobby.Connection) {
	t.Helper()
	for _, room := range seat(t, configs...) {
		c, err := room.Wait(bounded(t))
		testkit.OK(t, err)
		connections = append(connections, c)
	}
	return connections
}

// pass sends a message of many full packets and the largest datagram, and waits for both.
func pass(t testing.TB, from, to *lobby.Connection) {
	t.Helper()
	sender, receiver := from.Transport.Self(), to.Transport.Self()
	long := bytes.Repeat([]byte{byte(sender), byte(receiver)}, 3000)
	want := map[peer.Lane][]byte{peer.Reliable: long, peer.Datagram: long[:peer.MaxDatagram]}
	testkit.OK(t, from.Transport.Send(receiver, peer.Reliable, long))
	var sent time.Time
	testkit.Eventually(t, "the messages", func() bool {
		for m, ok := to.Transport.Receive(); ok; m, ok = to.Transport.Receive() {
			if m.From == sender && bytes.Equal(m.Data, want[m.Lane]) {
				delete(want, m.Lane)
			}
		}
		if datagram := want[peer.Datagram]; datagram != nil && time.Since(sent) > 50*time.Millisecond {
			sent = time.Now()
			testkit.OK(t, from.Transport.Send(receiver, peer.Datagram, datagram))
		}
		return len(want) == 0
	})
}

// talk passes messages each way, and checks the path that both ends report.
func talk(t testing.TB, a, b *lobby.Connection, want lobby.Path) {
	t.Helper()
	for _, ends := range [][2]*lobby.Connection{{a, b}, {b, a}} {
		pass(t, ends[0], ends[1])
		var got lobby.Path
		testkit.Eventually(t, "a path", func() bool {
			got = ends[0].Path(ends[1].Transport.Self())
			return got != lobby.NoPath
		})
		if got != want {
			t.Errorf("peer %d reports path %v, want %v", ends[0].Transport.Self(), got, want)
		}
	}
}

// keep returns a function that takes the results of Enter or Rematch, and closes the room with the test.
func keep(t testing.TB) func(*lobby.Room, error) *lobby.Room {
	return func(room *lobby.Room, err error) *lobby.Room {
		t.Helper()
		testkit.OK(t, err)
		t.Cleanup(func() { _ = room.Close() })
		return room
	}
}

// joinAll has the members join at the same time.
func joinAll(t testing.TB, configs ...lobby.Config) []*lobby.Connection {
	t.Helper()
	connections, errs := make([]*lobby.Connection, len(configs)), make([]error, len(configs))
	var joining sync.WaitGroup
	for i, config := range configs {
		joining.Go(func() { connections[i], errs[i] = lobby.Join(bounded(t), config) })
	}
	joining.Wait()
	for _, c := range connections {
		if c != nil {
			t.Cleanup(func() { _ = c.Close() })
		}
	}
	testkit.OK(t, errors.Join(errs...))
	return connections
}

// sees waits until a room's state is as wanted, and returns it.
func sees(t testing.TB, room *lobby.Room, what string, holds func(lobby.State) bool) (s lobby.State) {
	t.Helper()
	testkit.Eventually(t, what, func() bool {
		s = room.State()
		return holds(s)
	})
	return s
}

func wait(t testing.TB, room *lobby.Room) *lobby.Connection {
	t.Helper()
	c, err := room.Wait(bounded(t))
	testkit.OK(t, err)
	return c
}
