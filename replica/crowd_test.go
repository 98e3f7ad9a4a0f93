package replica_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/testing/crowd"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/replica"
	"github.com/isotick/isotick/session"
)

// The crowd is measured for measuredFrames, after warmFrames.
const warmFrames, measuredFrames = 300, 300

// tape is a transport that records what a server receives in each frame, or plays that back and sends nothing.
type tape struct {
	live   peer.Transport // nil to play back
	frames [][]peer.Message
	times  []time.Time
	unread []peer.Message
}

func (t *tape) Self() peer.ID { return serverID }

func (t *tape) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if t.live == nil {
		return nil
	}
	return t.live.Send(to, lane, data)
}

func (t *tape) Receive() (m peer.Message, ok bool) {
	if t.live == nil {
		if len(t.unread) == 0 {
			return m, false
		}
		m, t.unread = t.unread[0], t.unread[1:]
		return m, true
	}
	m, ok = t.live.Receive()
	if ok {
		last := &t.frames[len(t.frames)-1]
		*last = append(*last, peer.Message{From: m.From, Lane: m.Lane, Data: bytes.Clone(m.Data)})
	}
	return m, ok
}

type crowdServer = session.Session[crowd.State, crowd.Input]

func serveCrowd(g kernel.Game[crowd.State, crowd.Input], clients int, transport peer.Transport) *crowdServer {
	c := session.Config[crowd.State, crowd.Input]{Match: kernel.Match{Seats: clients}, Transport: transport, Clock: time.Now}
	for seat := range clients {
		c.Owners = append(c.Owners, peer.ID(seat+1))
	}
	return testkit.Must(replica.Serve(g, crowd.Rules, c, replica.ServerOptions{Seed: 1, Sparse: true}))
}

// crowdRun is a match of the crowd with real clients, over a round trip of 100 ms with 2% loss.
type crowdRun struct {
	game    kernel.Game[crowd.State, crowd.Input]
	net     *netsim.Network
	tape    *tape
	server  *crowdServer
	clients []*replica.Client[crowd.State, crowd.Input]
}

func newCrowdRun(still, clients int) *crowdRun {
	r := &crowdRun{game: crowd.Game(still), net: netsim.New(1, oneWay(50*time.Millisecond, 0.02))}
	r.tape = &tape{live: r.net.Endpoint(serverID)}
	r.server = serveCrowd(r.game, clients, r.tape)
	for seat := range clients {
		c := session.Config[crowd.State, crowd.Input]{Transport: r.net.Endpoint(peer.ID(seat + 1)), Input: crowd.Walk}
		r.clients = append(r.clients, testkit.Must(replica.Join(r.game, crowd.Rules, c, replica.Options{Server: serverID})))
	}
	return r
}

// run returns how long each Update of the first client has taken.
func (r *crowdRun) run(t testing.TB, frames int) (took []time.Duration) {
	for range frames {
		r.net.Advance(frame)
		r.tape.frames, r.tape.times = append(r.tape.frames, nil), append(r.tape.times, r.net.Now())
		testkit.OK(t, r.server.Update(r.net.Now()))
		for i, c := range r.clients {
			start := time.Now()
			testkit.OK(t, c.Update(r.net.Now()))
			if i == 0 {
				took = append(took, time.Since(start))
			}
		}
	}
	return took
}

// traffic runs some frames, and returns the bytes of an update with all headers, and the mean and the most bytes a second
// for a client.
func (r *crowdRun) traffic(t testing.TB, frames int) (update, mean, most float64) {
	sent := func() (bytes []int64) {
		for seat := range r.clients {
			bytes = append(bytes, r.net.Traffic(serverID, peer.ID(seat+1)).Bytes)
		}
		return bytes
	}
	before, updatesBefore := sent(), r.server.Stats().Server.Updates
	r.run(t, frames)
	seconds, total := float64(frames)/crowd.TickRate, 0.0
	for seat, after := range sent() {
		total += float64(after - before[seat])
		most = max(most, float64(after-before[seat])/seconds)
	}
	return total / float64(r.server.Stats().Server.Updates-updatesBefore), total / seconds / float64(len(r.clients)), most
}

// playback is a new server that is given what a run's server has received.
type playback struct {
	*crowdServer
	tape  tape
	frame int
}

func (r *crowdRun) playBack() *playback {
	p := &playback{tape: tape{frames: r.tape.frames, times: r.tape.times}}
	p.crowdServer = serveCrowd(r.game, len(r.clients), &p.tape)
	return p
}

func (p *playback) run(t testing.TB, frames int) {
	for range frames {
		p.tape.unread = p.tape.frames[p.frame]
		testkit.OK(t, p.Update(p.tape.times[p.frame]))
		p.frame++
	}
}

// simulated returns the time that the server has spent on its own simulation: the game's rules and the hash.
func (p *playback) simulated() time.Duration {
	stats := p.Stats()
	return (stats.Step.Value + stats.Hash.Value) * time.Duration(p.Tick())
}

// roundTime returns the median time of a round, over the measured frames. A round is three Updates, less the simulation.
func (p *playback) roundTime(t testing.TB) time.Duration {
	const framesInRound = crowd.TickRate / replica.DefaultRate
	var rounds []time.Duration
	for range measuredFrames / framesInRound {
		simulated, start := p.simulated(), time.Now()
		p.run(t, framesInRound)
		took := time.Since(start)
		rounds = append(rounds, took-(p.simulated()-simulated))
	}
	slices.Sort(rounds)
	return rounds[len(rounds)/2]
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func TestTheCrowdTakesFewBytes(t *testing.T) {
	r := newCrowdRun(10_000, 4)
	r.run(t, 120)
	if update, _, most := r.traffic(t, 120); update > 2.6 || most > 15_000 {
		t.Errorf("an update takes %.2f bytes, and a client up to %.0f a second", update, most)
	}
}

func TestServingAllocatesNothingInSteadyState(t *testing.T) {
	m := newMatch(t, 2, oneWay(50*time.Millisecond, 0.02))
	recorded := &tape{live: m.config.Transport, frames: [][]peer.Message{nil}}
	m.config.Transport = recorded
	m.afterFrame = func() {
		recorded.frames, recorded.times = append(recorded.frames, nil), append(recorded.times, m.net.Now())
	}
	m.script = func(w *world, f *kernel.Frame[input]) {
		if f.Tick < 300 {
			w.Things.Add(thing{})
		}
		// They swing in and out of sight.
		for id, th := range w.Things.All() {
			th.Pos = at(int(f.Tick+kernel.Tick(id.Index()))%120, 0)
		}
		kernel.Emit(f, rumour{Audience: 3})
	}
	m.start().run(40 * time.Second)

	back := &tape{}
	m.config.Transport = back
	m.serve()
	next := 0
	advance := func() {
		back.unread = recorded.frames[next]
		testkit.OK(t, m.server.Update(recorded.times[next]))
		next++
	}
	for next < 1800 {
		advance()
	}
	before := m.server.Stats().Server.Updates
	if allocations := testing.AllocsPerRun(200, advance); allocations != 0 || m.server.Stats().Server.Updates < before+10_000 {
		t.Errorf("an Update allocates %v times, for %d updates in all", allocations, m.server.Stats().Server.Updates-before)
	}
}

func BenchmarkCrowd(b *testing.B) {
	var runs []*crowdRun
	for _, still := range []int{10_000, 100_000} {
		r := newCrowdRun(still, crowd.Clients)
		r.run(b, warmFrames)
		update, mean, most := r.traffic(b, measuredFrames)
		b.Logf("%d still: %.2f bytes an update; %.1f kB/s a client, and at most %.1f", still, update, mean/1000, most/1000)
		clear(r.clients)
		r.server, r.net, r.tape.live = nil, nil, nil
		runs = append(runs, r)
	}
	b.Run("Server", func(b *testing.B) {
		var usual, large, ratios []float64
		for b.Loop() {
			var times [2]float64
			for i, r := range runs {
				p := r.playBack()
				p.run(b, warmFrames)
				times[i] = milliseconds(p.roundTime(b))
			}
			usual, large, ratios = append(usual, times[0]), append(large, times[1]), append(ratios, times[1]/times[0])
		}
		b.ReportMetric(median(usual), "ms/round")
		b.ReportMetric(median(large), "ms/large-round")
		b.ReportMetric(median(ratios), "large/usual")
	})
	b.Run("Memory", func(b *testing.B) {
		for b.Loop() {
			measureMemory(b, runs[0])
		}
	})
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// measureMemory compares a server of all the clients with one of a single client, which has all that they share.
func measureMemory(b *testing.B, all *crowdRun) {
	single := newCrowdRun(10_000, 1)
	single.run(b, warmFrames+measuredFrames)
	var heaps [2]int64
	var allocated uint64
	for i, r := range []*crowdRun{single, all} {
		before := testkit.LiveHeap()
		p := r.playBack()
		p.run(b, warmFrames)
		allocated = testkit.Allocated(func() { p.run(b, measuredFrames) })
		heaps[i] = testkit.LiveHeap() - before
		testkit.OK(b, p.Close())
	}
	b.ReportMetric(float64(heaps[1]-heaps[0])/(crowd.Clients-1)/1000, "kB/client")
	b.ReportMetric(float64(heaps[0])/1e6, "MB/shared")
	b.ReportMetric(float64(allocated)/(measuredFrames/3), "B/round")
}

func BenchmarkClientFrame(b *testing.B) {
	r := newCrowdRun(10_000, 1)
	r.run(b, warmFrames)
	var took []time.Duration
	for b.Loop() {
		took = append(took, r.run(b, 60)...)
	}
	var total time.Duration
	for _, d := range took {
		total += d
	}
	slices.Sort(took)
	b.ReportMetric(milliseconds(total)/float64(len(took)), "ms/frame")
	b.ReportMetric(milliseconds(took[len(took)*99/100]), "ms/p99")
	b.ReportMetric(float64(r.clients[0].State().Entities.Len()), "entities")
}

func BenchmarkShots(b *testing.B) {
	for roundTrip := time.Duration(0); roundTrip <= 250*time.Millisecond; roundTrip += 50 * time.Millisecond {
		b.Run(fmt.Sprint(roundTrip), func(b *testing.B) {
			g := newGallery(b, netsim.Link{Latency: roundTrip / 2, Jitter: roundTrip / 20, Loss: 0.02}, 0)
			for b.Loop() {
				g.run(20 * time.Minute)
			}
			b.ReportMetric(100*float64(g.hits)/float64(g.shots), "%hit")
			b.ReportMetric(float64(g.shots), "shots")
		})
	}
}
