package server

import (
	"net/netip"
	"strings"
	"testing"
)

func TestTheAddressRule(t *testing.T) {
	public, loopback := netip.MustParseAddr("203.0.113.1"), netip.MustParseAddr("127.0.0.1")
	check := func(listen netip.Addr, allow []netip.Prefix, want bool, addresses string) {
		t.Helper()
		for text := range strings.FieldsSeq(addresses) {
			if mayForward(netip.MustParseAddr(text), listen, allow) != want {
				t.Errorf("a relay on %v forwards to %s: %v", listen, text, !want)
			}
		}
	}
	const (
		open   = "198.51.100.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:198.51.100.7 64:ff9b::198.51.100.7"
		local  = "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1"
		closed = `10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.0.1 100.64.0.1 100.127.255.255 0.0.0.0 0.1.2.3
			224.0.0.1 239.1.1.1 240.0.0.1 255.255.255.255 192.0.0.1 198.19.0.1 :: fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1
			ff02::1 ff0e::1 ::ffff:10.0.0.1 ::ffff:0.0.0.0 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::127.0.0.1
			64:ff9b::169.254.0.1 64:ff9b:1::1 2002:a00:1::1 2001::1`
	)
	for _, listen := range []netip.Addr{public, loopback, netip.IPv4Unspecified(), netip.IPv6Unspecified()} {
		check(listen, nil, true, open)
		check(listen, nil, false, closed)
		check(listen, nil, listen == loopback, local)
	}
	check(public, prefixes("10.1.0.0/16"), true, "10.1.2.3 ::ffff:10.1.2.3")
	check(public, prefixes("10.1.0.0/16"), false, "10.2.0.1")
	equal(t, "forwarding to no address", mayForward(netip.Addr{}, loopback, nil), false)
}
