package timesync_test

import (
	"math"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/netcode/timesync"
)

func TestLoad(t *testing.T) {
	const ms, period = time.Millisecond, 20 * time.Millisecond
	var l timesync.Load
	for _, step := range []struct {
		story         string
		frames, ticks int
		length        time.Duration
		want          float64
	}{
		{"a loading screen", 100, 0, ms, 1},
		{"a low frame rate, with all its ticks", 100, 5, 100 * ms, 1},
		{"one hitch", 1, 1, 3 * time.Second, 1},
		{"and on as before", 100, 1, 20 * ms, 1},
		{"ticks that take twice their time", 100, 1, 41 * ms, 0.85 / 2},
		{"a hopeless machine", 100, 1, 5 * time.Second, 1.0 / 16},
		{"a match that stands still", 1000, 0, ms, 1},
		{"a machine that has recovered", 100, 1, 20 * ms, 1},
	} {
		for range step.frames {
			l.Frame(step.length, step.ticks, period)
			l.Pace(period)
		}
		if got := l.Pace(period); math.Abs(got-step.want) > 0.01 {
			t.Errorf("%s: a pace of %v, want %v", step.story, got, step.want)
		}
	}
}
