package quicnet

import (
	"context"
	"encoding/binary"
	"errors"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

// rogue is an admitted peer that writes its own bytes.
type rogue struct {
	conn    *quic.Conn
	control *quic.Stream
	data    *quic.SendStream
}

func newRogue(t *testing.T, victim *Endpoint, lane peer.Lane) rogue {
	e := listen(t, Config{Self: 9})
	testkit.OK(t, victim.AddPeer(caller(e)))
	conn, err := e.transport.Dial(t.Context(), victim.Addr(), tlsConfig(e.cert, func(Fingerprint) error { return nil }), quicConfig())
	testkit.OK(t, err)
	control, err := conn.OpenStream()
	testkit.OK(t, err)
	data, err := conn.OpenUniStream()
	testkit.OK(t, err)
	testkit.OK(t, write(data, uint64(0)))
	testkit.OK(t, write(control, hello{From: 9, To: victim.Self(), Lane: lane, Incarnation: 1, Rank: 1}))
	return rogue{conn, control, data}
}

func TestProtocolBreachEndsOnlyThatConnection(t *testing.T) {
	for name, c := range map[string]struct {
		lane peer.Lane
		act  func(rogue) error
	}{
		"huge message": {peer.Reliable, func(r rogue) error {
			_, err := r.data.Write(binary.LittleEndian.AppendUint32(nil, 1<<32-1))
			return err
		}},
		"huge datagram": {peer.Reliable, func(r rogue) error { return r.conn.SendDatagram(make([]byte, peer.MaxDatagram+1)) }},
		"false ack":     {peer.Bulk, func(r rogue) error { return write(r.control, ack{Offset: 1 << 60}) }},
		"unknown lane":  {7, func(rogue) error { return nil }},
	} {
		runVirtual(t, name, func(t *testing.T) {
			victim, friend := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
			dial(t, friend, victim)
			r := newRogue(t, victim, c.lane)
			testkit.OK(t, c.act(r))
			testkit.Eventually(t, "the connection to end", func() bool { return r.conn.Context().Err() != nil })
			if err := context.Cause(r.conn.Context()); !errors.Is(err, &quic.ApplicationError{ErrorCode: codeProtocol, Remote: true}) {
				t.Errorf("it ended with %v", err)
			}
			testkit.OK(t, friend.Send(1, peer.Reliable, []byte("still here")))
			expect(t, victim, "still here")
		})
	}
}

func TestFloodOfEmptyMessagesIsBounded(t *testing.T) {
	virtual(t, func(t *testing.T) {
		const queue = 1000
		victim := listen(t, Config{Self: 1, Queue: queue})
		r := newRogue(t, victim, peer.Reliable)
		held := func() (messages, datagrams int) {
			victim.mu.Lock()
			defer victim.mu.Unlock()
			return victim.byID[9].reliable.in.messages.Len(), victim.byID[9].incoming.Len()
		}
		testkit.Eventually(t, "datagrams to be dropped", func() bool {
			for range 50 {
				testkit.OK(t, r.conn.SendDatagram(nil))
			}
			return status(victim, 9).Dropped > 0
		})
		_, err := r.data.Write(make([]byte, queue))
		testkit.OK(t, err)
		testkit.Eventually(t, "the first messages", func() bool {
			messages, _ := held()
			return messages > 0
		})
		testkit.OK(t, r.data.SetWriteDeadline(time.Now().Add(500*ms)))
		if n, err := r.data.Write(make([]byte, 4<<20)); err == nil {
			t.Errorf("all %d bytes were taken", n)
		}
		if messages, datagrams := held(); messages > queue/overhead+maxChunk/sizeBytes+1 || datagrams != maxIncoming {
			t.Errorf("the endpoint holds %d messages and %d datagrams", messages, datagrams)
		}
	})
}

func TestAcksRideWithDatagrams(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a, b := listen(t, Config{Self: 1}), listen(t, Config{Self: 2})
		dial(t, a, b)
		time.Sleep(time.Second)
		const ticks = 200
		before := status(a, 2).Sent.Packets
		for range ticks {
			testkit.OK(t, a.Send(2, peer.Datagram, []byte("down")))
			time.Sleep(8 * ms)
			testkit.OK(t, b.Send(1, peer.Datagram, []byte("up")))
			time.Sleep(8 * ms)
			expect(t, a, "up")
			expect(t, b, "down")
		}
		// With acknowledgements in packets of their own, it would take 300.
		if packets := status(a, 2).Sent.Packets - before; packets > 260 {
			t.Errorf("%d datagrams took %d packets", ticks, packets)
		}
	})
}

func TestDatagramsShareTheFewPacketsOfACongestedLink(t *testing.T) {
	virtual(t, func(t *testing.T) {
		a := listen(t, Config{Self: 1, Conn: socket(lossy.Config{Latency: 125 * ms, Loss: 0.2, Seed: 1})})
		b := listen(t, Config{Self: 2, Conn: socket(lossy.Config{Latency: 125 * ms, Loss: 0.2, Seed: 2})})
		dial(t, a, b)
		const ticks = 5400
		arrived := 0
		for range ticks {
			testkit.OK(t, a.Send(2, peer.Datagram, make([]byte, 200)))
			time.Sleep(8 * ms)
			testkit.OK(t, b.Send(1, peer.Datagram, make([]byte, 25)))
			time.Sleep(9 * ms)
			for _, ok := b.Receive(); ok; _, ok = b.Receive() {
				arrived++
			}
		}
		// If each datagram waited for a packet of its own, there would be about 82 in 100 packets. There are about 99.
		packets := int(status(b, 1).Received.Packets)
		if 100*arrived < 88*packets {
			t.Errorf("%d packets brought only %d datagrams", packets, arrived)
		}
	})
}
