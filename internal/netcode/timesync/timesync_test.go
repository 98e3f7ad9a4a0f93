package timesync_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/timesync"
)

const tick, debt = time.Second / 60, 8

func frame(c *timesync.Clock, d time.Duration, speed float64) int {
	c.Pass(d, speed, debt)
	due := c.Due(3)
	for range due {
		c.Ran()
	}
	return due
}

func running() *timesync.Clock {
	c := timesync.NewClock(60)
	frame(&c, 0, 1)
	for range 60 {
		frame(&c, tick, 1)
	}
	return &c
}

func TestAJitteryCallerGetsOneTickAFrameAtAnyPhase(t *testing.T) {
	for phase := range 10 {
		c, rng := running(), rand.New(rand.NewPCG(1, 0))
		frame(c, tick, 1+float64(phase)/10)
		var late time.Duration
		uneven := 0
		for range 1000 {
			next := time.Duration(rng.Int64N(4e6)) - 2*time.Millisecond
			if frame(c, tick+next-late, 1) != 1 || c.Hitched() {
				uneven++
			}
			late = next
		}
		if uneven > 1 {
			t.Errorf("phase %d/10: %d frames did not run one tick", phase, uneven)
		}
	}
}

func TestTicksFollowTimeAtAnyFrameRate(t *testing.T) {
	for _, fps := range []int{5, 24, 30, 59, 60, 61, 144, 1000} {
		for _, speed := range []float64{0.98, 1, 1.02} {
			c := timesync.NewClock(30)
			c.SetRate(60)
			ran := frame(&c, 0, speed) - 1
			for range 20 * fps {
				ran += frame(&c, time.Second/time.Duration(fps), speed)
				if c.Alpha() < 0 || c.Alpha() > 1 {
					t.Fatalf("Alpha = %v", c.Alpha())
				}
			}
			if math.Abs(float64(ran)-1200*speed) > 1 {
				t.Errorf("%d frames a second at speed %v: %d ticks in 20 s", fps, speed, ran)
			}
		}
	}
}

func TestCatchingUpIsBounded(t *testing.T) {
	c := running()
	ran := frame(c, time.Hour, 1)
	if !c.Hitched() || ran > 4 {
		t.Errorf("the frame after a hitch: hitched %v, %d ticks", c.Hitched(), ran)
	}
	for range 60 {
		ran += frame(c, tick, 1) - 1
	}
	if ran < debt || ran > debt+2 {
		t.Errorf("%d ticks were made up, want about %d", ran, debt)
	}
}

func TestAStallLeavesNoBurst(t *testing.T) {
	c := running()
	for range 30 {
		c.Pass(tick, 1, debt)
		c.Due(3)
		c.Hold()
	}
	for i := range 30 {
		if n := frame(c, tick, 1); n != 1 {
			t.Fatalf("frame %d ran %d ticks", i, n)
		}
	}
}

func TestAStepBackInTimeFreezesNothing(t *testing.T) {
	c := running()
	if back, next := frame(c, -time.Hour, 1), frame(c, tick, 1); back != 0 || next != 1 {
		t.Errorf("%d ticks, then %d", back, next)
	}
}

func TestPeersDrawLevelWhateverTheLatency(t *testing.T) {
	stretch := timesync.Stretch{Near: 0.01, Far: 0.02, Limit: 0.05}
	for _, latency := range []float64{0, 6} {
		var a, b timesync.Skew
		a.Observe(latency)
		if _, ok := a.Ahead(); ok {
			t.Fatal("one side's lead gave an offset")
		}
		offset := 10.0
		for range 1000 {
			a.Observe(latency + offset)
			b.Observe(latency - offset)
			leadA, _ := a.Lead()
			leadB, _ := b.Lead()
			a.Told(leadB)
			b.Told(leadA)
			aheadA, _ := a.Ahead()
			aheadB, _ := b.Ahead()
			if speed := stretch.Speed(aheadA); math.Abs(speed-1) > stretch.Limit+1e-9 {
				t.Fatalf("speed %v", speed)
			}
			offset += stretch.Speed(aheadA) - stretch.Speed(aheadB)
		}
		if math.Abs(offset) > 0.01 {
			t.Errorf("latency %v: still %v ticks apart", latency, offset)
		}
	}
}
