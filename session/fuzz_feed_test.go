package session_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/engine/membership"
	"github.com/isotick/isotick/internal/engine/pause"
	"github.com/isotick/isotick/internal/engine/spectate"
	"github.com/isotick/isotick/internal/format/snapshot"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func eachSeed(t *testing.T, seeds uint64, test func(seed uint64, r *rand.Rand)) {
	t.Parallel()
	seeds = testkit.SeedCount(seeds, 20*seeds)
	var seed uint64
	defer func() {
		if seed < seeds {
			t.Log("seed", seed)
		}
	}()
	for ; seed < seeds; seed++ {
		test(seed, rand.New(rand.NewPCG(seed, 0)))
	}
}

// tamper follows each message that a peer sends with what forge makes of it. With late, the true one comes second.
func tamper(a *field, p *player, late bool, forge func(to peer.ID, message []byte) []byte) {
	type sent struct {
		to      peer.ID
		message []byte
	}
	var queue []sent
	forging := false
	a.Net.Filter(func(from, to peer.ID, _ peer.Lane, data []byte) netsim.Verdict {
		if from != p.ID || forging || packet.KindOf(data) == packet.KindHello {
			return netsim.Deliver
		}
		queue = append(queue, sent{to, bytes.Clone(data[:len(data)-4])})
		if late {
			return netsim.Delay(5 * ms)
		}
		return netsim.Deliver
	})
	p.After = func() {
		forging = true
		for _, s := range queue {
			if forged := forge(s.to, s.message); forged != nil {
				_ = a.Net.Endpoint(p.ID).Send(s.to, peer.Reliable, forged)
			}
		}
		queue, forging = nil, false
	}
}

func TestNonsenseFromASourceCausesNoPanic(t *testing.T) {
	eachSeed(t, 150, func(seed uint64, r *rand.Rand) {
		a := arena.NewTally(t, seed, []arena.Mode[tally, uint16]{plain, sparse["rollback"], modes["lockstep"]}[seed%3], near, 1, 2, 3)
		a.Config.Record = io.Discard
		a.Config.Repairs = r.IntN(2)
		a.Config.Sources = []peer.ID{1}
		ps := a.JoinAll()
		a.Run(300 * ms)
		cut(a, 2, 3)
		restart(a, ps[2])
		a.Join(9)
		a.Join(10, func(s *setup) { s.Sources = []peer.ID{9} })
		tamper(a, ps[0], true, func(to peer.ID, m []byte) []byte {
			if packet.KindOf(m) == packet.KindFragment {
				m = mutate(r, m)
				if m != nil {
					return ps[0].SealAsSource(to, m)
				}
			}
			return nil
		})
		a.Run(2 * time.Second)
		for _, p := range a.Peers {
			if p.Confirmed() > p.Tick() {
				t.Errorf("seed %d: peer %d has confirmed %d of %d ticks", seed, p.ID, p.Confirmed(), p.Tick())
			}
			p.Progress()
			p.Previous()
			_ = p.Close()
		}
	})
}

func TestNonsenseFromASpectatorChangesNothing(t *testing.T) {
	eachSeed(t, 60, func(seed uint64, r *rand.Rand) {
		a := arena.NewTally(t, seed, plain, near, 1, 2, peer.None)
		ps, watcher := a.JoinAll(), a.Join(9)
		tamper(a, watcher, false, func(_ peer.ID, m []byte) (sealed []byte) {
			for range 4 {
				if changed := mutate(r, bytes.Clone(m)); changed != nil {
					_, sealed = watcher.SealAsFollower(changed)
				}
			}
			return sealed
		})
		a.Run(5 * time.Second)
		for _, p := range ps[:2] {
			disturbed := p.Stats().Stalls > 0 || len(p.Seen) != 1 || p.Tick() < 285
			if p.Err != nil || disturbed {
				t.Errorf("seed %d: peer %d is on tick %d with the error %v, and was told %v", seed, p.ID, p.Tick(), p.Err, p.Seen)
			}
		}
	})
}

func TestNonsenseInRelaysAndAdmissionsCausesNoPanic(t *testing.T) {
	eachSeed(t, 60, func(seed uint64, r *rand.Rand) {
		a := arena.NewTally(t, seed, plain, near, 1, 2, 3, peer.None)
		a.Config.Timeout = 700 * ms
		ps := a.JoinAll()
		a.Join(9)
		a.Reach(5, time.Second)
		cut(a, 1, 3)
		liar := ps[seed%2] // an end of the broken link, or the relay
		tamper(a, liar, false, func(to peer.ID, m []byte) []byte {
			if kind := packet.KindOf(m); to != 9 && (kind == packet.KindRelay || kind == packet.KindAdvice) {
				m = mutate(r, m)
				if m != nil {
					return liar.Seal(to, m)
				}
			}
			return nil
		})
		for range 10 {
			// An admission: peer, nonce, seats, lead and window.
			a.Run(200 * ms)
			if liar.Err == nil {
				liar.Order([]byte{2, byte(r.IntN(10)), 0, byte(r.IntN(3)), 0, 0, 0, 0, 0, 0, 0, byte(1 << r.IntN(5)), byte(r.IntN(20)), byte(r.Uint32())})
			}
		}
		for _, p := range a.Peers {
			if p.Tick() > 200 || p.Confirmed() > p.Tick() {
				t.Errorf("seed %d: peer %d has confirmed %d of %d ticks", seed, p.ID, p.Confirmed(), p.Tick())
			}
		}
	})
}

func TestSnapshotOfADistantTickCausesNoHang(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1)
	one, watcher := a.Join(1), a.Join(9, recording(new(bytes.Buffer)))
	a.Run(time.Second)
	saved, _ := one.Snapshot()
	head, state, _ := snapshot.Parse(saved)
	head.Tick = 1 << 40
	saved = snapshot.Seal(append(head.Append(nil), state...), 0)
	sim, err := kernel.Load(a.Game, saved)
	testkit.OK(t, err)
	start := spectate.Start{Tick: head.Tick, Owners: a.Config.Owners, Tempo: new(pause.Schedule).Append(nil)}
	start.Point.Hash = sim.Hash()
	one.PostStart(9, start, saved)
	a.Run(200 * ms)
	if watcher.Close() == nil || watcher.Tick() != 1<<40 || len(watcher.Told(session.RecordFailed)) != 1 {
		t.Errorf("it is on tick %d, and was told %v", watcher.Tick(), watcher.Seen)
	}
}

func TestSmallBatchCannotFillTheMemory(t *testing.T) {
	type input [60_000]byte
	game := kernel.Game[tally, input]{
		Name: "wide", Version: "1", TickRate: 60,
		Init: func(*tally, kernel.Match) error { return nil }, Step: func(*tally, *kernel.Frame[input]) {},
	}
	a := arena.New(t, 1, game, arena.With(rollback.New[tally, input], rollback.Options{}), near, 1)
	a.Input = func(kernel.Seat, kernel.Tick) (in input) { return in }
	one, watcher := a.Join(1), a.Join(9)
	a.Run(500 * ms)
	const ticks = 1500
	var span []byte
	for tick := range ticks { // each changes the first byte, and skips 7,499 groups
		span = append(span, 1, 1, byte(tick%2+1), 0, 7498&127|128, 7498>>7)
	}
	one.PostBatch(9, func(from int64) spectate.Batch {
		return spectate.Batch{From: from, End: from + ticks, Parts: []spectate.Part{{Key: membership.Key{Peer: 1}, Data: span}}}
	})
	a.Run(100 * ms)
	if watcher.LogBytes() > 1<<20 || watcher.Stats().Rejected == 0 {
		t.Errorf("a batch of %d bytes became %d", len(span), watcher.LogBytes())
	}
}
