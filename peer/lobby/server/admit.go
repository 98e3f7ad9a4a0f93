package server

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	// maxRefusing bounds the connections past a limit that get a WebSocket to hear why. The rest get an HTTP status.
	maxRefusing = 256
	// maxAddresses bounds the memory that a sender with many addresses can take.
	maxAddresses = 1 << 18
)

// unknownNetwork stands for every client whose address the proxy has garbled.
var unknownNetwork = netip.PrefixFrom(netip.IPv4Unspecified(), 32)

// address is what one network is using.
type address struct {
	open     int
	arrivals *rate.Limiter
}

// network returns the unit that per-address limits count, or false if the request is exempt.
func (s *Server) network(r *http.Request) (netip.Prefix, bool) {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	forwarded := r.Header.Values("X-Forwarded-For")
	if !s.options.Proxied || len(forwarded) == 0 {
		return networkOf(remote.Addr())
	}
	// Only the last entry comes from our own proxy. The client can forge the others.
	header := forwarded[len(forwarded)-1]
	last := strings.TrimSpace(header[strings.LastIndexByte(header, ',')+1:])
	if ip, ok := parseForwarded(last); ok {
		return networkOf(ip)
	}
	s.warnings.add("X-Forwarded-For does not end in an IP address, so such clients share the limits of one address; check the proxy")
	return unknownNetwork, true
}

// networkOf returns an IPv4 address or an IPv6 /64, or false if the address is exempt.
func networkOf(ip netip.Addr) (netip.Prefix, bool) {
	ip = ip.Unmap()
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64))
	return prefix, ip.IsValid() && !ip.IsLoopback()
}

// parseForwarded reads an address as proxies write it: with or without a port, and with or without brackets.
func parseForwarded(entry string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(entry); err == nil {
		return withPort.Addr(), true
	}
	if strings.HasPrefix(entry, "[") && strings.HasSuffix(entry, "]") {
		entry = entry[1 : len(entry)-1]
	}
	ip, err := netip.ParseAddr(entry)
	return ip, err == nil
}

// localAddr returns the address of this machine to which the request came.
func localAddr(r *http.Request) netip.Addr {
	if tcp, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

// admit counts a connection against the limits. If it returns no error, release must follow.
func (s *Server) admit(c *client, r *http.Request) *protocol.Error {
	if s.stopping {
		return stoppingError()
	}
	if limit := s.options.Limits.Connections; len(s.clients) >= limit {
		return protocol.Fatalf(protocol.ServerFull, "the server is at its limit of %d connections; try again later", limit)
	}
	if network, limited := s.network(r); limited && !c.trusted {
		address, refusal := s.admitFrom(network)
		if refusal != nil {
			return refusal
		}
		c.network = network
		c.address = address
	}
	s.clients[c] = struct{}{}
	s.metrics.connections.Inc()
	s.serving.Add(1)
	return nil
}

// admitFrom counts a connection against the limits of its network.
func (s *Server) admitFrom(network netip.Prefix) (*address, *protocol.Error) {
	limit := s.options.Limits.PerAddress
	a := s.addresses[network]
	if a == nil {
		if len(s.addresses) >= maxAddresses {
			return nil, protocol.Fatalf(protocol.ServerFull, "the server is at its limit of %d addresses; try again later", maxAddresses)
		}
		a = &address{arrivals: rate.NewLimiter(rate.Limit(limit)/60, limit)}
		s.addresses[network] = a
	}
	if a.open >= limit {
		return nil, protocol.Fatalf(protocol.ServerFull, "your address is at its limit of %d connections; close one", limit)
	}
	if !a.arrivals.Allow() {
		return nil, protocol.Fatalf(protocol.TooFast, "your address is past its limit of %d connections a minute; wait", limit)
	}
	a.open++
	return a, nil
}

func (s *Server) release(c *client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.address != nil {
		c.address.open--
	}
	delete(s.clients, c)
	s.metrics.connections.Dec()
	s.serving.Done()
}

func (s *Server) forgetAddresses() {
	now := time.Now()
	for network, a := range s.addresses {
		if a.open == 0 && a.arrivals.TokensAt(now) >= float64(a.arrivals.Burst()) {
			delete(s.addresses, network)
		}
	}
}
