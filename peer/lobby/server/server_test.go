package server

import (
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

var malformed = []string{
	"", "null", "{}", "[1]", "\xff\x00", `{"ready":"yes"}`, `{"ready":true,"refresh":{}}`, `{"ready":true}}`,
	`{"signal":{}}`, `{"signal":{"to":70000}}`, `{"options":"not base64"}`, strings.Repeat("[", 15000),
	`{"join":{"protocol":1}}`, `{"join":{"protocol":1,"game":"g","seats":-1}}`, `{"join":{"protocol":1,"game":"g","room":"a b"}}`,
	`{"join":{"protocol":1,"game":"g","name":"\u001b[2J"}}`, `{"join":{"protocol":1,"game":"g","spectator":true}}`,
	`{"join":{"protocol":1,"game":"g","room":"A","quick":{}}}`,
}

func TestMalformedSignallingDisturbsNobodyElse(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		for _, text := range malformed {
			for _, u := range []*user{w.connect(identity.New()), w.join(protocol.Join{})} {
				u.write([]byte(text))
				u.refused(protocol.Malformed)
				equal(t, "the connection being closed", u.now().closed, true)
			}
		}
		early := w.connect(identity.New())
		early.send(protocol.Request{Ready: new(true)})
		early.refused(protocol.Malformed, "first")
		w.join(protocol.Join{}).join(protocol.Join{}).refused(protocol.Malformed, "one join")

		other, _ := w.match("B")
		other.signal(bob, "the same peer ID in another room")
		equal(t, "the signals across rooms", bob.now().signals, 0)
		ann.reaches(bob)
		w.metric("lobby_rooms 2", "lobby_connections 4")
	})
}

// FuzzSignalling sends lines from a stranger, a player who waits and a player in a match, beside a room that must not notice.
func FuzzSignalling(f *testing.F) {
	for _, text := range malformed[:8] {
		f.Add(text)
	}
	f.Add(`{"ready":true}` + "\n" + `{"options":"AA=="}` + "\n" + `{"refresh":{}}` + "\n" + `{"signal":{"to":2,"toGeneration":2}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		run(t, instant, func(t *testing.T, w *world) {
			ann, bob := w.match("A")
			before := bob.now()
			playing, _ := w.match("B")
			for _, u := range []*user{w.connect(identity.New()), w.join(protocol.Join{}), w.join(rated(0)), playing} {
				for _, line := range strings.SplitN(lines, "\n", 20) {
					u.write([]byte(line))
				}
			}
			equal(t, "what Bob has heard", bob.now(), before)
			ann.reaches(bob)
		})
	})
}

func TestAClientPastALimitIsTold(t *testing.T) {
	run(t, Options{Limits: Limits{Connections: 2, Rooms: 1, Rate: 2}}, func(t *testing.T, w *world) {
		ann := w.join(protocol.Join{Room: "A"})
		w.join(protocol.Join{Room: "B"}).refused(protocol.ServerFull, "1 rooms")
		bob := w.join(protocol.Join{Room: "A"})
		w.connect(identity.New()).refused(protocol.ServerFull, "2 connections")

		go func() { _ = bob.conn.Write(t.Context(), websocket.MessageText, make([]byte, 2*protocol.MaxRequest)) }()
		bob.refused(protocol.TooLarge, "32768")
		for range 2*burstSeconds - 1 {
			ann.send(protocol.Request{Ready: new(true)})
		}
		equal(t, "the error within the burst", ann.now().Error, nil)
		ann.send(protocol.Request{Ready: new(true)})
		ann.refused(protocol.TooFast, "2 messages a second")
		w.metric(`lobby_refusals_total{code="server_full"} 2`)
	})
}

func TestOneAddressIsLimitedAndLaterForgotten(t *testing.T) {
	run(t, Options{Proxied: true, Limits: Limits{PerAddress: 2}}, func(t *testing.T, w *world) {
		from := func(address string) *user {
			w.from = "198.51.100.1, " + address // the first entry is the client's own claim
			return w.connect(identity.New())
		}
		first, _ := from("2001:db8::1"), from("2001:db8::2")
		from("2001:db8::3").refused(protocol.ServerFull, "your address")
		equal(t, "the error of another network", from("2001:db8:1::1").now().Error, nil)
		first.quit()
		from("2001:db8::1").refused(protocol.TooFast, "a minute")
		time.Sleep(2 * time.Minute)
		w.mu.Lock()
		remembered := len(w.addresses)
		w.mu.Unlock()
		equal(t, "the addresses remembered", remembered, 0)
	})
}

func TestASlowReaderHoldsUpNobody(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		slow := w.join(protocol.Join{Room: "A", Spectator: true})
		slow.pause <- struct{}{}
		began := time.Now()
		for range 30 {
			ann.signal(slow, strings.Repeat("x", 15000))
		}
		ann.refused(protocol.TooFast, "not keeping up")
		ann.reaches(bob)
		equal(t, "the time taken", time.Since(began), 0)
		equal(t, "being online after another's flood", ann.now().Room.Members[2].Online, true)
		time.Sleep(writeTimeout)
		equal(t, "being online", ann.now().Room.Members[2].Online, false)
	})
}

func TestAVanishedClientIsFoundByPing(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, bob := w.match("A")
		bob.now()
		bob.pause <- struct{}{}
		ann.signal(bob, "the last one read")
		time.Sleep(2 * pingEvery)
		equal(t, "being online", ann.now().Room.Members[1].Online, false)
	})
}

func TestShutdownTellsClients(t *testing.T) {
	run(t, instant, func(t *testing.T, w *world) {
		ann, _ := w.match("A")
		waiting := w.join(rated(0))
		status, _ := w.get("/healthz")
		equal(t, "the health", status, http.StatusOK)
		testkit.OK(t, w.Shutdown(t.Context()))
		ann.refused(protocol.Stopping)
		waiting.refused(protocol.Stopping)
		w.connect(identity.New()).refused(protocol.Stopping)
		status, _ = w.get("/healthz")
		equal(t, "the health", status, http.StatusServiceUnavailable)
	})
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, options := range map[string]Options{
		"Limits.Rooms is -1": {Limits: Limits{Rooms: -1}},
		"256 spectators":     {Limits: Limits{Spectators: 300}},
		"9-8":                {Relay: Relay{MinPort: 9, MaxPort: 8}},
		"write stun:":        {ICEServers: []string{"http://turn.test"}},
		"secret":             {ICEServers: []string{"turn:turn.test"}},
		"on loopback":        {Relay: Relay{Listen: "127.0.0.1:0", Public: netip.MustParseAddr("203.0.113.1")}},
	} {
		_, err := New(options)
		testkit.WantError(t, err, want)
	}
}
