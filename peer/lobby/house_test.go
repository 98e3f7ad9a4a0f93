package lobby_test

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pion/transport/v5"
	"github.com/pion/transport/v5/vnet"

	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer/lobby"
)

// house is a home whose connections to the lobby share the delay and the fate of its packets.
type house struct {
	in      *internet
	config  lobby.Config
	machine *vnet.Net
	number  int
	delay   time.Duration
	dial    func(context.Context, string, string) (net.Conn, error)

	shown  atomic.Pointer[transport.Interface] // if set, in place of the machine's own
	epoch  atomic.Int32                        // a TCP connection of an earlier one carries nothing
	frames atomic.Int32                        // sent to the lobby
}

func (in *internet) house(config lobby.Config, nat string) *house {
	h := &house{in: in, machine: in.home(nat), delay: in.delay, dial: config.HTTPClient.Transport.(*http.Transport).DialContext}
	h.number = in.homes
	h.config = config.On(houseNet{h.machine, h})
	h.config.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: h.connect}}
	return h
}

// houseNet is a house's machine. vnet cannot take an address from a machine that is sending, so this hides the address.
type houseNet struct {
	*vnet.Net
	house *house
}

func (n houseNet) Interfaces() ([]*transport.Interface, error) {
	if shown := n.house.shown.Load(); shown != nil {
		return []*transport.Interface{shown}, nil
	}
	return n.Net.Interfaces()
}

// showOnly has the machine list one of its addresses, or none.
func (h *house) showOnly(address *net.IPNet) {
	shown := transport.NewInterface(net.Interface{Name: "eth0", Flags: net.FlagUp})
	if address != nil {
		shown.AddAddress(address)
	}
	h.shown.Store(shown)
}

func (h *house) public() string { return fmt.Sprintf("203.0.113.%d", 10+h.number) }

func (h *house) private(host byte) *net.IPNet {
	return &net.IPNet{IP: net.IPv4(192, 168, byte(h.number), host), Mask: net.CIDRMask(24, 32)}
}

func (h *house) connect(ctx context.Context, network, address string) (net.Conn, error) {
	h.in.mu.Lock()
	offline := h.in.offline[h.public()]
	h.in.mu.Unlock()
	if offline {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	epoch := h.epoch.Load()
	time.Sleep(2 * h.delay)
	far, err := h.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	near, middle := net.Pipe()
	go h.carry(middle, far, epoch, &h.frames)
	go h.carry(far, middle, epoch, new(atomic.Int32))
	return near, nil
}

func (h *house) carry(from, to net.Conn, epoch int32, count *atomic.Int32) {
	type segment struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan segment, 1024)
	defer close(inFlight)
	go func() {
		for s := range inFlight {
			time.Sleep(time.Until(s.due))
			if h.epoch.Load() == epoch {
				_, _ = to.Write(s.data)
			}
		}
		if h.epoch.Load() == epoch {
			_ = to.Close()
		}
	}()
	buffer := make([]byte, 1<<14)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		count.Add(1)
		inFlight <- segment{bytes.Clone(buffer[:n]), time.Now().Add(h.delay)}
	}
}

// loseUDP ends the NAT's mappings for UDP.
func (h *house) loseUDP() {
	h.in.mu.Lock()
	defer h.in.mu.Unlock()
	for address := range h.in.sockets {
		if strings.HasPrefix(address, h.public()+":") {
			h.in.sockets[address] = false
		}
	}
}

// setOnline with false also ends everything that was open, and tells neither end.
func (h *house) setOnline(online bool) {
	if !online {
		h.epoch.Add(1)
		h.loseUDP()
	}
	h.in.mu.Lock()
	defer h.in.mu.Unlock()
	h.in.offline[h.public()] = !online
}

func (in *internet) isLost(c vnet.Chunk) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	from := c.SourceAddr().String()
	if _, known := in.sockets[from]; !known {
		in.sockets[from] = true
	}
	for _, address := range []string{from, c.DestinationAddr().String()} {
		ip, _, _ := strings.Cut(address, ":")
		works, known := in.sockets[address]
		if in.offline[ip] || in.blocked[ip] || known && !works {
			return true
		}
	}
	return false
}

// allocations counts the built-in relay's ports.
type allocations struct{ open, made atomic.Int32 }

// countAllocations must come before serve.
func (in *internet) countAllocations() *allocations {
	counts := &allocations{}
	listen := in.options.Relay.ListenPacket
	in.options.Relay.ListenPacket = func(network, address string) (net.PacketConn, error) {
		conn := testkit.Must(listen(network, address))
		if address == in.options.Relay.Listen {
			return conn, nil
		}
		counts.open.Add(1)
		counts.made.Add(1)
		return countedPort{conn, counts}, nil
	}
	return counts
}

type countedPort struct {
	net.PacketConn
	counts *allocations
}

func (p countedPort) Close() error {
	p.counts.open.Add(-1)
	return p.PacketConn.Close()
}
