package broadcast

import "time"

const (
	// repeatAfter is how long bytes wait for newer ones to carry their second copy.
	repeatAfter = 40 * time.Millisecond
	// Heartbeat is the longest time between two sends, so that a receiver learns of a lost end.
	Heartbeat = 100 * time.Millisecond
)

// Schedule sends each byte of a stream twice: when it is new, and again with the next new bytes.
type Schedule struct {
	once   Range // sent once so far
	sentAt time.Duration
}

// NewSchedule returns a schedule for the bytes from an offset on.
func NewSchedule(offset int64) Schedule { return Schedule{once: Range{From: offset, End: offset}} }

// Next returns the range to send now, which ends at end and may be empty, and whether a send is due at all.
func (s *Schedule) Next(end int64, now time.Duration) (r Range, due bool) {
	idle := now - s.sentAt
	repeatDue := s.once.Len() > 0 && idle >= repeatAfter
	if end == s.once.End && !repeatDue && idle < Heartbeat {
		return Range{}, false
	}
	r = Range{From: s.once.From, End: end}
	s.once = Range{From: s.once.End, End: end}
	s.sentAt = now
	return r, true
}

// Forgo gives up the second copy of the bytes that Next has just returned, which have gone by a reliable way.
func (s *Schedule) Forgo() { s.once.From = s.once.End }

// Oldest returns the first offset that Next may still return.
func (s *Schedule) Oldest() int64 { return s.once.From }
