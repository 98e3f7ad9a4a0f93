package session_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/arena"
	"github.com/isotick/isotick/internal/packet"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

func stepping(o lockstep.Options) arena.Mode[tally, uint16] {
	return arena.With(lockstep.New[tally, uint16], o)
}

// TestFeaturesCombine has players pause, unpause, chat, think and change speed and delay at random, between updates and
// from callbacks, while links are re-made and one of them goes. The match must still end, as a forward run does.
func TestFeaturesCombine(t *testing.T) {
	seeds := uint64(40)
	if os.Getenv("ISOTICK_SOAK") != "" {
		seeds = 1000
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playMixed(t, seed) })
	}
}

func playMixed(t *testing.T, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 7))
	peers := 2 + r.IntN(3)
	if seed%40 == 1 {
		peers = lockstep.MaxPeers
	}
	a := arena.NewTally(t, seed, plain, rough, append(arena.Owners(peers), 1)...)
	a.Game = arena.Counting(kernel.Tick(120 + r.IntN(100)))
	a.Game.TickRate = []int{5, 20, 60, 240, 1000}[r.IntN(5)]
	if r.IntN(3) == 0 {
		sim, _ := kernel.New(a.Game, a.Config.Match)
		for range 101 {
			sim.Step(make([]uint16, peers+1))
		}
		a.Config.Resume, _ = sim.MarshalBinary()
	}
	wild, sent := true, make([]int, peers+1)
	act := func(p *player) {
		switch n := r.IntN(100); {
		case !wild:
		case n < 2:
			p.Pause()
		case n < 6:
			p.Unpause()
		case n < 7:
			_ = p.SetSpeed([]float64{0.5, 1, 3, 16}[r.IntN(4)])
		case n < 8:
			_ = p.SetDelay(r.IntN(20))
		case n < 9:
			p.SetAutoDelay()
		case n < 12 && p.Send(session.Everyone, fmt.Append(nil, sent[p.ID])) == nil:
			sent[p.ID]++
		case n == 12:
			if _, err := p.Snapshot(); err != nil {
				t.Error(err)
			}
		}
	}
	for _, id := range arena.Owners(peers) {
		var p *player
		p = a.Join(id, func(s *setup) {
			o := lockstep.Options{Turn: 1 + r.IntN(6), Slow: lockstep.Slow(r.IntN(2))}
			if r.IntN(3) == 0 {
				o.Turn, s.Ready = 1, func(kernel.Seat, kernel.Tick) bool { act(p); return !wild || r.IntN(4) > 0 }
			}
			if s.Mode = stepping(o); seed%2 == 0 {
				s.Mode = rolling(rollback.Options{Window: 1 + r.IntN(20), Delay: r.IntN(4)})
			}
			input, confirm := s.Input, s.OnConfirm
			s.Input = func(seat kernel.Seat, t kernel.Tick) uint16 { act(p); return input(seat, t) }
			s.OnConfirm = func(f *kernel.Frame[uint16], after *tally) { confirm(f, after); act(p) }
		})
		p.Frame = []time.Duration{4 * ms, arena.Frame, 33 * ms, 150 * ms}[r.IntN(4)]
		p.Jitter, p.After = p.Frame/5, func() { act(p) }
	}
	a.Until(5*time.Second, (*player).Started)
	a.Run(time.Duration(r.IntN(2000)) * ms)
	a.Net.Reset(1, 2)
	a.Run(time.Duration(r.IntN(2000)) * ms)
	last := a.Peers[peers-1]
	if last.Stopped = r.IntN(2) == 0; last.Stopped && r.IntN(2) == 0 {
		_ = last.Close()
	}
	a.Run(time.Second)
	wild = false
	a.Peers[0].After = func() { // one player alone can always get the match going again
		if a.Peers[0].Paused() {
			a.Peers[0].Unpause()
		}
	}
	a.Until(5*time.Minute, done)
	a.Run(10 * time.Second)
	if a.Check(); !last.Stopped {
		a.CheckWhole()
	}
	for _, p := range a.Peers {
		got := make([]int, peers+1)
		for _, m := range p.Mail {
			if string(m.Data) != fmt.Sprint(got[m.From]) {
				t.Fatalf("peer %d's message %d from peer %d is %q", p.ID, got[m.From], m.From, m.Data)
			}
			got[m.From]++
		}
		if p.Stopped {
			continue
		}
		if p.ID != 1 && got[1] != sent[1] || p.Paused() || len(p.Waiting()) > 0 {
			t.Errorf("peer %d ends with %d of %d messages, paused %v, waiting for %v", p.ID, got[1], sent[1], p.Paused(), p.Waiting())
		}
	}
}

func TestEndOfTheMatchEndsAPause(t *testing.T) {
	a := arena.NewTally(t, 1, plain, near, 1, 2)
	ending, step := kernel.Tick(1<<40), a.Game.Step
	a.Input = func(seat kernel.Seat, t kernel.Tick) uint16 {
		if seat == 1 && t == ending {
			return 1
		}
		return 0
	}
	a.Game.Step = func(s *tally, f *kernel.Frame[uint16]) {
		if step(s, f); f.Inputs[1] == 1 {
			f.End()
		}
	}
	one, two := a.Join(1), a.Join(2)
	a.Run(time.Second)
	one.Pause()
	order := one.Tick()
	ending = order + 4
	// Peer 1 predicts its way to the pause before it hears of the last blow.
	a.Try(time.Second, func() bool { return one.Confirmed() > order })
	a.Net.Cut(2, 1)
	if a.Run(time.Second); !one.Paused() {
		t.Fatal("not paused")
	}
	a.Net.Heal(2, 1)
	a.Run(time.Second)
	two.Stopped = true
	if a.Until(6*time.Second, done); one.Paused() || len(one.Told(session.Unpaused)) != 1 {
		t.Errorf("paused %v, told %v", one.Paused(), one.Seen)
	}
}

func TestPauseDoesNotCountAgainstASlowPeer(t *testing.T) {
	a := arena.NewTally(t, 1, stepping(lockstep.Options{Slow: lockstep.Drop}), near, 1, 2)
	one, two := a.Join(1), a.Join(2)
	two.Cost = 25 * ms
	a.Run(3 * time.Second)
	one.Pause()
	if a.Run(time.Minute); len(one.Waiting()) > 0 {
		t.Errorf("in a pause, waiting for %v", one.Waiting())
	}
	one.Unpause()
	a.Run(5 * time.Second)
	a.CheckWhole()
	two.After = func() { two.Stopped = two.Err != nil }
	if a.Run(9 * time.Second); len(one.Told(session.PeerDropped)) != 1 {
		t.Errorf("told %v", one.Seen)
	}
}

func TestLowFrameRateIsNotASlowCPU(t *testing.T) {
	for _, owners := range [][]peer.ID{{1}, {1, 2}} {
		for _, frame := range []time.Duration{arena.Frame, 33 * ms, 100 * ms} {
			a := arena.NewTally(t, 1, stepping(lockstep.Options{Slow: lockstep.Drop}), near, owners...)
			p := a.JoinAll()[0]
			p.Frame = ms / 4 // a loading screen
			a.Run(200 * ms)
			p.Frame, p.Jitter = frame, frame/5
			a.Run(3 * time.Second)
			if a.Try(20*time.Second, func() bool {
				return slices.ContainsFunc(p.Waiting(), func(w session.Wait) bool { return w.Cause == session.CauseCPU })
			}) {
				t.Errorf("%d peers, frames of %v: waiting for %v", len(owners), frame, p.Waiting())
			}
		}
	}
}

func TestLocalMatchPausesSavesAndGoesOn(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		alone := func(s *setup) { s.Transport = nil }
		p := a.Join(1, alone)
		a.Run(time.Second)
		p.Pause()
		a.Until(time.Second, paused)
		saved, _ := p.Snapshot()
		a.Run(time.Minute)
		if again, _ := p.Snapshot(); !bytes.Equal(saved, again) {
			t.Fatal("the state changed in the pause")
		}
		a.Config.Resume = saved
		a.Join(2, alone)
		p.Unpause()
		a.Reach(200, 4*time.Second)
		a.Config.Resume = nil
		a.Check()
	})
}

func TestSealedNonsenseInOrdersAndMail(t *testing.T) {
	inBothModes(t, 30, near, 2, func(t *testing.T, a *field) {
		r := rand.New(rand.NewPCG(a.Config.Match.Seed, 0))
		one, two := a.Join(1), a.Join(2)
		a.Reach(5, time.Second)
		junk := func(first byte) []byte {
			b := []byte{first}
			for range r.IntN(8) {
				b = append(b, []byte{0, 1, 2, 0x7f, 0xff, byte(r.Uint32())}[r.IntN(6)])
			}
			return b
		}
		two.After = func() {
			kind := []packet.Kind{packet.KindUnpause, packet.KindPiece, packet.KindReceipt}[r.IntN(3)]
			_ = a.Net.Endpoint(2).Send(1, peer.Reliable, two.Seal(1, junk(byte(kind))))
			_ = one.Send(2, nil)
			two.Order(junk(byte(r.IntN(3))))
		}
		a.Run(time.Second)
		two.After, one.After = nil, one.Unpause
		if a.Reach(one.Tick()+20, 10*time.Second); one.Stats().Rejected == 0 {
			t.Error("nothing was rejected")
		}
		a.Check(one)
	})
}

func TestHugeInputsCrossLinksThatAreRemade(t *testing.T) {
	game := kernel.Game[int64, []byte]{
		Name: "bulk", Version: "1", TickRate: 20,
		Init: func(*int64, kernel.Match) error { return nil },
		Step: func(sum *int64, f *kernel.Frame[[]byte]) { *sum += int64(len(f.Inputs[f.Tick%3])) },
	}
	for seed, mode := range []arena.Mode[int64, []byte]{
		arena.With(rollback.New[int64, []byte], rollback.Options{}),
		arena.With(lockstep.New[int64, []byte], lockstep.Options{Turn: 4}),
	} {
		a := arena.New(t, uint64(seed), game, mode, rough, 1, 2, 3)
		a.Input = func(seat kernel.Seat, t kernel.Tick) []byte {
			n := arena.Noise(1, seat, t)
			return bytes.Repeat([]byte{byte(t)}, []int{0, 3, 1200, session.DefaultMaxInput - 8}[n%4])
		}
		ps := a.JoinAll()
		for i := range 12 {
			a.Run(700 * ms)
			a.Net.Reset(ps[i%3].ID, ps[(i+1)%3].ID)
			if ps[i%3].Unpause(); i%4 == 1 {
				ps[0].Pause()
			}
		}
		ps[0].After = ps[0].Unpause
		a.Reach(150, time.Minute)
		a.CheckWhole()
	}
}

func TestReadyWaitsForEachLocalSeat(t *testing.T) {
	inBothModes(t, 1, near, 3, func(t *testing.T, a *field) {
		a.Config.Owners = []peer.ID{1, 2, 1}
		moved := []kernel.Tick{30, 100, 20}
		a.Config.Ready = func(seat kernel.Seat, t kernel.Tick) bool { return t < moved[seat] }
		ps := a.JoinAll()
		for _, want := range []kernel.Tick{20, 30} {
			a.Run(time.Minute)
			if waits := ps[1].Waiting(); ps[1].Confirmed() != want || len(waits) != 1 || waits[0].Peer != 1 || waits[0].Cause != session.CausePlayer {
				t.Errorf("at tick %d, waiting for %v", ps[1].Confirmed(), waits)
			}
			moved[2] = 100
		}
		a.CheckWhole()
	})
}
