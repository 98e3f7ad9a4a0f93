package testkit

import (
	"testing"
	"time"
)

// Patience is how long a test waits for what must happen. It is meant to end a hang, and never to measure speed.
const Patience = 40 * time.Second

// Eventually polls done until it is true, and ends the test if [Patience] runs out first. It works in real time and in
// a synctest bubble. what completes "gave up waiting for".
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for !done() {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
