package rollback_test

import (
	"math/rand/v2"
	"testing"
	"time"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/bench"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// The pair workload: two peers on one thread over a lossless link of 4 ticks each way, 60 ticks a second, no delay and a
// window of 8. An input is 2 bytes, and takes a new value on one tick in six. The state is 1 KiB, of which a step
// changes three words.

type pairState [256]uint32

func pairStep(s *pairState, tick int64, a, b uint16) {
	s[0] = s[0]*31 + uint32(a) + uint32(b)<<16
	s[1+tick%127] += s[0]
	s[128+s[0]>>25] ^= uint32(tick)
}

var pairInputs = func() (inputs [2][1 << 14]uint16) {
	r := rand.New(rand.NewPCG(1, 2))
	for seat := range inputs {
		var held uint16
		for t := range inputs[seat] {
			if r.IntN(6) == 0 {
				held = uint16(r.Uint32())
			}
			inputs[seat][t] = held
		}
	}
	return inputs
}()

func pairInput(seat kernel.Seat, t kernel.Tick) uint16 { return pairInputs[seat][t&(1<<14-1)] }

// pipe is one end of the link. It copies each message, as any transport must.
type pipe struct {
	id         peer.ID
	other      *pipe
	frame      *int
	latency    int
	head, tail uint
	queue      [64]struct {
		due  int
		data []byte
	}
}

func (p *pipe) Self() peer.ID { return p.id }

func (p *pipe) Send(_ peer.ID, _ peer.Lane, data []byte) error {
	slot := &p.other.queue[p.other.tail%64]
	slot.due = *p.frame + p.latency
	slot.data = append(slot.data[:0], data...)
	p.other.tail++
	return nil
}

func (p *pipe) Receive() (peer.Message, bool) {
	slot := &p.queue[p.head%64]
	if p.head == p.tail || slot.due > *p.frame {
		return peer.Message{}, false
	}
	p.head++
	return peer.Message{From: p.other.id, Data: slot.data}, true
}

type pair[S any] struct {
	tb       testing.TB
	frame    int
	now      time.Time
	sessions [2]*session.Session[S, uint16]
}

var pairGame = kernel.Game[pairState, uint16]{
	Name: "pair", Version: "1", TickRate: 60, Init: func(*pairState, kernel.Match) error { return nil },
	Step: func(s *pairState, f *kernel.Frame[uint16]) { pairStep(s, int64(f.Tick), f.Inputs[0], f.Inputs[1]) },
}

func newPair(tb testing.TB) *pair[pairState] {
	p := connect(tb, pairGame, pairInput, 4, rollback.Options{})
	p.run(2000)
	return p
}

// connect starts two sessions on a link of so many ticks each way.
func connect[S any](tb testing.TB, g kernel.Game[S, uint16], input func(kernel.Seat, kernel.Tick) uint16, latency int, o rollback.Options) *pair[S] {
	p := &pair[S]{tb: tb, now: time.Now()}
	ends := [2]*pipe{{id: 1, frame: &p.frame, latency: latency}, {id: 2, frame: &p.frame, latency: latency}}
	for i, end := range ends {
		end.other = ends[1-i]
		var err error
		p.sessions[i], err = rollback.New(g, session.Config[S, uint16]{Match: kernel.Match{Seats: 2}, Owners: []peer.ID{1, 2}, Transport: end, Input: input}, o)
		if err != nil {
			tb.Fatal(err)
		}
	}
	return p
}

func (p *pair[S]) run(frames int) {
	for range frames {
		p.frame++
		p.now = p.now.Add(arena.Frame)
		for _, s := range p.sessions {
			if err := s.Update(p.now); err != nil {
				p.tb.Fatal(err)
			}
		}
	}
}

// traffic returns packets and payload bytes for each tick.
func (p *pair[S]) traffic() (packets, bytes float64) {
	sent, ticks := p.sessions[0].Stats().Peers[0].Sent, float64(p.sessions[0].Tick())
	return float64(sent.Messages) / ticks, float64(sent.Bytes) / ticks
}

// bare is one peer's work with no session: the same steps, copies and hash, and the other seat's inputs 4 ticks late.
type bare struct {
	tick  int64
	state pairState
	ring  [16]pairState
	sum   uint64
}

func (b *bare) run(ticks int) {
	step := func(t int64, guess uint16) {
		pairStep(&b.state, t, pairInput(0, kernel.Tick(t)), guess)
		b.ring[(t+1)&15] = b.state
	}
	for range ticks {
		late := b.tick - 4
		guess := pairInput(1, kernel.Tick(late))
		if guess != pairInput(1, kernel.Tick(late-1)) {
			b.state = b.ring[late&15]
			for t := late; t < b.tick; t++ {
				step(t, guess)
			}
		}
		b.sum += xxhash.Sum64((*[1024]byte)(unsafe.Pointer(&b.ring[(late+1)&15]))[:])
		step(b.tick, guess)
		b.tick++
	}
}

// BenchmarkPair gives figures for one tick of one peer.
func BenchmarkPair(b *testing.B) {
	const batch = 1000
	p, loop := newPair(b), new(bare)
	bench.Ratio(b, "x-bare", 2*batch, func() { p.run(batch) }, func() { loop.run(2 * batch) })
	packets, bytes := p.traffic()
	b.ReportMetric(packets, "packets/tick")
	b.ReportMetric(bytes, "bytes/tick")
}

func TestPairWorkloadKeepsToItsBudget(t *testing.T) {
	p := newPair(t)
	p.run(1 << 14)
	testkit.NoAllocs(t, func() { p.run(5000) })
	if packets, bytes := p.traffic(); packets > 1.05 || bytes > 24 {
		t.Errorf("%.3f packets and %.2f bytes a tick", packets, bytes)
	}
	if s := p.sessions[0].Stats(); s.Stalls > 0 || s.Rollbacks < int64(p.frame)/7 {
		t.Errorf("not the workload: %d stalls and %d rollbacks in %d ticks", s.Stalls, s.Rollbacks, p.frame)
	}
}
