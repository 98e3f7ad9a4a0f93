package timesync

import "math"

const (
	// outliersToBelieve is how many samples in a row must lie far off, on one side, before they count as a new route or a
	// hitch of the server, and not as jitter.
	outliersToBelieve = 3
	positionSamples   = 16
	deviationSamples  = 32
)

// Arrival estimates the first tick that an input could still make, if it were sent to the server now.
//
// The server says on which tick each packet reached it. That does not depend on the tick that the packet was for, so the
// estimate needs no time to settle after the client has changed its own pace. The zero value has no estimate.
type Arrival struct {
	position, deviation float64
	samples             int
	outliers            int // in a row; negative if they lie before the estimate
}

// Known reports whether there is an estimate.
func (a *Arrival) Known() bool { return a.samples > 0 }

// Tick returns the estimate.
func (a *Arrival) Tick() float64 { return a.position }

// Jitter returns by how many ticks a packet may be later than the estimate says.
func (a *Arrival) Jitter() float64 {
	// An even spread reaches twice its mean deviation. The rest is for tails, and for the slow packets that are overtaken,
	// and so give no sample.
	return 2.5 * a.deviation
}

// Pass lets so many ticks go by on the server.
func (a *Arrival) Pass(ticks float64) { a.position += ticks }

// Observe takes the tick on which a packet arrived, plus the ticks that have passed since it was sent.
func (a *Arrival) Observe(tick float64) {
	miss := tick - a.position
	if a.samples == 0 {
		*a = Arrival{position: tick, samples: 1}
		return
	}
	if limit := 4*a.deviation + 2; math.Abs(miss) > limit {
		a.observeOutlier(miss)
		return
	}
	a.outliers = 0
	a.samples++
	a.position += miss / float64(min(a.samples, positionSamples))
	a.deviation += (math.Abs(miss) - a.deviation) / float64(min(a.samples, deviationSamples))
}

func (a *Arrival) observeOutlier(miss float64) {
	side := int(math.Copysign(1, miss))
	if a.outliers*side < 0 {
		a.outliers = 0
	}
	a.outliers += side
	// An outlier widens the spread a little, so that a link which has become rough is believed in the end.
	a.deviation += 2.0 / deviationSamples
	if a.outliers*side >= outliersToBelieve {
		a.position += miss
		a.outliers = 0
	}
}
