package lossy

import (
	"errors"
	"net"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

const ms = time.Millisecond

// recorder notes when each packet left.
type recorder struct {
	net.PacketConn
	mu    sync.Mutex
	start time.Time
	left  []time.Duration
}

func (r *recorder) WriteTo(data []byte, _ net.Addr) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left = append(r.left, time.Since(r.start))
	return len(data), nil
}

func (*recorder) Close() error { return nil }

// run writes count packets of 100 bytes at once, and closes after wait.
func run(t *testing.T, config Config, blackout bool, count int, wait time.Duration) (left []time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		r := &recorder{start: time.Now()}
		c := Wrap(r, config)
		c.SetBlackout(blackout)
		for range count {
			if n, err := c.WriteTo(make([]byte, 100), nil); n != 100 || err != nil {
				t.Errorf("WriteTo gave %d, %v", n, err)
			}
		}
		time.Sleep(wait)
		if err := c.Close(); err != nil {
			t.Error(err)
		}
		if _, err := c.WriteTo(nil, nil); !errors.Is(err, net.ErrClosed) {
			t.Errorf("WriteTo after Close gave %v", err)
		}
		left = r.left
	})
	return left
}

func TestLatencyJitterAndLoss(t *testing.T) {
	config := Config{Latency: 50 * ms, Jitter: 10 * ms, Loss: 0.25, Seed: 1}
	left := run(t, config, false, 2000, time.Second)
	n := len(left)
	quarterLost := n >= 1420 && n <= 1580
	spansJitter := left[0].Round(ms) == 40*ms && left[n-1].Round(ms) == 60*ms
	if !quarterLost || !spansJitter {
		t.Errorf("%d packets left from %v to %v, want about 1500 from 40 to 60 ms", n, left[0], left[n-1])
	}
	again := run(t, config, false, 2000, time.Second)
	config.Seed++
	if !slices.Equal(left, again) || slices.Equal(left, run(t, config, false, 2000, time.Second)) {
		t.Error("the seed must decide each packet's fate")
	}
}

func TestBandwidthBlackoutAndClose(t *testing.T) {
	if got := run(t, Config{Bandwidth: 1000}, false, 3, 250*ms); !slices.Equal(got, []time.Duration{100 * ms, 200 * ms, 250 * ms}) {
		t.Errorf("packets left at %v, want 100 ms apart and the last at Close", got)
	}
	if got := run(t, Config{}, true, 10, time.Second); len(got) > 0 {
		t.Errorf("%d packets left in a blackout", len(got))
	}
	if got := run(t, Config{Latency: time.Hour}, false, 2*maxHeld, 0); len(got) != maxHeld {
		t.Errorf("it held %d packets", len(got))
	}
}

func TestInOrderHoldsPacketsBehindALateOne(t *testing.T) {
	left := run(t, Config{Latency: 50 * ms, Jitter: 10 * ms, InOrder: true}, false, 1000, time.Second)
	if left[500] < 59*ms {
		t.Errorf("the middle packet left at %v, ahead of an earlier one", left[500])
	}
}
