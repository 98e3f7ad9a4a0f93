package replays_test

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/isotick/isotick/internal/format/recorder"
	"github.com/isotick/isotick/internal/testing/largemap"
	"github.com/isotick/isotick/internal/testing/testkit"
	"github.com/isotick/isotick/kernel"
	"github.com/isotick/isotick/replays"
)

// stopwatch times the same series of calls on each pass. It keeps each call's fastest pass, which filters out the machine's
// other work.
type stopwatch struct {
	best []time.Duration
	call int
}

func (s *stopwatch) time(f func()) {
	began := time.Now()
	f()
	took := time.Since(began)
	if s.call == len(s.best) {
		s.best = append(s.best, took)
	}
	s.best[s.call] = min(s.best[s.call], took)
	s.call++
}

func (s *stopwatch) report(b *testing.B) {
	var total time.Duration
	for _, took := range s.best {
		total += took
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(s.best)), "calls")
	b.ReportMetric(slices.Max(s.best).Seconds()*1000, "worst-ms")
	b.ReportMetric(total.Seconds()*1000, "total-ms")
}

// BenchmarkLargeRecording times the recorder's part of each frame on a map of 32 MiB. The recording begins held back, with a
// keyframe, and then has a repair and a periodic keyframe.
func BenchmarkLargeRecording(b *testing.B) {
	const releaseAt, repairAt, ticks = 150, 300, 1100
	g := largemap.PagedGame(largemap.Size)
	inputs := [][]byte{{0}}
	var watch stopwatch
	for b.Loop() {
		watch.call = 0
		sim := testkit.Must(kernel.New(g, kernel.Match{Seats: 1}))
		meta := recorder.Meta{Paced: true, Keyframes: 10 * time.Second, Origin: recorder.OriginIn(sim)}
		held := recorder.NewHeldWriter(io.Discard)
		var rec *recorder.Recorder[largemap.Paged, largemap.Input]
		watch.time(func() { rec = testkit.Must(recorder.New(held, g, sim, meta)) })
		for tick := range ticks {
			sim.Step(nil)
			hash, write := sim.Hash(), rec.Tick
			switch tick {
			case releaseAt:
				held.Release()
			case repairAt:
				write = rec.Repair
			}
			watch.time(func() {
				testkit.OK(b, write(inputs, sim, hash))
				testkit.OK(b, rec.Work())
			})
		}
	}
	watch.report(b)
}

// BenchmarkLargeSeek times each unit of a seek back on a map of 32 MiB, which loads a keyframe and runs 500 ticks.
func BenchmarkLargeSeek(b *testing.B) {
	g := largemap.PagedGame(largemap.Size)
	r := recordMap(g, 1200, 10*time.Second)
	p := testkit.Must(replays.NewPlayer(g, r))
	var watch stopwatch
	for b.Loop() {
		watch.call = 0
		testkit.OK(b, p.Seek(r.End()))
		seek := testkit.Must(p.BeginSeek(500))
		for done := false; !done; {
			watch.time(func() { done = testkit.Must(seek.Work()) })
		}
	}
	watch.report(b)
}

// BenchmarkLargeVerify reports what Verify allocates for a map of 32 MiB with three keyframes.
func BenchmarkLargeVerify(b *testing.B) {
	g := largemap.PagedGame(largemap.Size)
	r := recordMap(g, 1200, 10*time.Second)
	b.ReportAllocs()
	for b.Loop() {
		testkit.OK(b, replays.Verify(g, r))
	}
}
