// Package testkit holds the small helpers that the tests of several packages share.
package testkit

import (
	"os"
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

// WantError fails the test for each of parts that the text of err does not contain.
func WantError(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			tb.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// OK ends the test if there is an error.
func OK(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Soak reports whether ISOTICK_SOAK asks for the long tests.
func Soak() bool {
	setting := os.Getenv("ISOTICK_SOAK")
	return setting != "" && setting != "0"
}
