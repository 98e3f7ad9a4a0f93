package timesync

import (
	"math"
	"math/rand/v2"
	"testing"
)

// observeSteadily gives samples of a server that is on a tick now, and returns the tick that it is on afterwards.
func observeSteadily(a *Arrival, tick float64, samples int) float64 {
	for range samples {
		a.Pass(1)
		tick++
		a.Observe(tick)
	}
	return tick
}

func TestArrivalOfASteadyLinkIsExact(t *testing.T) {
	var a Arrival
	if a.Known() {
		t.Error("there is an estimate with no sample")
	}
	if tick := observeSteadily(&a, 500, 100); !a.Known() || a.Tick() != tick || a.Jitter() != 0 {
		t.Errorf("on tick %v the estimate is %v, with a jitter of %v", tick, a.Tick(), a.Jitter())
	}
}

func TestArrivalIgnoresTwoOutliersAndBelievesThree(t *testing.T) {
	for _, step := range []float64{30, -30} {
		var a Arrival
		tick := observeSteadily(&a, 0, 100)
		observeSteadily(&a, tick+step, 2)
		tick = observeSteadily(&a, tick+2, 1)
		if a.Tick() != tick {
			t.Errorf("two outliers moved the estimate from %v to %v", tick, a.Tick())
		}
		if tick = observeSteadily(&a, tick+step, 3); a.Tick() != tick {
			t.Errorf("on a new route the estimate is %v, want %v", a.Tick(), tick)
		}
	}
}

func TestArrivalsJitterCoversALinkThatHasBecomeRough(t *testing.T) {
	const spread = 10
	var a Arrival
	tick := observeSteadily(&a, 0, 100)
	random := rand.New(rand.NewPCG(1, 1))
	late := 0
	for i := range 1200 {
		a.Pass(1)
		tick++
		sample := tick + spread*(2*random.Float64()-1)
		if i >= 200 && sample > a.Tick()+a.Jitter() {
			late++
		}
		a.Observe(sample)
	}
	if late > 10 || a.Jitter() > 2*spread || math.Abs(a.Tick()-tick) > spread/2 {
		t.Errorf("%d of 1,000 packets were later than a jitter of %.1f, and the estimate is off by %.1f", late, a.Jitter(), a.Tick()-tick)
	}
}
