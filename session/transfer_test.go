package session_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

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

// ballasted is a tally with a map that does not compress and never changes.
type (
	ballastedField  = arena.Arena[heavy, uint16]
	ballastedPlayer = arena.Peer[heavy, uint16]
	ballastedSetup  = arena.Setup[heavy, uint16]
)

func ballastedMatch(tb testing.TB, size, tickRate int, l netsim.Link, owners ...peer.ID) *ballastedField {
	terrain := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(terrain)
	counting := arena.Counting(0)
	game := kernel.Game[heavy, uint16]{
		Name:     "heavy",
		Version:  "1",
		TickRate: tickRate,
		Init: func(s *heavy, _ kernel.Match) error {
			s.Map = bytes.Clone(terrain)
			return nil
		},
		Step: func(s *heavy, f *kernel.Frame[uint16]) { counting.Step(&s.Tally, f) },
	}
	a := arena.New(tb, 1, game, arena.With(lockstep.New[heavy, uint16], lockstep.Options{Sparse: true}), l, owners...)
	a.Input = arena.Held(1, 6)
	return a
}

// goesWrongOn makes one peer's step of a ballasted match go wrong on a tick, in every byte of the map.
func goesWrongOn(tick kernel.Tick) func(*ballastedSetup) {
	return func(s *ballastedSetup) {
		step := s.Game.Step
		s.Game.Step = func(s *heavy, f *kernel.Frame[uint16]) {
			step(s, f)
			if f.Tick == tick {
				_, _ = rand.NewChaCha8([32]byte{1}).Read(s.Map)
			}
		}
	}
}

func plays(p *ballastedPlayer) bool { return p.Progress().Phase == session.Playing }

// rejoinCase is a state of some size that a returning player downloads over some link.
type rejoinCase struct {
	size, tickRate int
	link           netsim.Link
}

func (c rejoinCase) String() string {
	return fmt.Sprintf("%dKiB at %dkBps and %v", c.size>>10, c.link.Bandwidth/1000, 2*c.link.Latency)
}

var rejoinCases = []rejoinCase{
	{64 << 10, 60, netsim.Link{Latency: 30 * ms, Bandwidth: 5000}},
	{64 << 10, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 7000}},
	{300 << 10, 20, netsim.Link{Latency: 100 * ms, Bandwidth: 5000, Loss: 0.02}},
	{1 << 20, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 32_000}},
	{1 << 20, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 500_000, Queue: 20_000}},
	{1 << 20, 20, netsim.Link{Latency: 100 * ms, Bandwidth: 12_500_000}},
	{32 << 20, 20, netsim.Link{Latency: 100 * ms, Bandwidth: 12_500_000}},
}

// rejoin restarts peer 2, and returns how long it took to play again and the bytes that it was sent on the bulk lane.
func (c rejoinCase) rejoin(tb testing.TB, meanwhile func(a *ballastedField, joiner *ballastedPlayer)) (time.Duration, int64) {
	a := ballastedMatch(tb, c.size, c.tickRate, c.link, 1, 2)
	one, two := a.Join(1), a.Join(2)
	a.Reach(2, 5*time.Second)
	two.Stopped = true
	joiner := a.Join(2)
	began := a.Net.Now()
	if meanwhile != nil {
		meanwhile(a, joiner)
	}
	a.Until(5*time.Minute, plays)
	took := a.Net.Now().Sub(began)
	a.Reach(joiner.Confirmed()+2, 2*time.Second)
	testkit.OK(tb, errors.Join(one.Err, joiner.Err))
	return took, a.Net.Traffic(1, 2, peer.Bulk).Bytes
}

func (c rejoinCase) bytesNeed() time.Duration {
	return time.Duration(c.size) * time.Second / time.Duration(c.link.Bandwidth)
}

func TestRejoinTakesLittleMoreThanItsBytesNeed(t *testing.T) {
	for _, c := range rejoinCases {
		t.Run(c.String(), func(t *testing.T) {
			t.Parallel()
			took, sent := c.rejoin(t, nil)
			t.Logf("%v where the bytes need %v; %.3f times the state was sent", took, c.bytesNeed(), float64(sent)/float64(c.size))
			if limit := c.bytesNeed()*13/10 + 3*time.Second; took > limit {
				t.Errorf("the rejoin took %v, and may take %v", took, limit)
			}
			if sent > int64(c.size)*105/100+8<<10 {
				t.Errorf("%d bytes were sent for a state of %d", sent, c.size)
			}
		})
	}
}

func TestDownloadGoesOnThroughHitchesOfEitherSide(t *testing.T) {
	c := rejoinCase{256 << 10, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 32_000}}
	_, sent := c.rejoin(t, func(a *ballastedField, joiner *ballastedPlayer) {
		a.Run(2 * time.Second)
		a.Peers[0].Sleep(4 * time.Second)
		a.Run(5 * time.Second)
		joiner.Sleep(30 * time.Second)
	})
	if sent > int64(c.size)*11/10 {
		t.Errorf("%d bytes were sent for a state of %d", sent, c.size)
	}
}

func TestLargeInputsCrossAThinLinkOnceAndNobodyIsDropped(t *testing.T) {
	const size = 60_000
	mode := arena.With(rollback.New[uint64, []byte], rollback.Options{})
	a := arena.New(t, 1, digest, mode, near, 1, 2, 3)
	a.Net.SetLink(1, 2, netsim.Link{Latency: 30 * ms, Bandwidth: 5000})
	a.Config.Timeout = 2 * time.Second
	a.Input = func(seat kernel.Seat, t kernel.Tick) []byte {
		if seat == 0 && t == 30 {
			return noise(seat, t, size)
		}
		return nil
	}
	a.JoinAll()
	a.Reach(100, 20*time.Second)
	a.CheckWhole()
	if sent := a.Net.Traffic(1, 2, peer.Reliable).Bytes; sent > size*12/10 {
		t.Errorf("%d bytes were sent for an input of %d", sent, size)
	}
}

// busyTransport refuses the messages that a test picks.
type busyTransport struct {
	peer.Transport
	refuses func(data []byte) bool
}

func (b busyTransport) Send(to peer.ID, lane peer.Lane, data []byte) error {
	if b.refuses(data) {
		return peer.ErrBusy
	}
	return b.Transport.Send(to, lane, data)
}

func TestRepairSurvivesAcksThatTheTransportRefuses(t *testing.T) {
	inBothModes(t, 1, near, 2, func(t *testing.T, a *field) {
		a.Config.Repairs = 1
		refused := 0
		a.Join(1, func(s *setup) {
			s.Transport = busyTransport{s.Transport, func(data []byte) bool {
				if packet.KindOf(data) != packet.KindAck || refused == 40 {
					return false
				}
				refused++
				return true
			}}
		})
		a.Join(2, plant(50))
		a.Reach(200, 6*time.Second)
		for _, p := range a.Peers {
			if refused < 40 || len(p.Told(session.Repaired)) != 1 || len(p.Told(session.PeerDropped)) > 0 {
				t.Errorf("after %d refusals peer %d was told %v", refused, p.ID, p.Seen)
			}
		}
	})
}

func TestJoinerThatCannotCatchUpIsTold(t *testing.T) {
	for cost, canCatchUp := range map[time.Duration]bool{55 * ms: false, 35 * ms: true} {
		a := ballastedMatch(t, 64<<10, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 32_000}, 1, 2)
		a.Mode = arena.With(lockstep.New[heavy, uint16], lockstep.Options{Slow: lockstep.SlowDown})
		one, two := a.Join(1), a.Join(2)
		a.Run(time.Second)
		two.Stopped = true
		joiner := a.Join(2)
		joiner.Cost = cost
		a.Until(30*time.Second, func(p *ballastedPlayer) bool { return plays(p) || p.Err != nil })
		testkit.OK(t, one.Err)
		if canCatchUp {
			testkit.OK(t, joiner.Err)
		} else {
			testkit.WantError(t, joiner.Err, "cannot catch up", "50ms")
		}
	}
}

func TestJoinerThatIsAlmostInStepAndTooSlowIsToldOrAdmitted(t *testing.T) {
	a := arena.NewTally(t, 1, turns(lockstep.Options{Slow: lockstep.SlowDown}), near, 1, 2)
	a.Game.TickRate = 20
	two := a.JoinAll()[1]
	a.Run(time.Second)
	joiner := restart(a, two)
	joiner.Cost = 55 * ms
	a.Until(30*time.Second, func(p *player) bool { return playing(p) || failed(p) })
}

func TestResyncShowsAPhaseProgressAndWhoIsAwaited(t *testing.T) {
	const size = 1 << 20
	a := ballastedMatch(t, size, 20, netsim.Link{Latency: 30 * ms, Bandwidth: 15_000}, 1, 2, 3)
	a.Config.Repairs = 1
	one := a.Join(1)
	a.Join(2, goesWrongOn(20))
	a.Join(3)
	a.Run(5 * time.Second)
	var shares []float64
	for one.Progress().Phase == session.Resyncing && len(shares) < 100 {
		progress, waits := one.Progress(), one.Waiting()
		if len(waits) == 0 || waits[0].Cause != session.CauseResync || progress.Size < 2*size {
			t.Fatalf("after %d s the progress is %+v, and it waits for %v", len(shares), progress, waits)
		}
		shares = append(shares, float64(progress.Received)/float64(progress.Size))
		a.Run(time.Second)
	}
	if len(shares) < 60 || !slices.IsSorted(shares) || shares[len(shares)-1] < 0.95 {
		t.Errorf("the progress was %.2f", shares)
	}
	a.Reach(40, 5*time.Second)
	for _, p := range a.Peers {
		if len(p.Told(session.Repaired)) != 1 || len(p.Told(session.PeerDropped)) > 0 {
			t.Errorf("peer %d was told %v", p.ID, p.Seen)
		}
	}
}

func TestJoinerWithLongFramesIsAdmitted(t *testing.T) {
	for _, tickRate := range []int{5, 20, 60} {
		inBothModes(t, 1, near, 2, func(_ *testing.T, a *field) {
			a.Game.TickRate = tickRate
			one, two := a.Join(1), a.Join(2)
			one.Frame = 200 * ms
			a.Run(2 * time.Second)
			restart(a, two).Frame = 200 * ms
			a.Until(10*time.Second, playing)
		})
	}
}
