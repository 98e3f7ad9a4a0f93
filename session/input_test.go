package session_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/hashchain"
	"github.com/isotick/isotick/internal/netcode/packet"
	"github.com/isotick/isotick/internal/testing/arena"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

// digest is a game of byte strings, whose step also scribbles on its inputs.
var digest = kernel.Game[uint64, []byte]{
	Name: "digest", Version: "1", TickRate: 60,
	Init: func(*uint64, kernel.Match) error { return nil },
	Step: func(sum *uint64, f *kernel.Frame[[]byte]) {
		for _, in := range f.Inputs {
			for i, b := range in {
				*sum = hashchain.Link(*sum, uint64(b))
				in[i] = 0
			}
		}
	},
}

func noise(seat kernel.Seat, t kernel.Tick, size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = byte(arena.Noise(uint64(i), seat, t))
	}
	return b
}

func TestLargeInputsArriveWhole(t *testing.T) {
	a := arena.New(t, 1, digest, arena.With(rollback.New[uint64, []byte], rollback.Options{}), netsim.Link{Latency: 30 * ms, Loss: 0.1}, 1, 2)
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte {
		if t%40 == 7 {
			return noise(seat, t, session.DefaultMaxInput-8)
		}
		return noise(seat, t, int(t%3)*int(t%50))
	}
	a.Net.Filter(func(_, _ peer.ID, lane peer.Lane, data []byte) netsim.Verdict {
		if lane == peer.Datagram && packet.KindOf(data) != packet.KindHello && len(data) > 80 {
			t.Errorf("a datagram of %d bytes", len(data))
		}
		return netsim.Deliver
	})
	a.JoinAll()
	a.Reach(85, 10*time.Second)
	a.Net.Reset(1, 2) // a large input is lost with the link, and has to be sent again
	a.Reach(200, 20*time.Second)
	a.CheckWhole()
}

func TestOversizedInputIsAnError(t *testing.T) {
	a := arena.New(t, 1, digest, arena.With(rollback.New[uint64, []byte], rollback.Options{}), near, 1)
	a.Config.MaxInput = 100
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte { return noise(seat, t, int(t)*30) }
	p := a.Join(1)
	a.Run(time.Second)
	testkit.WantError(t, p.Err, "seat 0", "tick 4", "Config.MaxInput")
}

func TestInputIsCopied(t *testing.T) {
	a := arena.New(t, 1, digest, arena.With(rollback.New[uint64, []byte], rollback.Options{Delay: 3}), near, 1, 2)
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte { return noise(seat, t, 4) }
	buffer := make([]byte, 4)
	for _, id := range a.Config.Owners {
		a.Join(id, func(s *arena.Setup[uint64, []byte]) {
			s.Input = func(seat kernel.Seat, t kernel.Tick) []byte { return append(buffer[:0], a.Input(seat, t)...) }
		})
	}
	a.Reach(100, 3*time.Second)
	a.CheckWhole()
}

func TestGamesOwnPredictionDecidesTheRollbacks(t *testing.T) {
	for _, right := range []bool{true, false} {
		a := arena.NewTally(t, 1, plain, netsim.Link{Latency: 60 * ms, Jitter: 20 * ms}, 1, 2)
		a.Input = func(_ kernel.Seat, t kernel.Tick) uint16 { return uint16(t + 1) }
		a.Game.Predict = func(_ *tally, _ kernel.Seat, last uint16, age int) uint16 {
			if right {
				return last + uint16(age)
			}
			return 0
		}
		p := a.JoinAll()[0]
		a.Reach(200, 5*time.Second)
		if n := p.Stats().Rollbacks; right != (n == 0) {
			t.Errorf("a rule that is right: %v, and %d rollbacks", right, n)
		}
		a.CheckWhole()
	}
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
			ps[i%3].Unpause()
			if i%4 == 1 {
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
			waits := ps[1].Waiting()
			waitsForThePlayer := len(waits) == 1 && waits[0].Peer == 1 && waits[0].Cause == session.CausePlayer
			if ps[1].Confirmed() != want || !waitsForThePlayer {
				t.Errorf("at tick %d, waiting for %v", ps[1].Confirmed(), waits)
			}
			moved[2] = 100
		}
		a.CheckWhole()
	})
}
