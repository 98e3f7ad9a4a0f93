package hosted_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/hosted"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/session"
)

// The crowd is 200 seats at 60 Hz, with 2-byte inputs that change on one tick in six, a round trip of 100 ms and 2% loss.
const crowdSeats = 200

var crowdLink = oneWay(50*time.Millisecond, 0.02)

type crowdState struct {
	Sum     uint64
	Ballast []byte
}

func crowdGame(stateSize int) kernel.Game[crowdState, uint16] {
	return kernel.Game[crowdState, uint16]{
		Name: "crowd", Version: "1", TickRate: 60, MaxSeats: crowdSeats,
		Init: func(s *crowdState, _ kernel.Match) error {
			s.Ballast = make([]byte, stateSize)
			return nil
		},
		Step: func(s *crowdState, f *kernel.Frame[uint16]) {
			for _, in := range f.Inputs {
				s.Sum = s.Sum*31 + uint64(in)
			}
		},
	}
}

type crowdPeer = arena.Peer[crowdState, uint16]

type crowd struct {
	*arena.Arena[crowdState, uint16]
	server  *crowdPeer
	clients []*crowdPeer
	tape    *tape
}

// newCrowd starts the crowd's match, and lets it settle. The first machines play one seat each, and the last all the rest.
func newCrowd(tb testing.TB, stateSize, machines int, o hosted.ServerOptions) *crowd {
	owners := make([]peer.ID, crowdSeats)
	for seat := range owners {
		owners[seat] = peer.ID(min(seat+1, machines))
	}
	c := &crowd{Arena: arena.New(tb, 1, crowdGame(stateSize), arena.With(hosted.Serve[crowdState, uint16], o), crowdLink, owners...)}
	c.Config.MaxInput = 64
	c.server = c.Join(serverID, c.unobserved, func(s *arena.Setup[crowdState, uint16]) {
		c.tape = &tape{Transport: s.Transport}
		s.Transport = c.tape
	})
	c.server.Sleep(0)
	c.Mode = arena.With(hosted.Join[crowdState, uint16], hosted.Options{Server: serverID, Sparse: o.Sparse})
	for id := range peer.ID(machines) {
		c.clients = append(c.clients, c.Join(id+1, c.unobserved))
	}
	c.Reach(120, 10*time.Second)
	return c
}

func (c *crowd) unobserved(s *arena.Setup[crowdState, uint16]) {
	s.Input, s.OnConfirm = arena.Held(1, 6), nil
}

// traffic runs for some seconds, and returns the most bytes a second to and from one of the first clients.
func (c *crowd) traffic(seconds, clients int) (down, up float64) {
	bytesOf := func(id peer.ID) [2]int64 {
		return [2]int64{c.Net.Traffic(serverID, id).Bytes, c.Net.Traffic(id, serverID).Bytes}
	}
	before := make([][2]int64, clients)
	for i := range before {
		before[i] = bytesOf(c.clients[i].ID)
	}
	c.Run(time.Duration(seconds) * time.Second)
	for i, from := range before {
		to := bytesOf(c.clients[i].ID)
		down, up = max(down, float64(to[0]-from[0])/float64(seconds)), max(up, float64(to[1]-from[1])/float64(seconds))
	}
	return down, up
}

func (c *crowd) replacedShare() float64 {
	stats := c.server.Stats().Server
	return float64(stats.Replaced) / float64(stats.Inputs)
}

func TestCrowdKeepsToItsBytesAndItsInputsAreInTime(t *testing.T) {
	c := newCrowd(t, 1<<10, 5, hosted.ServerOptions{})
	down, up := c.traffic(20, 4)
	if down > 12_000 || up > 1_500 || c.replacedShare() > 0.005 {
		t.Errorf("a client takes %.0f bytes a second down and %.0f up, and %.2f%% of the inputs are replaced", down, up, 100*c.replacedShare())
	}
}

func BenchmarkCrowdTraffic(b *testing.B) {
	// Two hundred copies of 10 MiB would not fit in one process, so there one machine plays most of the seats.
	for _, size := range []struct{ state, machines int }{{1 << 10, crowdSeats}, {1 << 10, 3}, {10 << 20, 3}} {
		b.Run(fmt.Sprintf("%d KiB on %d machines", size.state>>10, size.machines), func(b *testing.B) {
			c := newCrowd(b, size.state, size.machines, hosted.ServerOptions{Sparse: size.state > 1<<20})
			for b.Loop() {
				down, up := c.traffic(10, size.machines-1)
				b.ReportMetric(down, "down-B/s")
				b.ReportMetric(up, "up-B/s")
				b.ReportMetric(100*c.replacedShare(), "%-replaced")
			}
		})
	}
}

// BenchmarkCrowdWithAStraggler gives one client a round trip of 500 ms and 20% loss.
func BenchmarkCrowdWithAStraggler(b *testing.B) {
	c := newCrowd(b, 1<<10, crowdSeats, hosted.ServerOptions{})
	straggler := c.clients[0]
	c.Net.SetLink(straggler.ID, serverID, oneWay(250*time.Millisecond, 0.2))
	c.Net.SetLink(serverID, straggler.ID, oneWay(250*time.Millisecond, 0.2))
	c.Run(2 * time.Second)
	for b.Loop() {
		ticks, before, stalled := c.server.Tick(), c.server.Stats().Peers, straggler.Stats().StallTime
		c.Run(20 * time.Second)
		b.ReportMetric(float64(c.server.Tick()-ticks)/20, "ticks/s")
		var stalls int64
		for _, other := range c.clients[1:] {
			stalls += other.Stats().Stalls
		}
		b.ReportMetric(float64(stalls), "others'-stalls")
		b.ReportMetric(float64((straggler.Stats().StallTime - stalled).Milliseconds()), "own-stall-ms")
		isStraggler := func(p session.PeerStats) bool { return p.Peer == straggler.ID }
		after := c.server.Stats().Peers
		from, to := before[slices.IndexFunc(before, isStraggler)], after[slices.IndexFunc(after, isStraggler)]
		b.ReportMetric(100*float64(to.Replaced-from.Replaced)/float64(to.Inputs-from.Inputs), "own-%-replaced")
	}
}

// BenchmarkCrowdMigration gives the virtual time until every client has confirmed a tick of the successor's.
func BenchmarkCrowdMigration(b *testing.B) {
	for _, end := range []string{"leave", "crash"} {
		b.Run(end, func(b *testing.B) {
			for b.Loop() {
				c := newCrowd(b, 1<<10, crowdSeats, hosted.ServerOptions{Successors: []peer.ID{7}})
				last, start := c.server.Confirmed(), c.Net.Now()
				if end == "leave" {
					testkit.OK(b, c.server.Close())
				}
				c.server.Stopped = true
				c.Reach(last+1, 10*time.Second)
				b.ReportMetric(float64(c.Net.Now().Sub(start).Milliseconds()), "virtual-ms")
			}
		})
	}
}

// tape records what a server receives in each Update, and later gives the same to another server, whose sends go nowhere. So
// a server can be timed with no client or network in the way.
type tape struct {
	peer.Transport // nil while it plays back
	messages       []peer.Message
	next           int
}

func (t *tape) Self() peer.ID { return serverID }

func (t *tape) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if t.Transport == nil {
		return nil
	}
	return t.Transport.Send(to, lane, data)
}

// Receive marks the end of an Update with a message from nobody.
func (t *tape) Receive() (peer.Message, bool) {
	if t.Transport == nil {
		t.next++
		return t.messages[t.next-1], t.messages[t.next-1].From != peer.None
	}
	m, ok := t.Transport.Receive()
	t.messages = append(t.messages, peer.Message{From: m.From, Lane: m.Lane, Data: bytes.Clone(m.Data)})
	return m, ok
}

// replayServer returns a function that makes the next Update of a new server on the crowd's tape, and how many there are.
func (c *crowd) replayServer() (server *session.Session[crowdState, uint16], update func(), updates int) {
	config := c.Config
	config.Transport = &tape{messages: c.tape.messages}
	server = testkit.Must(hosted.Serve(c.Game, config, hosted.ServerOptions{}))
	for _, m := range c.tape.messages {
		if m.From == peer.None {
			updates++
		}
	}
	now := netsim.New(0, netsim.Link{}).Now()
	return server, func() {
		testkit.OK(c.T, server.Update(now))
		now = now.Add(arena.Frame)
	}, updates
}

func TestServerAllocatesNothingInSteadyState(t *testing.T) {
	c := newCrowd(t, 1<<10, 8, hosted.ServerOptions{})
	// The log's buffer has its full size once it has twice been filled.
	c.Run(150 * time.Second)
	server, update, updates := c.replayServer()
	const measured = 600
	for range updates - 4*measured {
		update()
	}
	left := 4 * measured
	testkit.NoAllocs(t, func() {
		for range min(measured, left) {
			update()
			left--
		}
	})
	for range left {
		update()
	}
	if server.Hash() != c.server.Hash() {
		t.Error("the tape has given another match")
	}
}

// BenchmarkCrowdServer times the server's Updates, with the game's own Step, snapshot and hash of 1 KiB.
func BenchmarkCrowdServer(b *testing.B) {
	c := newCrowd(b, 1<<10, crowdSeats, hosted.ServerOptions{})
	c.Run(20 * time.Second)
	const measured = 900
	var times []time.Duration
	for b.Loop() {
		server, update, updates := c.replayServer()
		for range updates - measured {
			update()
		}
		for range measured {
			start := time.Now()
			update()
			times = append(times, time.Since(start))
		}
		if server.Hash() != c.server.Hash() {
			b.Fatal("the tape has given another match")
		}
	}
	var total time.Duration
	for _, d := range times {
		total += d
	}
	slices.Sort(times)
	b.ReportMetric(float64(total)/float64(len(times)), "ns/op")
	b.ReportMetric(float64(times[len(times)/2]), "median-ns/tick")
	b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns/tick")
}
