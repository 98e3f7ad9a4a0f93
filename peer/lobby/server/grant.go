package server

import (
	"crypto/rand"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// revokeAfter lets a match's last packets through when its room ends.
const revokeAfter = 10 * time.Second

// grant is one member's right to the relay, over all of the member's connections. A nil grant is none.
type grant struct {
	relay      *relay
	user       string
	spectators *atomic.Int32 // in the member's room
	bytes      *rate.Limiter
	traffic    atomic.Bool
	telling    rate.Sometimes // paces the refusals that are sent to the member

	// Guarded by relay.mu.
	client  *client      // nil while the member is offline
	public  netip.Addr   // where the member reaches the relay
	network netip.Prefix // from which the member connected, or the zero value if that is exempt from limits
	sockets map[*socket]struct{}
	revoked bool
}

// publicFor returns the address at which a client reaches the relay, or the zero value if there is none to give.
func (r *relay) publicFor(c *client) netip.Addr {
	if !r.addr.IsValid() {
		return netip.Addr{}
	}
	if r.Public.IsValid() {
		return r.Public
	}
	if r.proxied && c.local.IsLoopback() {
		r.warnings.add("players who come through a proxy on this machine get no STUN and TURN; set the relay's public address")
		return netip.Addr{}
	}
	return c.local
}

func (r *relay) newGrant(spectators *atomic.Int32) *grant {
	g := &grant{
		relay: r, user: rand.Text(), spectators: spectators, sockets: map[*socket]struct{}{},
		bytes:   rate.NewLimiter(rate.Limit(r.limits.RelayRate), max(r.limits.RelayRate, 2048)),
		telling: rate.Sometimes{Interval: time.Second},
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grants[g.user] = g
	return g
}

// attach gives the grant to a member's connection, which reaches the relay at public.
func (g *grant) attach(c *client, public netip.Addr) {
	g.relay.mu.Lock()
	defer g.relay.mu.Unlock()
	if g.client != c {
		g.orphanSockets() // A process that had lost the lobby may have opened more since it was detached.
	}
	g.client = c
	g.public = public
	g.network = c.network
}

// detach notes that the member's connection has ended.
func (g *grant) detach() {
	if g == nil {
		return
	}
	g.relay.mu.Lock()
	defer g.relay.mu.Unlock()
	g.client = nil
	g.releaseTunnel()
	g.orphanSockets()
}

func (g *grant) orphanSockets() {
	for s := range g.sockets {
		s.orphaned = true
	}
}

// charge counts a packet against the member's rate, and reports whether the packet may pass.
func (g *grant) charge(size int) bool {
	r := g.relay
	if !g.bytes.AllowN(time.Now(), size) {
		r.metrics.relayRefusals.WithLabelValues("rate").Inc()
		r.warnings.add("packets were dropped: a member is past its limit of bytes a second", "limit", "RelayRate", "value", r.limits.RelayRate)
		return false
	}
	g.traffic.Store(true)
	r.traffic.Store(true)
	r.metrics.relayed.Add(float64(size))
	return true
}

// carried tells whether the relay carried a packet for the member since the last call.
func (g *grant) carried() bool { return g != nil && g.traffic.Swap(false) }

// revoke refuses new allocations at once, and ends the others soon.
func (g *grant) revoke() {
	if g == nil {
		return
	}
	r := g.relay
	r.mu.Lock()
	defer r.mu.Unlock()
	g.revoked = true
	if len(g.sockets) == 0 {
		delete(r.grants, g.user)
		return
	}
	time.AfterFunc(revokeAfter, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.grants, g.user)
		for s := range g.sockets {
			_ = s.release()
		}
	})
}
