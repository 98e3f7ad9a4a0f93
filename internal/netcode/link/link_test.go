package link_test

import (
	"bytes"
	"testing"

	"github.com/isotick/isotick/internal/netcode/handshake"
	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
)

type end struct {
	*link.Link
	port *link.Port
	got  [][]byte
}

func newEnd(net *netsim.Network, self, other peer.ID) *end {
	port := link.NewPort(net.Endpoint(self), self, 1, handshake.Terms{}, 0)
	e := &end{Link: port.Link(other), port: port}
	e.SetKeys(port.MatchKey, uint64(self), uint64(other))
	return e
}

func (e *end) exchange(t *testing.T) {
	for m, ok := e.port.Transport.Receive(); ok; m, ok = e.port.Transport.Receive() {
		body, valid := e.In.Open(m.Data)
		if !valid {
			t.Fatal("a message is not sealed under the link's key")
		}
		if packet.KindOf(m.Data) == packet.KindAck {
			e.ReceiveAck(body, 0)
			continue
		}
		e.ReceiveFragment(body, 1<<20, func(message []byte) bool {
			e.got = append(e.got, bytes.Clone(message))
			return true
		})
	}
	e.SendChannels(0)
}

func TestChatDoesNotWaitBehindBulk(t *testing.T) {
	net := netsim.New(1, netsim.Link{Latency: 10 * ms})
	sender, receiver := newEnd(net, 1, 2), newEnd(net, 2, 1)
	snapshot := bytes.Repeat([]byte("state"), 200_000)
	sender.Bulk.Post(snapshot)
	sender.Chat.Post([]byte("hello"))
	for range 100 {
		sender.exchange(t)
		receiver.exchange(t)
		net.Advance(10 * ms)
	}
	if len(receiver.got) != 2 || string(receiver.got[0]) != "hello" || !bytes.Equal(receiver.got[1], snapshot) {
		t.Fatalf("%d messages came, or not the right ones", len(receiver.got))
	}
	if sender.Bulk.Busy() || sender.Sent.Bytes > int64(len(snapshot))*101/100 {
		t.Errorf("%d bytes were sent, and %d are queued", sender.Sent.Bytes, sender.Bulk.Queued())
	}
}

type recordedDetour struct{ carried int }

func (d *recordedDetour) Carry(peer.Lane, []byte) bool {
	d.carried++
	return true
}

func TestDetourTakesThePlaceOfTheDirectPath(t *testing.T) {
	e := newEnd(netsim.New(1, netsim.Link{}), 1, 2)
	detour := new(recordedDetour)
	e.Detour = detour
	e.Send(peer.Datagram, e.port.Begin(packet.KindVote))
	if detour.carried != 1 || e.Sent.Messages != 0 {
		t.Errorf("%d messages took the detour, and %d went direct", detour.carried, e.Sent.Messages)
	}
}
