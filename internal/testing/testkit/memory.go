package testkit

import (
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// Allocated returns the bytes that the process allocates while run runs.
func Allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// LiveHeap returns the bytes that the process can still reach.
func LiveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // a sync.Pool keeps its items through one collection
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// NoAllocs calls run twice, and fails the test with the call stacks if the second call allocates.
//
// testing.AllocsPerRun cannot check for exactly zero. It counts the whole process, including the runtime's goroutines and
// the cache that a type assertion builds on a random call, and averaging over more runs hides a rare allocation.
func NoAllocs(tb testing.TB, run func()) {
	tb.Helper()
	// A collection or a move to another processor would empty a sync.Pool between the two calls.
	gcPercent := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(gcPercent)
	procs := runtime.GOMAXPROCS(1)
	defer runtime.GOMAXPROCS(procs)
	rate := runtime.MemProfileRate
	defer func() { runtime.MemProfileRate = rate }()
	runtime.MemProfileRate = 0
	before := allocationSites()
	run()
	profiled(run)
	after := allocationSites()
	for _, site := range slices.Sorted(maps.Keys(after)) {
		if after[site] > before[site] {
			tb.Errorf("allocates at%s", site)
		}
	}
}

// profiled records every allocation of run. Its stack frame distinguishes those allocations from other goroutines'.
//
//go:noinline
func profiled(run func()) {
	// The profile misses a tiny object that fits in the block of an earlier one. Reading the statistics retires that block.
	runtime.ReadMemStats(new(runtime.MemStats))
	runtime.MemProfileRate = 1
	run()
	runtime.MemProfileRate = 0
}

// allocationSites counts, by call stack, what has been allocated beneath profiled so far.
func allocationSites() map[string]int64 {
	runtime.GC() // the profile is published by a collection
	var records []runtime.MemProfileRecord
	n, ok := runtime.MemProfile(nil, true)
	for !ok {
		records = make([]runtime.MemProfileRecord, n+64)
		n, ok = runtime.MemProfile(records, true)
	}
	sites := map[string]int64{}
	for _, r := range records[:n] {
		if site, ours := describe(&r); ours {
			sites[site] += r.AllocObjects
		}
	}
	return sites
}

func describe(r *runtime.MemProfileRecord) (site string, ours bool) {
	var text strings.Builder
	frames := runtime.CallersFrames(r.Stack())
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch {
		case f.Function == "runtime.typeAssert" || f.Function == "runtime.interfaceSwitch":
			return "", false
		case strings.HasSuffix(f.Function, "/testkit.profiled"):
			return text.String(), true
		}
		fmt.Fprintf(&text, "\n\t%s (%s:%d)", f.Function, f.File, f.Line)
	}
	// A stack that fills the record may have been cut off before the frame of profiled, so count it.
	return text.String(), len(r.Stack()) == len(r.Stack0)
}
