package testkit

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
)

// PlaySeeds calls play for so many seeds, on all cores, and reports each that fails or panics. ISOTICK_SEED says where to
// begin, and ISOTICK_SEEDS gives another count. play notes what happened in events, and PlaySeeds logs and returns for how many
// seeds each event was noted.
func PlaySeeds(t *testing.T, count uint64, play func(t *testing.T, seed uint64, events map[string]bool) error) map[string]int {
	first := numberFromEnv(t, "ISOTICK_SEED", 0)
	count = numberFromEnv(t, "ISOTICK_SEEDS", count)
	// The live heap is so small that at the usual setting the collector takes a fifth of the time.
	defer debug.SetGCPercent(debug.SetGCPercent(800))

	var taken atomic.Uint64
	var mutex sync.Mutex
	totals := map[string]int{}
	playShare := func(t *testing.T) {
		t.Parallel()
		for n := taken.Add(1); n <= count; n = taken.Add(1) {
			seed, events := first+n-1, map[string]bool{}
			if err := catchPanic(func() error { return play(t, seed, events) }); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
			mutex.Lock()
			for event := range events {
				totals[event]++
			}
			mutex.Unlock()
		}
	}
	t.Run("cores", func(t *testing.T) {
		for core := range runtime.GOMAXPROCS(0) {
			t.Run(strconv.Itoa(core), playShare)
		}
	})
	for _, event := range slices.Sorted(maps.Keys(totals)) {
		t.Logf("%6d matches had %s", totals[event], event)
	}
	return totals
}

// catchPanic turns a panic into an error, so that the panic's seed is reported and the other seeds are still played.
func catchPanic(play func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	return play()
}

func numberFromEnv(t *testing.T, name string, otherwise uint64) uint64 {
	text := os.Getenv(name)
	if text == "" {
		return otherwise
	}
	number, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return number
}

// SeedCount returns how many seeds to play: usual, or soak under ISOTICK_SOAK.
func SeedCount(usual, soak uint64) uint64 {
	if Soak() {
		return soak
	}
	return usual
}
