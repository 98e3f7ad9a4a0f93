//go:build !js

package ice

import (
	"context"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/pion/ice/v4"
	"github.com/pion/transport/v5/vnet"

	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

// alone returns a mesh on loopback whose one member never answers, and the signals that it sends.
func alone(t *testing.T, config Config) (*Mesh, <-chan protocol.Signal) {
	sent := make(chan protocol.Signal, maxSignals)
	config.Self, config.Loopback = 1, true
	config.Servers = func(context.Context) ([]protocol.ICEServer, error) { return nil, nil }
	config.Send = func(_ context.Context, s protocol.Signal) error {
		trySend(sent, s)
		return nil
	}
	m := New(config)
	t.Cleanup(func() { _ = m.Close() })
	m.Set(2, Member{Mine: 1, Theirs: 2, Online: true}, func() { t.Error("a path to nobody") })
	return m, sent
}

func awaitDiagnosis(t *testing.T, m *Mesh, want string) {
	t.Helper()
	testkit.Eventually(t, "a diagnosis with "+want, func() bool { return strings.Contains(m.Diagnosis(2), want) })
}

func TestLoopbackOffersNothingElse(t *testing.T) {
	_, sent := alone(t, Config{})
	var candidates []string
	for len(candidates) == 0 {
		candidates = (<-sent).Candidates
	}
	for _, text := range candidates {
		if c, err := ice.UnmarshalCandidate(text); err != nil || !net.ParseIP(c.Address()).IsLoopback() {
			t.Errorf("offered %q: %v", text, err)
		}
	}
}

func TestLoopbackBindsNothingElse(t *testing.T) {
	network := loopback{testkit.Must(vnet.NewNet(&vnet.NetConfig{}))}
	for _, conn := range []net.PacketConn{
		testkit.Must(network.ListenPacket("udp4", "0.0.0.0:0")),
		testkit.Must(network.ListenUDP("udp4", nil)),
		testkit.Must(network.ListenUDP("udp4", &net.UDPAddr{})),
	} {
		if addr := conn.LocalAddr().(*net.UDPAddr); !addr.IP.IsLoopback() {
			t.Errorf("it listens on %v", addr)
		}
		testkit.OK(t, conn.Close())
	}
}

func TestAMemberMayNameOnlyUnicastAddressesOfTheRightScope(t *testing.T) {
	for address, want := range map[string][2]bool{ // elsewhere, on loopback
		"127.0.0.1": {false, true}, "::1": {false, true}, "::ffff:127.0.0.1": {false, true},
		"192.168.1.2": {true, false}, "203.0.113.9": {true, false}, "2001:db8::1": {true, false},
		"0.0.0.0": {}, "224.0.0.1": {}, "255.255.255.255": {}, "169.254.1.1": {}, "fe80::1": {},
	} {
		ip := net.ParseIP(address)
		if got := [2]bool{Config{}.allows(ip), Config{Loopback: true}.allows(ip)}; got != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func TestRelayOnlyWithoutARelaySaysSoAndOffersNothing(t *testing.T) {
	m, sent := alone(t, Config{RelayOnly: true})
	awaitDiagnosis(t, m, "the server offers none")
	if len(sent) > 0 {
		t.Errorf("sent %+v", <-sent)
	}
}

// The diagnosis shows only until the next attempt, so this runs in virtual time.
func TestBadSignalsAreIgnoredOrEndOneAttempt(t *testing.T) { synctest.Test(t, testBadSignals) }

func testBadSignals(t *testing.T) {
	m, sent := alone(t, Config{Net: testkit.Must(vnet.NewNet(&vnet.NetConfig{}))})
	<-sent
	m.HandleSignal(protocol.Signal{From: 9})
	m.HandleSignal(protocol.Signal{From: 2, FromGeneration: 1, ToGeneration: 1, Attempt: 50}) // from before it returned
	m.HandleSignal(protocol.Signal{From: 2, FromGeneration: 2, ToGeneration: 1, Attempt: 7, Candidates: []string{"", "1 1 udp"}})
	awaitDiagnosis(t, m, "its signal is unusable")
	for s := range sent {
		if s.Attempt > 7 {
			if s.Attempt != 8 {
				t.Errorf("went on with attempt %d, want 8", s.Attempt)
			}
			return
		}
	}
}

func TestASearchEndsWhenItsMemberLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		searches := make(chan context.Context, 1)
		m := New(Config{Self: 1, Servers: func(search context.Context) ([]protocol.ICEServer, error) {
			searches <- search
			<-search.Done()
			return nil, search.Err()
		}})
		defer func() { _ = m.Close() }()
		m.Set(2, Member{Mine: 1, Theirs: 1, Online: true}, nil)
		search := <-searches

		m.Set(2, Member{Mine: 1, Theirs: 1}, nil)
		synctest.Wait()
		if search.Err() != nil {
			t.Error("the search ended, though the member has only lost the lobby")
		}
		m.Set(2, Member{Mine: 1, Theirs: 1, Left: true}, nil)
		synctest.Wait()
		if search.Err() == nil {
			t.Error("the search goes on, and would keep its allocations")
		}
	})
}
