// Package lossy makes a real socket behave like a bad link, for the demo and for tests.
package lossy

import (
	"bytes"
	"math/rand/v2"
	"net"
	"sort"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/deque"
)

// maxHeld bounds the packets that wait. Like a router, a full Conn drops the newest.
const maxHeld = 4096

// Config describes what happens to outgoing packets. Wrap both ends to affect both directions.
type Config struct {
	Latency   time.Duration
	Jitter    time.Duration // a packet takes Latency ± Jitter, uniformly, so close packets may swap
	InOrder   bool          // a late packet holds up those behind it, as on most real links
	Loss      float64       // share of packets lost, 0 to 1
	Bandwidth int           // bytes a second through one deep queue; 0 is unlimited
	Seed      uint64        // fixes the fate of the nth packet
}

type packet struct {
	due  time.Time
	data []byte
	to   net.Addr
}

// Conn is a [net.PacketConn] that delays and loses what is written to it.
type Conn struct {
	net.PacketConn
	config Config
	wake   chan struct{}
	done   chan struct{}

	mu       sync.Mutex
	random   *rand.Rand
	held     deque.Deque[packet] // by due time
	idle     time.Time           // when the link has sent all it holds
	blackout bool
	closed   bool
}

// Wrap takes over conn. Close the result to close conn and end the goroutine that sends.
func Wrap(conn net.PacketConn, config Config) *Conn {
	c := &Conn{
		PacketConn: conn,
		config:     config,
		wake:       make(chan struct{}, 1),
		done:       make(chan struct{}),
		random:     rand.New(rand.NewPCG(config.Seed, 0x6c6f737379)),
	}
	go c.run()
	return c
}

// SetBlackout loses every packet written while it is on.
func (c *Conn) SetBlackout(on bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.blackout = on
}

// WriteTo queues a copy of data, or loses it. It does not block.
func (c *Conn) WriteTo(data []byte, to net.Addr) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return 0, net.ErrClosed
	}
	// Draw for every packet, so that a blackout does not shift the fate of later ones.
	lost := c.random.Float64() < c.config.Loss
	jitter := time.Duration((2*c.random.Float64() - 1) * float64(c.config.Jitter))
	if lost || c.blackout || c.held.Len() >= maxHeld {
		return len(data), nil
	}
	if now := time.Now(); c.idle.Before(now) {
		c.idle = now
	}
	if c.config.Bandwidth > 0 {
		c.idle = c.idle.Add(time.Duration(len(data)) * time.Second / time.Duration(c.config.Bandwidth))
	}
	due := c.idle.Add(max(c.config.Latency+jitter, 0))
	if c.config.InOrder && c.held.Len() > 0 && due.Before(c.held.Back().due) {
		due = c.held.Back().due
	}
	i := sort.Search(c.held.Len(), func(i int) bool { return c.held.At(i).due.After(due) })
	c.held.Insert(i, packet{due, bytes.Clone(data), to})
	c.signal()
	return len(data), nil
}

// Close sends the waiting packets at once, since on a real link they would have left already, and closes the socket.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.signal()
	<-c.done
	return c.PacketConn.Close()
}

// SetReadBuffer passes the size on to the socket, if that has a buffer.
func (c *Conn) SetReadBuffer(size int) error {
	if conn, ok := c.PacketConn.(interface{ SetReadBuffer(int) error }); ok {
		return conn.SetReadBuffer(size)
	}
	return nil
}

func (c *Conn) signal() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *Conn) run() {
	defer close(c.done)
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		c.mu.Lock()
		wait, closed := time.Hour, c.closed
		if c.held.Len() > 0 {
			wait = time.Until(c.held.At(0).due)
			if wait <= 0 || closed {
				p := c.held.PopFront()
				c.mu.Unlock()
				_, _ = c.PacketConn.WriteTo(p.data, p.to) // a failure is one more lost packet
				continue
			}
		}
		c.mu.Unlock()
		if closed {
			return
		}
		timer.Reset(wait)
		select {
		case <-timer.C:
		case <-c.wake:
		}
	}
}
