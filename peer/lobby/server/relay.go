package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"
)

const (
	realm = "isotick"
	// revokeAfter lets a match's last packets through when its room ends.
	revokeAfter = 10 * time.Second
	// silence is how long a stopping relay must carry nothing.
	silence = 500 * time.Millisecond
	// maxPeers bounds the addresses that one allocation can name, each of which takes memory.
	maxPeers = 64
)

// relay is pion's STUN and TURN server, with the rules for who may use it and how much.
type relay struct {
	Relay
	limits  Limits
	metrics *metrics
	addr    netip.AddrPort
	secret  string
	close   func() error
	traffic atomic.Bool // a packet was relayed since it was cleared

	mu          sync.Mutex
	stopping    bool
	grants      map[string]*grant      // by user
	allocations map[string]*allocation // by the client's address
	sockets     map[uint16]*socket     // by port
}

// grant is one member's right to the relay. A nil grant is none.
type grant struct {
	relay   *relay
	user    string
	public  netip.Addr // where this member reaches the relay
	bytes   *rate.Limiter
	traffic atomic.Bool

	// Guarded by relay.mu.
	sockets map[*socket]struct{}
	revoked bool
}

type allocation struct {
	grant *grant
	peers map[netip.Addr]struct{}
}

func listenRelay(o Options, m *metrics) (*relay, error) {
	r := &relay{
		Relay: o.Relay, limits: o.Limits, metrics: m, secret: rand.Text(),
		grants: map[string]*grant{}, allocations: map[string]*allocation{}, sockets: map[uint16]*socket{},
	}
	if r.ListenPacket == nil {
		r.ListenPacket = net.ListenPacket
	}
	conn, err := r.ListenPacket("udp", r.Listen)
	if err != nil {
		return nil, fmt.Errorf("server: the relay cannot listen on UDP %s: %w", r.Listen, err)
	}
	if err := r.serve(conn); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("server: the relay on %s: %w", r.Listen, err)
	}
	return r, nil
}

func (r *relay) serve(conn net.PacketConn) error {
	r.addr, r.Public = addrPort(conn.LocalAddr()), r.Public.Unmap()
	ip := r.addr.Addr()
	switch {
	case !r.Public.IsValid():
		if !ip.IsUnspecified() {
			r.Public = ip
		}
	case r.Public.IsUnspecified() || r.Public.IsMulticast():
		return fmt.Errorf("players cannot reach it at %v; give the machine's public address", r.Public)
	case ip.IsLoopback() && !r.Public.IsLoopback():
		return fmt.Errorf("it is on loopback, where nothing sent to %v arrives; listen on another address", r.Public)
	case !ip.IsUnspecified() && ip.Is4() != r.Public.Is4():
		return fmt.Errorf("its public address %v is of the other IP version; use one version for both", r.Public)
	}
	server, err := turn.NewServer(turn.ServerConfig{
		Realm:             realm,
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: conn, RelayAddressGenerator: r, PermissionHandler: r.permit}},
		AuthHandler:       r.authenticate,
		QuotaHandler:      r.withinQuota,
		EventHandler:      turn.EventHandler{OnAllocationCreated: r.created, OnAllocationDeleted: r.deleted},
		// Anyone can make pion log a line with one packet. The metrics count refusals.
		LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled},
	})
	if err == nil {
		r.close = sync.OnceValue(server.Close)
	}
	return err
}

func addrPort(addr net.Addr) netip.AddrPort {
	udp, ok := addr.(*net.UDPAddr)
	if !ok {
		return netip.AddrPort{}
	}
	at := udp.AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
}

// grant admits a member whose WebSocket came to local. It returns nil if there is no address to give the member.
func (r *relay) grant(local netip.Addr) *grant {
	public := r.Public
	if !public.IsValid() {
		if public = local; !public.IsValid() {
			return nil
		}
	}
	g := &grant{
		relay: r, user: rand.Text(), public: public, sockets: map[*socket]struct{}{},
		bytes: rate.NewLimiter(rate.Limit(r.limits.RelayRate), max(r.limits.RelayRate, 2048)),
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.grants[g.user] = g
	return g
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
			go func() { _ = s.Close() }() // pion then deletes the allocation
		}
	})
}

// authenticate holds the expiry only against new allocations. A client must refresh an allocation under the username
// that opened it, so a match that is longer than the credentials' life would otherwise be cut off.
func (r *relay) authenticate(request *turn.RequestAttributes) (string, []byte, bool) {
	text, user, _ := strings.Cut(request.Username, ":")
	expiry, err := strconv.ParseInt(text, 10, 64)
	r.mu.Lock()
	g := r.grants[user]
	ok := err == nil && g != nil
	if ok && request.Method == stun.MethodAllocate {
		ok = !g.revoked && !r.stopping && time.Now().Unix() <= expiry
	}
	r.mu.Unlock()
	if !ok {
		r.metrics.relayRefusals.WithLabelValues("credentials").Inc()
		return "", nil, false
	}
	return user, turn.GenerateAuthKey(request.Username, realm, password(r.secret, request.Username)), true
}

func (r *relay) withinQuota(user, _ string, _ net.Addr) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if g := r.grants[user]; g != nil && len(g.sockets) < r.limits.AllocationsPerMember && len(r.sockets) < r.limits.Allocations {
		return true
	}
	r.metrics.relayRefusals.WithLabelValues("quota").Inc()
	return false
}

func (r *relay) created(client, _ net.Addr, _, user, _ string, _ net.Addr, _ int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if g := r.grants[user]; g != nil {
		r.allocations[client.String()] = &allocation{g, map[netip.Addr]struct{}{}}
	}
}

func (r *relay) deleted(client, _ net.Addr, _, _, _ string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.allocations, client.String())
}

// permit decides by address, as TURN does. For the relay's own address, socket.WriteTo then decides by port.
func (r *relay) permit(client net.Addr, peerIP net.IP) bool {
	to, _ := netip.AddrFromSlice(peerIP)
	to = to.Unmap()
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.allocations[client.String()]; a != nil && (to == a.grant.public || mayForward(to, r.addr.Addr(), r.Allow)) {
		if _, known := a.peers[to]; known || len(a.peers) < maxPeers {
			a.peers[to] = struct{}{}
			return true
		}
	}
	r.metrics.relayRefusals.WithLabelValues("address").Inc()
	return false
}

// shutdown goes on carrying the matches that it has until they fall silent or ctx ends.
func (r *relay) shutdown(ctx context.Context) error {
	r.mu.Lock()
	r.stopping = true
	busy := len(r.sockets) > 0
	r.mu.Unlock()
	for busy {
		r.traffic.Store(false)
		select {
		case <-ctx.Done():
			busy = false
		case <-time.After(silence):
			busy = r.traffic.Load()
		}
	}
	return r.close()
}
