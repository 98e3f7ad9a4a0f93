package quicnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/testutils/simnet"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

// countFrom admits everybody, and gives out a new ID on each call.
func countFrom(first peer.ID) func(Fingerprint) (peer.ID, bool) {
	return func(Fingerprint) (peer.ID, bool) {
		first++
		return first - 1, true
	}
}

func always(id peer.ID, ok bool) func(Fingerprint) (peer.ID, bool) {
	return func(Fingerprint) (peer.ID, bool) { return id, ok }
}

// knock dials server as a stranger, in memory.
func knock(t *testing.T, server *Endpoint, config Config) (*Endpoint, error) {
	t.Helper()
	if config.Conn == nil {
		config.Conn = socket(lossy.Config{Latency: ms})
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	e, id, err := Dial(ctx, config, server.Addr(), server.Peer().Fingerprint)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { testkit.OK(t, e.Close()) })
	if id != server.Self() {
		t.Errorf("Dial takes peer %d for peer %d", server.Self(), id)
	}
	return e, nil
}

// enter is a knock that must be admitted with this ID.
func enter(t *testing.T, server *Endpoint, config Config, want peer.ID) *Endpoint {
	t.Helper()
	e, err := knock(t, server, config)
	testkit.OK(t, err)
	if e.Self() != want {
		t.Fatalf("the stranger is peer %d, want %d", e.Self(), want)
	}
	converse(t, e, server)
	return e
}

// converse sends a message each way on each lane.
func converse(t *testing.T, a, b *Endpoint) {
	t.Helper()
	for _, lane := range []peer.Lane{peer.Reliable, peer.Bulk, peer.Datagram} {
		for _, way := range [][2]*Endpoint{{a, b}, {b, a}} {
			from, to := way[0], way[1]
			testkit.OK(t, from.Send(to.Self(), lane, []byte("hello")))
			if m := next(t, to); m.From != from.Self() || m.Lane != lane || string(m.Data) != "hello" {
				t.Fatalf("peer %d sent hello on the %v lane, and peer %d received %+v", from.Self(), lane, to.Self(), m)
			}
		}
	}
	time.Sleep(50 * ms) // for the acks
}

func wantRefusal(t *testing.T, server *Endpoint, config Config, says string) {
	t.Helper()
	_, err := knock(t, server, config)
	if !errors.Is(err, ErrRefused) {
		t.Fatalf("the stranger got %v, want a refusal", err)
	}
	testkit.WantError(t, err, says)
	refusals := server.Refusals()
	testkit.WantError(t, refusals[len(refusals)-1].Err, says)
}

func TestAStrangerGetsInWhetherOrNotItKnowsItsID(t *testing.T) {
	for _, first := range []peer.ID{1, 100} {
		runVirtual(t, fmt.Sprint(first), func(t *testing.T) {
			server := listen(t, Config{Self: 50})
			server.Open(countFrom(first))
			enter(t, server, Config{}, first)

			configured := listen(t, Config{Self: first + 1})
			testkit.OK(t, configured.AddPeer(server.Peer()))
			converse(t, configured, server)

			mistaken := listen(t, Config{Self: 7})
			testkit.OK(t, mistaken.AddPeer(server.Peer()))
			testkit.Eventually(t, "a refusal", func() bool { return errors.Is(status(mistaken, 50).Err, ErrRefused) })
			testkit.WantError(t, status(mistaken, 50).Err, fmt.Sprintf("listener for %d and 50", first+2))
		})
	}
}

func TestAStrangerIsToldWhyItIsRefused(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server, friend := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
		dial(t, friend, server)
		wantRefusal(t, server, Config{}, "fingerprint")
		server.Open(always(3, true))
		first := enter(t, server, Config{}, 3)
		for says, admit := range map[string]func(Fingerprint) (peer.ID, bool){
			"is not admitted":             always(4, false),
			"cannot give out the ID 0":    always(0, true),
			"cannot give out the ID 1":    always(1, true),
			"ID 2 belongs to another key": always(2, true),
			"ID 3 belongs to another key": always(3, true),
			"fingerprint":                 nil,
		} {
			server.Open(admit)
			wantRefusal(t, server, Config{}, says)
		}
		converse(t, first, server)
		converse(t, friend, server)
	})
}

// at returns a socket in memory with this IP address.
func at(ip string) net.PacketConn {
	addr := &net.UDPAddr{IP: net.ParseIP(ip), Port: int(lastPort.Add(1))}
	return lossy.Wrap(simnet.NewBlockingSimConn(addr, &router), lossy.Config{Latency: ms})
}

func TestStrangersAreCappedInAllAndByAddress(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1, MaxStrangers: 4, MaxPerAddress: 1})
		server.Open(countFrom(2))
		first := enter(t, server, Config{Conn: at("192.0.2.1")}, 2)
		wantRefusal(t, server, Config{Conn: at("192.0.2.1")}, "MaxPerAddress")
		enter(t, server, Config{Conn: at("2001:db8::1")}, 3)
		wantRefusal(t, server, Config{Conn: at("2001:db8::2")}, "MaxPerAddress")
		enter(t, server, Config{}, 4)
		enter(t, server, Config{}, 5) // Loopback has no limit of its own.
		wantRefusal(t, server, Config{}, "MaxStrangers")

		friend := listen(t, Config{Self: 100})
		dial(t, friend, server)
		testkit.OK(t, first.Close())
		time.Sleep(2 * sweepEvery)
		enter(t, server, Config{Conn: at("192.0.2.1")}, 6)
	})
}

func TestAStrangerThatHasGoneIsFreedAndComesBackAsTheSamePeer(t *testing.T) {
	for name, c := range map[string]struct {
		crash, freed bool
		away         time.Duration
	}{
		"goodbye":       {freed: true, away: 2 * sweepEvery},
		"crash":         {crash: true, freed: true, away: releaseAfter + 3*sweepEvery},
		"quick restart": {crash: true},
	} {
		runVirtual(t, name, func(t *testing.T) {
			server := listen(t, Config{Self: 1})
			server.Open(countFrom(2))
			key, conn := NewIdentity(), socket(lossy.Config{Latency: ms})
			stranger := enter(t, server, Config{Identity: key, Conn: conn}, 2)
			conn.SetBlackout(c.crash)
			testkit.OK(t, stranger.Close())
			time.Sleep(c.away)
			if c.freed {
				wantFreed(t, server, 2)
				server.Open(always(2, true))
				wantRefusal(t, server, Config{}, "belongs to another key")
				server.Open(countFrom(3))
			}
			enter(t, server, Config{Identity: key}, 2)

			server.Open(always(2, false))
			server.RemovePeer(2)
			wantRefusal(t, server, Config{Identity: key}, "not admitted")
		})
	}
}

func wantFreed(t *testing.T, server *Endpoint, id peer.ID) {
	t.Helper()
	testkit.OK(t, server.Send(id, peer.Reliable, []byte("to nobody")))
	if s := status(server, id); s.State != Left {
		t.Errorf("a stranger that has gone is %v", s.State)
	}
	for _, running := range []string{"quicnet.(*connection)", "quicnet.(*channel)", "serveIncoming"} {
		if goroutinesIn(running) > 0 {
			t.Errorf("a goroutine is still in %s", running)
		}
	}
	server.mu.Lock()
	defer server.mu.Unlock()
	if held := len(server.byID) + len(server.byKey) + len(server.awaitingHello) + server.handshakes.total; held > 0 {
		t.Errorf("the server still holds %d links and handshakes", held)
	}
}

func TestTheLastMessageOfAStrangerWaitsToBeReceived(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1})
		server.Open(countFrom(2))
		stranger := enter(t, server, Config{}, 2)
		testkit.OK(t, errors.Join(stranger.Send(1, peer.Reliable, []byte("goodbye")), stranger.Close()))
		time.Sleep(5 * sweepEvery)
		expect(t, server, "goodbye")
	})
}

func TestAStrangerFindsAServerThatHasRestarted(t *testing.T) {
	virtual(t, func(t *testing.T) {
		key := NewIdentity()
		server := listen(t, Config{Self: 1, Identity: key})
		server.Open(always(2, true))
		stranger := enter(t, server, Config{}, 2)
		testkit.OK(t, server.Close())
		server = listen(t, Config{Self: 1, Identity: key})
		server.Open(always(2, true))
		testkit.OK(t, stranger.AddPeer(server.Peer()))
		converse(t, stranger, server)
	})
}

func TestASuccessorIsAClientAndOpenAtOnce(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1})
		server.Open(countFrom(2))
		low, successor, high := enter(t, server, Config{}, 2), enter(t, server, Config{}, 3), enter(t, server, Config{}, 4)
		ids := map[Fingerprint]peer.ID{low.Peer().Fingerprint: 2, high.Peer().Fingerprint: 4}
		successor.Open(func(f Fingerprint) (peer.ID, bool) {
			_, taken := successor.Status(ids[f]) // admit may use the endpoint
			return ids[f], !taken
		})
		for _, client := range []*Endpoint{low, high} {
			testkit.OK(t, client.AddPeer(successor.Peer()))
			converse(t, client, successor)
		}
		converse(t, successor, server)
		testkit.OK(t, server.Close())
		converse(t, low, successor)
	})
}

func TestDialSaysWhatIsWrong(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1})
		server.Open(countFrom(2))
		key := server.Peer().Fingerprint
		failure := func(config Config, addr net.Addr, f Fingerprint) error {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			_, _, err := Dial(ctx, config, addr, f)
			return err
		}
		for want, err := range map[string]error{
			"Config.Self":         failure(Config{Self: 2}, server.Addr(), key),
			"Config.MaxStrangers": failure(Config{MaxStrangers: -1}, server.Addr(), key),
			"cannot be dialed":    failure(Config{}, nil, key),
			"fingerprint is zero": failure(Config{}, server.Addr(), Fingerprint{}),
			"wrong key":           failure(Config{Conn: socket(lossy.Config{})}, server.Addr(), Fingerprint{1}),
			"does not answer":     failure(Config{Conn: socket(lossy.Config{Loss: 1})}, server.Addr(), key),
		} {
			testkit.WantError(t, err, want)
		}
	})
}

func TestHandshakesAreCappedInAllAndByProvedAddress(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1})
		ctx, end := context.WithCancel(t.Context())
		defer end()
		begin := func(ip string, proved bool) (begun int) {
			for range 2 * refuseAbove {
				caller := &quic.ClientInfo{RemoteAddr: &net.UDPAddr{IP: net.ParseIP(ip)}, AddrVerified: proved}
				if _, err := server.beginHandshake(ctx, caller); err == nil {
					begun++
				}
			}
			return begun
		}
		one, rest := begin("192.0.2.1", true), begin("192.0.2.2", false)
		if one != maxFromOneAddress || one+rest != refuseAbove {
			t.Errorf("one address began %d handshakes, and all the others %d", one, rest)
		}
		server.Open(countFrom(2))
		_, err := knock(t, server, Config{})
		testkit.WantError(t, err, "busy")
		time.AfterFunc(time.Second, end)
		enter(t, server, Config{}, 2)
	})
}

func TestAFloodDelaysAnotherLinksMessageByOneAtMost(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server := listen(t, Config{Self: 1})
		server.Open(countFrom(2))
		flooder, other := enter(t, server, Config{}, 2), enter(t, server, Config{}, 3)
		for range 2 * maxIncoming {
			for _, lane := range []peer.Lane{peer.Datagram, peer.Reliable, peer.Bulk} {
				testkit.OK(t, flooder.Send(1, lane, []byte("flood")))
			}
			time.Sleep(ms / 4)
		}
		for range 3 {
			testkit.OK(t, other.Send(1, peer.Datagram, []byte("input")))
		}
		time.Sleep(100 * ms)
		lanes := map[peer.Lane]bool{}
		for range 3 {
			lanes[next(t, server).Lane] = true
			expect(t, server, "input")
		}
		if len(lanes) != 3 {
			t.Errorf("the flooder's first three turns went to the lanes %v", lanes)
		}
		server.RemovePeer(2)
		if m, ok := server.Receive(); ok {
			t.Errorf("a removed peer's message was received: %+v", m)
		}
	})
}

func TestTheBulkLaneOfAnOpenEndpointIdlesQuietlyAndRecoversPromptly(t *testing.T) {
	virtual(t, func(t *testing.T) {
		server, conn := listen(t, Config{Self: 1}), socket(lossy.Config{Latency: ms})
		server.Open(countFrom(2))
		stranger := enter(t, server, Config{Conn: conn}, 2)
		bulk := func() (connections int, packets uint64) {
			stranger.mu.Lock()
			defer stranger.mu.Unlock()
			ch := &stranger.byID[1].bulk
			return ch.connections, ch.current.quic.ConnectionStats().PacketsSent
		}
		_, before := bulk()
		time.Sleep(20 * time.Second)
		if connections, after := bulk(); connections != 1 || after-before > 25 {
			t.Errorf("an idle lane took %d connections and %d packets in 20 s", connections, after-before)
		}

		conn.SetBlackout(true)
		testkit.OK(t, stranger.Send(1, peer.Bulk, []byte("capture")))
		time.Sleep(3 * time.Second)
		conn.SetBlackout(false)
		healed := time.Now()
		expect(t, server, "capture")
		if took := time.Since(healed); took > time.Second {
			t.Errorf("the message came %v after the blackout", took)
		}
	})
}
