// Package bench compares two pieces of work within one run. Benchmarks run on shared machines whose speed varies, so
// a ratio is more reliable than an absolute time.
package bench

import (
	"slices"
	"testing"
	"time"
)

// Ratio runs work and yardstick alternately. It reports the median time of each, and the median of their ratio under
// the given unit. One call of either function must perform n operations.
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
		yardstickTime := float64(time.Since(middle))
		workTime := float64(middle.Sub(start))
		works = append(works, workTime)
		yardsticks = append(yardsticks, yardstickTime)
		ratios = append(ratios, workTime/yardstickTime)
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
