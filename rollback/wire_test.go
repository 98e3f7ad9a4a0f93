package rollback_test

import (
	"errors"
	"net"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer/quicnet"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// BenchmarkWire plays the pair workload in real time over QUIC on loopback, and counts what one peer sends for each tick
// after the start: with QUIC's framing, acknowledgements and keep-alives, and with the headers of UDP and IPv4.
func BenchmarkWire(b *testing.B) {
	var ends []*quicnet.Endpoint
	var matches []*session.Session[pairState, uint16]
	for _, id := range arena.Owners(2) {
		socket, err := net.ListenPacket("udp", "127.0.0.1:0")
		testkit.OK(b, err)
		end, err := quicnet.Listen(quicnet.Config{Self: id, Conn: lossy.Wrap(socket, lossy.Config{Latency: 4 * arena.Frame})})
		testkit.OK(b, err)
		defer func() { testkit.OK(b, end.Close()) }()
		match, err := rollback.New(pairGame, session.Config[pairState, uint16]{
			Match: kernel.Match{Seats: 2}, Owners: arena.Owners(2), Transport: end, Input: pairInput,
		}, rollback.Options{})
		testkit.OK(b, err)
		ends = append(ends, end)
		matches = append(matches, match)
	}
	testkit.OK(b, errors.Join(ends[0].AddPeer(ends[1].Peer()), ends[1].AddPeer(ends[0].Peer())))
	frames := time.NewTicker(arena.Frame)
	defer frames.Stop()
	play := func(ticks kernel.Tick) {
		end := matches[0].Tick() + ticks
		for matches[0].Tick() < end {
			testkit.OK(b, errors.Join(matches[0].Update(time.Now()), matches[1].Update(time.Now())))
			<-frames.C
		}
	}
	play(120)
	before, _ := ends[0].Status(2)
	payload, from := matches[0].Stats().Peers[0].Sent.Bytes, matches[0].Tick()
	for b.Loop() {
		play(600)
	}
	after, _ := ends[0].Status(2)
	ticks := float64(matches[0].Tick() - from)
	packets := float64(after.Sent.Packets-before.Sent.Packets) / ticks
	bytes := float64(after.Sent.Bytes-before.Sent.Bytes) / ticks
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(matches[0].Stats().Peers[0].Sent.Bytes-payload)/ticks, "payload-B/tick")
	b.ReportMetric(bytes, "QUIC-B/tick")
	b.ReportMetric(bytes+28*packets, "IPv4-B/tick")
	b.ReportMetric(packets, "packets/tick")
}
