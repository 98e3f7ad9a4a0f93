//go:build !js

package ice

import (
	"bytes"
	"net"
	"net/netip"
	"sync"
	"time"
)

// askAgainAfter is how long a permission that was refused, or never answered, is not asked for.
const askAgainAfter = 3 * time.Second

// permitter is an allocation whose writes never wait for the relay.
//
// pion's TURN client asks for a permission inside the first write to each IP address, and inside every write to one that
// is refused, as private addresses are. Each such write takes a round trip, so the permitter makes it in the background,
// and meanwhile drops the other packets for that address. ICE repeats its checks.
type permitter struct {
	net.PacketConn

	mu          sync.Mutex
	permissions map[netip.Addr]permission // no more than the other member's candidates
}

type permission struct {
	granted, asking bool
	answeredAt      time.Time
}

func newPermitter(relayed net.PacketConn) *permitter {
	return &permitter{PacketConn: relayed, permissions: map[netip.Addr]permission{}}
}

func (p *permitter) WriteTo(data []byte, to net.Addr) (int, error) {
	udp, ok := to.(*net.UDPAddr)
	if !ok {
		return 0, net.InvalidAddrError(to.String())
	}
	ip := udp.AddrPort().Addr().Unmap()
	p.mu.Lock()
	known := p.permissions[ip]
	ask := !known.granted && !known.asking && time.Since(known.answeredAt) > askAgainAfter
	if ask {
		p.permissions[ip] = permission{asking: true}
	}
	p.mu.Unlock()
	if known.granted {
		return p.PacketConn.WriteTo(data, to)
	}
	if ask {
		go p.ask(ip, bytes.Clone(data), to) // Closing the TURN client ends the wait.
	}
	return len(data), nil
}

func (p *permitter) ask(ip netip.Addr, data []byte, to net.Addr) {
	_, err := p.PacketConn.WriteTo(data, to)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.permissions[ip] = permission{granted: err == nil, answeredAt: time.Now()}
}
