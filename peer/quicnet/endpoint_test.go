package quicnet

import (
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/peertest"
)

func TestConformance(t *testing.T) {
	for name, address := range map[string]string{"IPv4": "", "IPv6": "[::1]:0"} {
		t.Run(name, func(t *testing.T) {
			probe, err := Listen(Config{Self: 1, Address: address})
			if err != nil && name == "IPv6" {
				t.Skipf("this machine has no IPv6 loopback: %v", err)
			}
			testkit.OK(t, err)
			testkit.OK(t, probe.Close())
			peertest.Run(t, func(t *testing.T) (n peertest.Network) {
				var all []*Endpoint
				for id := peer.ID(1); id <= 3; id++ {
					e := open(t, Config{Self: id, Address: address})
					for _, other := range all {
						testkit.OK(t, errors.Join(e.AddPeer(other.Peer()), other.AddPeer(e.Peer())))
					}
					all = append(all, e)
					n.Transports = append(n.Transports, e)
				}
				return n
			})
		})
	}
}

func TestSimultaneousDialsSettleAndLoseNothing(t *testing.T) {
	for seed := range uint64(6) {
		runVirtual(t, strconv.FormatUint(seed, 10), func(t *testing.T) {
			a := listen(t, Config{Self: 1, Conn: socket(lossy.Config{Latency: 10 * ms, Jitter: 8 * ms, Seed: seed})})
			b := listen(t, Config{Self: 2, Conn: socket(lossy.Config{Latency: 10 * ms, Jitter: 8 * ms, Seed: ^seed})})
			testkit.OK(t, errors.Join(a.AddPeer(b.Peer()), b.AddPeer(a.Peer())))
			for i := range 100 {
				text := []byte(strconv.Itoa(i))
				testkit.OK(t, errors.Join(a.Send(2, peer.Reliable, text), b.Send(1, peer.Reliable, text)))
				time.Sleep(2 * ms)
			}
			for i := range 100 {
				expect(t, a, strconv.Itoa(i))
				expect(t, b, strconv.Itoa(i))
			}
			testkit.Eventually(t, "one connection for each lane", func() bool {
				a.mu.Lock()
				defer a.mu.Unlock()
				b.mu.Lock()
				defer b.mu.Unlock()
				x, y := a.byID[2].reliable.current, b.byID[1].reliable.current
				const ends = 4 // of two connections
				return goroutinesIn("quic-go.(*Conn).run(") == ends && x != nil && y != nil && x.rank == y.rank
			})
		})
	}
}

func TestIdleLinkStaysUp(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
		dial(t, a, b)
		before := status(a, 2)
		time.Sleep(2 * time.Second)
		testkit.Eventually(t, "a keep-alive", func() bool { return status(a, 2).Received.Packets > before.Received.Packets })
		s := status(a, 2)
		sameConnection := s.State == Up && s.Connections == before.Connections && s.Addr.String() == b.Addr().String()
		exchanged := s.Sent.Bytes > before.Sent.Bytes && s.Received.Packets > before.Received.Packets
		if !sameConnection || !exchanged || s.RoundTrip <= 0 {
			t.Errorf("an idle link went from %+v to %+v", before, s)
		}
	})
}

func TestFirstDialsDoNotPileUp(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1, Conn: socket(lossy.Config{Loss: 1})}), listen(t, Config{Self: 2})
		start := time.Now()
		testkit.OK(t, a.AddPeer(b.Peer()))
		time.Sleep(time.Second)
		a.mu.Lock()
		defer a.mu.Unlock()
		l := a.byID[2]
		if took := time.Since(start); l.reliable.dialing > 1+int(took/(3*redialEvery)) || l.bulk.dialing > 0 {
			t.Errorf("after %v there are %d dials for inputs and %d for bulk", took, l.reliable.dialing, l.bulk.dialing)
		}
	})
}

func TestALinkSurvivesABlackoutAndLosesNothing(t *testing.T) {
	for name, dark := range map[string][]int{"both ways": {0, 1}, "from the dialer": {0}, "to the dialer": {1}} {
		runVirtual(t, name, func(t *testing.T) {
			sockets := []*lossy.Conn{
				socket(lossy.Config{Latency: 5 * ms, Loss: 0.02, Seed: 1}),
				socket(lossy.Config{Latency: 5 * ms, Loss: 0.02, Seed: 2}),
			}
			a, b := listen(t, Config{Self: 1, Conn: sockets[0]}), listen(t, Config{Self: 2, Conn: sockets[1]})
			dial(t, a, b)
			large := strings.Repeat("0123456789", 20_000)
			testkit.OK(t, a.Send(2, peer.Reliable, []byte(large)))
			time.Sleep(25 * ms)
			for _, i := range dark {
				sockets[i].SetBlackout(true)
			}
			testkit.OK(t, a.Send(2, peer.Reliable, []byte("after")))
			testkit.Eventually(t, "both to notice", func() bool { return status(a, 2).State == Interrupted && status(b, 1).State == Interrupted })
			for _, i := range dark {
				sockets[i].SetBlackout(false)
			}
			expect(t, b, large)
			expect(t, b, "after")
			testkit.Eventually(t, "both to be up", func() bool { return status(a, 2).State == Up && status(b, 1).State == Up })
		})
	}
}

// An endpoint hears none of its seven peers for a while, and dials them all through 512 kbit/s.
func TestRedialsDoNotChokeTheUplink(t *testing.T) {
	for _, dark := range []time.Duration{4 * time.Second, 10 * time.Second} {
		runVirtual(t, dark.String(), func(t *testing.T) {
			e := listen(t, Config{Self: 1, Conn: socket(lossy.Config{Latency: 20 * ms, Bandwidth: 64_000})})
			others := map[peer.ID]*lossy.Conn{}
			for id := peer.ID(2); id <= 8; id++ {
				others[id] = socket(lossy.Config{Latency: 20 * ms})
				dial(t, e, listen(t, Config{Self: id, Conn: others[id]}))
			}
			time.Sleep(time.Second)
			for _, conn := range others {
				conn.SetBlackout(true)
				time.AfterFunc(dark, func() { conn.SetBlackout(false) })
			}
			time.Sleep(dark + 2*time.Second)
			for id := range others {
				if s := status(e, id); s.State != Up || s.RoundTrip > 500*ms {
					t.Errorf("two seconds later peer %d is %v, with a round trip of %v", id, s.State, s.RoundTrip)
				}
			}
		})
	}
}

func TestBrokenConnectionsLoseNothing(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a := listen(t, Config{Self: 1, Conn: socket(lossy.Config{Latency: 3 * ms, Bandwidth: 1 << 20})})
		b := listen(t, Config{Self: 2})
		dial(t, a, b)
		large := strings.Repeat("0123456789", 30_000)
		testkit.OK(t, errors.Join(a.Send(2, peer.Bulk, []byte(large)), a.Send(2, peer.Bulk, []byte("after"))))
		for _, mark := range []uint64{20_000, 150_000} {
			var c *connection
			testkit.Eventually(t, "part of the message", func() bool {
				b.mu.Lock()
				defer b.mu.Unlock()
				c = b.byID[1].bulk.current
				return c != nil && b.byID[1].bulk.in.offset > mark
			})
			testkit.OK(t, c.quic.CloseWithError(codeUnneeded, ""))
		}
		expect(t, b, large)
		expect(t, b, "after")
	})
}

func TestAPeerThatRestartsAtANewAddressGetsItsMessages(t *testing.T) {
	virtual(t, func(t *testing.T) {
		key, conn := NewIdentity(), socket(lossy.Config{Latency: ms})
		a, b := listen(t, Config{Self: 1, Identity: key, Conn: conn}), listen(t, Config{Self: 2})
		dial(t, a, b)
		testkit.OK(t, a.Send(2, peer.Reliable, []byte("first life")))
		expect(t, b, "first life")
		conn.SetBlackout(true) // it dies without a goodbye
		testkit.OK(t, a.Close())
		testkit.OK(t, b.Send(1, peer.Reliable, []byte("welcome back")))

		a = listen(t, Config{Self: 1, Identity: key})
		testkit.OK(t, errors.Join(a.AddPeer(b.Peer()), a.Send(2, peer.Reliable, []byte("second life"))))
		expect(t, b, "second life")
		expect(t, a, "welcome back")
		if s := status(b, 1); s.Addr.String() != a.Addr().String() || s.Connections < 2 {
			t.Errorf("the link is %+v, want a new connection from %v", s, a.Addr())
		}
	})
}

func TestCloseFlushesAndSaysGoodbye(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a := listen(t, Config{Self: 1, Linger: 20 * time.Second, Conn: socket(lossy.Config{Latency: 20 * ms})})
		b := listen(t, Config{Self: 2})
		dial(t, a, b)
		large := strings.Repeat("x", 100_000)
		testkit.OK(t, errors.Join(a.Send(2, peer.Bulk, []byte(large)), a.Close()))
		if m, _ := b.Receive(); string(m.Data) != large {
			t.Errorf("%d bytes had arrived when Close returned", len(m.Data))
		}
		testkit.Eventually(t, "the goodbye", func() bool { return status(b, 1).State == Left })
		for _, err := range []error{a.Send(2, peer.Datagram, nil), a.AddPeer(b.Peer()), a.Wait(t.Context())} {
			if !errors.Is(err, ErrClosed) {
				t.Errorf("a closed endpoint gave %v", err)
			}
		}
	})
}

func TestRefusalsAreReportedAtBothEnds(t *testing.T) {
	for _, c := range []struct {
		name             string
		spoil            func(dialer, listener *Peer)
		dialer, listener error
		says             string
	}{
		{"stranger", func(d, _ *Peer) { d.Fingerprint = NewIdentity().Fingerprint() }, ErrRefused, ErrWrongKey, "fingerprint"},
		{"impostor", func(_, l *Peer) { l.Fingerprint = NewIdentity().Fingerprint() }, ErrWrongKey, ErrRefused, "fingerprint"},
		{"other ID", func(d, _ *Peer) { d.ID = 3 }, ErrRefused, ErrWrongKey, "same IDs"},
	} {
		runVirtual(t, c.name, func(t *testing.T) {
			a, b := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
			dialer, listener := caller(a), b.Peer()
			c.spoil(&dialer, &listener)
			testkit.OK(t, errors.Join(b.AddPeer(dialer), a.AddPeer(listener)))
			testkit.OK(t, errors.Join(a.Send(2, peer.Reliable, []byte("secret")), b.Send(dialer.ID, peer.Reliable, []byte("secret"))))
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			testkit.Eventually(t, "both to report", func() bool { return errors.Is(a.Wait(ended), c.dialer) && len(b.Refusals()) == 1 })
			here, there := status(a, 2).Err, b.Refusals()[0].Err
			if !errors.Is(there, c.listener) || !strings.Contains(there.Error(), c.says) || !strings.Contains(here.Error(), c.says) {
				t.Errorf("the dialer says %v\nthe listener says %v", here, there)
			}
			if err := b.Wait(ended); !errors.Is(err, c.listener) {
				t.Errorf("the listener's Wait says %v, and not that it had a caller", err)
			}
			for _, e := range []*Endpoint{a, b} {
				if m, ok := e.Receive(); ok {
					t.Errorf("peer %d received %q", e.Self(), m.Data)
				}
			}
		})
	}
}

func TestSocketThatCannotSendNamesTheRemedy(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1, Conn: routeless{socket(lossy.Config{})}}), listen(t, Config{Self: 2})
		testkit.OK(t, a.AddPeer(b.Peer()))
		testkit.Eventually(t, "an error", func() bool { return status(a, 2).Err != nil })
		testkit.WantError(t, status(a, 2).Err, errNoRoute.Error(), "Config.Address")
	})
}

var errNoRoute = errors.New("no route")

// routeless fails as a socket on loopback does when it writes to another machine.
type routeless struct{ net.PacketConn }

func (routeless) WriteTo([]byte, net.Addr) (int, error) {
	return 0, &net.OpError{Op: "write", Net: "udp", Err: errNoRoute}
}

func TestARemovedPeerIsRefusedUntilItIsAddedAgain(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
		dial(t, a, b)
		testkit.OK(t, b.Send(1, peer.Reliable, []byte("before")))
		expect(t, a, "before")
		b.RemovePeer(1)
		testkit.Eventually(t, "a refusal", func() bool {
			s := status(a, 2)
			return s.State == Left && errors.Is(s.Err, ErrRefused)
		})
		testkit.OK(t, errors.Join(b.AddPeer(caller(a)), b.Send(1, peer.Reliable, []byte("after"))))
		expect(t, a, "after")
	})
}

func TestStaleDatagramsAreDropped(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
		testkit.OK(t, a.AddPeer(caller(b)))
		for range 100 {
			testkit.OK(t, a.Send(2, peer.Datagram, []byte("stale")))
		}
		time.Sleep(staleAfter + ms)
		dial(t, b, a)
		testkit.Eventually(t, "100 drops", func() bool { return status(a, 2).Dropped == 100 })
		testkit.OK(t, a.Send(2, peer.Datagram, []byte("fresh")))
		expect(t, b, "fresh")
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	e, key := open(t, Config{Self: 1}), NewIdentity().Fingerprint()
	testkit.OK(t, e.AddPeer(Peer{ID: 2, Fingerprint: key}))
	refuse := func(c Config) error {
		_, err := Listen(c)
		return err
	}
	for want, err := range map[string]error{
		"Config.Self":       refuse(Config{}),
		"Config.Queue":      refuse(Config{Self: 1, Queue: -1}),
		"Config.Address":    refuse(Config{Self: 1, Address: e.Addr().String()}),
		"Peer.ID":           e.AddPeer(Peer{Fingerprint: key}),
		"own ID or key":     e.AddPeer(e.Peer()),
		"no Fingerprint":    e.AddPeer(Peer{ID: 3}),
		"the key of peer 2": e.AddPeer(Peer{ID: 3, Fingerprint: key}),
		"RemovePeer":        e.AddPeer(Peer{ID: 2, Fingerprint: Fingerprint{1}}),
		"cannot be dialed":  e.AddPeer(Peer{ID: 2, Fingerprint: key, Addr: (*net.UDPAddr)(nil)}),
		"peer 9 is unknown": e.Send(9, peer.Reliable, nil),
	} {
		testkit.WantError(t, err, want)
	}
}
