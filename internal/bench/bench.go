// Package bench compares two pieces of work within one run. The machines that run benchmarks are shared, and their
// speed swings, so only such a ratio means much.
package bench

import (
	"slices"
	"testing"
	"time"
)

// Ratio runs the two in turns, and reports the median time of each and the median of their ratio, in the given unit.
// Each call does the work n times.
func Ratio(b *testing.B, unit string, n int, work, yardstick func()) {
	b.Helper()
	work()
	yardstick()
	var works, yardsticks, ratios []float64
	for b.Loop() {
		start := time.Now()
		work()
		middle := time.Now()
		yardstick()
		w, y := float64(middle.Sub(start)), float64(time.Since(middle))
		works, yardsticks, ratios = append(works, w), append(yardsticks, y), append(ratios, w/y)
	}
	b.ReportMetric(median(works)/float64(n), "ns/op")
	b.ReportMetric(median(yardsticks)/float64(n), "yardstick-ns/op")
	b.ReportMetric(median(ratios), unit)
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// Times returns a function that calls f n times.
func Times(n int, f func()) func() {
	return func() {
		for range n {
			f()
		}
	}
}
