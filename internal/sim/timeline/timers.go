package timeline

import "time"

// Timer adds up the time of one kind of work.
type Timer struct {
	Total time.Duration
	Count int64
}

// Timers count only if there is a clock.
type Timers struct{ Step, Save, Restore, Hash Timer }

// stopwatch fills in the timers. Without a clock it does nothing. Generic code cannot inline its methods, so what runs on
// every tick first checks that the stopwatch is on.
type stopwatch struct {
	on     bool // there is a clock
	clock  func() time.Time
	last   time.Time
	timers Timers
}

func (w *stopwatch) start() {
	if w.on {
		w.last = w.clock()
	}
}

// lap adds the time since the last start or lap to a timer.
func (w *stopwatch) lap(t *Timer) {
	if !w.on {
		return
	}
	now := w.clock()
	if !now.IsZero() {
		t.Total += now.Sub(w.last)
		t.Count++
	}
	w.last = now
}
