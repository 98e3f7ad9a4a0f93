package simtest

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/isotick/isotick/internal/step"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/lockstep"
	"github.com/isotick/isotick/peer"
	"github.com/isotick/isotick/peer/netsim"
	"github.com/isotick/isotick/rollback"
	"github.com/isotick/isotick/session"
)

const (
	maxPeers     = 3
	networkTicks = 200
)

var badLinks = []netsim.Link{
	{Latency: 40 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Duplicate: 0.05, Reorder: 0.1},
	{Latency: 90 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 0.2, Burst: 4},
}

// network plays the start of some of the scripts between real sessions, as far as every seat is present.
func (t *trial[S, I]) network() {
	if t.index > 1 && t.index%48 != 0 && !t.shrinking {
		return
	}
	n, most := 0, networkTicks
	if t.hurried() && !t.shrinking {
		most /= 10
	}
	for n < min(len(t.ticks), most) && t.ticks[n].present == step.AllSeats(t.match.Seats) {
		n++
	}
	t.play("rollback", n, func(c session.Config[S, I]) (*session.Session[S, I], error) {
		return rollback.New(t.game, c, rollback.Options{Delay: t.rand.IntN(3)})
	})
	t.play("lockstep", n, func(c session.Config[S, I]) (*session.Session[S, I], error) {
		return lockstep.New(t.game, c, lockstep.Options{})
	})
}

func (t *trial[S, I]) play(mode string, n int, open func(session.Config[S, I]) (*session.Session[S, I], error)) {
	net := netsim.New(t.rand.Uint64(), badLinks[t.index%len(badLinks)])
	peers := make([]*session.Session[S, I], min(t.match.Seats, maxPeers))
	c := session.Config[S, I]{Match: t.match, MatchID: 1, Timeout: -1, StartTimeout: -1}
	for seat := range t.match.Seats {
		c.Owners = append(c.Owners, peer.ID(1+seat%len(peers)))
	}
	c.Input = func(seat kernel.Seat, tick kernel.Tick) (in I) {
		if int(tick) < n {
			in = t.ticks[tick].inputs[seat]
		}
		return in
	}
	var failure *Failure
	for i := range peers {
		c.Transport = net.Endpoint(peer.ID(i + 1))
		c.OnConfirm = func(f *kernel.Frame[I], after *S) {
			if failure == nil && int(f.Tick) < n && !bytes.Equal(t.encode(after), t.want[f.Tick+1].state) {
				t.tick, t.got.stages = int(f.Tick), nil
				failure = t.diagnose()
				failure.Detail += fmt.Sprintf("\non peer %d, in %s", i+1, mode)
			}
		}
		var err error
		if peers[i], err = open(c); err != nil {
			panic(stop{fmt.Errorf("simtest: a %s session cannot start: %w", mode, err)})
		}
	}
	// How soon the peers get through is not up to the game, so running out of frames is no failure.
	frame := time.Second / time.Duration(min(t.game.TickRate, 60))
	for frames, busy := 0, true; busy && frames < 20*n+600; frames++ {
		net.Advance(frame)
		busy = false
		for i, p := range peers {
			t.charge(6)
			t.tick, t.system = int(p.Confirmed()), ""
			err := p.Update(net.Now())
			if e, ok := errors.AsType[*session.PanicError](err); ok {
				t.tick = int(e.Tick)
			}
			if failure == nil && err != nil {
				failure = t.failure(Network, "", fmt.Sprintf("on peer %d, in %s: %v", i+1, mode, err))
			}
			if failure != nil {
				panic(stop{t.unlessInit(failure)})
			}
			busy = busy || int(p.Confirmed()) < n
		}
	}
}

// unlessInit returns f, or in its place a failure of Init. Each session runs its own, unchecked, and may be the first to
// meet a map's other order there.
func (t *trial[S, I]) unlessInit(f *Failure) *Failure {
	if t.shrinking || f.Property != Network {
		return f
	}
	t.property = SecondMatch
	if ofInit, ok := errors.AsType[*Failure](t.guard(func() { t.restart(2 * manyRepeats) })); ok {
		return ofInit
	}
	return f
}
