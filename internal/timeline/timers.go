package timeline

import "time"

// Timer adds up the time of one kind of work.
type Timer struct {
	Total time.Duration
	Count int64
}

func (t *Timer) add(from, to time.Time) time.Time {
	if !to.IsZero() {
		t.Total += to.Sub(from)
		t.Count++
	}
	return to
}

// now returns the zero time if there is no clock.
func (t *Timeline[S, I]) now() (now time.Time) {
	if t.config.Clock != nil {
		now = t.config.Clock()
	}
	return now
}

// Timers count only if there is a clock.
type Timers struct{ Step, Save, Restore, Hash Timer }

// Timers returns the time spent so far.
func (t *Timeline[S, I]) Timers() Timers { return t.timers }
