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
)

const (
	realm = "isotick"
	// silence is how long a stopping relay must carry nothing.
	silence = 500 * time.Millisecond
	// maxPeers bounds the addresses that one allocation can name, each of which takes memory.
	maxPeers = 64
)

// relay holds the rules for who may have packets relayed and how many, and pion's STUN and TURN server if there is one.
type relay struct {
	Relay
	limits   Limits
	proxied  bool
	metrics  *metrics
	warnings *warnings
	started  time.Time
	listener *listener
	addr     netip.AddrPort // the zero value without STUN and TURN
	secret   string
	close    func() error
	traffic  atomic.Bool // a packet was relayed since it was cleared

	mu          sync.Mutex
	stopping    bool
	grants      map[string]*grant      // by user
	allocations map[string]*allocation // by the client's address
	sockets     map[uint16]*socket     // by port
	tunnels     map[*grant]*tunnel
	held        map[netip.Prefix]int // allocations by network, and by IPv6 site
	// requester is the network of the request in progress. pion asks for the quota and then for a socket, in one goroutine.
	requester netip.Prefix
}

type allocation struct {
	public netip.Addr // as its member was told
	peers  map[netip.Addr]struct{}
}

func listenRelay(o Options, m *metrics, w *warnings) (*relay, error) {
	r := &relay{
		Relay: o.Relay, limits: o.Limits, proxied: o.Proxied, metrics: m, warnings: w,
		started: time.Now(), secret: rand.Text(), held: map[netip.Prefix]int{},
		grants: map[string]*grant{}, allocations: map[string]*allocation{}, sockets: map[uint16]*socket{},
		tunnels: map[*grant]*tunnel{}, close: func() error { return nil },
	}
	if r.Listen == "" {
		return r, nil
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
	r.addr = addrPort(conn.LocalAddr())
	r.Public = r.Public.Unmap()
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
	if r.proxied && r.Public.IsLoopback() {
		return fmt.Errorf("players behind a proxy cannot reach it at %v; give it a public address, or turn it off", r.Public)
	}
	r.listener = newListener(conn)
	server, err := turn.NewServer(turn.ServerConfig{
		Realm:             realm,
		PacketConnConfigs: []turn.PacketConnConfig{{PacketConn: r.listener, RelayAddressGenerator: r, PermissionHandler: r.permit}},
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

// authenticate checks the expiry only for new allocations. A client must refresh an allocation under the username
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

func (r *relay) created(client, _ net.Addr, _, _, _ string, relayed net.Addr, _ int) {
	r.listener.pin(addrPort(client))
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allocations[client.String()] = &allocation{addrPort(relayed).Addr(), map[netip.Addr]struct{}{}}
}

func (r *relay) deleted(client, _ net.Addr, _, _, _ string) {
	r.listener.unpin(addrPort(client))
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
	a := r.allocations[client.String()]
	allowed := a != nil && (to == a.public || mayForward(to, r.addr.Addr(), r.Allow))
	if allowed {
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
	busy := len(r.sockets)+len(r.tunnels) > 0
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
