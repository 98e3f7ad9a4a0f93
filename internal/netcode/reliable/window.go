package reliable

import (
	"cmp"
	"time"

	"github.com/isotick/isotick/internal/deque"
)

const (
	minWindow, firstWindow, maxWindow = 8 << 10, 48 << 10, 16 << 20
	// A fragment is a 32nd of the window, within these limits. So on a thin link progress shows several times a second.
	minFragment = 1 << 10
	// MaxFragment is the most bytes of the stream that one fragment holds.
	MaxFragment = 16 << 10
	// queueing is how long, beyond twice the quickest ack, the bytes in flight may take to be acknowledged.
	queueing = time.Second
)

// window limits the bytes in flight. The transport controls congestion, so the window only keeps the transport's queue
// short: what waits there cannot be taken back when a subscription ends, and holds up all that comes after it.
// It grows while acks come promptly, and shrinks while they do not.
type window struct {
	bytes    int64 // 0 stands for firstWindow
	flights  deque.Deque[flight]
	quickest time.Duration
}

// flight is a fragment that is not acknowledged.
type flight struct {
	end    int64
	sentAt time.Duration
}

func (w *window) size() int64 { return cmp.Or(w.bytes, firstWindow) }

func (w *window) resize(bytes int64) { w.bytes = min(max(bytes, minWindow), maxWindow) }

func (w *window) fragmentSize() int64 { return min(max(w.size()/32, minFragment), MaxFragment) }

func (w *window) sent(end int64, now time.Duration) {
	*w.flights.Push() = flight{end: end, sentAt: now}
}

// acked takes an ack for the bytes from one offset to another, when those before sent were in flight.
func (w *window) acked(from, to, sent int64, now time.Duration) {
	var delay time.Duration
	for w.flights.Len() > 0 && w.flights.At(0).end <= to {
		delay = max(now-w.flights.PopFront().sentAt, 1)
	}
	if delay == 0 {
		return
	}
	w.quickest = min(cmp.Or(w.quickest, delay), delay)
	switch {
	case delay > queueing+2*w.quickest:
		w.resize(w.size() - (to-from)/2)
	case sent-from >= w.size()/4:
		// A window that is in use grows fourfold in each round trip. One that is mostly empty has proved nothing.
		w.resize(w.size() + 3*(to-from))
	}
}

// lost notes that all in flight must be sent again.
func (w *window) lost() {
	w.flights.Truncate(0)
	w.resize(w.size() / 2)
}
