// Package testkit holds the small helpers that the tests of several packages share.
package testkit

import (
	"runtime"
	"strings"
	"testing"
)

// Must returns v, and panics if there is an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// WantError fails the test for each of parts that err does not say.
func WantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// Allocated returns the bytes that the process allocates while run runs.
func Allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
