package netns

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Device is the name of a host's only network interface, loopback aside.
const Device = "eth0"

// Router forwards packets between the hosts that are linked to it.
type Router struct {
	*namespace
	links int
}

// New returns the router at the middle of a new network. It skips the test unless ISOTICK_NETNS is 1.
func New(tb testing.TB) *Router {
	tb.Helper()
	if os.Getenv("ISOTICK_NETNS") != "1" {
		tb.Skip("needs root and ISOTICK_NETNS=1; run .ci/netns")
	}
	r := newRouter(newNamespace(tb, "internet"))
	// The router needs addresses from which to say that a packet is too big.
	r.Run("ip", "address", "add", "192.0.2.254", "dev", "lo")
	r.Run("ip", "address", "add", "2001:db8:ffff::1", "dev", "lo")
	// As on the internet, a packet to an address that nobody has gets no answer.
	r.Run("ip", "-4", "route", "add", "blackhole", "default")
	r.Run("ip", "-6", "route", "add", "blackhole", "default")
	return r
}

func newRouter(n *namespace) *Router {
	n.tb.Helper()
	n.set("ipv4/ip_forward", "1")
	n.set("ipv6/conf/all/forwarding", "1")
	return &Router{namespace: n}
}

// Host is a machine with one link, to its router.
type Host struct {
	*namespace
	router *Router
	port   string // the router's device for this host
}

// Host adds a machine with one or more IPv4 and IPv6 addresses, written without a prefix length. The kernel sends from
// the first IPv4 address, unless a socket asks for another.
func (r *Router) Host(link Link, addresses ...string) *Host {
	r.tb.Helper()
	r.links++
	h := &Host{namespace: newNamespace(r.tb, addresses[0]), router: r, port: fmt.Sprint("port", r.links)}
	near := h.addDevice(Device, link)
	far := r.addDevice(h.port, link)
	go link.carry(near, far)
	go link.carry(far, near)
	for _, address := range addresses {
		h.AddAddress(address)
	}
	return h
}

// AddAddress gives the host one more address.
func (h *Host) AddAddress(address string) {
	h.tb.Helper()
	family := "-4"
	if strings.Contains(address, ":") {
		family = "-6"
	}
	h.Run("ip", "address", "add", address, "dev", Device)
	h.Run("ip", family, "route", "replace", "default", "dev", Device)
	h.router.Run("ip", "route", "replace", address, "dev", h.port)
}

// RemoveAddress takes an address from the host. Packets to that address get no answer from then on.
func (h *Host) RemoveAddress(address string) {
	h.tb.Helper()
	h.Run("ip", "address", "delete", address, "dev", Device)
	h.router.Run("ip", "route", "delete", address, "dev", h.port)
}

// ChangeAddress replaces one of the host's addresses, as when a laptop moves to another network.
func (h *Host) ChangeAddress(from, to string) {
	h.tb.Helper()
	h.RemoveAddress(from)
	h.AddAddress(to)
}

// Mapping is how a NAT chooses its public ports.
type Mapping string

const (
	// KeepPorts gives a socket one public port for all destinations, so two such NATs allow a direct path.
	KeepPorts Mapping = "masquerade"
	// RandomPorts gives a socket a new public port for each destination, so two such NATs need a relay.
	RandomPorts Mapping = "masquerade fully-random"
)

// NAT is a home router for IPv4. It lets in only the answers to what its hosts have sent.
type NAT struct {
	*Router
	// Outside is the NAT as its own router sees it. Change the public address there.
	Outside *Host
}

// NAT adds a home router with a public address. Put machines behind it with its Host method.
func (r *Router) NAT(link Link, mapping Mapping, public string) *NAT {
	r.tb.Helper()
	outside := r.Host(link, public)
	// Without the input rule, an early packet from a peer would take the public port that the answer to that peer needs.
	outside.Run("nft", fmt.Sprintf(`table ip home {
		chain leaving { type nat hook postrouting priority 100; oifname %[1]s %[2]s; }
		chain input { type filter hook input priority 0; iifname %[1]s ct state new drop; }
	}`, Device, mapping))
	return &NAT{Router: newRouter(outside.namespace), Outside: outside}
}
