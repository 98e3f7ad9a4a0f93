package pagefeed_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/replication/delta"
	"github.com/isotick/isotick/internal/replication/layout"
	"github.com/isotick/isotick/internal/replication/publish"
	"github.com/isotick/isotick/internal/schema/plan"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
)

const (
	tickRate, rate = 60, 20
	period         = time.Second / tickRate
	// roomyCap carries all that the workload changes.
	roomyCap = 64_000
)

// crowd is a publisher of the large map, whose clients only acknowledge.
type crowd struct {
	sim       *kernel.Sim[largemap.Paged, largemap.Input]
	publisher *publish.Publisher
	sinks     []*sink
	inputs    []largemap.Input
	moment    publish.Moment
	// busy is the time that the publisher has taken.
	busy time.Duration
}

// sink loses some datagrams, and acknowledges the others two rounds late.
type sink struct {
	*publish.Subscriber
	rand     *rand.Rand
	loss     float64
	sequence int64
	ack      delta.Ack
	late     [2]delta.Ack
	encoded  []byte
}

func (*sink) Ready() bool        { return true }
func (*sink) Delivered() bool    { return true }
func (*sink) Post([]byte)        {}
func (*sink) Piece([]byte, bool) {}

func (s *sink) Datagram(packet []byte) (size int) {
	s.sequence++
	if s.rand.Float64() >= s.loss {
		s.ack.Add(s.sequence)
	}
	return len(packet) + publish.Overhead
}

func (s *sink) serve(m *publish.Moment) {
	s.encoded = s.late[0].Append(s.encoded[:0])
	s.Acknowledge(s.encoded, m.Now)
	s.Serve(publish.Round{Moment: m, Outlet: s, Seated: true})
	s.ack.ArrivedAt = uint16(m.Now.Milliseconds())
	s.late = [2]delta.Ack{s.late[1], s.ack}
}

func newCrowd(size, bytes int) *crowd {
	c := &crowd{sim: testkit.Must(kernel.New(largemap.PagedGame(size), kernel.Match{Seats: 1, Seed: 1})), inputs: make([]largemap.Input, 1)}
	l := testkit.Must(layout.Of[largemap.Paged]())
	c.publisher = publish.New(publish.Game{Layout: l, State: plan.AddressOf(c.sim.State()), Seats: 1, Rate: rate, Bytes: bytes})
	c.moment = publish.Moment{Period: period, Running: true}
	return c
}

// join adds clients, and runs until they are steady.
func (c *crowd) join(clients int, loss float64) {
	var settled []func() bool
	for range clients {
		s := &sink{rand: rand.New(rand.NewPCG(uint64(len(c.sinks)), 0)), loss: loss}
		s.Subscriber = c.publisher.Subscribe(layout.Nobody, c.moment.Tick, c.moment.Now)
		follower := c.publisher.FollowPages(s)
		s.Carry(follower)
		c.sinks, settled = append(c.sinks, s), append(settled, follower.Settled)
	}
	for _, done := range settled {
		for !done() {
			c.publisher.Upload(&c.moment)
		}
	}
	for range 10 * tickRate {
		c.tick()
	}
}

func (c *crowd) tick() {
	c.sim.Step(c.inputs)
	c.moment.Tick++
	c.moment.Now += period
	began := time.Now()
	c.publisher.Upload(&c.moment)
	for _, s := range c.sinks {
		if s.Due(&c.moment) {
			s.serve(&c.moment)
		}
	}
	c.busy += time.Since(began)
}

// BenchmarkLargeMap gives what replication adds to one tick of the server, without the transport.
func BenchmarkLargeMap(b *testing.B) {
	for _, test := range []struct {
		size, clients, bytes int
		loss                 float64
	}{
		{largemap.Size / 8, 1, roomyCap, 0},
		{largemap.Size, 1, roomyCap, 0},
		{largemap.Size, 200, roomyCap, 0},
		{largemap.Size, 200, roomyCap, 0.05},
		{largemap.Size, 200, 22_000, 0.05},
	} {
		b.Run(fmt.Sprintf("MiB=%d/clients=%d/cap=%d/loss=%v", test.size>>20, test.clients, test.bytes, test.loss), func(b *testing.B) {
			c := newCrowd(test.size, test.bytes)
			c.join(test.clients, test.loss)
			c.busy, c.publisher.Stats = 0, publish.Stats{}
			b.ReportAllocs()
			for b.Loop() {
				c.tick()
			}
			perTick := float64(c.publisher.Stats.Bytes) / float64(b.N*test.clients)
			b.ReportMetric(c.busy.Seconds()*1000/float64(b.N), "ms/tick")
			b.ReportMetric(perTick*tickRate/1000, "kB/s")
			b.ReportMetric(perTick/largemap.Writes, "B/write")
		})
	}
}

// BenchmarkLargeMapSwap is the worst refresh: every cell of the map differs.
func BenchmarkLargeMapSwap(b *testing.B) {
	s := newServer(b)
	spare := new(kernel.Paged[uint32])
	s.fill(largemap.Size/4, 0)
	s.cells.Swap(spare)
	s.fill(largemap.Size/4, 1)
	s.follow(0)
	s.step()
	for b.Loop() {
		s.cells.Swap(spare)
		s.step()
	}
}

func BenchmarkLargeMapMemory(b *testing.B) {
	const clients = 200
	for b.Loop() {
		c := newCrowd(largemap.Size, roomyCap)
		alone := testkit.LiveHeap()
		c.join(1, 0.05)
		one := testkit.LiveHeap()
		c.join(clients-1, 0.05)
		b.ReportMetric(float64(testkit.LiveHeap()-one)/(clients-1)/1000, "kB/client")
		b.ReportMetric(float64(one-alone)/1e6, "MB/shared")
		c.tick() // This keeps the crowd alive until it has been measured.
	}
}
