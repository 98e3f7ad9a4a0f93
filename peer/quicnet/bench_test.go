package quicnet

import (
	"encoding/binary"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/lossy"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/peer"
)

func badSocket(b *testing.B, config lossy.Config) *lossy.Conn {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	testkit.OK(b, err)
	return lossy.Wrap(conn, config)
}

// inputs sends a 40-byte datagram from a to b every 16 ms until done, which sees each message, and returns how long
// each took, sorted.
func inputs(t testing.TB, a, b *Endpoint, done func(m peer.Message, took time.Duration) bool) (delays []time.Duration) {
	start, data := time.Now(), make([]byte, 40)
	for due := time.Duration(0); time.Since(start) < time.Minute; time.Sleep(ms / 2) {
		if now := time.Since(start); now >= due {
			binary.LittleEndian.PutUint64(data, uint64(now))
			testkit.OK(t, a.Send(2, peer.Datagram, data))
			due += 16 * ms
		}
		for m, ok := b.Receive(); ok; m, ok = b.Receive() {
			var took time.Duration
			if m.Lane == peer.Datagram {
				took = time.Since(start) - time.Duration(binary.LittleEndian.Uint64(m.Data))
				delays = append(delays, took)
			}
			if done(m, took) {
				slices.Sort(delays)
				return delays
			}
		}
	}
	t.Fatal("gave up")
	return nil
}

// BenchmarkInputsBesideTransfer sends 1 MiB over 5 Mbit/s with a round trip of 100 ms. The Reliable lane is not paced,
// and shows what Bulk avoids.
func BenchmarkInputsBesideTransfer(b *testing.B) {
	for _, c := range []struct {
		name   string
		lane   peer.Lane
		loss   float64
		jitter time.Duration
	}{
		{"bulk", peer.Bulk, 0, 0}, {"reliable", peer.Reliable, 0, 0},
		{"bulk-loss", peer.Bulk, 0.01, 0}, {"bulk-jitter", peer.Bulk, 0, 5 * ms},
	} {
		b.Run(c.name, func(b *testing.B) {
			link := lossy.Config{Latency: 50 * ms, Bandwidth: 625_000, Loss: c.loss, Jitter: c.jitter, InOrder: true, Seed: 1}
			x, y := listen(b, Config{Self: 1, Conn: badSocket(b, link)}), listen(b, Config{Self: 2, Conn: badSocket(b, link)})
			dial(b, x, y)
			for b.Loop() {
				testkit.OK(b, x.Send(2, c.lane, make([]byte, 1<<20)))
				delays := inputs(b, x, y, func(m peer.Message, _ time.Duration) bool { return m.Lane == c.lane })
				b.ReportMetric((delays[len(delays)/2]-link.Latency).Seconds()*1000, "median-added-ms")
				b.ReportMetric((delays[len(delays)-1]-link.Latency).Seconds()*1000, "most-added-ms")
			}
		})
	}
}

// BenchmarkBlackout times the way back to steady fresh inputs after 10 s, at a round trip of 100 ms and 5% loss.
func BenchmarkBlackout(b *testing.B) {
	out := badSocket(b, lossy.Config{Latency: 50 * ms, Loss: 0.05, Seed: 1})
	back := badSocket(b, lossy.Config{Latency: 50 * ms, Loss: 0.05, Seed: 2})
	x, y := listen(b, Config{Self: 1, Conn: out}), listen(b, Config{Self: 2, Conn: back})
	dial(b, x, y)
	set := func(on bool) {
		out.SetBlackout(on)
		back.SetBlackout(on)
	}
	for b.Loop() {
		const before, dark = 2 * time.Second, 10 * time.Second
		end := time.Now().Add(before + dark)
		fresh := 0
		time.AfterFunc(before, func() { set(true) })
		time.AfterFunc(before+dark, func() { set(false) })
		inputs(b, x, y, func(_ peer.Message, took time.Duration) bool {
			if time.Now().After(end) && took < 80*ms {
				fresh++
				if fresh == 1 {
					b.ReportMetric(time.Since(end).Seconds()*1000, "recovery-ms")
				}
			}
			return fresh == 30
		})
	}
}
