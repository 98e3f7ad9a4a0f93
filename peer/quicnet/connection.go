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

// receiptGap lets one receipt cover several packets.
const receiptGap = 5 * time.Millisecond

var errReplaced = errors.New("another connection took over")

// connection moves a channel's bytes over one QUIC connection. Each call that can block has a goroutine of its own,
// and none touches the channel once another connection has taken over.
type connection struct {
	channel *channel
	mu      *sync.Mutex // the endpoint's
	quic    *quic.Conn
	control *quic.Stream
	rank    uint64

	hasData, hasDatagram, hasRoom, hasReceipt signal

	heard time.Time
	spoke time.Time // when the last datagram left
	deaf  bool      // the peer says that it does not hear us
}

func newConnection(ch *channel, conn *quic.Conn, control *quic.Stream, rank uint64) *connection {
	return &connection{
		channel: ch, mu: &ch.link.endpoint.mu, quic: conn, control: control, rank: rank, heard: time.Now(),
		hasData: newSignal(), hasDatagram: newSignal(), hasRoom: newSignal(), hasReceipt: newSignal(),
	}
}

// silent goes by what the peer says and not by packets: one stuck in QUIC's back-off still acknowledges them.
func (c *connection) silent() bool {
	return time.Since(c.heard) > 2*c.channel.beat+500*time.Millisecond+2*c.quic.ConnectionStats().MinRTT
}

// run returns why the connection ended, once all its goroutines have.
func (c *connection) run(start uint64) error {
	jobs := []func() error{c.sendReceipts, c.readReceipts, c.readData, func() error { return c.sendData(start) }}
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
		_ = c.quic.CloseWithError(codeSpare, "")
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
	for {
		var data []byte
		var ok bool
		err := c.locked(func() error {
			now := time.Now()
			if data, ok = c.channel.link.freshDatagram(now); ok {
				c.spoke = now
			}
			return nil
		})
		if ok {
			err = c.quic.SendDatagram(data) // blocks while QUIC holds 32
		} else if err == nil {
			err = c.await(c.hasDatagram)
		}
		if err != nil {
			return err
		}
	}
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
		c.heard = time.Now()
		if l.incoming.len() == maxIncoming {
			l.incoming.pop()
			l.dropped++
		}
		l.incoming.push(data)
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
	paced, pace, buf := c.channel.lane == peer.Bulk, newPacer(), make([]byte, maxChunk)
	for {
		chunk, n := buf, 0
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
	in, limit, buf := &c.channel.in, c.channel.link.endpoint.config.Queue, make([]byte, maxChunk)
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
			if err := c.locked(func() error {
				c.heard = time.Now()
				return in.write(offset, buf[:n])
			}); err != nil {
				return err
			}
			offset += uint64(n)
			c.hasReceipt.raise()
		}
		if readErr != nil {
			return readErr
		}
	}
}

// sendReceipts acknowledges data. It is also the keep-alive, when no datagram has done that job.
func (c *connection) sendReceipts() error {
	beat := time.NewTicker(c.channel.beat)
	defer beat.Stop()
	var last receipt
	for {
		news := false
		select {
		case <-c.hasReceipt:
			news = true
		case <-beat.C:
		case <-c.quic.Context().Done():
			return context.Cause(c.quic.Context())
		}
		c.mu.Lock()
		next := receipt{Offset: c.channel.in.offset, Deaf: c.silent()}
		quiet, replaced := time.Since(c.spoke) > c.channel.beat/2, c.channel.current != c
		c.mu.Unlock()
		if replaced {
			return errReplaced
		}
		if news || quiet || next != last {
			if err := write(c.control, next); err != nil {
				return err
			}
			last = next
			sleep(c.quic.Context(), receiptGap)
		}
	}
}

func (c *connection) readReceipts() error {
	for {
		r, err := read[receipt](c.control)
		if err != nil {
			return err
		}
		if err := c.locked(func() error {
			c.heard, c.deaf = time.Now(), r.Deaf
			return c.channel.out.acknowledge(r.Offset)
		}); err != nil {
			return err
		}
	}
}
