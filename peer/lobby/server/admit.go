package server

import (
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/isotick/isotick/internal/signal"
)

const (
	// maxRefusing bounds the connections past a limit that get a WebSocket to hear why. The rest get an HTTP status.
	maxRefusing = 256
	// maxAddresses bounds the memory that a sender with many addresses can take.
	maxAddresses = 1 << 18
)

// address is what one network is using.
type address struct {
	open     int
	arrivals *rate.Limiter
}

// network returns the unit that per-address limits count, or false if the request is exempt.
func (s *Server) network(r *http.Request) (netip.Prefix, bool) {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	ip := remote.Addr()
	if forwarded := r.Header.Values("X-Forwarded-For"); s.options.Proxied && len(forwarded) > 0 {
		last := forwarded[len(forwarded)-1]
		if parsed, err := netip.ParseAddr(strings.TrimSpace(last[strings.LastIndexByte(last, ',')+1:])); err == nil {
			ip = parsed
		}
	}
	ip = ip.Unmap()
	prefix, _ := ip.Prefix(min(ip.BitLen(), 64))
	return prefix, ip.IsValid() && !ip.IsLoopback()
}

// localAddr returns the address of this machine to which the request came.
func localAddr(r *http.Request) netip.Addr {
	if tcp, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

// admit counts a connection against the limits. If it returns no error, release must follow.
func (s *Server) admit(c *client, r *http.Request) *signal.Error {
	if s.stopping {
		return stoppingError()
	}
	if limit := s.options.Limits.Connections; len(s.clients) >= limit {
		return signal.Fatalf(signal.ServerFull, "the server is at its limit of %d connections; try again later", limit)
	}
	if network, limited := s.network(r); limited {
		var refusal *signal.Error
		if c.address, refusal = s.admitFrom(network); refusal != nil {
			return refusal
		}
	}
	s.clients[c] = struct{}{}
	s.metrics.connections.Inc()
	s.serving.Add(1)
	return nil
}

// admitFrom counts a connection against the limits of its network.
func (s *Server) admitFrom(network netip.Prefix) (*address, *signal.Error) {
	limit, a := s.options.Limits.PerAddress, s.addresses[network]
	if a == nil {
		if len(s.addresses) >= maxAddresses {
			return nil, signal.Fatalf(signal.ServerFull, "the server is at its limit of %d addresses; try again later", maxAddresses)
		}
		a = &address{arrivals: rate.NewLimiter(rate.Limit(limit)/60, limit)}
		s.addresses[network] = a
	}
	if a.open >= limit {
		return nil, signal.Fatalf(signal.ServerFull, "your address is at its limit of %d connections; close one", limit)
	}
	if !a.arrivals.Allow() {
		return nil, signal.Fatalf(signal.TooFast, "your address is past its limit of %d connections a minute; wait", limit)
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
