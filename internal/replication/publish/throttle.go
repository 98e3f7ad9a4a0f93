package publish

import (
	"math"
	"time"

	"github.com/isotick/isotick/internal/deque"
)

const (
	// A queue on the way to the client is believed once every sample of a whole verdictInterval has waited longestQueue more than
	// the quickest did. One slow sample is jitter.
	verdictInterval = 250 * time.Millisecond
	longestQueue    = 50 * time.Millisecond
	// The quickest delay is that of the last one or two baseIntervals, so that it follows a new route and drifting clocks.
	baseInterval = 10 * time.Second
	// mostLoss is the share of lossSample packets that may be lost on a link that is not full.
	mostLoss   = 0.3
	lossSample = 32
	// longestSilence is how long a client may acknowledge nothing before it gets less.
	longestSilence = time.Second

	shrinkBy = 0.7
	// The scale grows slowly while it is within nearCeiling of where the link was last full.
	growBy, creepBy = 1.1, 1.015
	nearCeiling     = 0.2
	leastScale      = 0.05
)

// throttle says how many bytes one client's next round may take. It never lets a second hold more than the cap, and gives less
// while the link is congested.
type throttle struct {
	scale, ceiling float64

	sent     deque.Deque[burst] // in the last second
	sentSize int

	// Delays are one way, and off by the difference between the two clocks.
	hasDelay           bool
	lastDelay          time.Duration
	quickest           [2]time.Duration // of this baseInterval and of the one before
	baseEndsAt         time.Duration
	least, before      time.Duration // of this verdictInterval and of the one before
	hasLeast           bool
	verdictAt, heardAt time.Duration
	arrived, lost      int
}

type burst struct {
	at   time.Duration
	size int
}

// room returns how many more bytes the second that ends now may hold.
func (t *throttle) room(now time.Duration, limit int) int {
	for t.sent.Len() > 0 && t.sent.At(0).at < now-time.Second {
		t.sentSize -= t.sent.PopFront().size
	}
	return limit - t.sentSize
}

func (t *throttle) spend(now time.Duration, size int) {
	*t.sent.Push() = burst{now, size}
	t.sentSize += size
}

func (t *throttle) count(arrived bool) {
	if arrived {
		t.arrived++
	} else {
		t.lost++
	}
}

// observe takes the time at which a packet was sent, and the client's word on when it came.
func (t *throttle) observe(arrivedAt uint16, sentAt, now time.Duration) {
	// The client's clock wraps, so each delay is taken to be the one nearest to the last.
	change := int16(arrivedAt - uint16(sentAt.Milliseconds()) - uint16(t.lastDelay.Milliseconds()))
	delay := t.lastDelay + time.Duration(change)*time.Millisecond
	t.lastDelay, t.heardAt = delay, now
	if !t.hasDelay {
		t.hasDelay, t.quickest = true, [2]time.Duration{delay, delay}
	}
	if now >= t.baseEndsAt {
		t.quickest, t.baseEndsAt = [2]time.Duration{delay, t.quickest[0]}, now+baseInterval
	}
	t.quickest[0] = min(t.quickest[0], delay)
	if !t.hasLeast || delay < t.least {
		t.least, t.hasLeast = delay, true
	}
}

// tend changes the scale once in each verdictInterval.
func (t *throttle) tend(now time.Duration) {
	if now < t.verdictAt {
		return
	}
	t.verdictAt = now + verdictInterval
	queue := t.least - min(t.quickest[0], t.quickest[1])
	// A queue that is draining needs no further cut.
	queued := t.hasLeast && queue > longestQueue
	draining := t.least < t.before-longestQueue/2
	lossy := false
	if total := t.arrived + t.lost; total >= lossSample {
		lossy = float64(t.lost) > mostLoss*float64(total)
		t.arrived, t.lost = 0, 0
	}
	switch {
	case queued && !draining, lossy, now-t.heardAt > longestSilence:
		t.ceiling, t.scale = t.scale, max(t.scale*shrinkBy, leastScale)
	case !t.hasLeast || queue > longestQueue/2:
	case math.Abs(t.scale-t.ceiling) < nearCeiling*t.ceiling:
		t.scale = min(t.scale*creepBy, 1)
	default:
		t.scale = min(t.scale*growBy, 1)
	}
	t.before, t.hasLeast = t.least, false
}
