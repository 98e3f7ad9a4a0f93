package quicnet

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/peer"
)

// ackGap lets one ack cover several packets.
const ackGap = 5 * time.Millisecond

// quietKeepAlive is for the Bulk lane under [quietProtocol].
const quietKeepAlive = 2 * time.Second

// A packet that takes congestedAfter to be made marks its connection as congested, for congestedFor.
const (
	congestedAfter = 25 * time.Millisecond
	congestedFor   = 10 * time.Second
)

var errReplaced = errors.New("another connection took over")

// connection moves a channel's bytes over one QUIC connection. Each call that can block has a goroutine of its own,
// and none touches the channel once another connection has taken over.
type connection struct {
	channel   *channel
	mu        *sync.Mutex // the endpoint's
	quic      *quic.Conn
	control   *quic.Stream
	rank      uint64
	began     time.Time
	keepAlive time.Duration // the longest that a live peer sends nothing

	hasData, hasDatagram, hasRoom, ackDue signal

	writing     chan struct{} // full during a write to control
	congestedAt time.Time     // only sendDatagrams touches it

	heardAt time.Time
	sentAt  time.Time // when the last datagram left
	unheard bool      // the peer says that it does not hear us
}

func newConnection(ch *channel, conn *quic.Conn, control *quic.Stream, rank uint64) *connection {
	keepAlive := ch.keepAlive
	if ch.lane == peer.Bulk && conn.ConnectionState().TLS.NegotiatedProtocol == quietProtocol {
		keepAlive = quietKeepAlive
	}
	now := time.Now()
	return &connection{
		channel: ch, mu: &ch.link.endpoint.mu, quic: conn, control: control, rank: rank,
		began: now, heardAt: now, keepAlive: keepAlive,
		hasData: newSignal(), hasDatagram: newSignal(), hasRoom: newSignal(), ackDue: newSignal(),
		writing: make(chan struct{}, 1),
	}
}

// silent reports whether the peer has sent nothing of its own for too long. QUIC's packets do not count, because a peer
// that is stuck in QUIC's back-off still acknowledges them.
func (c *connection) silent() bool {
	keepAlive := c.keepAlive
	if inputs := c.channel.link.reliable.current; inputs != nil && inputs.began.After(c.heardAt) {
		keepAlive = c.channel.keepAlive // What broke the other connection has probably broken this one.
	}
	return time.Since(c.heardAt) > 2*keepAlive+500*time.Millisecond+2*c.quic.ConnectionStats().MinRTT
}

// run returns why the connection ended, once all its goroutines have.
func (c *connection) run(start uint64) error {
	jobs := []func() error{c.sendAcks, c.readAcks, c.readData, func() error { return c.sendData(start) }}
	if c.channel.lane == peer.Reliable {
		jobs = append(jobs, c.sendDatagrams, c.readDatagrams)
	}
	var running sync.WaitGroup
	defer running.Wait()
	ended := make(chan error, len(jobs))
	for _, job := range jobs {
		running.Go(func() { ended <- job() })
	}
	err := <-ended
	if errors.Is(err, errProtocol) {
		_ = c.quic.CloseWithError(codeProtocol, err.Error())
	} else {
		_ = c.quic.CloseWithError(codeUnneeded, "")
	}
	return err
}

// locked runs f under the endpoint's lock, if this connection is still the channel's.
func (c *connection) locked(f func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.channel.current != c {
		return errReplaced
	}
	return f()
}

// await waits for s or for the connection to end.
func (c *connection) await(s signal) error {
	select {
	case <-s:
	case <-c.quic.Context().Done():
		return context.Cause(c.quic.Context())
	}
	return nil
}

func (c *connection) sendDatagrams() error {
	l := c.channel.link
	var data []byte
	for {
		var found, last, owesAck bool
		err := c.locked(func() error {
			now := time.Now()
			data, found = l.freshDatagram(now, data)
			last = l.outgoing.Len() == 0
			if found {
				owesAck = last && c.heardAt.After(c.sentAt)
				c.sentAt = now
			}
			return nil
		})
		if found {
			err = c.quic.SendDatagram(data) // blocks while QUIC holds 32
		}
		if owesAck {
			c.piggybackAck()
		}
		if last && err == nil {
			err = c.await(c.hasDatagram)
		}
		if err != nil {
			return err
		}
	}
}

// piggybackAck has QUIC put its own acknowledgement into the packet of the datagram that was just queued, and returns
// when that packet is made.
//
// quic-go adds an ACK that is not due yet to a packet with stream data, but not to one with only datagrams. The ACK would
// follow in a packet of its own, which costs both ends as much as a datagram. A write that is limited to no bytes counts
// as stream data, and puts nothing on the wire.
//
// While the congestion window is full that wait is long, and keeps later datagrams from sharing the packet. So a
// connection that has had to wait does without for a while.
func (c *connection) piggybackAck() {
	began := time.Now()
	if began.Sub(c.congestedAt) < congestedFor {
		return
	}
	select {
	case c.writing <- struct{}{}:
		_, _ = c.control.WriteWithLimit(neverSent, func(int) int { return 0 }) // It always fails, at the limit if not before.
		<-c.writing
	default: // An ack of ours is being written, which is stream data too.
	}
	if time.Since(began) > congestedAfter {
		c.congestedAt = began
	}
}

var neverSent = []byte{0}

func (c *connection) writeAck(a ack) error {
	c.writing <- struct{}{}
	defer func() { <-c.writing }()
	return write(c.control, a)
}

func (c *connection) readDatagrams() error {
	l := c.channel.link
	for {
		data, err := c.quic.ReceiveDatagram(context.Background())
		if err != nil {
			return err
		}
		if len(data) > peer.MaxDatagram {
			return fmt.Errorf("%w: a datagram of %d bytes when the limit is %d", errProtocol, len(data), peer.MaxDatagram)
		}
		c.mu.Lock()
		c.heardAt = time.Now()
		if l.incoming.Len() == maxIncoming {
			l.incoming.PopFront()
			l.dropped++
		}
		*l.incoming.Push() = data
		l.joinLine()
		c.mu.Unlock()
	}
}

func (c *connection) sendData(start uint64) error {
	stream, err := c.quic.OpenUniStream()
	if err != nil {
		return err
	}
	if err := write(stream, start); err != nil {
		return err
	}
	paced := c.channel.lane == peer.Bulk
	pace := newPacer()
	buf := make([]byte, maxChunk)
	for {
		var n int
		chunk := buf
		if paced {
			chunk = buf[:pace.chunk()]
		}
		err := c.locked(func() error {
			n = c.channel.out.take(chunk)
			return nil
		})
		if n > 0 {
			_, err = stream.Write(chunk[:n])
		} else if err == nil {
			err = c.await(c.hasData)
		}
		if err != nil {
			return err
		}
		if paced && n > 0 {
			sleep(c.quic.Context(), pace.pause(time.Now(), n, c.quic.ConnectionStats()))
		}
	}
}

func (c *connection) readData() error {
	stream, err := c.quic.AcceptUniStream(context.Background())
	if err != nil {
		return err
	}
	offset, err := read[uint64](stream)
	if err != nil {
		return err
	}
	in := &c.channel.in
	limit := c.channel.link.endpoint.config.Queue
	buf := make([]byte, maxChunk)
	for {
		c.mu.Lock()
		full := in.cost >= limit
		c.mu.Unlock()
		if full {
			// Not reading fills QUIC's window and then the sender's queue, and its game sees ErrBusy.
			if err := c.await(c.hasRoom); err != nil {
				return err
			}
			continue
		}
		n, readErr := stream.Read(buf)
		if n > 0 {
			err := c.locked(func() error {
				c.heardAt = time.Now()
				defer c.channel.link.joinLine()
				return in.write(offset, buf[:n])
			})
			if err != nil {
				return err
			}
			offset += uint64(n)
			c.ackDue.raise()
		}
		if readErr != nil {
			return readErr
		}
	}
}

// sendAcks acknowledges data. It is also the keep-alive, when no datagram has done that job.
func (c *connection) sendAcks() error {
	ticker := time.NewTicker(c.keepAlive)
	defer ticker.Stop()
	var last ack
	for {
		hasNewData := false
		select {
		case <-c.ackDue:
			hasNewData = true
		case <-ticker.C:
		case <-c.quic.Context().Done():
			return context.Cause(c.quic.Context())
		}
		c.mu.Lock()
		next := ack{Offset: c.channel.in.offset, Silent: c.silent()}
		quiet := time.Since(c.sentAt) > c.keepAlive/2
		replaced := c.channel.current != c
		c.mu.Unlock()
		if replaced {
			return errReplaced
		}
		if hasNewData || quiet || next != last {
			if err := c.writeAck(next); err != nil {
				return err
			}
			last = next
			sleep(c.quic.Context(), ackGap)
		}
	}
}

func (c *connection) readAcks() error {
	for {
		r, err := read[ack](c.control)
		if err != nil {
			return err
		}
		err = c.locked(func() error {
			c.heardAt = time.Now()
			c.unheard = r.Silent
			return c.channel.out.acknowledge(r.Offset)
		})
		if err != nil {
			return err
		}
	}
}
