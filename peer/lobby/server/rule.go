package server

import (
	"net/netip"
	"slices"
)

var (
	// notPublic4 are the special-purpose IPv4 blocks that netip has no method for.
	notPublic4 = prefixes(
		"0.0.0.0/8",        // this network
		"100.64.0.0/10",    // carrier-grade NAT
		"192.0.0.0/24",     // protocol assignments
		"192.88.99.0/24",   // 6to4 relays
		"198.18.0.0/15",    // benchmarking, which VPNs borrow
		"240.0.0.0/4",      // reserved
		"168.63.129.16/32", // Azure's host services, which look public
	)
	// Of IPv6 only global6 is public, less the tunnels that hide an IPv4 address: Teredo and 6to4.
	global6  = netip.MustParsePrefix("2000::/3")
	tunnels6 = prefixes("2001::/32", "2002::/16")
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (all []netip.Prefix) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

func within(ip netip.Addr, networks []netip.Prefix) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// mayForward tells whether a relay that listens on listen may exchange packets with an address. Without the rule, any
// player could reach the network behind the server.
func mayForward(to, listen netip.Addr, allow []netip.Prefix) bool {
	to = to.Unmap().WithZone("")
	switch {
	case within(to, allow):
		return true
	case to.IsLoopback():
		return listen.IsLoopback()
	case nat64.Contains(to):
		b := to.As16()
		to = netip.AddrFrom4([4]byte(b[12:]))
	case to.Is6():
		return global6.Contains(to) && !within(to, tunnels6)
	}
	return to.IsGlobalUnicast() && !to.IsPrivate() && !within(to, notPublic4)
}
