package server

import (
	"net/netip"
	"testing"

	"github.com/isotick/isotick/internal/identity"
	"github.com/isotick/isotick/internal/lobby/protocol"
	"github.com/isotick/isotick/internal/testing/testkit"
)

var oneForEachAddress = Options{Proxied: true, Limits: Limits{PerAddress: 1}}

func (w *world) connectFrom(forwardedFor string) *user {
	w.from = forwardedFor
	return w.connect(identity.New())
}

func TestEveryFormOfAForwardedAddressCountsAgainstThatAddress(t *testing.T) {
	for address, forms := range map[string][]string{
		"198.51.100.7": {"198.51.100.7:4711", "10.0.0.1,198.51.100.7:1", "::ffff:198.51.100.7", "[::ffff:198.51.100.7]:80"},
		"2001:db8::7":  {"[2001:db8::7]", "[2001:db8::8]:4711", "2001:db8::7%eth0", "[2001:DB8::7%eth0]:1"},
	} {
		run(t, oneForEachAddress, func(t *testing.T, w *world) {
			w.connectFrom(address)
			for _, form := range forms {
				w.connectFrom(form).refused(protocol.ServerFull, "your address")
			}
			equal(t, "the error of another address", w.connectFrom("198.51.100.8:4711").now().Error, nil)
			equal(t, "the error of another network", w.connectFrom("[2001:db8:1::7]").now().Error, nil)
		})
	}
}

func TestMalformedForwardedAddressesShareOneLimit(t *testing.T) {
	run(t, oneForEachAddress, func(t *testing.T, w *world) {
		equal(t, "the first one's error", w.connectFrom("unknown").now().Error, nil)
		for _, value := range []string{"", ",", "198.51.100.7,", "198.51.100.7:x", "[2001:db8::7", "198.51.100.256", "localhost", "_hidden"} {
			w.connectFrom(value).refused(protocol.ServerFull, "your address")
		}
	})
}

func TestARelayOnLoopbackIsRefusedBehindAProxy(t *testing.T) {
	for _, relay := range []Relay{
		{Listen: "127.0.0.1:0"},
		{Listen: "localhost:0"},
		{Listen: ":0", Public: netip.MustParseAddr("127.0.0.2")},
	} {
		_, err := New(Options{Proxied: true, Relay: relay})
		testkit.WantError(t, err, "behind a proxy")
	}
}
