package link

import "time"

// Backlog tracks a numbered sequence that is sent on a reliable lane. Such a lane loses messages only when its link is
// re-made, so the rest is sent again only after a long wait with no progress. The zero value has sent nothing.
type Backlog struct {
	sent, acked int64
	since       time.Duration // of the last progress
	retries     uint
}

// Next returns where to go on sending, given that the receiver holds all before acked.
func (b *Backlog) Next(acked int64, now, rtt time.Duration) int64 {
	switch {
	case acked > b.acked:
		b.sent, b.acked, b.since, b.retries = max(b.sent, acked), acked, now, 0
	case acked >= b.sent:
		b.sent, b.since = acked, now
	case now-b.since > (400*time.Millisecond+2*rtt)<<b.retries:
		// Backing off keeps copies of a large message from crowding a slow link.
		b.sent, b.since, b.retries = acked, now, min(b.retries+1, 3)
	}
	return b.sent
}

// Sent notes that all before end has been queued.
func (b *Backlog) Sent(end int64) { b.sent = end }
