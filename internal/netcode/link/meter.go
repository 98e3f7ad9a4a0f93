package link

import "time"

const (
	remembered = 256  // sent packets whose time is kept
	lossWindow = 1024 // packets after which the loss counts are halved, so that the figure follows the link
	lossSample = 16   // packets before there is a loss figure at all
)

// Meter measures one link from sequence numbers and their echoes. Times are on the session's clock. The zero value is ready.
type Meter struct {
	sent   int64
	sentAt [remembered]time.Duration
	echoed int64 // one past the newest packet that the peer has echoed

	heard    bool
	newest   uint16
	newestAt time.Duration
	seen     uint64 // bit i: packet newest-i came

	expected, arrived int

	samples               int
	rtt, jitter, previous time.Duration
}

// Send numbers an outgoing packet.
func (m *Meter) Send(now time.Duration) uint16 {
	m.sentAt[m.sent&(remembered-1)] = now
	m.sent++
	return uint16(m.sent - 1)
}

// Receive notes an incoming packet, and reports whether it is the newest so far.
func (m *Meter) Receive(seq uint16, now time.Duration) bool {
	ahead := int(int16(seq - m.newest))
	// After a long silence the numbers may have wrapped, and what looks old is new.
	wrapped := ahead < -remembered && now-m.newestAt > time.Second
	if !m.heard || wrapped {
		m.heard = true
		ahead = 1
		m.seen = ^uint64(0) // earlier packets were never expected, so they must not count as arrived
	}
	if ahead <= 0 {
		if bit := uint64(1) << -ahead; bit&^m.seen != 0 {
			m.seen |= bit
			m.arrived++
		}
		return false
	}
	m.newest, m.newestAt = seq, now
	m.seen = m.seen<<ahead | 1
	m.expected += ahead
	m.arrived++
	if m.expected >= lossWindow {
		m.expected, m.arrived = m.expected/2, m.arrived/2
	}
	return true
}

// Echo returns the newest packet that came and how long ago, for the peer's Echoed.
func (m *Meter) Echo(now time.Duration) (seq uint16, held time.Duration, ok bool) {
	return m.newest, now - m.newestAt, m.heard
}

// Echoed takes the peer's echo and reports whether it is news, which proves that the link works both ways.
// With timed false the echo is no sample of the round trip, because the packet waited for a late Update.
func (m *Meter) Echoed(seq uint16, held, now time.Duration, timed bool) bool {
	age := int64(uint16(m.sent-1) - seq)
	n := m.sent - 1 - age
	if n < m.echoed {
		return false
	}
	m.echoed = n + 1
	if timed && age < remembered {
		m.sample(max(0, now-m.sentAt[n&(remembered-1)]-held))
	}
	return true
}

// Age returns how long ago a packet was sent, if that is remembered.
func (m *Meter) Age(seq uint16, now time.Duration) (time.Duration, bool) {
	age := int64(uint16(m.sent-1) - seq)
	if age >= min(m.sent, remembered) {
		return 0, false
	}
	return now - m.sentAt[(m.sent-1-age)&(remembered-1)], true
}

func (m *Meter) sample(rtt time.Duration) {
	m.samples++
	weight := min(m.samples, 8)
	usual := 3*m.jitter + 20*time.Millisecond
	twiceAbove := min(rtt, m.previous) > m.rtt+usual
	twiceBelow := max(rtt, m.previous) < m.rtt-usual
	if twiceAbove || twiceBelow {
		weight = min(weight, 2) // Two outliers in a row are a new route, not jitter.
	}
	if m.samples > 1 {
		// Jitter is measured from one sample to the next, so that a step in the latency does not pass for lasting jitter.
		change := min((rtt - m.previous).Abs(), usual)
		m.jitter += (change - m.jitter) / time.Duration(min(m.samples-1, 32))
	}
	m.rtt += (rtt - m.rtt) / time.Duration(weight)
	m.previous = rtt
}

// RoundTrip returns the smoothed round trip.
func (m *Meter) RoundTrip() (time.Duration, bool) { return m.rtt, m.samples > 0 }

// Jitter returns the mean change of the round trip from one sample to the next.
func (m *Meter) Jitter() (time.Duration, bool) { return m.jitter, m.samples > 1 }

// Loss returns the share of the peer's recent packets that never came.
func (m *Meter) Loss() (float64, bool) {
	if m.expected < lossSample {
		return 0, false
	}
	return max(0, 1-float64(m.arrived)/float64(m.expected)), true
}
